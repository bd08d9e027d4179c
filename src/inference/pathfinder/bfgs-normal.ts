// Pathfinder's normal approximation, from the curvature pairs of L-BFGS.
//
// Its covariance is a diagonal with a BFGS update for each pair. It is stored as C Cᵀ, where C is the diagonal's square
// root times a factor (I + u wᵀ) for each update: the product form of Brodlie, Gourlay and Greenstadt (1973). That
// needs no decomposition, stays positive definite under rounding, and gives the determinant directly.
import { getPackedRowOffset, PackedCholesky } from "../../math/linalg/cholesky.js";
import { createMatrix, orthonormalizeRows, type Matrix } from "../../math/linalg/matrix.js";
import { addScaled, dot } from "../../math/linalg/vector.js";
import type { CurvaturePair } from "../../math/optimize/lbfgs.js";

/** A pair whose curvature y·y / s·y exceeds this is treated as rounding error. */
const MAX_CURVATURE = 1e12;

const LOG_TWO_PI = 1.8378770664093456;

const isUsable = ({ y, sy }: CurvaturePair): boolean => dot(y, y) < MAX_CURVATURE * sy;

/**
 * Rescales `variances` to match `secant`, and takes the diagonal of the precision's BFGS update (Gilbert and Lemaréchal
 * 1989).
 */
export function updateVariances(variances: Float64Array, secant: CurvaturePair): void {
  if (!isUsable(secant)) return;
  const { s, y, sy } = secant;
  let yy = 0;
  let ss = 0;
  for (let i = 0; i < s.length; i++) {
    yy += y[i] * y[i] * variances[i];
    ss += (s[i] * s[i]) / variances[i];
  }
  for (let i = 0; i < s.length; i++) {
    const retainedFraction = Math.max(1 - (s[i] * s[i]) / (variances[i] * ss), 0);
    const updated = sy / ((yy / variances[i]) * retainedFraction + y[i] * y[i]);
    if (updated > 0 && updated < Infinity) variances[i] = updated;
  }
}

function multiplyElements(x: Float64Array, factors: Float64Array): void {
  for (let i = 0; i < x.length; i++) x[i] *= factors[i];
}

/** Returns the lower triangular Cholesky factor of A Aᵀ. */
function factorGramMatrix(a: Matrix): Matrix {
  const packedMatrix = Float64Array.from(a.flatMap((row, i) => a.slice(0, i + 1).map((other) => dot(row, other))));
  const cholesky = new PackedCholesky(packedMatrix);
  const factor = createMatrix(a.length, a.length);
  factor.forEach((row, i) => {
    cholesky.factorNextRow();
    row.set(packedMatrix.subarray(getPackedRowOffset(i), getPackedRowOffset(i + 1)));
  });
  return factor;
}

/**
 * A normal distribution in the form of the Pathfinder paper. Without `basis`, its covariance is L Lᵀ, where L is
 * `choleskyFactor`. With `basis` Q, it is D (I + Qᵀ (L Lᵀ - I) Q) D, where D is the square root of `variances`.
 */
export interface NormalFactors {
  readonly mean: Float64Array;
  /** The diagonal from which the BFGS updates start. */
  readonly variances: Float64Array;
  /** Half the log determinant of the covariance. */
  readonly logDeterminant: number;
  /** Lower triangular. */
  readonly choleskyFactor: Matrix;
  /** Orthonormal rows. Undefined if the updates can have full rank. */
  readonly basis: Matrix | undefined;
}

export class BfgsNormal {
  readonly mean: Float64Array;
  /** log det C. */
  logDeterminant = 0;
  private readonly scales: Float64Array;
  /** Only the first `rank` are in use. */
  private readonly factors: { u: Float64Array; w: Float64Array; determinant: number }[] = [];
  private rank = 0;

  constructor(dimension: number) {
    this.mean = new Float64Array(dimension);
    this.scales = new Float64Array(dimension);
  }

  /** Sets the covariance from `variances` and `history`, and `mean` to a Newton step from `position`. */
  fit(
    position: Float64Array,
    gradient: Float64Array,
    variances: Float64Array,
    history: readonly CurvaturePair[],
  ): void {
    const { scales, mean } = this;
    let logDeterminant = 0;
    for (let i = 0; i < scales.length; i++) logDeterminant += Math.log((scales[i] = Math.sqrt(variances[i])));
    this.logDeterminant = logDeterminant;
    this.rank = 0;
    for (const secant of history) if (isUsable(secant)) this.addSecant(secant);
    mean.set(gradient);
    this.multiplyTransposed(mean);
    this.multiply(mean);
    addScaled(mean, mean, 1, position);
  }

  /** Transforms standard normal `x` into a draw, in place, and returns its log density. */
  transformNoise(x: Float64Array): number {
    const logDensity = -0.5 * (dot(x, x) + x.length * LOG_TWO_PI) - this.logDeterminant;
    this.multiply(x);
    addScaled(x, x, 1, this.mean);
    return logDensity;
  }

  computeFactors(): NormalFactors {
    const { mean, scales, logDeterminant } = this;
    const updateVectors = this.factors.slice(0, this.rank).flatMap(({ u, w }) => [u.slice(), w.slice()]);
    // The vectors are nearly dependent, so one pass of Gram-Schmidt would not make them orthogonal.
    const basis =
      updateVectors.length < mean.length ? orthonormalizeRows(orthonormalizeRows(updateVectors)) : undefined;
    // The rows of Q D⁻¹ C, or else of C.
    const rows = basis
      ? basis.map((row) => row.map((value, i) => value / scales[i]))
      : Array.from(mean, (_, i) => new Float64Array(mean.length).with(i, 1));
    for (const row of rows) this.multiplyTransposed(row);
    const variances = scales.map((scale) => scale * scale);
    return { mean: mean.slice(), variances, logDeterminant, choleskyFactor: factorGramMatrix(rows), basis };
  }

  /** Appends the factor, with u = C⁻¹ s, that makes C Cᵀ y = s. */
  private addSecant({ s, y, sy }: CurvaturePair): void {
    const { scales, factors } = this;
    const factor = (factors[this.rank] ??= { u: s.slice(), w: s.slice(), determinant: 1 });
    const { u, w } = factor;
    for (let i = 0; i < u.length; i++) u[i] = s[i] / scales[i];
    for (let k = 0; k < this.rank; k++) addScaled(u, u, -dot(factors[k].w, u) / factors[k].determinant, factors[k].u);
    w.set(y);
    this.multiplyTransposed(w);
    const determinant = (factor.determinant = Math.sqrt(dot(u, u) / sy));
    for (let i = 0; i < u.length; i++) w[i] = (u[i] / determinant - w[i]) / sy;
    this.logDeterminant += Math.log(determinant);
    this.rank++;
  }

  private multiply(x: Float64Array): void {
    const { factors } = this;
    for (let k = this.rank - 1; k >= 0; k--) addScaled(x, x, dot(factors[k].w, x), factors[k].u);
    multiplyElements(x, this.scales);
  }

  private multiplyTransposed(x: Float64Array): void {
    const { factors } = this;
    multiplyElements(x, this.scales);
    for (let k = 0; k < this.rank; k++) addScaled(x, x, dot(factors[k].u, x), factors[k].w);
  }
}
