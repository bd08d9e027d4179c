// The call of the `compressRows` primitive, which the optimizer's row compression pass emits into a setup.
import { bool, int, type Node } from "../ir/node.js";
import { toReal } from "../ir/operators.js";
import type { RowCompressionEmitter } from "../ir/passes/compress-rows.js";
import { createHeapVariable } from "../ir/statement.js";
import { Emitter, type WritableTensor } from "./emitter.js";
import { callPrimitive } from "./primitive-call.js";
import {
  computeStrides,
  countElements,
  createMatrixShape,
  SCALAR_SHAPE,
  type ElementKind,
  type Shape,
} from "./value.js";

export const emitRowCompression: RowCompressionEmitter = (
  setup,
  { rowCount, keys, moments, pooledCount = 0, matrix },
) => {
  const emitter = new Emitter(setup, "", false, new Map());
  // A declared variable would be freed at the end of the setup, along with the rows that the primitive allocates.
  const reserve = (name: string, kind: ElementKind, shape: Shape): WritableTensor => {
    const variable = createHeapVariable(name, kind);
    const pointer = setup.reserve(variable, countElements(shape));
    return emitter.createView(kind, shape, { variable, pointer, strides: computeStrides(shape) });
  };
  const outputs = {
    compressedRowCount: reserve("rowCount", "int", SCALAR_SHAPE),
    sourceIndices: reserve("sourceIndices", "int", SCALAR_SHAPE),
    weights: reserve("weights", "int", SCALAR_SHAPE),
    moments: reserve("moments", "int", SCALAR_SHAPE),
    compressedMatrix: reserve("matrix", "int", SCALAR_SHAPE),
  };
  const columns = [...keys, ...moments];
  const table = reserve("rows", "real", createMatrixShape(rowCount, int(columns.length)));
  setup.loop(rowCount, (i: Node) => columns.forEach((getElement, j) => table.set([i, int(j)], toReal(getElement(i)))));
  callPrimitive(emitter, "compressRows", {
    rowCount,
    table,
    keyCount: int(keys.length),
    momentCount: int(moments.length),
    pooledCount: int(pooledCount),
    matrix: matrix?.address ?? int(0),
    matrixColumnCount: matrix?.columnCount ?? int(0),
    isMatrixKey: bool(matrix?.isKey ?? false),
    isMatrixPooled: bool(matrix?.isPooled ?? false),
    ...outputs,
  });
  return {
    rowCount: outputs.compressedRowCount.at(),
    sourceIndices: outputs.sourceIndices.at(),
    weights: outputs.weights.at(),
    moments: outputs.moments.at(),
    matrix: outputs.compressedMatrix.at(),
  };
};
