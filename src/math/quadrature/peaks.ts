// Detects peaks from the logs of a panel's samples, which show a distant peak even where the values are negligible.

import { getLogMagnitude } from "./evaluator.js";
import { LAST_INDEX, POINT_COUNT } from "./gauss-kronrod.js";
import { GaussianFit } from "./gaussian.js";
import type { Panel } from "./panel.js";

const logs = new Float64Array(POINT_COUNT);

const gaussian = new GaussianFit();

/** Fills `logs`, and returns the index of the largest. */
function computeLogs({ factors, exponents }: Panel): number {
  let maxIndex = 0;
  for (let j = 0; j < POINT_COUNT; j++) {
    logs[j] = getLogMagnitude(factors[j], exponents[j]);
    if (logs[j] > logs[maxIndex]) maxIndex = j;
  }
  return maxIndex;
}

function getSlope(offsets: Float64Array, j: number): number {
  return (logs[j + 1] - logs[j]) / (offsets[j + 1] - offsets[j]);
}

/** Sets `peakLogMass` and `peakLogDrop` for the point near which the integrand may most exceed its samples. */
export function detectUnresolvedPeak(panel: Panel): void {
  panel.peakLogMass = -Infinity;
  panel.peakLogDrop = 0;
  if (panel.error <= 1e-3 * panel.mass && panel.mass > 1e-300 * panel.getJacobian(0)) return;
  const { offsets, factors } = panel;
  let signChanges = 0;
  for (let j = 0; j < LAST_INDEX; j++) if (factors[j] < 0 !== factors[j + 1] < 0) signChanges++;
  if (signChanges > 2) return;
  computeLogs(panel);
  for (let j = 0; j <= LAST_INDEX; j++) {
    if (logs[j] === -Infinity) continue;
    const drop = j === 0 || j === LAST_INDEX ? getEdgeLogDrop(offsets, j) : getInteriorLogDrop(offsets, j);
    if (!(drop > 1)) continue;
    const logMass = logs[j] + Math.log(offsets[Math.min(j + 1, LAST_INDEX)] - offsets[Math.max(j - 1, 0)]);
    if (logMass + drop > panel.peakLogMass + panel.peakLogDrop) {
      panel.peakLogMass = logMass;
      panel.peakLogDrop = drop;
    }
  }
}

function getInteriorLogDrop(offsets: Float64Array, j: number): number {
  if (logs[j] >= logs[j - 1] && logs[j] >= logs[j + 1]) {
    // Compares up to two samples away, since the peak may be midway between two. A step is steep on one side only.
    const before = logs[j] - Math.min(logs[j - 1], logs[Math.max(j - 2, 0)]);
    const after = logs[j] - Math.min(logs[j + 1], logs[Math.min(j + 2, LAST_INDEX)]);
    return (before > 1 || j === 1) && (after > 1 || j === LAST_INDEX - 1) ? Math.max(before, after) : 0;
  }
  // On the flank of one peak, a second appears as a convex section followed by a concave one.
  const higherIndex = logs[j - 1] > logs[j] ? j - 1 : j + 1;
  if (
    higherIndex === 0 ||
    higherIndex === LAST_INDEX ||
    !(getSlope(offsets, higherIndex) > getSlope(offsets, higherIndex - 1))
  )
    return 0;
  const concavity = (getSlope(offsets, j - 1) - getSlope(offsets, j)) * (offsets[j + 1] - offsets[j - 1]);
  return concavity < Infinity ? concavity : 0;
}

function getEdgeLogDrop(offsets: Float64Array, edge: number): number {
  const inward = edge === 0 ? 1 : -1;
  if (logs[edge] < logs[edge + inward]) return 0;
  if (logs[edge + 2 * inward] === -Infinity) return Infinity;
  const inside = gaussian.fitPoints(offsets, logs, edge + inward) && inward * (gaussian.center - offsets[edge]) > 0;
  return inside ? 2 * (gaussian.logHeight - logs[edge]) : 0;
}

/** The cuts around a Gaussian peak, as fractions of the radius beyond which it is negligible. */
const COARSE_CUTS = [-1, 0, 1];
export const FINE_CUTS = [-1, -0.56, -0.27, 0, 0.27, 0.56, 1];

/**
 * If the panel's highest samples fit a Gaussian that is much narrower than the panel, writes to `cuts` the offsets
 * that resolve it, and returns their count. This replaces many bisections.
 */
export function findCutsAroundPeak(panel: Panel, tolerance: number, cuts: Float64Array): number {
  const { offsets } = panel;
  const j = Math.min(Math.max(computeLogs(panel), 1), LAST_INDEX - 1);
  if (!gaussian.fitPoints(offsets, logs, j)) return 0;
  const { center, width, logHeight } = gaussian;
  const low = offsets[0];
  const high = offsets[LAST_INDEX];
  if (high - low < 6 * width) return 0;
  const probeIndex = j < 8 ? j + 2 : j - 2;
  const logDrop = gaussian.getLogDrop(offsets[probeIndex]);
  if (!(Math.abs(logHeight - logs[probeIndex] - logDrop) < 0.1 * logDrop)) return 0;

  const radius = width * Math.sqrt(2 * Math.log((high - low) / (width * Math.min(tolerance, 0.01))));
  const fractions = tolerance < 1e-5 ? FINE_CUTS : COARSE_CUTS;
  let count = 0;
  for (let k = 0; k < fractions.length; k++) {
    const cut = center + fractions[k] * radius;
    if (cut - width > (count > 0 ? cuts[count - 1] : low) && cut + width < high) cuts[count++] = cut;
  }
  return count;
}
