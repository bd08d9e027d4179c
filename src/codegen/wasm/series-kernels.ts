// Compiles the library's kernels, which are series and continued fractions, to loops on two lanes.
//
// A call `kernel(index, ...operands)` is the kernel's output at `index`, and one run computes all its outputs. A loop
// repeats until its condition has been false in each lane, so a lane may take more iterations than it would alone.
import { real, type Node } from "../../ir/node.js";
import { callSpecial } from "../../ir/operators.js";
import type { Assembler } from "./assembler.js";
import { control, F64, f64x2, i64x2, Locals, V128, v128, type Bytes, type Local } from "./encoding.js";
import type { KernelStep, KernelTerm } from "./kernel-syntax.js";
import { kernels } from "./kernels.generated.js";

const OPERATORS: Record<string, (...operands: Bytes[]) => Bytes> = {
  "+": f64x2.add,
  "-": f64x2.sub,
  "*": f64x2.mul,
  "/": f64x2.div,
  neg: f64x2.neg,
  "Math.abs": f64x2.abs,
  "<": f64x2.lt,
  ">": (a, b) => f64x2.lt(b, a),
  "&&": v128.and,
  "||": v128.or,
};

export const isKernelCall = (node: Node): boolean => node.op === "special" && Object.hasOwn(kernels, node.callee!);

/** The calls that differ from `call` only in their index, in order of index. */
export const listKernelOutputs = ({ callee, args }: Node): Node[] =>
  kernels[callee!].outputs.map((_, index) => callSpecial(callee!, args.with(0, real(index))));

/** `operands` are the vectors of the call's arguments after its index. `outputs` are valid after `code` has run. */
export function emitKernel(
  locals: Locals,
  constant: (value: number) => Bytes,
  call: Node,
  operands: readonly Bytes[],
): { code: Bytes; outputs: Bytes[] } {
  const { parameters, steps, outputs } = kernels[call.callee!];
  const variables = new Map<string, Local>();
  const assign = (name: string, value: Bytes): Bytes =>
    variables.getOrInsertComputed(name, () => locals.add(V128)).set(value);

  const emitTerm = (term: KernelTerm): Bytes => {
    if (typeof term === "number") return constant(term);
    if (typeof term === "boolean") return term ? v128.not(constant(0)) : constant(0);
    if (typeof term === "string") return variables.get(term)!.get;
    const [operator, ...args] = term;
    return OPERATORS[operator](...args.map(emitTerm));
  };

  const emitStep = (step: KernelStep): Bytes => {
    if (step[0] === "set") return assign(step[1], emitTerm(step[2]));
    const [, condition, body] = step;
    const isDone = locals.add(V128);
    return [
      isDone.set(v128.not(emitTerm(condition))),
      control.while(i64x2.isAnyFalse(isDone.get), [
        body.map(emitStep),
        isDone.set(v128.or(isDone.get, v128.not(emitTerm(condition)))),
      ]),
    ];
  };

  const code = [parameters.map((name, k) => assign(name, operands[k])), steps.map(emitStep)];
  return { code, outputs: outputs.map(emitTerm) };
}

/** Returns the index of a function that computes `call` from its scalar operands. */
export function defineScalarKernel(assembler: Assembler, call: Node): Bytes {
  const [{ value: index }, ...args] = call.args;
  return assembler.defineFunction(`${call.callee} ${index}`, () => {
    const locals = new Locals(args.map(() => F64));
    const operands = locals.parameters.map(({ get }) => f64x2.splat(get));
    const { code, outputs } = emitKernel(locals, (value) => assembler.loadConstantVector(value), call, operands);
    return { locals, results: [F64], body: [code, f64x2.extract(0, outputs[index])] };
  });
}
