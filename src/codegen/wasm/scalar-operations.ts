// The WebAssembly for one pure node, or one access to the heap, on scalars.
import { isConstant, type Kind, type Node } from "../../ir/node.js";
import { control, F64, f64, f64x2, I32, i32, i32x4, v128, type Bytes, type ValueType } from "./encoding.js";
import type { FunctionContext } from "./function-context.js";
import { callScalarMath, selectMathVariant } from "./math-functions.js";
import { defineScalarKernel, isKernelCall } from "./series-kernels.js";
import { isVectorMath } from "./vector-math.js";

export const getValueType = (kind: Kind): ValueType => (kind === "real" ? F64 : I32);

/** Converts `address`, in elements of `kind`, to bytes. */
export const toByteAddress = (kind: Kind, address: Bytes): Bytes =>
  i32.shl(address, i32.const(kind === "real" ? 3 : 2));

export const loadElement = (kind: Kind, byteAddress: Bytes, byteOffset = 0): Bytes =>
  (kind === "real" ? f64 : i32).load(byteOffset, byteAddress);

function emitIntOperation({ op }: Node, [a, b]: Bytes[]): Bytes | undefined {
  if (op === "add" || op === "sub" || op === "mul") return i32[op](a, b);
  if (op === "neg") return i32.sub(i32.const(0), a);
  if (op === "min" || op === "max") return control.select(a, b, (op === "min" ? i32.lt : i32.gt)(a, b));
  // A division may run ahead of the check on its divisor, and must not trap.
  return op === "div" || op === "mod" ? i32[op](a, control.select(b, i32.const(1), b)) : undefined;
}

/**
 * The `min` or `max` of two vectors, without the exact instruction's branches or its seven operations. It is the same
 * but for the sign of a zero. Each operand may be evaluated more than once.
 */
export function emitFastExtremum({ op, args }: Node, [a, b]: Bytes[]): Bytes {
  const extremum = (op === "min" ? f64x2.pmin : f64x2.pmax)(b, a);
  return isConstant(args[0]) && !Number.isNaN(args[0].value) ? extremum : v128.or(extremum, f64x2.ne(a, a));
}

export function emitScalarOperation(context: FunctionContext, node: Node, operands: Bytes[]): Bytes {
  const { assembler } = context;
  const { op, kind, args } = node;
  const [a, b, c] = operands;
  const intCode = kind === "int" && emitIntOperation(node, operands);
  if (intCode) return intCode;
  switch (op) {
    case "select":
      return control.select(b, c, a);
    case "detach":
    case "withPartials":
      return a;
    case "toReal":
      // V8 makes its scalar conversion wait for an unrelated register.
      return f64x2.extract(0, f64x2.fromInts(i32x4.splat(a)));
    case "toInt":
      return i32.fromReal(a);
    case "not":
      return i32.eqz(a);
    case "and":
    case "or":
      return i32[op](a, b);
    case "lt":
    case "le":
    case "eq":
      return (args[0].kind === "real" ? f64 : i32)[op](a, b);
    case "mulStrongZero":
      return context.canOmitZeroTest(node)
        ? f64.mul(a, b)
        : control.select(f64.const(0), f64.mul(a, b), f64.eq(a, f64.const(0)));
  }
  if (isVectorMath(op)) return callScalarMath(assembler, selectMathVariant(node, context.canFuse(node)), a);
  if (isKernelCall(node)) return control.pureCall(defineScalarKernel(assembler, node), ...operands.slice(1));
  if ((op === "min" || op === "max") && context.canFuse(node))
    return f64x2.extract(
      0,
      emitFastExtremum(
        node,
        operands.map((operand) => f64x2.splat(operand)),
      ),
    );
  if (op in f64) return f64[op as "add"](...operands);
  const name = node.callee ?? op;
  const emitCall = (callArgs: Bytes[]): Bytes =>
    control.pureCall(
      assembler.importFunction(
        name in Math ? "math" : "special",
        name,
        callArgs.map(() => F64),
        [F64],
      ),
      ...callArgs,
    );
  return op === "fastPath"
    ? control.unlikelyIfValue(i32.eqz(a), F64, emitCall(operands.slice(2)), b)
    : emitCall(operands);
}
