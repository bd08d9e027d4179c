// Score tests of whether a coordinate's location or scale depends non-linearly on a parent. The first stage tests every
// coordinate's own draws, at a few operations each. The second tests what the best of them explain of the parent's
// gradient, whose noise, unlike a position's, is nearly independent between draws.
import { orthonormalizeRows, type Matrix } from "../../../../math/linalg/matrix.js";
import { dot } from "../../../../math/linalg/vector.js";
import type { StandardizedSample } from "../standardized-sample.js";
import { createPolynomials, removeComponents } from "./family.js";

/** The time of a fit is cubic in this. Larger families are those of hierarchies, whose structure is known. */
const MAX_CHILD_COUNT = 8;
// Thresholds of chi-square statistics, to which testing d coordinates adds 2 log(d): for a child, and for the sum over
// the children of those of the second stage.
const CHILD_THRESHOLD = 6;
const FAMILY_THRESHOLD = 14;
/** The shift's two tests have two more degrees of freedom than the scale's. */
const SHIFT_PENALTY = 4;
/** A coordinate is independent of the others if its own position determines all but this fraction of its gradient. */
const MIN_NOISE_FRACTION = 0.15;

export interface ScreenedChild {
  readonly sample: StandardizedSample;
  readonly isCurved: boolean;
  /** The chi-square statistic of its dependence on the parent. */
  readonly statistic: number;
}

/** Chi-square statistics. */
interface Evidence {
  readonly shift: number;
  readonly scale: number;
}

const getMaxStatistic = ({ shift, scale }: Evidence): number => Math.max(shift, scale);

/** Returns the statistic of the regression of `values` on the orthonormal `regressors`. */
function testRegression(values: Float64Array, regressors: Matrix): number {
  const explained = regressors.reduce((sum, row) => sum + dot(row, values) ** 2, 0);
  return -values.length * Math.log1p(-Math.min(explained / dot(values, values), 1 - 1e-9));
}

function testOwnDraws(
  { positions, gradients }: StandardizedSample,
  polynomials: Matrix,
  scratch: Float64Array,
): Evidence {
  scratch.set(positions);
  removeComponents(scratch, polynomials.slice(1, 2));
  const shift = testRegression(scratch, polynomials.slice(2));
  let [deviationSum, gradientSum] = [0, 0];
  for (let k = 0; k < scratch.length; k++) {
    deviationSum += Math.abs(scratch[k]);
    gradientSum += Math.abs(gradients[k]);
  }
  // Where the scale is large, deviations are large and gradients small.
  for (let k = 0; k < scratch.length; k++)
    scratch[k] = Math.abs(scratch[k]) / deviationSum - Math.abs(gradients[k]) / gradientSum;
  return { shift, scale: testRegression(scratch, polynomials.slice(1, 2)) };
}

/** `noise` is the part of the parent's gradient that its position `u` does not explain. */
function testParentGradient(
  { positions, gradients }: StandardizedSample,
  u: Float64Array,
  noise: Float64Array,
): Evidence {
  const slope = dot(positions, u) / u.length;
  // The terms that a linear, quadratic and cubic shift and a log-linear scale add to the parent's gradient.
  const terms = [0, 1, 2, 3].map(() => gradients.slice());
  for (let k = 0; k < u.length; k++) {
    terms[1][k] *= u[k];
    terms[2][k] *= u[k] * u[k];
    terms[3][k] = 1 + gradients[k] * (positions[k] - slope * u[k]);
  }
  const scaleRows = orthonormalizeRows([gradients.slice(), terms.pop()!]);
  const shiftRows = orthonormalizeRows(terms);
  const residual = noise.slice();
  removeComponents(residual, shiftRows.slice(0, 1));
  return { shift: testRegression(residual, shiftRows.slice(1)), scale: testRegression(residual, scaleRows.slice(1)) };
}

/** Compares the gradients of draws with adjacent positions. The other tests are misled by a heavy tail's outliers. */
function dependsOnOthers({ positions, gradients }: StandardizedSample): boolean {
  const order = Int32Array.from(positions.keys()).sort((a, b) => positions[a] - positions[b]);
  let sum = 0;
  for (let k = 1; k < order.length; k++) sum += (gradients[order[k]] - gradients[order[k - 1]]) ** 2;
  return sum / 2 > MIN_NOISE_FRACTION * dot(gradients, gradients);
}

/** Returns those of `samples` that may be children of `parent`, the most significant first. */
export function screenChildren(parent: StandardizedSample, samples: readonly StandardizedSample[]): ScreenedChild[] {
  if (!dependsOnOthers(parent)) return [];
  const polynomials = createPolynomials(parent.positions);
  const [noise, scratch] = [parent.gradients.slice(), new Float64Array(parent.positions.length)];
  removeComponents(noise, polynomials);
  const multiplicity = 2 * Math.log(samples.length);
  const threshold = CHILD_THRESHOLD + multiplicity;
  const children = samples
    .filter((sample) => sample !== parent)
    .map((sample) => ({ sample, own: testOwnDraws(sample, polynomials, scratch) }))
    .sort((a, b) => getMaxStatistic(b.own) - getMaxStatistic(a.own))
    .slice(0, MAX_CHILD_COUNT)
    .map(({ sample, own }) => {
      const { shift, scale } = testParentGradient(sample, parent.positions, noise);
      const combined = { shift: own.shift + shift - SHIFT_PENALTY, scale: own.scale + scale };
      return {
        sample,
        isCurved: combined.shift > threshold,
        statistic: getMaxStatistic(combined),
        parentStatistic: Math.max(shift, scale),
      };
    })
    .filter(({ sample, statistic }) => statistic > threshold && dependsOnOthers(sample))
    .sort((a, b) => b.statistic - a.statistic);
  const total = children.reduce((sum, { parentStatistic }) => sum + parentStatistic, 0);
  return total > FAMILY_THRESHOLD + multiplicity ? children : [];
}
