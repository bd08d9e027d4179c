// Constructors of pure nodes. Each folds constants and simplifies, so a pass that rebuilds a node also simplifies it. A
// JavaScript number is a constant of the other operand's kind, and an int is promoted if the other operand is real.
//
// The reference form uses them too, so each rewrite gives the value as written, with these exceptions:
// - Signs move outwards, which can change the sign of a zero.
// - A power with a constant exponent from -2 to 4 is a product, within 2 units in the last place.
// - The log of an exponential is its argument, which is more accurate.
import { combineLinear, fromLinearForm, toLinearForm, computeLowerBound } from "./linear-form.js";
import { bool, compareByAge, createConstant, int, intern, isConstant, real } from "./node.js";
import type { Kind, MathOperator, Node, Operator } from "./node.js";

export type Operand = Node | number;

const isIntegral = (x: Operand): boolean => (typeof x === "number" ? x === (x | 0) : x.kind !== "real");

export function toReal(x: Operand): Node {
  if (typeof x === "number") return real(x);
  if (x.kind === "real") return x;
  if (x.kind === "bool") return select(x, real(1), real(0));
  return isConstant(x) ? real(x.value) : intern("toReal", "real", [x]);
}

/** Truncates a real, which the caller knows to be in range. */
export function toInt(x: Operand): Node {
  if (typeof x === "number") return int(x);
  if (x.kind === "int") return x;
  if (x.kind === "bool") return select(x, int(1), int(0));
  if (x.op === "toReal") return x.args[0];
  return isConstant(x) ? int(x.value) : intern("toInt", "int", [x]);
}

export const toBool = (x: Node): Node => (x.kind === "bool" ? x : not(eq(x, 0)));
export const convertKind = (x: Node, kind: Kind): Node => ({ int: toInt, real: toReal, bool: toBool })[kind](x);

function unifyKinds(x: Operand, y: Operand): [Node, Node] {
  return isIntegral(x) && isIntegral(y) ? [toInt(x), toInt(y)] : [toReal(x), toReal(y)];
}

const areBothConstant = (a: Node, b: Node): boolean => a.op === "constant" && b.op === "constant";
const orderOperands = (a: Node, b: Node): Node[] =>
  isConstant(b) || (!isConstant(a) && compareByAge(a, b) > 0) ? [b, a] : [a, b];
const isNegated = (x: Node): boolean => x.op === "neg" || (isConstant(x) && x.value < 0);

export function neg(x: Node): Node {
  if (x.kind !== "real") return fromLinearForm(toLinearForm(toInt(x), -1));
  if (isConstant(x)) return real(-x.value);
  return x.op === "neg" ? x.args[0] : intern("neg", "real", [x]);
}

export function add(x: Operand, y: Operand): Node {
  const [a, b] = unifyKinds(x, y);
  if (a.kind === "int") return fromLinearForm(combineLinear(a, 1, b));
  if (areBothConstant(a, b)) return real(a.value + b.value);
  if (isConstant(a, 0)) return b;
  if (isConstant(b, 0)) return a;
  if (isNegated(b)) return sub(a, neg(b));
  if (isNegated(a)) return sub(b, neg(a));
  return intern("add", "real", orderOperands(a, b));
}

export function sub(x: Operand, y: Operand): Node {
  const [a, b] = unifyKinds(x, y);
  if (a.kind === "int") return fromLinearForm(combineLinear(a, -1, b));
  if (areBothConstant(a, b)) return real(a.value - b.value);
  if (isConstant(b, 0)) return a;
  if (isConstant(a, 0)) return neg(b);
  if (isNegated(b)) return add(a, neg(b));
  if (isNegated(a)) return neg(add(neg(a), b));
  return intern("sub", "real", [a, b]);
}

export function mul(x: Operand, y: Operand): Node {
  const [a, b] = orderOperands(...unifyKinds(x, y));
  if (a.kind === "int") return isConstant(a) ? fromLinearForm(toLinearForm(b, a.value)) : intern("mul", "int", [a, b]);
  if (areBothConstant(a, b)) return real(a.value * b.value);
  if (isConstant(a, 1)) return b;
  // Signs move outwards, where they cancel or turn an addition into a subtraction.
  if (isNegated(a)) return neg(mul(neg(a), b));
  if (isNegated(b)) return neg(mul(a, neg(b)));
  if (isConstant(a) && b.op === "mul" && isConstant(b.args[0]) && isPowerOfTwo(a.value) && isModerate(b.args[0].value))
    return mul(a.value * b.args[0].value, b.args[1]);
  return intern("mul", "real", [a, b]);
}

const isModerate = (x: number): boolean => x >= 2 ** -30 && x <= 2 ** 30;
const isPowerOfTwo = (x: number): boolean => isModerate(x) && x === 2 ** Math.round(Math.log2(x));

/** Real division. Int operands are promoted. */
export function div(x: Operand, y: Operand): Node {
  const [a, b] = [toReal(x), toReal(y)];
  if (areBothConstant(a, b)) return real(a.value / b.value);
  if (isNegated(a)) return neg(div(neg(a), b));
  if (isNegated(b)) return neg(div(a, neg(b)));
  if (isConstant(b) && isPowerOfTwo(b.value)) return mul(1 / b.value, a);
  return intern("div", "real", [a, b]);
}

/** Truncating division of ints. Like `mod`, it gives 0 for a zero divisor, which the caller rules out. */
export function quotient(x: Operand, y: Operand): Node {
  const [a, b] = [toInt(x), toInt(y)];
  if (isConstant(b, 1)) return a;
  return areBothConstant(a, b) ? int(a.value / b.value) : intern("div", "int", [a, b]);
}

export function mod(x: Operand, y: Operand): Node {
  const [a, b] = [toInt(x), toInt(y)];
  return areBothConstant(a, b) ? int(a.value % b.value) : intern("mod", "int", [a, b]);
}

export function mulStrongZero(adjoint: Node, partial: Node): Node {
  if (isConstant(adjoint, 0) || isConstant(partial, 0)) return real(0);
  if (isConstant(adjoint) || (isConstant(partial) && Number.isFinite(partial.value))) return mul(adjoint, partial);
  if (adjoint.op === "neg") return neg(mulStrongZero(neg(adjoint), partial));
  if (partial.op === "neg") return neg(mulStrongZero(adjoint, neg(partial)));
  // A constant factor moves outwards, so that a loop's sum can apply it once.
  if (adjoint.op === "mul" && isConstant(adjoint.args[0]) && isPowerOfTwo(adjoint.args[0].value))
    return mul(adjoint.args[0], mulStrongZero(adjoint.args[1], partial));
  return intern("mulStrongZero", "real", [adjoint, partial]);
}

/** Returns the constant value of `a + gap <= b` if the bounds of the ints `a` and `b` determine it. */
function proveOrder(a: Node, gap: number, b: Node): Node | undefined {
  if (areBothConstant(a, b)) return bool(a.value + gap <= b.value);
  // With a larger offset, the differences below could overflow 32 bits.
  if ([a, b].some((x) => Math.abs(toLinearForm(x).offset) > 2 ** 29)) return undefined;
  if (computeLowerBound(combineLinear(b, -1, a)) >= gap) return bool(true);
  return computeLowerBound(combineLinear(a, -1, b)) >= 1 - gap ? bool(false) : undefined;
}

export function lt(x: Operand, y: Operand): Node {
  const [a, b] = unifyKinds(x, y);
  if (a.kind === "int") return proveOrder(a, 1, b) ?? intern("lt", "bool", [a, b]);
  return areBothConstant(a, b) ? bool(a.value < b.value) : intern("lt", "bool", [a, b]);
}

export function le(x: Operand, y: Operand): Node {
  const [a, b] = unifyKinds(x, y);
  if (a.kind === "int") return proveOrder(a, 0, b) ?? intern("le", "bool", [a, b]);
  return areBothConstant(a, b) ? bool(a.value <= b.value) : intern("le", "bool", [a, b]);
}

export const gt = (x: Operand, y: Operand): Node => lt(y, x);
export const ge = (x: Operand, y: Operand): Node => le(y, x);

export function eq(x: Operand, y: Operand): Node {
  const [b, a] = orderOperands(...unifyKinds(x, y));
  if (areBothConstant(a, b)) return bool(a.value === b.value);
  if (a.kind === "int" && a === b) return bool(true);
  // Stan's comparisons return ints, which its conditions convert back to bools.
  if (isConstant(b) && a.op === "select" && areBothConstant(a.args[1], a.args[2]))
    return select(a.args[0], eq(a.args[1], b), eq(a.args[2], b));
  return intern("eq", "bool", [a, b]);
}

export function not(x: Node): Node {
  if (isConstant(x)) return bool(!x.value);
  return x.op === "not" ? x.args[0] : intern("not", "bool", [x]);
}

function createConnective(op: "and" | "or", operands: Node[]): Node {
  const absorbingValue = op === "or";
  const undecided = [...new Set(operands)].filter((x) => x !== bool(!absorbingValue));
  if (undecided.includes(bool(absorbingValue))) return bool(absorbingValue);
  return undecided.length === 0 ? bool(!absorbingValue) : undecided.reduce((a, b) => intern(op, "bool", [a, b]));
}

export const and = (...operands: Node[]): Node => createConnective("and", operands);
export const or = (...operands: Node[]): Node => createConnective("or", operands);

export function select(test: Node, thenValue: Operand, elseValue: Operand): Node {
  if (
    typeof thenValue !== "number" &&
    typeof elseValue !== "number" &&
    thenValue.kind === "bool" &&
    elseValue.kind === "bool"
  )
    return or(and(test, thenValue), and(not(test), elseValue));
  const [a, b] = unifyKinds(thenValue, elseValue);
  if (isConstant(test)) return test.value ? a : b;
  if (a === b) return a;
  if (test.op === "not") return select(test.args[0], b, a);
  const resolveNestedSelect = (x: Node, index: number): Node =>
    x.op === "select" && x.args[0] === test ? x.args[index] : x;
  return intern("select", a.kind, [test, resolveNestedSelect(a, 1), resolveNestedSelect(b, 2)]);
}

function createExtremum(op: "min" | "max", x: Operand, y: Operand): Node {
  const [a, b] = orderOperands(...unifyKinds(x, y));
  if (areBothConstant(a, b)) return createConstant(a.kind, Math[op](a.value, b.value));
  if (a.kind === "int") {
    if (isConstant(le(a, b), 1)) return op === "min" ? a : b;
    if (isConstant(le(b, a), 1)) return op === "min" ? b : a;
  }
  return intern(op, a.kind, [a, b]);
}

export const min = (x: Operand, y: Operand): Node => createExtremum("min", x, y);
export const max = (x: Operand, y: Operand): Node => createExtremum("max", x, y);

function expandSmallPower(base: Node, exponent: number): Node | undefined {
  if (exponent === 0) return real(1);
  if (exponent === 0.5) return select(eq(base, -Infinity), Infinity, sqrt(base));
  if (exponent === 1) return base;
  if (exponent === 2) return mul(base, base);
  if (exponent === 3) return mul(base, mul(base, base));
  if (exponent === 4) return square(square(base));
  return [-0.5, -1, -2].includes(exponent) ? div(1, expandSmallPower(base, -exponent)!) : undefined;
}

/** The log of an exponential, or of a multiple of one, stays finite where the exponential underflows. */
function simplifyLogOfExp(x: Node): Node | undefined {
  if (x.op === "exp") return x.args[0];
  const index = x.op === "mul" ? x.args.findIndex((factor) => factor.op === "exp") : -1;
  return index < 0 ? undefined : add(log(x.args[1 - index]), x.args[index].args[0]);
}

/** The library function that computes `pow`. Where `Math.pow` gives NaN, C's may not. */
export const POWER_FUNCTION = "computePower";

export function applyMath(op: MathOperator, ...operands: Operand[]): Node {
  if (op === "min" || op === "max") return operands.map((x) => toReal(x)).reduce((a, b) => createExtremum(op, a, b));
  const args = operands.map((x) => toReal(x));
  const [a, b] = args;
  const folded = args.every((x) => isConstant(x)) ? Math[op](a.value, b?.value) : undefined;
  if (folded !== undefined && !(op === "pow" && Number.isNaN(folded))) return real(folded);
  if (op === "abs" && (a.op === "neg" || a.op === "abs")) return abs(a.args[0]);
  const simplified = op === "pow" && isConstant(b) ? expandSmallPower(a, b.value) : op === "log" && simplifyLogOfExp(a);
  return simplified || intern(op, "real", args, op === "pow" ? POWER_FUNCTION : undefined);
}

export const exp = (x: Operand): Node => applyMath("exp", x);
export const log = (x: Operand): Node => applyMath("log", x);
export const log1p = (x: Operand): Node => applyMath("log1p", x);
export const sqrt = (x: Operand): Node => applyMath("sqrt", x);
export const abs = (x: Operand): Node => applyMath("abs", x);
export const pow = (x: Operand, y: Operand): Node => applyMath("pow", x, y);
export const square = (x: Node): Node => mul(x, x);
export const isFiniteReal = (x: Node): Node => lt(abs(x), Infinity);
export const isNaNReal = (x: Node): Node => not(eq(x, x));

/** Matches a condition that tests only whether `value` is finite, or only whether it is not NaN. */
export function matchFinitenessTest({ op, args: [a, b] }: Node): { value: Node; mustBeFinite: boolean } | undefined {
  if (op === "eq" && a === b) return { value: a, mustBeFinite: false };
  return op === "lt" && a.op === "abs" && isConstant(b, Infinity)
    ? { value: a.args[0], mustBeFinite: true }
    : undefined;
}

export const sum = (terms: readonly Operand[]): Node => terms.reduce<Node>(add, int(0));
export const product = (factors: readonly Operand[]): Node => factors.reduce<Node>(mul, int(1));

export const load = (kind: Kind, address: Node): Node => intern("load", kind, [address]);
export const callSpecial = (callee: string, args: readonly Node[]): Node => intern("special", "real", args, callee);

export function fastPath(condition: Node, value: Node, callee: string, args: readonly Node[]): Node {
  if (isConstant(condition)) return condition.value ? value : callSpecial(callee, args);
  return intern("fastPath", "real", [condition, value, ...args], callee);
}

export function detach(x: Node): Node {
  const hasNoDerivative = x.kind !== "real" || ["constant", "detach", "load", "toReal"].includes(x.op);
  return hasNoDerivative ? x : intern("detach", "real", [x]);
}

export function withPartials(value: Node, partials: readonly (readonly [argument: Node, partial: Node])[]): Node {
  const needed = partials.filter(([argument]) => detach(argument) !== argument);
  return needed.length === 0 ? value : intern("withPartials", "real", [value, ...needed.flat()]);
}

/** The (argument, partial) pairs among the operands of a `withPartials` node. */
export function getPartialPairs(args: readonly Node[]): [argument: Node, partial: Node][] {
  return Array.from({ length: args.length >> 1 }, (_, k) => [args[2 * k + 1], args[2 * k + 2]]);
}

type NodeConstructor = (args: readonly Node[], original: Node) => Node;

const constructors: Record<Exclude<Operator, MathOperator> | "min" | "max", NodeConstructor> = {
  add: ([a, b]) => add(a, b),
  sub: ([a, b]) => sub(a, b),
  mul: ([a, b]) => mul(a, b),
  div: ([a, b], original) => (original.kind === "int" ? quotient(a, b) : div(a, b)),
  mod: ([a, b]) => mod(a, b),
  neg: ([a]) => neg(a),
  min: ([a, b]) => min(a, b),
  max: ([a, b]) => max(a, b),
  mulStrongZero: ([a, b]) => mulStrongZero(a, b),
  lt: ([a, b]) => lt(a, b),
  le: ([a, b]) => le(a, b),
  eq: ([a, b]) => eq(a, b),
  and: ([a, b]) => and(a, b),
  or: ([a, b]) => or(a, b),
  not: ([a]) => not(a),
  select: ([test, a, b]) => select(test, a, b),
  toReal: ([a]) => toReal(a),
  toInt: ([a]) => toInt(a),
  load: ([address], original) => load(original.kind, address),
  special: (args, original) => callSpecial(original.callee!, args),
  fastPath: ([condition, value, ...args], original) => fastPath(condition, value, original.callee!, args),
  detach: ([a]) => detach(a),
  withPartials: (args) => withPartials(args[0], getPartialPairs(args)),
};

/** Applies the operator of the pure node `original` to `args`. */
export function rebuildNode(original: Node, args: readonly Node[]): Node {
  if (args.every((arg, k) => arg === original.args[k])) return original;
  const construct: NodeConstructor | undefined = constructors[original.op as keyof typeof constructors];
  const node = construct ? construct(args, original) : applyMath(original.op as MathOperator, ...args);
  if (node.latestDefinitionId > 0) node.name ??= original.name;
  return node;
}

const CHEAP_MATH = new Set<Node["op"]>(["abs", "floor", "ceil", "trunc", "pinned", "constant"]);

/** Whether the node's own operation takes more than a few cycles. */
export const isCostly = (node: Node): boolean =>
  node.op === "div" || node.callee !== undefined || !(node.op in constructors || CHEAP_MATH.has(node.op));

/** Whether the node's own operation takes tens of cycles. */
export const isTranscendental = (node: Node): boolean => node.op !== "div" && node.op !== "sqrt" && isCostly(node);
