// The functions of a module that compute exp, log and log1p: of a scalar, of a vector, or of a strip of a vector loop.
//
// A strip kernel is a short loop with few live values, which the engine allocates registers for and the processor
// overlaps far better than the same code inside a likelihood's loop.
import type { Node } from "../../ir/node.js";
import type { Assembler } from "./assembler.js";
import { control, F64, f64, f64x2, I32, i32, i64x2, Locals, V128, v128 } from "./encoding.js";
import type { Bytes, Local } from "./encoding.js";
import { fromBits, VectorMath, type VectorFunctionName } from "./vector-math.js";

/** `isFused` allows fused multiply-add, whose rounding depends on the engine. */
export interface MathVariant {
  readonly op: VectorFunctionName;
  readonly isFused: boolean;
}

const isExpOfNonPositive = ({ op, args: [x] }: Node): boolean =>
  op === "exp" && x.op === "neg" && x.args[0].op === "abs";

/** `node` is an exp, log or log1p. The logistic functions' exp(-|x|), and its log1p, have shorter code. */
export function selectMathVariant(node: Node, isFused: boolean): MathVariant {
  if (isExpOfNonPositive(node)) return { op: "expOfNonPositive", isFused };
  const isFraction = isFused && node.op === "log1p" && isExpOfNonPositive(node.args[0]);
  return { op: isFraction ? "log1pOfFraction" : (node.op as VectorFunctionName), isFused };
}

const SIGNATURES = {
  scalar: [[F64], [F64]],
  vector: [[V128], [V128]],
  strip: [[I32, I32], []],
  sum: [[I32, I32], [F64]],
};

/** `emitResult` appends the body to `math.code`, and returns the code of the result. */
function defineMathFunction(
  assembler: Assembler,
  form: keyof typeof SIGNATURES,
  { op, isFused }: MathVariant,
  emitResult: (math: VectorMath, locals: Locals) => Bytes,
): Bytes {
  return assembler.defineFunction(`${form} ${op} ${isFused}`, () => {
    const [parameterTypes, results] = SIGNATURES[form];
    // The constants of `log` would not fit in registers.
    const hoistsConstants = form === "sum" || (form === "strip" && op !== "log" && op !== "log1p");
    const locals = new Locals(parameterTypes);
    const [constants, preamble] = [new Map<number, Bytes>(), [] as Bytes[]];
    const loadConstant = (value: number): Bytes => assembler.loadConstantVector(value);
    const hoistConstant = (value: number): Bytes =>
      constants.getOrInsertComputed(value, () => {
        const local = locals.add(V128);
        preamble.push(local.set(loadConstant(value)));
        return local.get;
      });
    const math = new VectorMath(locals, hoistsConstants ? hoistConstant : loadConstant, isFused);
    const result = emitResult(math, locals);
    return { locals, results, body: [preamble, math.code, result] };
  });
}

/** Scalars use the vector code too, so that an element's value does not depend on where in a loop it falls. */
export function callScalarMath(assembler: Assembler, variant: MathVariant, x: Bytes): Bytes {
  const index = defineMathFunction(assembler, "scalar", variant, (math, { parameters }) =>
    f64x2.extract(0, math[variant.op](f64x2.splat(parameters[0].get), true)),
  );
  return control.pureCall(index, x);
}

export function callVectorMath(assembler: Assembler, variant: MathVariant, x: Bytes): Bytes {
  const index = defineMathFunction(assembler, "vector", variant, (math, { parameters }) =>
    math[variant.op](parameters[0].get),
  );
  return control.pureCall(index, x);
}

/**
 * Appends a loop over the vectors from the first parameter, a byte address, to the second. There is at least one. It takes
 * `vectorCount` at a time, and so may pass the end, but not that of the strip.
 */
function emitStripLoop(
  math: VectorMath,
  locals: Locals,
  vectorCount: number,
  emitBody: (vectors: Bytes[], address: Bytes) => void,
): void {
  const [start, end] = locals.parameters;
  const address = locals.add(I32);
  const loadVector = (_: unknown, k: number): Bytes => math.storeLocal(v128.load(16 * k, address.get));
  const body = math.collectCode(() => emitBody(Array.from({ length: vectorCount }, loadVector), address.get));
  const advance = address.set(i32.add(address.get, i32.const(16 * vectorCount)));
  math.code.push(address.set(start.get), control.doWhile([body, advance], i32.ltUnsigned(address.get, end.get)));
}

/** Like `emitStripLoop` for pairs of vectors. If their number is odd, it first appends `identity`. */
function emitPairLoop(math: VectorMath, locals: Locals, identity: number, emitBody: (pair: Bytes[]) => void): void {
  const [start, end] = locals.parameters;
  const isOdd = i32.and(i32.sub(end.get, start.get), i32.const(16));
  math.code.push(control.if(isOdd, v128.store(0, end.get, math.constant(identity))));
  emitStripLoop(math, locals, 2, emitBody);
}

/** Replaces each real between the byte addresses `start` and `end` by its function. */
export function callStripMath(assembler: Assembler, variant: MathVariant, start: Bytes, end: Bytes): Bytes {
  const index = defineMathFunction(assembler, "strip", variant, (math, locals) => {
    emitStripLoop(math, locals, variant.op.startsWith("exp") ? 2 : 1, (vectors, address) => {
      const values = vectors.map((x) => math.storeLocal(math[variant.op](x)));
      math.code.push(values.map((value, k) => v128.store(16 * k, address, value)));
    });
    return [];
  });
  return control.call(index, start, end);
}

/** Two factors within this factor of 1 cannot take a product in [1, 2) out of the range of normal doubles. */
const MAX_FACTOR = 2 ** 500;
/** With smaller terms the product of a strip could fall far below 1, and lose digits as a difference from 1. */
const MIN_LOG1P_TERM = -(2 ** -7);

/** The log of the product of a strip's elements, by lane. It is valid in the lanes in which `isValid` is true. */
type LogOfProduct = (math: VectorMath, locals: Locals) => { isValid: Bytes; log: Bytes; logArgument: Bytes };

function createVariables(math: VectorMath, locals: Locals, initialValues: number[]): Local[] {
  return initialValues.map((value) => {
    const local = locals.add(V128);
    math.code.push(local.set(math.constant(value)));
    return local;
  });
}

const LOGS_OF_PRODUCTS: Record<"log" | "log1p", LogOfProduct> = {
  // The exponent of the running product is moved to an integer sum at each step.
  log(math, locals) {
    const c = math.constant;
    const [product, exponent, isValid] = createVariables(math, locals, [1, 1.5 * 2 ** 52, 0]);
    math.code.push(isValid.set(v128.not(isValid.get)));
    emitPairLoop(math, locals, 1, ([x, y]) => {
      const factor = math.storeLocal(f64x2.mul(x, y));
      const next = math.storeLocal(f64x2.mul(product.get, factor));
      // The first test fails if either is NaN.
      const isInRange = v128.and(f64x2.lt(factor, c(MAX_FACTOR ** 2)), f64x2.lt(c(1 / MAX_FACTOR), f64x2.pmin(x, y)));
      // The mantissa is kept in [1, 2).
      math.code.push(
        isValid.set(v128.and(isValid.get, isInRange)),
        exponent.set(i64x2.add(exponent.get, i64x2.sub(i64x2.shrUnsigned(next, i32.const(52)), c(fromBits(1023n))))),
        product.set(v128.or(v128.and(next, c(fromBits(2n ** 52n - 1n))), c(1))),
      );
    });
    const log = f64x2.mul(f64x2.sub(exponent.get, c(1.5 * 2 ** 52)), c(Math.LN2));
    return { isValid: isValid.get, log, logArgument: product.get };
  },
  // The product minus 1 is stored, so that small terms keep their precision.
  log1p(math, locals) {
    const c = math.constant;
    const [excess, least] = createVariables(math, locals, [0, 0]);
    const combine = (x: Bytes, y: Bytes): Bytes => math.multiplyAdd(x, f64x2.add(y, c(1)), y);
    emitPairLoop(math, locals, 0, ([x, y]) => {
      const pairExcess = math.storeLocal(combine(x, y));
      math.code.push(excess.set(combine(excess.get, pairExcess)), least.set(f64x2.pmin(least.get, f64x2.pmin(x, y))));
    });
    const isValid = v128.and(f64x2.lt(c(MIN_LOG1P_TERM), least.get), f64x2.lt(excess.get, c(Infinity)));
    return { isValid, log: c(0), logArgument: excess.get };
  },
};

/**
 * The sum of `log` or `log1p` of the reals between the byte addresses `start` and `end`, as the log of their product.
 * The error is about one unit in the last place of 1 for each element of `log`, and of the sum for each of `log1p`.
 * Where the product would be out of range, the logs are taken one by one.
 */
export function callSumOfLogs(assembler: Assembler, { op, isFused }: MathVariant, start: Bytes, end: Bytes): Bytes {
  const variant = { op: op === "log" ? "log" : "log1p", isFused } as const;
  const index = defineMathFunction(assembler, "sum", variant, (math, locals) => {
    const { isValid, log, logArgument } = LOGS_OF_PRODUCTS[variant.op](math, locals);
    const sum = locals.add(V128);
    const isValidMask = math.storeLocal(isValid);
    math.code.push(sum.set(f64x2.add(log, callVectorMath(assembler, variant, logArgument))));
    math.emitUnlessAllTrue(isValidMask, () => {
      math.code.push(sum.set(math.constant(0)));
      emitStripLoop(math, locals, 1, ([x]) =>
        math.code.push(sum.set(f64x2.add(sum.get, callVectorMath(assembler, variant, x)))),
      );
    });
    return f64.add(f64x2.extract(0, sum.get), f64x2.extract(1, sum.get));
  });
  return control.call(index, start, end);
}
