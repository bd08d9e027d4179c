// Selects the coordinates whose map is significant, cannot bend a ridge that the metric would remove, and is predicted
// to save more operations than it costs.
import type { Objective } from "../../../../math/optimize/optimizer.js";
import type { DrawAnalysis } from "../standardized-sample.js";
import { fitShape, type ShapeFit } from "./fit-shape.js";
import { COORDINATE_COST, FIXED_COST, type MarginalSpec } from "./marginal-map.js";
import { findAsymptoticSlopes, type CoordinateFit } from "./probe-tails.js";
import { screenCoordinate } from "./screen.js";

/** The threshold of the likelihood-ratio statistic for one coordinate. Testing d of them adds 2 log(d). */
const MIN_SIGNIFICANCE = 10;
/** The minimum of `Candidate.gain`. */
const MIN_GAIN = 0.025;
/** A coordinate is fitted if screening predicts this fraction of both thresholds. */
const SCREENING_MARGIN = 0.5;
/**
 * A map bends the ridge along which its coordinate is correlated with others, and no metric removes a curved ridge. For
 * a normal pair, that adds about this multiple of nonlinearity * (variance ratio - 1) to the Fisher divergence.
 */
const RIDGE_PENALTY = 3;
/** The map itself removes about 9 * nonlinearity, so beyond this variance ratio it may do more harm than good. */
const MAX_VARIANCE_RATIO = 4;
/** The log of the speed-up per unit of gain. A map lengthens the step, besides shortening the distance to travel. */
const SPEEDUP_PER_GAIN = 3;
/** A change of coordinates prolongs warmup, which a smaller predicted speed-up would not repay. */
const MIN_LOG_SPEEDUP = 0.08;

interface Candidate extends CoordinateFit {
  /** The reduction in the log of the coordinate's marginal standard deviation over its conditional one. */
  readonly gain: number;
}

/** For a normal posterior, returns the marginal variance of a coordinate over its conditional variance. */
const toVarianceRatio = (divergence: number): number => (1 + divergence / 2) ** 2;

function computeGain(divergence: number, fit: ShapeFit): number {
  const [before, after] = [divergence, fit.divergence].map(toVarianceRatio);
  return Math.log(before / (after + RIDGE_PENALTY * fit.nonlinearity * (after - 1))) / 2;
}

function findCandidates({ draws, samples }: DrawAnalysis): Candidate[] {
  // A small gain is half the reduction in the divergence.
  const minReduction = 2 * MIN_GAIN;
  return samples.flatMap((sample) => {
    const { coordinate, center, width, divergence, nonlinearFraction } = sample;
    // That fraction is about the divergence that a dense metric would leave.
    if (!(nonlinearFraction > minReduction)) return [];
    const minLogReduction = (MIN_SIGNIFICANCE + 2 * Math.log(draws[0].position.length)) / draws.length;
    const explainedFraction = screenCoordinate(sample);
    const isPromising =
      divergence * explainedFraction > SCREENING_MARGIN * minReduction &&
      explainedFraction > -Math.expm1(-SCREENING_MARGIN * minLogReduction);
    const fit = isPromising ? fitShape(sample) : undefined;
    if (!fit || !(Math.log(divergence / fit.divergence) > minLogReduction)) return [];
    const gain = computeGain(divergence, fit);
    if (!(gain > MIN_GAIN && toVarianceRatio(fit.divergence) < MAX_VARIANCE_RATIO)) return [];
    return { ...fit, coordinate, center: center + width * fit.center, width: width * fit.width, gain };
  });
}

/** The worst coordinate limits the sampler, so maps gain only as much as separates it from the worst that remains. */
function selectCandidates(candidates: readonly Candidate[], stepCost: number): Candidate[] {
  const sorted = candidates.toSorted((a, b) => b.gain - a.gain);
  let best = { count: 0, logSpeedup: MIN_LOG_SPEEDUP };
  for (let count = 1; count <= sorted.length; count++) {
    const logSpeedup =
      SPEEDUP_PER_GAIN * (sorted[0].gain - (sorted[count]?.gain ?? 0)) -
      Math.log1p((FIXED_COST + COORDINATE_COST * count) / stepCost);
    if (logSpeedup > best.logSpeedup) best = { count, logSpeedup };
  }
  return sorted.slice(0, best.count).sort((a, b) => a.coordinate - b.coordinate);
}

/** `analysis` and `computeGradient` are in the map's output coordinates. `stepCost` is the operation count of a step without the map. */
export function fitMarginalSpec(
  analysis: DrawAnalysis,
  stepCost: number,
  computeGradient: Objective,
): MarginalSpec | undefined {
  const selected = selectCandidates(findCandidates(analysis), stepCost);
  if (selected.length === 0) return undefined;
  const origin = analysis.draws.at(-1)!.position;
  return {
    coordinates: Int32Array.from(selected, ({ coordinate }) => coordinate),
    shapes: Int32Array.from(selected, ({ shape }) => shape),
    centers: Float64Array.from(selected, ({ center }) => center),
    widths: Float64Array.from(selected, ({ width }) => width),
    leftSlopes: findAsymptoticSlopes(computeGradient, origin, selected, -1),
    rightSlopes: findAsymptoticSlopes(computeGradient, origin, selected, 1),
  };
}
