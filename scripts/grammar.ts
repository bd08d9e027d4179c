// Writes grammar/stan.ebnf and the parser's lookahead table from the parser's own rules: npx tsx scripts/grammar.ts
import type { Alternative, IProduction, Rule, TokenType } from "chevrotain";
import { Alternation, NonTerminal, Option, Repetition, RepetitionMandatoryWithSeparator, Terminal } from "chevrotain";
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { OPTION_CACHES, type ParserInternals } from "../src/parser/lookahead.js";
import { POWER_OPERATORS, PRECEDENCE_LEVELS, PREFIX_OPERATORS } from "../src/parser/operators.js";
import { StanParser } from "../src/parser/program-rules.js";
import {
  ALL_TOKEN_TYPES,
  DotDigits,
  Identifier,
  ImaginaryLiteral,
  IntLiteral,
  QuotedString,
  RealLiteral,
  TOKEN_CATEGORIES,
} from "../src/parser/tokens.js";

export const GRAMMAR_PATH = fileURLToPath(new URL("../grammar/stan.ebnf", import.meta.url));
export const TABLE_PATH = fileURLToPath(new URL("../src/parser/lookahead-table.ts", import.meta.url));
const MAX_LINE_WIDTH = 100;

const PRECEDENCE_LINES = [
  "? :  (right-associative)",
  ...PRECEDENCE_LEVELS.map((operators) => operators.join(" ")),
  `${PREFIX_OPERATORS.join(" ")}  (prefix)`,
  `${POWER_OPERATORS.join(" ")}  (right-associative)`,
  "' [...] .1  (postfix)",
];

const GRAMMAR_HEADER = `(* The grammar of Stan as stants parses it, including deprecated syntax.
   Generated from the parser by scripts/grammar.ts; do not edit.

   [x] is optional, {x} repeats, and /x/ is a regular expression. Comments (// and #, to the end of
   the line, and /* */) and #include lines may appear between any two tokens.

   The checker restricts the grammar further. It validates the number of sizes in a type, allows only
   lower, upper, offset and multiplier in bounds, and restricts the statements and constraints of
   each block. An expression statement must be a call. Only such a call, print and reject may omit
   the semicolon, as in Stan 2.20. A truncation starts with T.

   Operators in increasing precedence, left-associative unless noted:
${PRECEDENCE_LINES.map((level) => `     ${level}`).join("\n")}
*)`;

const formatSequence = (items: readonly IProduction[]): string => items.map(formatElement).join(" ");

function formatAlternatives(items: readonly IProduction[]): string[] {
  const [first] = items;
  if (items.length > 1 || !(first instanceof Alternation)) return [formatSequence(items)];
  return (first.definition as Alternative[]).map(({ definition }) => formatSequence(definition));
}

function formatElement(item: IProduction): string {
  const kind = item.constructor.name;
  if (item instanceof Terminal) return item.terminalType.name;
  if (item instanceof NonTerminal) return item.nonTerminalName;
  if (item instanceof Alternation) return `(${formatAlternatives([item]).join(" | ")})`;
  if (item instanceof Option) return `[${formatAlternatives(item.definition).join(" | ")}]`;
  if (item instanceof Repetition) return `{${formatAlternatives(item.definition).join(" | ")}}`;
  if (item instanceof RepetitionMandatoryWithSeparator)
    return `${formatSequence(item.definition)} {${item.separator.name} ${formatSequence(item.definition)}}`;
  throw new Error(`No EBNF for ${kind}`);
}

function formatProduction(name: string, alternatives: readonly string[]): string {
  const line = `${name} = ${alternatives.join(" | ")} ;`;
  if (line.length <= MAX_LINE_WIDTH) return line;
  const wrap = (text: string): string =>
    text.replace(new RegExp(`(?=.{${MAX_LINE_WIDTH - 4}})(.{1,${MAX_LINE_WIDTH - 6}}) `, "g"), "$1\n    ");
  return `${name}\n  = ${alternatives.map(wrap).join("\n  | ")} ;`;
}

export function generateGrammar(): string {
  // Collects the rules reachable from `program`. Iterating over a Set also visits the elements added meanwhile.
  const rules = new Set<Rule>([new StanParser({ shouldAnalyze: true }).getGAstProductions().program]);
  const visit = (item: IProduction): void => {
    if (item instanceof NonTerminal) rules.add(item.referencedRule);
    else if ("definition" in item) (item.definition as IProduction[]).forEach(visit);
  };
  rules.forEach(visit);

  const syntax = [...rules].map(({ name, definition }) => formatProduction(name, formatAlternatives(definition)));
  const sets = Object.values(TOKEN_CATEGORIES).map((set) => {
    const members = ALL_TOKEN_TYPES.filter((token) => token.CATEGORIES?.includes(set));
    return formatProduction(set.name, members.map(({ name }) => name).sort());
  });
  const patterns = [Identifier, IntLiteral, RealLiteral, DotDigits, ImaginaryLiteral, QuotedString].map(
    ({ name, PATTERN }) => `${name} = ${PATTERN} ;`,
  );
  return `${[GRAMMAR_HEADER, syntax.join("\n"), sets.join("\n"), patterns.join("\n")].join("\n\n")}\n`;
}

const MAX_ALTERNATIVE_COUNT = 16;

const findTokenIndices = (predicate: (token: TokenType) => boolean): number[] =>
  ALL_TOKEN_TYPES.flatMap((token, index) => (predicate(token) ? index : []));

const getCacheRows = <Decision>(cache: Decision[][], getTokens: (decision: Decision) => unknown[]): unknown[][] =>
  cache.flatMap((byRule, occurrence) => byRule.flatMap((decision, rule) => [[occurrence, rule, getTokens(decision)]]));

const formatRows = (rows: unknown[][]): string => rows.map((row) => `  ${JSON.stringify(row)},`).join("\n");

/**
 * Evaluates each of Chevrotain's lookahead decisions on each token type, with one alternative's gate open at a time.
 */
export function generateLookaheadTable(): string {
  const internals = new StanParser({ shouldAnalyze: true }) as unknown as ParserInternals;
  const indices = [...Array(MAX_ALTERNATIVE_COUNT).keys()];
  const options = OPTION_CACHES.flatMap((cache) =>
    getCacheRows(internals[cache], (decision) =>
      findTokenIndices(({ tokenTypeIdx: type }) =>
        typeof decision === "number" ? decision === type : decision[type!],
      ),
    ).map((row) => [cache, ...row]),
  );
  const choices = getCacheRows(internals.orCache, (choose) => {
    const selectAlternative = (token: TokenType, openGate: number): number | undefined =>
      typeof choose === "function"
        ? choose.call(
            { LA_FAST: () => token },
            indices.map((k) => ({ GATE: () => k === openGate })),
          )
        : choose[token.tokenTypeIdx!];
    return indices
      .map((alternative) =>
        findTokenIndices((token) => indices.some((openGate) => selectAlternative(token, openGate) === alternative)),
      )
      .filter((tokens) => tokens.length > 0);
  });
  return `// Generated by scripts/grammar.ts; do not edit. Occurrences and rules are Chevrotain's indices, and
// tokens are indices in ALL_TOKEN_TYPES.
import type { OptionCache } from "./lookahead.js";

// prettier-ignore
export const OPTION_FIRST_SETS: readonly [cache: OptionCache, occurrence: number, rule: number, tokens: number[]][] = [
${formatRows(options)}
];

// prettier-ignore
export const ALTERNATIVE_FIRST_SETS: readonly [occurrence: number, rule: number, tokensByAlternative: number[][]][] = [
${formatRows(choices)}
];
`;
}

if (import.meta.main) {
  writeFileSync(GRAMMAR_PATH, generateGrammar());
  writeFileSync(TABLE_PATH, generateLookaheadTable());
}
