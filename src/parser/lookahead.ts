// Restores Chevrotain's lookahead caches from the table that scripts/grammar.ts precomputes.
//
// The public way to fill them, `performSelfAnalysis`, records the whole grammar at every start-up. That takes longer
// than parsing and checking a typical model, even without validation and with a custom `lookaheadStrategy`.
// The caches are private, so package.json pins Chevrotain's exact version, and test/parser/lookahead.test.ts compares
// the result with Chevrotain's own analysis. To upgrade: change the pin, run scripts/grammar.ts, and run that test.
import type { BaseParser, IToken } from "chevrotain";
import { ALTERNATIVE_FIRST_SETS, OPTION_FIRST_SETS } from "./lookahead-table.js";
import { ALL_TOKEN_TYPES } from "./tokens.js";

interface TokenSource {
  LA_FAST(offset: number): Pick<IToken, "tokenTypeIdx"> | (typeof ALL_TOKEN_TYPES)[number];
}

type SelectAlternative = (this: TokenSource, alternatives: readonly { GATE?: () => boolean }[]) => number | undefined;

/** Chevrotain's caches of whether to enter an optional or repeated production, one for each kind of production. */
export const OPTION_CACHES = [
  "optionCache",
  "manyCache",
  "manySepCache",
  "atLeastOneCache",
  "atLeastOneSepCache",
] as const;
export type OptionCache = (typeof OPTION_CACHES)[number];

/**
 * The private members of Chevrotain's parser that we write. Each cache is indexed by the production's occurrence index
 * within its rule, and then by the rule's index. An entry is a function, the one token type index that enters the
 * production, or an array of results by token type index.
 */
export interface ParserInternals extends Record<OptionCache, (number | boolean[])[][]> {
  readonly orCache: (SelectAlternative | number[])[][];
  selfAnalysisDone: boolean;
}

/** Converts `firstSet`, which has indices in `ALL_TOKEN_TYPES`, to a mask by Chevrotain's token type index. */
function createTokenMask(firstSet: readonly number[]): boolean[] {
  const mask: boolean[] = [];
  for (const index of firstSet) mask[ALL_TOKEN_TYPES[index].tokenTypeIdx!] = true;
  return mask;
}

/** `createAnalyzedParser` is called only on a syntax error, for which Chevrotain needs the recorded grammar. */
export function restoreLookahead(parser: BaseParser, createAnalyzedParser: () => BaseParser): void {
  const internals = parser as unknown as ParserInternals;
  for (const [cache, occurrence, rule, firstSet] of OPTION_FIRST_SETS)
    (internals[cache][occurrence] ??= [])[rule] = createTokenMask(firstSet);
  for (const [occurrence, rule, firstSets] of ALTERNATIVE_FIRST_SETS) {
    const masks = firstSets.map(createTokenMask);
    (internals.orCache[occurrence] ??= [])[rule] = function (alternatives) {
      const nextType = this.LA_FAST(1).tokenTypeIdx!;
      const index = masks.findIndex((mask, k) => mask[nextType] && alternatives[k].GATE?.() !== false);
      return index < 0 ? undefined : index;
    };
  }
  internals.selfAnalysisDone = true;
  let analyzedParser: BaseParser | undefined;
  parser.getGAstProductions = () => (analyzedParser ??= createAnalyzedParser()).getGAstProductions();
}
