// BFGS with a dense estimate of the inverse Hessian (Nocedal and Wright, "Numerical Optimization", algorithm 6.1).
import { getPackedRowOffset } from "../linalg/cholesky.js";
import { addScaled, axpy, dot } from "../linalg/vector.js";
import { Optimizer } from "./optimizer.js";

export class Bfgs extends Optimizer {
  protected hasCurvature = false;
  /** The inverse of the negative Hessian, as a packed symmetric matrix. */
  private readonly covariance = new Float64Array(getPackedRowOffset(this.position.length));
  private readonly product = new Float64Array(this.position.length);

  protected discardCurvature(): void {
    this.hasCurvature = false;
  }

  protected recordStep(): void {
    const { covariance, product, positionChange: s, gradientDecrease: y } = this;
    const sy = dot(s, y);
    if (!(sy > 0)) return;
    if (!this.hasCurvature) {
      const variance = sy / dot(y, y);
      covariance.fill(0);
      for (let i = 0; i < s.length; i++) covariance[getPackedRowOffset(i) + i] = variance;
      this.hasCurvature = true;
    }
    // The update adds v sᵀ + s vᵀ, where v = ((1 + yᵀHy / sy) s / 2 - Hy) / sy. `product` becomes -sy v.
    this.computeProduct(y);
    addScaled(product, product, -0.5 * (1 + dot(y, product) / sy), s);
    for (let i = 0, row = 0; i < s.length; row += ++i) {
      axpy(covariance, -product[i] / sy, s, i + 1, row);
      axpy(covariance, -s[i] / sy, product, i + 1, row);
    }
  }

  protected applyInverseCurvature(x: Float64Array): void {
    this.computeProduct(x);
    x.set(this.product);
  }

  /** Sets `product` to `covariance` times `x`. */
  private computeProduct(x: Float64Array): void {
    const { covariance, product } = this;
    for (let i = 0, row = 0; i < x.length; row += ++i) {
      product[i] = dot(covariance, x, i + 1, row);
      axpy(product, x[i], covariance, i, 0, row);
    }
  }
}
