// Matrices in compressed sparse row form: the nonzero values w by row, their columns v, and where each row starts, u.
import { int, real, type Node } from "../../../ir/node.js";
import { add, and, eq, ge, gt, le, mul, not, sub, toInt } from "../../../ir/operators.js";
import type { Emitter } from "../../emitter.js";
import { asTensor, createMatrixShape, createVector, createVectorShape, type Tensor } from "../../value.js";
import type { LibraryCall, LowererTable } from "../call.js";
import { createDecompositionLowerer } from "./decomposition-lowerer.js";
import { allocateZeros, createRange, forEachInRange } from "./kernels/blocks.js";

interface CsrMatrix {
  readonly rows: Node;
  readonly columns: Node;
  forEachInRow(row: Node, body: (column: Node, value: Node) => void): void;
}

/** Reads the matrix from the call's arguments m, n, w, v and u. */
function readCsrMatrix({ emitter, args }: LibraryCall): CsrMatrix {
  const [m, n, w, v, u] = args.slice(0, 5).map((arg) => emitter.materialize(asTensor(arg)));
  const [rows, columns, count] = [m.at(), n.at(), w.dims[0]];
  emitter.checkValue(gt(rows, 0), "m", [], rows, "positive");
  emitter.checkValue(gt(columns, 0), "n", [], columns, "positive");
  emitter.checkSameSize("the size of w", count, "that of v", v.dims[0]);
  emitter.checkSameSize("the size of u", u.dims[0], "m + 1", add(rows, 1));
  emitter.checkSameSize("the last element of u", u.at(rows), "the size of w + 1", add(count, 1));
  const readCheckedElement = (name: string, source: Tensor, k: Node, low: Node, high: Node): Node => {
    const value = source.at(k);
    const condition = and(ge(value, low), le(value, high));
    emitter.emitFatalCheck(condition, `${name}[`, add(k, 1), "] is ", value, ", but must be from ", low, " to ", high);
    return value;
  };
  const forEachInRow: CsrMatrix["forEachInRow"] = (row, body) => {
    const start = readCheckedElement("u", u, row, int(1), add(count, 1));
    const end = readCheckedElement("u", u, add(row, 1), start, add(count, 1));
    forEachInRange(emitter, createRange(sub(start, 1), sub(end, 1)), (k) =>
      body(sub(readCheckedElement("v", v, k, int(1), columns), 1), w.at(k)),
    );
  };
  return { rows, columns, forEachInRow };
}

/** Returns the arrays w, v and u of `a`. */
function extractCsrArrays(emitter: Emitter, a: Tensor): Tensor[] {
  const { ir } = emitter;
  const [rows, columns] = a.dims;
  const isKept = (i: Node, j: Node): Node => not(eq(a.at(i, j), 0));
  const shape = createVectorShape(emitter.emitSum(a, (i, j) => toInt(isKept(i, j)), "int"));
  const [w, v] = [emitter.allocate("values", shape), emitter.allocate("columns", shape, "int")];
  const u = emitter.allocate("starts", createVectorShape(add(rows, 1)), "int");
  const next = ir.declareScalar("next", int(0));
  u.set([int(0)], int(1));
  ir.loop(rows, (i) => {
    ir.loop(columns, (j) =>
      ir.branch(isKept(i, j), () => {
        w.set([ir.read(next)], a.at(i, j));
        v.set([ir.read(next)], add(j, 1));
        ir.increment(next, 1);
      }),
    );
    u.set([add(i, 1)], add(ir.read(next), 1));
  });
  return [w, v, u];
}

export const sparseMatrices: LowererTable = {
  csr_extract: createDecompositionLowerer(extractCsrArrays),
  csr_extract_w: createDecompositionLowerer(extractCsrArrays, 0),
  csr_extract_v: createDecompositionLowerer(extractCsrArrays, 1),
  csr_extract_u: createDecompositionLowerer(extractCsrArrays, 2),
  csr_to_dense_matrix: (call) => {
    const { emitter } = call;
    const { rows, columns, forEachInRow } = readCsrMatrix(call);
    emitter.checkSizes("the result", [rows, columns]);
    const dense = allocateZeros(emitter, "dense", createMatrixShape(rows, columns));
    emitter.ir.loop(rows, (i) => forEachInRow(i, (j, value) => dense.set([i, j], value)));
    return dense;
  },
  csr_matrix_times_vector: (call) => {
    const { emitter } = call;
    const { rows, columns, forEachInRow } = readCsrMatrix(call);
    const b = emitter.materialize(asTensor(call.args[5]));
    emitter.checkSameSize("the size of b", b.dims[0], "n", columns);
    const multiplyRow = (i: Node): Node => {
      const total = emitter.ir.declareScalar("sum", real(0));
      forEachInRow(i, (j, value) => emitter.ir.increment(total, mul(value, b.at(j))));
      return emitter.ir.read(total);
    };
    return emitter.copy(createVector(rows, multiplyRow), "product");
  },
};
