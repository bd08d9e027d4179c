// Checks and views of the arguments of distributions that take containers.
import { int, type Node } from "../../../ir/node.js";
import { and, eq, ge, le, or, toReal } from "../../../ir/operators.js";
import { formatIndices, toOneBased, type Emitter } from "../../emitter.js";
import { getSubtensor } from "../../indexing.js";
import { asTensor, type Shape, type Tensor } from "../../value.js";
import type { LibraryCall } from "../call.js";
import type { ValueLabel } from "../constraints/structure.js";

/**
 * Returns an element of an int variate after checking that it is from `minValue` to `maxValue`, so it is safe as an
 * index.
 */
export function getCheckedOutcome(
  emitter: Emitter,
  variate: Tensor,
  indices: Node[],
  minValue: number,
  maxValue: Node,
): Node {
  const ownIndices = variate.dims.length > 0 ? indices : [];
  const value = variate.at(...ownIndices);
  emitter.checkValue(
    and(ge(value, minValue), le(value, maxValue)),
    "variate",
    toOneBased(ownIndices),
    value,
    `from ${minValue} to `,
    maxValue,
  );
  return value;
}

/** Returns the call's arguments, materialized. */
export const materializeArguments = ({ emitter, args }: LibraryCall): Tensor[] =>
  args.map((arg) => emitter.materialize(asTensor(arg)));

/** The shape must be that of a vector or of an array of vectors. */
export const isArrayOfVectors = ({ dims }: Shape): boolean => dims.length === 2;
export const countVectors = (vectors: Shape): Node => (isArrayOfVectors(vectors) ? vectors.dims[0] : int(1));
export const getVectorSize = ({ dims }: Shape): Node => dims.at(-1)!;

/** The n-th vector of an array, or the only one. */
export const getVector = (emitter: Emitter, vectors: Tensor, n: Node): Tensor =>
  isArrayOfVectors(vectors) ? getSubtensor(emitter, vectors, n) : vectors;

/** Visits each distinct vector, with the name that messages give it. */
export function forEachVector(
  emitter: Emitter,
  name: string,
  vectors: Tensor,
  visit: (name: ValueLabel, vector: Tensor) => void,
): void {
  emitter.ir.loop(countVectors(vectors), (n) =>
    visit([name, ...formatIndices(isArrayOfVectors(vectors) ? toOneBased([n]) : [])], getVector(emitter, vectors, n)),
  );
}

/**
 * Checks that the vectors have `size`, unless there are none. `other` is a phrase such as "the number of rows of X".
 */
export function checkVectorSize(emitter: Emitter, name: string, vectors: Shape, other: string, size: Node): void {
  const isMatching = or(eq(countVectors(vectors), 0), eq(getVectorSize(vectors), size));
  emitter.emitFatalCheck(
    isMatching,
    `the size of the ${name} is `,
    getVectorSize(vectors),
    `, but ${other} is `,
    size,
    ", and they must match",
  );
}

/** Returns the number of (variate, parameter) pairs. A single vector is broadcast against an array. */
export function countVectorPairs(emitter: Emitter, variate: Shape, name: string, parameter: Shape): Node {
  if (isArrayOfVectors(variate) && isArrayOfVectors(parameter))
    emitter.checkSameSize("the number of variates", variate.dims[0], `that of ${name}s`, parameter.dims[0]);
  return countVectors(isArrayOfVectors(variate) ? variate : parameter);
}

/** Returns every argument's index, for a summand that `~` keeps if any argument is a parameter. */
export const getArgumentIndices = ({ args }: LibraryCall): number[] => args.map((_, index) => index);

export const readRealScalar = (value: Tensor): Node => toReal(value.at());
