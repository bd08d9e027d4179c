// Fits the map of one coordinate by minimising the Fisher divergence between its image and the nearest normal.
import { dot } from "../../../../math/linalg/vector.js";
import type { StandardizedSample } from "../standardized-sample.js";
import { HEAVY_TAILED, MAX_SLOPE, ShapeEvaluator, SKEWED, type Shape } from "./shapes.js";

/** The limit for the asymptotic slopes of a skewed map, and for their inverses. */
const MAX_SKEW = 4;
/** The limit for the distance from the median to a map's center, in standard deviations. */
const MAX_SHIFT = 1.5;
/** The steps of the rounds of coordinate descent. */
const SEARCH_STEPS = [1, 0.5];
/** If one shape leaves less than this fraction of the divergence, the other is not tried. */
const SUFFICIENT_REDUCTION = 0.1;

/** One element of a `MarginalSpec`. */
export interface ShapeParameters {
  readonly shape: Shape;
  readonly center: number;
  readonly width: number;
  readonly leftSlope: number;
  readonly rightSlope: number;
}

export interface ShapeFit extends ShapeParameters {
  /** The variance of the gradient with respect to the shape's argument, which estimates the mean curvature. */
  readonly meanCurvature: number;
  /** The Fisher divergence after the map. */
  readonly divergence: number;
  /** The fraction of the variance of the mapped draws that is not linear in the original ones. */
  readonly nonlinearity: number;
}

const evaluator = new ShapeEvaluator();

function evaluateShape({ positions, gradients }: StandardizedSample, parameters: ShapeParameters): ShapeFit {
  const { shape, center, width, leftSlope, rightSlope } = parameters;
  const count = positions.length;
  // Sums, and sums of products, of the argument t, the mapped position z and its gradient g.
  let [t, z, g, tt, zz, gg, tz, zg] = [0, 0, 0, 0, 0, 0, 0, 0];
  for (let k = 0; k < count; k++) {
    const argument = (positions[k] - center) / width;
    evaluator.evaluateInverse(shape, argument, leftSlope, rightSlope);
    const { value } = evaluator;
    const gradient = (gradients[k] * width - evaluator.logSlopeDerivative) / evaluator.slope;
    t += argument;
    z += value;
    g += gradient;
    tt += argument * argument;
    zz += value * value;
    gg += gradient * gradient;
    tz += argument * value;
    zg += value * gradient;
  }
  zz -= (z * z) / count;
  gg -= (g * g) / count;
  const divergence = Math.max(0, (2 * (Math.sqrt(zz * gg) + zg - (z * g) / count)) / count);
  const nonlinearity = 1 - (tz - (t * z) / count) ** 2 / (zz * (tt - (t * t) / count));
  return { shape, center, width, leftSlope, rightSlope, meanCurvature: gg / count, divergence, nonlinearity };
}

/** A search for the best map of one shape, over variables in which a unit is a moderate change. */
interface Search {
  readonly start: readonly number[];
  readonly bounds: readonly (readonly [number, number])[];
  readonly evaluate: (variables: readonly number[]) => ShapeFit;
}

/** Coordinate descent, with one parabolic interpolation on each line. */
function minimizeDivergence({ start, bounds, evaluate }: Search, startFit: ShapeFit): ShapeFit {
  let [variables, best] = [start, startFit];
  for (const step of SEARCH_STEPS)
    for (const [axis, [min, max]] of bounds.entries()) {
      const [origin, middle] = [variables[axis], best.divergence];
      const tryOffset = (offset: number): number => {
        const trial = variables.with(axis, Math.max(min, Math.min(origin + offset, max)));
        const fit = evaluate(trial);
        if (fit.divergence < best.divergence) [variables, best] = [trial, fit];
        return fit.divergence;
      };
      const [left, right] = [tryOffset(-step), tryOffset(step)];
      // The second term limits the offset to three steps.
      const curvature = Math.max(left + right - 2 * middle, Math.abs(left - right) / 6);
      if (curvature > 0) tryOffset((step * (left - right)) / (2 * curvature));
    }
  return best;
}

/** The center and width are in the units of `sample`. Returns undefined if most draws are equal. */
export function fitShape(sample: StandardizedSample): ShapeFit | undefined {
  const sorted = sample.positions.toSorted();
  const getQuantile = (probability: number): number => sorted[Math.round(probability * (sorted.length - 1))];
  const median = getQuantile(0.5);
  // For a normal, this is the standard deviation.
  const scale = (getQuantile(0.84) - getQuantile(0.16)) / 2;
  if (!(scale > 0)) return undefined;
  // The center lies among the draws, since a map's slope would otherwise change most where nothing is known.
  const getShiftBounds = (unit: number): [number, number] => [
    Math.max(-MAX_SHIFT, (sorted[0] - median) / scale) / unit,
    Math.min(MAX_SHIFT, (sorted.at(-1)! - median) / scale) / unit,
  ];

  const skewed: Omit<Search, "start"> = {
    bounds: [[-3, 3], getShiftBounds(0.5), [0, 3]],
    evaluate: ([logSkew, shift, logWidth]) =>
      evaluateShape(sample, {
        shape: SKEWED,
        center: median + 0.5 * scale * shift,
        width: scale * Math.exp(logWidth / 2),
        leftSlope: MAX_SKEW ** (-logSkew / 3),
        rightSlope: MAX_SKEW ** (logSkew / 3),
      }),
  };
  // A long excursion into a tail displaces the quantiles. The gradients, which are large only near the mode, locate it.
  const { positions, gradients } = sample;
  const squaredNorm = dot(gradients, gradients);
  const gradientScale = 1.5 * Math.sqrt(gradients.length / squaredNorm);
  const [mode, coreScale] =
    gradientScale < scale / 2
      ? [
          dot(
            positions,
            gradients.map((partial) => partial * partial),
          ) / squaredNorm,
          gradientScale,
        ]
      : [median, scale];
  const heavyTailed: Search = {
    start: [0, 0],
    bounds: [[-6, 4], getShiftBounds(0.25)],
    evaluate: ([logWidth, shift]) =>
      evaluateShape(sample, {
        shape: HEAVY_TAILED,
        center: mode + 0.25 * coreScale * shift,
        width: coreScale * Math.exp(logWidth / 2),
        leftSlope: MAX_SLOPE,
        rightSlope: MAX_SLOPE,
      }),
  };
  const searches = [{ ...skewed, start: [1, 0, 1] }, { ...skewed, start: [-1, 0, 1] }, heavyTailed]
    .map((search) => ({ search, fit: search.evaluate(search.start) }))
    .sort((a, b) => a.fit.divergence - b.fit.divergence);
  const firstFit = minimizeDivergence(searches[0].search, searches[0].fit);
  if (firstFit.divergence < SUFFICIENT_REDUCTION * sample.divergence) return firstFit;
  const { search, fit } = searches.find(({ fit }) => fit.shape !== firstFit.shape)!;
  const secondFit = minimizeDivergence(search, fit);
  return secondFit.divergence < firstFit.divergence ? secondFit : firstFit;
}
