// Operators and functions that act on each element of complex values.
import { real, type Node } from "../../../ir/node.js";
import { and, eq, neg, not } from "../../../ir/operators.js";
import {
  asScalar,
  asTensor,
  createComplex,
  createScalar,
  createTensor,
  mapElements,
  mapLeaves,
  SCALAR_SHAPE,
  type Value,
} from "../../value.js";
import { getBroadcastShape } from "../broadcast.js";
import type { LibraryCall, Lowerer, LowererTable } from "../call.js";
import {
  addComplex,
  computeModulus,
  computeSquaredModulus,
  divideComplex,
  multiplyComplex,
  subtractComplex,
  type ComplexScalar,
} from "./arithmetic.js";
import { COMPLEX_ELEMENTARY_FUNCTIONS, computeArgument, computeComplexPower, convertFromPolar } from "./elementary.js";
import { getComplexElement, getComplexParts, getValueShape, tabulateComplex } from "./tensors.js";

type Operation<Result> = (...operands: ComplexScalar[]) => Result;

export const createComplexElementwiseLowerer =
  (apply: Operation<ComplexScalar>): Lowerer =>
  ({ emitter, args }) =>
    tabulateComplex(emitter, getBroadcastShape(emitter, args.map(getValueShape)), (...indices) =>
      apply(...args.map((arg) => getComplexElement(arg, ...indices))),
    );

const createRealValuedLowerer =
  (apply: Operation<Node>): Lowerer =>
  ({ args: [z] }) =>
    createTensor("real", getValueShape(z), (...indices) => apply(getComplexElement(z, ...indices)));

export function conjugateValue(value: Value): Value {
  const [re, im] = getComplexParts(value);
  return createComplex(re, mapElements(im, neg));
}

function areEqual({ args }: LibraryCall): Node {
  const [a, b] = args.map((arg) => getComplexElement(arg));
  return and(eq(a.re, b.re), eq(a.im, b.im));
}

function toComplex({ emitter, args }: LibraryCall): Value {
  const parts = [0, 1].map((k) => (k < args.length ? asTensor(args[k]) : createScalar(real(0))));
  const shape = getBroadcastShape(emitter, parts);
  const [re, im] = parts.map((part) => (part.dims.length > 0 ? part : createTensor("real", shape, () => part.at())));
  return createComplex(re, im);
}

export const complexElementwise: LowererTable = {
  ...Object.fromEntries(
    Object.entries(COMPLEX_ELEMENTARY_FUNCTIONS).map(([name, apply]) => [name, createComplexElementwiseLowerer(apply)]),
  ),
  add: createComplexElementwiseLowerer(addComplex),
  subtract: createComplexElementwiseLowerer(subtractComplex),
  elt_multiply: createComplexElementwiseLowerer(multiplyComplex),
  divide: createComplexElementwiseLowerer(divideComplex),
  elt_divide: createComplexElementwiseLowerer(divideComplex),
  pow: createComplexElementwiseLowerer(computeComplexPower),
  minus: ({ args }) => mapLeaves(args[0], (part) => mapElements(part, neg)),
  conj: ({ args }) => conjugateValue(args[0]),
  logical_eq: (call) => createScalar(areEqual(call)),
  logical_neq: (call) => createScalar(not(areEqual(call))),
  to_complex: toComplex,
  polar: ({ emitter, args }) =>
    tabulateComplex(emitter, SCALAR_SHAPE, () => convertFromPolar(asScalar(args[0]), asScalar(args[1]))),
  get_real: ({ args }) => getComplexParts(args[0])[0],
  get_imag: ({ args }) => getComplexParts(args[0])[1],
  abs: createRealValuedLowerer(computeModulus),
  arg: createRealValuedLowerer(computeArgument),
  norm: createRealValuedLowerer(computeSquaredModulus),
};
