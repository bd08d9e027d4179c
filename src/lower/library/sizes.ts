// The sizes of containers.
import type { Type } from "../../checker/typed-tree.js";
import { int, type Node } from "../../ir/node.js";
import { eq, product, select } from "../../ir/operators.js";
import { createScalar, createTensor, createVectorShape, getLeaves, type Value } from "../value.js";
import type { LibraryCall, LowererTable } from "./call.js";

/** Returns "row" for a row vector type, and otherwise "column". */
export const getOrientation = ({ kind }: Type): "row" | "column" => (kind.endsWith("row_vector") ? "row" : "column");

interface Sizes {
  readonly arrays: Node[];
  /** The rows and columns of the vector or matrix that the arrays hold, if any. */
  readonly dense: Node[];
}

function getSizes(value: Value, type: Type): Sizes {
  const { dims } = getLeaves(value)[0];
  let rank = 0;
  for (; type.kind === "array"; type = type.element) rank++;
  const [arrays, inner] = [dims.slice(0, rank), type.kind === "tuple" ? [] : dims.slice(rank)];
  if (inner.length !== 1) return { arrays, dense: inner };
  return { arrays, dense: getOrientation(type) === "row" ? [int(1), ...inner] : [...inner, int(1)] };
}

const getArgumentSizes = ({ args, typedArgs }: LibraryCall): Sizes => getSizes(args[0], typedArgs[0].type);

export const sizes: LowererTable = {
  rows: (call) => createScalar(getArgumentSizes(call).dense[0]),
  cols: (call) => createScalar(getArgumentSizes(call).dense[1]),
  size(call) {
    const { arrays, dense } = getArgumentSizes(call);
    return createScalar(arrays[0] ?? product(dense));
  },
  num_elements(call) {
    const { arrays, dense } = getArgumentSizes(call);
    return createScalar(product([...arrays, ...dense]));
  },
  dims(call) {
    const { arrays, dense } = getArgumentSizes(call);
    const all = [...arrays, ...dense];
    // As in Stan, the list ends at the first empty array.
    const length = arrays.reduceRight((rest, size, axis) => select(eq(size, 0), axis + 1, rest), int(all.length));
    return createTensor("int", createVectorShape(length), (k) =>
      all.reduceRight((rest, size, axis) => select(eq(k, axis), size, rest), int(0)),
    );
  },
};
