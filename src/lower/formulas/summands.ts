// Splits a density's formula into the summands that `~` keeps or drops.
import type { Formula, FormulaStep, FormulaTerm } from "./syntax.js";

export interface Summand {
  readonly term: FormulaTerm;
  readonly isNegative: boolean;
  /** The indices of the arguments on which the term depends. */
  readonly argumentIndices: readonly number[];
}

/** The operands of the `selectStableForm` that a density returns. */
export interface StableTerms {
  readonly condition: FormulaTerm;
  readonly term: FormulaTerm;
  /** The indices of the arguments on which `keptBy` depends. */
  readonly argumentIndices: readonly number[];
}

const isOperation = (term: FormulaTerm): term is readonly [string, ...FormulaTerm[]] => Array.isArray(term);

export function splitSummands({ parameters, body }: Formula): { summands: Summand[]; stable?: StableTerms } {
  const dependencies = new Map(parameters.map((name, index) => [name, [index]]));
  const findDependencies = (term: FormulaTerm): number[] => {
    if (typeof term === "string") return dependencies.get(term)!;
    return isOperation(term) ? [...new Set(term.slice(term[0] === "summand" ? 2 : 1).flatMap(findDependencies))] : [];
  };
  for (const step of body) if (step[0] === "const") dependencies.set(step[1], findDependencies(step[2]));

  const splitTerm = (term: FormulaTerm, isNegative: boolean): Summand[] => {
    if (!isOperation(term) || (term[0] !== "+" && term[0] !== "-"))
      return [{ term, isNegative, argumentIndices: findDependencies(term) }];
    return [...splitTerm(term[1], isNegative), ...splitTerm(term[2], isNegative !== (term[0] === "-"))];
  };
  let [, returned] = body.at(-1) as Extract<FormulaStep, readonly ["return", ...FormulaTerm[]]>;
  while (isOperation(returned) && returned[0] === "()") returned = returned[1];
  if (!isOperation(returned) || returned[0] !== "selectStableForm") return { summands: splitTerm(returned, false) };
  const [, condition, term, direct, ...keptBy] = returned;
  return {
    summands: splitTerm(direct, false),
    stable: { condition, term, argumentIndices: keptBy.flatMap(findDependencies) },
  };
}
