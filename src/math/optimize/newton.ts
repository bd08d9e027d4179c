// Newton's method, with a Hessian from finite differences. Where the negative Hessian is not positive definite, a
// multiple of a diagonal matrix is added to it (Nocedal and Wright, "Numerical Optimization", algorithm 3.3).
import { getPackedRowOffset, PackedCholesky, reorderBySparsity } from "../linalg/cholesky.js";
import { estimatePrecision, MIN_PIVOT } from "./hessian.js";
import { Optimizer } from "./optimizer.js";

/** The dampings to try, in order, as multiples of `computeDampingWeights`. */
const DAMPINGS = [0, 1e-8, 1e-6, 1e-4, 1e-3, 0.01, 0.1, 0.3, 1, 2, 4, 10, 100, 1e3, 1e4, 1e6, 1e9, 1e12];

/** Returns the factorization, or undefined if the matrix is not positive definite. It overwrites `packedMatrix`. */
function* factorMatrix(packedMatrix: Float64Array, size: number): Generator<void, PackedCholesky | undefined, unknown> {
  const factor = new PackedCholesky(packedMatrix, MIN_PIVOT);
  for (let k = 0; k < size; k++) {
    if (!factor.factorNextRow()) return undefined;
    yield;
  }
  return factor;
}

export class Newton extends Optimizer {
  /** The factor of the damped negative Hessian, whose row k is that of coordinate `order[k]`. */
  private curvature: { readonly factor: PackedCholesky; readonly order: Int32Array } | undefined;

  protected get hasCurvature(): boolean {
    return this.curvature !== undefined;
  }

  protected discardCurvature(): void {
    this.curvature = undefined;
  }

  /** The convergence test reuses the Hessian from before the step. */
  protected recordStep(): void {}

  protected applyInverseCurvature(x: Float64Array): void {
    const { factor, order } = this.curvature!;
    const solution = factor.solveTransposed(factor.solve(x.map((_, k) => x[order[k]])));
    for (let k = 0; k < x.length; k++) x[order[k]] = solution[k];
  }

  /** Next to a boundary of the support there is no Hessian, and the step follows the gradient. */
  override *prepareStep(): Generator<void, void, unknown> {
    this.discardCurvature();
    const estimate = yield* estimatePrecision(this.objective, this.position);
    if ("packedMatrix" in estimate) yield* this.factorPrecision(estimate.packedMatrix);
    this.updateDirection();
  }

  private *factorPrecision(packedMatrix: Float64Array): Generator<void, void, unknown> {
    const size = this.position.length;
    const { data, order } = reorderBySparsity(packedMatrix, size);
    const weights = this.computeDampingWeights(data, order);
    for (const damping of DAMPINGS) {
      packedMatrix.set(data);
      for (let k = 0; k < size; k++) packedMatrix[getPackedRowOffset(k) + k] += damping * weights[k];
      const factor = yield* factorMatrix(packedMatrix, size);
      if (!factor) continue;
      this.curvature = { factor, order };
      return;
    }
  }

  /**
   * The magnitude of each diagonal element, which makes the damping independent of the coordinates' scales. A coordinate
   * with no curvature has a weight of 1.
   */
  private computeDampingWeights(packedMatrix: Float64Array, order: Int32Array): Float64Array {
    return Float64Array.from(order, (_, k) => Math.abs(packedMatrix[getPackedRowOffset(k) + k]) || 1);
  }
}
