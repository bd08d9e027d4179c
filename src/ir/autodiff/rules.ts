// The derivative rule of each operator. A library function declares its own partials, or is composed of operators.
import { real, type Node, type Operator } from "../node.js";
import { add, mulStrongZero, div, eq, exp, le, log, lt, applyMath, mul, neg, getPartialPairs } from "../operators.js";
import { select, sqrt, square, sub } from "../operators.js";

/** One partial for each operand, from the operands and the result. */
type Partials = (x: Node, y: Node, result: Node) => (Node | number)[];

type PiecewiseConstant = "floor" | "ceil" | "trunc" | "sign" | "detach" | "toReal" | "load";
type NotReal = "mod" | "lt" | "le" | "eq" | "and" | "or" | "not" | "toInt";
type SpecialCased = "div" | "select" | "min" | "max" | "withPartials" | "special" | "fastPath" | "mulStrongZero";

const createReciprocal = (x: Node): Node => div(1, x);
const computeOneMinusSquare = (x: Node): Node => mul(sub(1, x), add(1, x));

/** At a zero base Stan defines both partials as zero, except that the derivative of x^1 is 1. */
export const computePowerPartials = (x: Node, y: Node, result: Node): Node[] => [
  select(eq(x, 0), select(eq(y, 1), real(1), real(0)), div(mul(y, result), x)),
  select(eq(x, 0), 0, mul(result, log(x))),
];

const partials: Record<Exclude<Operator, PiecewiseConstant | NotReal | SpecialCased>, Partials> = {
  add: () => [1, 1],
  sub: () => [1, -1],
  neg: () => [-1],
  mul: (x, y) => [y, x],
  exp: (_x, _y, result) => [result],
  expm1: (x) => [exp(x)],
  log: (x) => [createReciprocal(x)],
  log1p: (x) => [createReciprocal(add(1, x))],
  log2: (x) => [div(Math.LOG2E, x)],
  log10: (x) => [div(Math.LOG10E, x)],
  // Stan defines the derivative at zero as zero.
  sqrt: (x, _y, result) => [select(eq(x, 0), 0, div(0.5, result))],
  cbrt: (_x, _y, result) => [div(1 / 3, square(result))],
  pow: computePowerPartials,
  hypot: (x, y, result) => [div(x, result), div(y, result)],
  abs: (x) => [select(lt(0, x), real(1), select(lt(x, 0), real(-1), real(0)))],
  sin: (x) => [applyMath("cos", x)],
  cos: (x) => [neg(applyMath("sin", x))],
  tan: (_x, _y, result) => [add(1, square(result))],
  asin: (x) => [createReciprocal(sqrt(computeOneMinusSquare(x)))],
  acos: (x) => [neg(createReciprocal(sqrt(computeOneMinusSquare(x))))],
  atan: (x) => [createReciprocal(add(1, square(x)))],
  atan2: (y, x) =>
    [x, neg(y)].map((numerator) => div(div(numerator, applyMath("hypot", x, y)), applyMath("hypot", x, y))),
  sinh: (x) => [applyMath("cosh", x)],
  cosh: (x) => [applyMath("sinh", x)],
  tanh: (x) => [createReciprocal(square(applyMath("cosh", x)))],
  asinh: (x) => [createReciprocal(applyMath("hypot", 1, x))],
  acosh: (x) => [createReciprocal(mul(sqrt(sub(x, 1)), sqrt(add(x, 1))))],
  atanh: (x) => [createReciprocal(computeOneMinusSquare(x))],
};

/** Thrown when a special function without partials has an active argument. */
export class MissingDerivativeError extends Error {}

/** Maps a node's adjoint to its contribution to one operand's. `loadFromTape` returns a value of the forward sweep. */
export type Pullback = (adjoint: Node, loadFromTape: (node: Node) => Node) => Node;

export function getPullbacks(node: Node): [operand: Node, pullback: Pullback][] {
  const [x, y, z] = node.args;
  const createSelectPullbacks = (test: Node, first: Node, second: Node): [Node, Pullback][] => [
    [first, (adjoint, loadFromTape) => select(loadFromTape(test), adjoint, 0)],
    [second, (adjoint, loadFromTape) => select(loadFromTape(test), 0, adjoint)],
  ];
  const createProductPullback = (operand: Node, partial: Node | number): [Node, Pullback] => [
    operand,
    (adjoint, loadFromTape) =>
      mulStrongZero(adjoint, typeof partial === "number" ? real(partial) : loadFromTape(partial)),
  ];
  // The factor of 2 stays outside, where it can cancel the half in a normal density.
  if (node.op === "mul" && x === y)
    return [[x, (adjoint, loadFromTape) => mul(2, mulStrongZero(adjoint, loadFromTape(x)))]];
  if (node.op === "select") return createSelectPullbacks(x, y, z);
  if (node.op === "min") return createSelectPullbacks(le(x, y), x, y);
  if (node.op === "max") return createSelectPullbacks(le(y, x), x, y);
  if (node.op === "withPartials")
    return getPartialPairs(node.args).map(([operand, partial]) => createProductPullback(operand, partial));
  if (node.op === "div") {
    // The divisor's partial, -x / y^2, can overflow or underflow where its product with the adjoint does not.
    const [, pullDividend] = createProductPullback(x, createReciprocal(y));
    return [
      [x, pullDividend],
      [y, (adjoint, loadFromTape) => neg(mulStrongZero(pullDividend(adjoint, loadFromTape), loadFromTape(node)))],
    ];
  }
  if (node.op === "special" || node.op === "fastPath") throw new MissingDerivativeError(node.callee);
  return partials[node.op as keyof typeof partials](x, y, node).map((partial, k) =>
    createProductPullback(node.args[k], partial),
  );
}
