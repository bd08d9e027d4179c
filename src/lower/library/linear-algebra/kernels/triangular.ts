// X = T⁻¹ X for a triangular T, a panel at a time: substitution within the panel, and a product for the rest.
import { real, type Node } from "../../../../ir/node.js";
import { div, gt, mul, sub } from "../../../../ir/operators.js";
import type { Emitter, WritableTensor } from "../../../emitter.js";
import type { Tensor } from "../../../value.js";
import { forEachPanel, getBlock, getRangeAfter, getRangeBefore, isRowMajor, unrollPanel } from "./blocks.js";
import { callBlasKernel } from "./kernel.js";
import { addProduct } from "./product.js";

/** The part of T that is read. A unit triangle has ones in place of its diagonal. */
export type Triangle = "lower" | "upper" | "unit_lower" | "unit_upper";

/** Solves, in registers, the equations of T among `indices`, for each column of `b`. `x` may be `b`. */
export function solveBySubstitution(
  emitter: Emitter,
  triangle: Triangle,
  t: Tensor,
  indices: Node[],
  b: Tensor,
  x: WritableTensor,
): void {
  const order = triangle.endsWith("lower") ? indices : indices.toReversed();
  const equations = order.map((i, step) => ({
    weights: order.slice(0, step).map((k) => t.at(i, k)),
    reciprocal: triangle.startsWith("unit") ? real(1) : div(1, t.at(i, i)),
  }));
  emitter.ir.loop(x.dims[1], (j) => {
    const solved: Node[] = [];
    equations.forEach(({ weights, reciprocal }, step) => {
      const rest = weights.reduce((sum, weight, k) => sub(sum, mul(weight, solved[k])), b.at(order[step], j));
      solved.push(mul(rest, reciprocal));
    });
    order.forEach((i, step) => x.set([i, j], solved[step]));
  });
}

function solveByPanels(emitter: Emitter, triangle: Triangle, t: Tensor, x: WritableTensor): void {
  const [size] = t.dims;
  const isLower = triangle.endsWith("lower");
  forEachPanel(emitter, size, isLower ? "forwards" : "backwards", (panel) => {
    const [solved, unsolved] = isLower
      ? [getRangeBefore(panel), getRangeAfter(panel, size)]
      : [getRangeAfter(panel, size), getRangeBefore(panel)];
    // In either layout, the product reads T contiguously.
    const [from, to] = isRowMajor(t) ? [solved, panel] : [panel, unsolved];
    const eliminate = (): void =>
      emitter.ir.branch(gt(mul(from.length, to.length), 0), () =>
        addProduct(emitter, getBlock(emitter, x, to), getBlock(emitter, t, to, from), getBlock(emitter, x, from), -1),
      );
    if (isRowMajor(t)) eliminate();
    unrollPanel(emitter, panel, (indices) => solveBySubstitution(emitter, triangle, t, indices, x, x));
    if (!isRowMajor(t)) eliminate();
  });
}

export function solveInPlace(emitter: Emitter, triangle: Triangle, t: Tensor, x: Tensor): void {
  const body = (inner: Emitter, [unknowns, matrix]: readonly WritableTensor[]): void =>
    solveByPanels(inner, triangle, matrix, unknowns);
  callBlasKernel(emitter, { name: `solve_${triangle}`, axes: ["nm", "nn"], contiguousAxes: "n", emitBody: body }, [
    x,
    t,
  ]);
}
