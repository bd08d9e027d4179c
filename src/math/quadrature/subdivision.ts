// Subdivides a mesh by what is known of the integrand beyond its samples.

import { getLogMagnitude } from "./evaluator.js";
import { LAST_INDEX } from "./gauss-kronrod.js";
import type { Mesh } from "./mesh.js";
import { FINE_CUTS } from "./peaks.js";
import type { Feature } from "./signal-search.js";
import { getBreakpointRadius } from "./signals.js";

/** The minimum number of panels in a finite range, for an opaque integrand. */
const OPAQUE_PANEL_COUNT = 32;
/** The maximum width of such a panel on a half line, at distances below 1 from its limit. */
const OPAQUE_PANEL_WIDTH = 0.25;
/**
 * Further cuts beside zero and each limit, where a double-exponential rule's nodes cluster, as fractions of a panel.
 */
const EDGE_FRACTIONS = [0.45, 0.12, 0.02];
/** The outermost cuts around a feature, in multiples of its width. A Gaussian is 1e-14 of its height there. */
const FEATURE_RADIUS = 8;
/** Beyond the last, the rounding error of quadratic terms that cancel in an exponent could exceed a linear decay. */
const PROBE_DISTANCES = [1e8, 1e11, 1e14];

/**
 * Subdivides the mesh of an opaque integrand, whose narrow features only a sample can detect. In an infinite range
 * the spacing at distance d from zero, or from the limit, grows as d log d, like that of a double-exponential rule.
 */
export function subdivideUniformly(mesh: Mesh): void {
  const { lower, upper } = mesh.evaluator;
  const origin = Math.min(Math.max(lower, 0), upper);
  const isLimit = (x: number): boolean => x === lower || x === upper || x === 0;
  for (let index = mesh.panelCount - 1; index >= 0; index--) {
    const panel = mesh.panels[index];
    const [low, high] = [0, LAST_INDEX].map((j) => Math.abs(panel.base + panel.offsets[j] - origin));
    const distance = Math.max(Math.min(low, high), 1);
    const extent = Math.min(panel.width / distance, Math.abs(panel.logRatio) || Infinity);
    const ratio =
      upper - lower < Infinity
        ? (OPAQUE_PANEL_COUNT * panel.width) / (upper - lower)
        : extent / (OPAQUE_PANEL_WIDTH * (1 + Math.log(distance)));
    const count = Math.min(Math.ceil(0.999 * ratio), OPAQUE_PANEL_COUNT);
    const cuts = Array.from({ length: count - 1 }, (_, k) => panel.getOffset((k + 1) / count));
    const edgeWidth = (cuts[0] ?? panel.offsets[LAST_INDEX]) - panel.offsets[0];
    for (const fraction of EDGE_FRACTIONS) {
      if (isLimit(panel.base + panel.offsets[0])) cuts.push(panel.offsets[0] + fraction * edgeWidth);
      if (isLimit(panel.base + panel.offsets[LAST_INDEX])) cuts.push(panel.offsets[LAST_INDEX] - fraction * edgeWidth);
    }
    mesh.cutPanel(
      index,
      [...new Set(cuts)].sort((a, b) => a - b),
    );
  }
}

/**
 * Extends each tail toward infinity if a distant sample has a mass above exp(logMaxError), as a late divergence has.
 */
export function probeDistantTails(mesh: Mesh, logMaxError: number): void {
  const { evaluator } = mesh;
  const { output } = evaluator;
  for (let index = 0; index < mesh.tailCount; index++) {
    const tail = mesh.tails[index];
    if (tail.logStep < 0 || tail.failure) continue;
    for (const distance of PROBE_DISTANCES) {
      if (distance <= Math.abs(tail.offset)) continue;
      const offset = Math.sign(tail.offset) * distance;
      if (!evaluator.tryEvaluate(tail.base, offset)) break;
      if (getLogMagnitude(output[0], output[1]) + Math.log(distance) > logMaxError)
        mesh.extendToPoint(tail.base + offset);
    }
  }
}

/** Makes each breakpoint an open edge. */
export function cutAtBreakpoints(mesh: Mesh, breakpoints: readonly number[]): void {
  const { evaluator } = mesh;
  const getRadius = (x: number): number => getBreakpointRadius(x, evaluator.upper - evaluator.lower);
  const isNonzeroAt = (x: number): boolean =>
    x > evaluator.lower && x < evaluator.upper && evaluator.tryEvaluate(0, x) && evaluator.output[0] !== 0;
  for (const x of breakpoints)
    if (mesh.findPanel(x) < 0 && (isNonzeroAt(x - getRadius(x)) || isNonzeroAt(x + getRadius(x))))
      mesh.extendToPoint(x);
  const sorted = breakpoints.toSorted((a, b) => a - b);
  for (let index = mesh.panelCount - 1; index >= 0; index--) {
    const { base, offsets } = mesh.panels[index];
    const inside = sorted.filter((x) => x > base + offsets[0] && x < base + offsets[LAST_INDEX]);
    if (inside.length > 0) mesh.cutAtBreakpoints(index, inside);
  }
}

/**
 * Samples each feature, and cuts the mesh around it if the sample deviates from its panel's interpolant by a mass above
 * exp(logMaxError). With `needsDerivatives`, a narrow feature in a significant panel is cut even if it does not.
 */
export function resolveFeatures(
  mesh: Mesh,
  features: readonly Feature[],
  logMaxError: number,
  needsDerivatives: boolean,
): void {
  const { evaluator } = mesh;
  const { output } = evaluator;
  for (const { center, width } of features)
    // The flanks are sampled too, since a factor such as x - center makes a peak zero at its center.
    for (const x of [center, center - width, center + width]) {
      if (!(x > evaluator.lower && x < evaluator.upper)) continue;
      if (mesh.findPanel(x) < 0) {
        if (!evaluator.tryEvaluate(0, x)) continue;
        if (getLogMagnitude(output[0], output[1]) + Math.log(1e3 * width) > logMaxError) mesh.extendToPoint(x);
      }
      const index = mesh.findPanel(x);
      if (index < 0) continue;
      const panel = mesh.panels[index];
      const offset = x - panel.base;
      const isNarrow = width < panel.getNodeSpacing(offset);
      if (!isNarrow && x !== center) continue;
      const isSignificant =
        (needsDerivatives && isNarrow && Math.log(panel.mass) + panel.shift >= logMaxError) ||
        (evaluator.tryEvaluate(0, x) && panel.getLogDeviation(offset, output[0], output[1]) > logMaxError);
      if (!isSignificant) continue;
      const cuts = FINE_CUTS.map((fraction) => center - panel.base + fraction * FEATURE_RADIUS * width);
      mesh.cutPanel(index, [...new Set(cuts)]);
    }
}
