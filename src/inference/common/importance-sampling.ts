// Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry 2024), which diagnoses and corrects an
// approximation by the ratios of the posterior's density to its own at its draws.
import type { Rng } from "../../math/random/rng.js";
import { smoothTail } from "../../posterior/statistics/loo.js";

export interface ImportanceWeights {
  /** Not normalised. */
  readonly weights: Float64Array;
  /** NaN for fewer than MIN_DRAW_COUNT draws, and -Infinity if the ratios have no tail. */
  readonly paretoK: number;
}

const MIN_DRAW_COUNT = 25;
/** If the tail starts above this fraction of the largest ratio, the ratios differ only by rounding and tolerances. */
const MAX_TAIL_CUTOFF = 0.999;

export function computeImportanceWeights(logRatios: Float64Array): ImportanceWeights {
  const drawCount = logRatios.length;
  const ascending = logRatios.slice().sort();
  const maxLogRatio = ascending[drawCount - 1];
  if (maxLogRatio === -Infinity) return { weights: new Float64Array(drawCount), paretoK: Infinity };
  const weights = new Float64Array(drawCount);
  for (let k = 0; k < drawCount; k++) weights[k] = Math.exp(logRatios[k] - maxLogRatio);
  if (drawCount < MIN_DRAW_COUNT) return { weights, paretoK: NaN };
  const logCutoff = ascending[drawCount - 1 - Math.ceil(Math.min(0.2 * drawCount, 3 * Math.sqrt(drawCount)))];
  const cutoff = Math.exp(logCutoff - maxLogRatio);
  if (cutoff > MAX_TAIL_CUTOFF) return { weights, paretoK: -Infinity };

  const tailIndices: number[] = [];
  for (let k = 0; k < drawCount; k++) if (logRatios[k] > logCutoff) tailIndices.push(k);
  tailIndices.sort((a, b) => logRatios[b] - logRatios[a]);
  const tail = Float64Array.from(tailIndices, (k) => weights[k]);
  const paretoK = smoothTail(tail, cutoff);
  tailIndices.forEach((k, rank) => (weights[k] = tail[rank]));
  return { weights, paretoK };
}

/** Draws `count` indices with replacement, in proportion to `weights`, of which at least one must be positive. */
export function resampleIndices(weights: Float64Array, count: number, rng: Rng): Int32Array {
  const cumulativeWeights = weights.slice();
  for (let k = 1; k < cumulativeWeights.length; k++) cumulativeWeights[k] += cumulativeWeights[k - 1];
  return new Int32Array(count).map(() => {
    const threshold = rng.uniform() * cumulativeWeights[cumulativeWeights.length - 1];
    let low = 0;
    for (let high = cumulativeWeights.length - 1; low < high;) {
      const middle = (low + high) >>> 1;
      if (cumulativeWeights[middle] < threshold) low = middle + 1;
      else high = middle;
    }
    return low;
  });
}
