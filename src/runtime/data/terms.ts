// Evaluates sizes and bounds on the data that are already validated, so that errors which depend on them are reported
// with the others. Only exact operations are here: a rounding difference could invalidate data that the generated code
// accepts.
import { DenseArray } from "./input-values.js";
import type { FunctionName, Operation, Term } from "../../abi/data-block.js";

type Value = number | DenseArray;

/** The ints, reals and containers of them that have been validated so far, by name. */
export type ValidatedValues = ReadonlyMap<string, Value>;

const isOperation = (term: Term): term is Operation => Array.isArray(term);

const getElements = (value: Value): ArrayLike<number> & Iterable<number> =>
  typeof value === "number" ? [value] : value.numbers;

const liftScalarFunction =
  (apply: (...numbers: number[]) => number | boolean | undefined) =>
  (...args: Value[]): number | undefined => {
    const result = args.every((value) => typeof value === "number") ? apply(...args) : undefined;
    return typeof result === "boolean" ? Number(result) : result;
  };

const createReduction =
  (combine: (a: number, b: number) => number, start?: number) =>
  (...args: Value[]): number | undefined => {
    let result = start;
    for (const value of args)
      for (const number of getElements(value)) result = result === undefined ? number : combine(result, number);
    return Number.isNaN(result) ? undefined : result;
  };

/** `indices` are one-based. Returns undefined if one is out of range. */
function indexContainer(container: Value, ...indices: Value[]): Value | undefined {
  if (typeof container === "number") return undefined;
  let { sizes, numbers } = container;
  for (const index of indices) {
    if (typeof index !== "number" || !(index >= 1 && index <= sizes[0])) return undefined;
    const length = numbers.length / sizes[0];
    [sizes, numbers] = [sizes.slice(1), numbers.subarray((index - 1) * length, index * length)];
  }
  return sizes.length > 0 ? new DenseArray(sizes, numbers) : numbers[0];
}

/** By Stan's name, where it has one. */
const FUNCTIONS = {
  sum: createReduction((a, b) => a + b, 0),
  min: createReduction(Math.min),
  max: createReduction(Math.max),
  num_elements: (value: Value) => getElements(value).length,
  extent: (value: Value, axis: Value) => (value instanceof DenseArray ? value.sizes[axis as number] : undefined),
  index: indexContainer,
  conditional: (condition: Value, thenValue: Value, elseValue: Value) => (condition !== 0 ? thenValue : elseValue),
  abs: liftScalarFunction(Math.abs),
  divide: liftScalarFunction((a, b) => a / b),
  int_divide: liftScalarFunction((a, b) => (b === 0 ? undefined : (a / b) | 0)),
  modulus: liftScalarFunction((a, b) => (b === 0 ? undefined : (a % b) | 0)),
  pi: () => Math.PI,
  and: liftScalarFunction((a, b) => a !== 0 && b !== 0),
  or: liftScalarFunction((a, b) => a !== 0 || b !== 0),
  logical_negation: liftScalarFunction((a) => a === 0),
  logical_eq: liftScalarFunction((a, b) => a === b),
  logical_neq: liftScalarFunction((a, b) => a !== b),
  logical_lt: liftScalarFunction((a, b) => a < b),
  logical_lte: liftScalarFunction((a, b) => a <= b),
  logical_gt: liftScalarFunction((a, b) => a > b),
  logical_gte: liftScalarFunction((a, b) => a >= b),
} satisfies Record<FunctionName, (...args: Value[]) => Value | undefined>;

function applyOperator(left: Value, operator: Operation[1], right: Value): Value | undefined {
  const apply = (a: number, b: number): number => (operator === "+" ? a + b : operator === "-" ? a - b : a * b);
  if (typeof right === "number")
    return typeof left === "number" ? apply(left, right) : left.map((number) => apply(number, right));
  if (typeof left === "number") return right.map((number) => apply(left, number));
  // The product of two containers is a matrix product.
  if (operator === "*" || left.sizes.join() !== right.sizes.join()) return undefined;
  return left.map((number, k) => apply(number, right.numbers[k]));
}

export function evaluateTerm(term: Term | undefined, validated: ValidatedValues): Value | undefined {
  if (typeof term !== "object") return typeof term === "string" ? validated.get(term) : term;
  const args = (isOperation(term) ? [term[0], term[2]] : term.args).map((subterm) => evaluateTerm(subterm, validated));
  if (!args.every((value) => value !== undefined)) return undefined;
  if (isOperation(term)) return applyOperator(args[0], term[1], args[1]);
  const apply: (...args: Value[]) => Value | undefined = FUNCTIONS[term.name];
  return apply(...args);
}

export const evaluateSize = (term: Term, validated: ValidatedValues): number | undefined =>
  evaluateTerm(term, validated) as number | undefined;

export function formatTerm(term: Term): string {
  if (!isOperation(term)) return typeof term === "object" ? term.text : String(term);
  const [left, operator, right] = term;
  if (left === -1 && operator === "*") return isOperation(right) ? `-(${formatTerm(right)})` : `-${formatTerm(right)}`;
  const formatOperand = (subterm: Term, bindsTighter: boolean): string =>
    bindsTighter && isOperation(subterm) && subterm[1] !== "*" ? `(${formatTerm(subterm)})` : formatTerm(subterm);
  return `${formatOperand(left, operator === "*")} ${operator} ${formatOperand(right, operator !== "+")}`;
}

/** The variable names in the sums and products of `term`, and the source text of its other subterms. */
export const collectTermNames = (term: Term): string[] =>
  isOperation(term)
    ? [...collectTermNames(term[0]), ...collectTermNames(term[2])]
    : typeof term === "number"
      ? []
      : [formatTerm(term)];

/** Solves `term` = `size`, if `term` is a variable plus or minus constants. */
export function solveForVariable(term: Term, size: number): [name: string, value: number] | undefined {
  if (!isOperation(term)) return typeof term === "string" ? [term, size] : undefined;
  const [left, operator, right] = term;
  if (operator !== "*" && typeof right === "number")
    return solveForVariable(left, operator === "+" ? size - right : size + right);
  return operator === "+" && typeof left === "number" ? solveForVariable(right, size - left) : undefined;
}
