// C += factor A B, in tiles that stay in registers while the innermost loop reads contiguous memory.
import { isConstant, real, type Node } from "../../../../ir/node.js";
import { add, mul } from "../../../../ir/operators.js";
import type { Emitter, WritableTensor } from "../../../emitter.js";
import { createMatrixShape, type Tensor } from "../../../value.js";
import { transposeTensor } from "../../operators.js";
import {
  allocateZeros,
  createFullRange,
  createRange,
  forEachPanel,
  forEachTile,
  getBlock,
  isRowMajor,
  type IndexRange,
} from "./blocks.js";
import { callBlasKernel, type BlasKernel } from "./kernel.js";

const AXES = ["mn", "mk", "kn"];
// A tile of 4 by 2 fills the SIMD registers of x86. Larger ones spill, and were no faster.
const LONG_TILE_WIDTHS = [4, 3, 2, 1];
const SHORT_TILE_WIDTHS = [2, 1];

/** This many columns of C stay in the cache while A is read once. */
const COLUMN_BLOCK_WIDTH = 16;

/** Adds multiples of A's columns to C's. */
const axpyKernel: BlasKernel = {
  name: "add_columns",
  axes: AXES,
  contiguousAxes: "m",
  emitBody(emitter, [c, a, b], [factor]) {
    const [rows, columns] = c.dims;
    const addTile = (js: Node[], ks: Node[]): void => {
      const weights = js.map((j) => ks.map((k) => mul(factor, b.at(k, j))));
      emitter.ir.loop(rows, (i) => {
        const row = ks.map((k) => a.at(i, k));
        // Each product is added to the sum before it, so that the two can be fused.
        js.forEach((j, at) => c.set([i, j], row.map((x, k) => mul(x, weights[at][k])).reduce(add), true));
      });
    };
    const addBlock = ({ start, length }: IndexRange): void =>
      forEachTile(emitter, a.dims[1], LONG_TILE_WIDTHS, (ks) =>
        forEachTile(emitter, length, SHORT_TILE_WIDTHS, (offsets) =>
          addTile(
            offsets.map((offset) => add(start, offset)),
            ks,
          ),
        ),
      );
    if (isConstant(columns, 1)) addBlock(createFullRange(columns));
    else forEachPanel(emitter, columns, "forwards", addBlock, COLUMN_BLOCK_WIDTH);
  },
};

/** Takes dot products of A's rows and B's columns. */
const dotKernel: BlasKernel = {
  name: "add_dots",
  axes: AXES,
  contiguousAxes: "k",
  emitBody(emitter, [c, a, b], [factor]) {
    const { ir } = emitter;
    const [rows, columns] = c.dims;
    forEachTile(emitter, rows, LONG_TILE_WIDTHS, (is) =>
      forEachTile(emitter, columns, SHORT_TILE_WIDTHS, (js) => {
        const accumulators = js.flatMap((j) => is.map((i) => ({ i, j, dot: ir.declareScalar("dot", real(0)) })));
        ir.loop(a.dims[1], (k) =>
          accumulators.forEach(({ i, j, dot }) => ir.increment(dot, mul(a.at(i, k), b.at(k, j)))),
        );
        for (const { i, j, dot } of accumulators) c.set([i, j], mul(factor, ir.read(dot)), true);
      }),
    );
  },
};

/** Adds `factor` A B to C. All three are stored matrices, and any may be a transposed view. */
export function addProduct(emitter: Emitter, c: Tensor, a: Tensor, b: Tensor, factor = 1): void {
  const [rows, columns] = c.dims;
  if (!isConstant(columns, 1) && (isRowMajor(c) || isConstant(rows, 1)))
    return addProduct(
      emitter,
      transposeTensor(emitter, c),
      transposeTensor(emitter, b),
      transposeTensor(emitter, a),
      factor,
    );
  if (!isRowMajor(a) || isConstant(a.dims[1], 1)) return callBlasKernel(emitter, axpyKernel, [c, a, b], [factor]);
  callBlasKernel(emitter, dotKernel, [c, a, isRowMajor(b) && !isConstant(columns, 1) ? emitter.copy(b) : b], [factor]);
}

export function computeProduct(emitter: Emitter, a: Tensor, b: Tensor): WritableTensor {
  const product = allocateZeros(emitter, "product", createMatrixShape(a.dims[0], b.dims[1]));
  addProduct(emitter, product, emitter.materialize(a), emitter.materialize(b));
  return product;
}

/**
 * Adds A B to the lower triangle of a square matrix, in half the time. It also changes some elements above the
 * diagonal.
 */
export function addLowerProduct(emitter: Emitter, c: Tensor, a: Tensor, b: Tensor): void {
  const [size, inner] = a.dims;
  forEachPanel(emitter, size, "forwards", (panel) => {
    const rows = createRange(panel.start, size);
    addProduct(
      emitter,
      getBlock(emitter, c, rows, panel),
      getBlock(emitter, a, rows),
      getBlock(emitter, b, createFullRange(inner), panel),
    );
  });
}
