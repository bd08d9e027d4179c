// The draws of one coordinate, as the maps that use no structure of the program are fitted to them.
import { orthonormalizeRows, type Matrix } from "../../../math/linalg/matrix.js";
import { dot, norm, scaleVector } from "../../../math/linalg/vector.js";
import { sum } from "../../../posterior/statistics/moments.js";
import type { Point } from "../../density/point.js";
import { subtractMean } from "./moments.js";

/** With fewer draws, those maps are not fitted. */
const MIN_DRAW_COUNT = 30;
const MAX_DRAW_COUNT = 160;
const MIN_DIVERGENCE = 0.05;
/** Gradients are regressed on the positions of at most this many coordinates, those of the greatest divergence. */
const MAX_REGRESSOR_COUNT = 32;

export type Draw = Pick<Point, "position" | "gradient">;

/** A coordinate's draws and gradients, in units in which the draws have mean 0 and variance 1. */
export interface StandardizedSample {
  readonly coordinate: number;
  readonly center: number;
  readonly width: number;
  readonly positions: Float64Array;
  readonly gradients: Float64Array;
  /** The Fisher divergence from the nearest normal. It is also large if the coordinate depends on others. */
  readonly divergence: number;
}

export interface NonNormalSample extends StandardizedSample {
  /** An upper estimate of the fraction of the gradient's variance that is not linear in the positions. */
  readonly nonlinearFraction: number;
}

export interface DrawAnalysis {
  /** Thinned to at most MAX_DRAW_COUNT. */
  readonly draws: readonly Draw[];
  /** The coordinates that are not nearly independent normals, the greatest divergence first. */
  readonly samples: readonly NonNormalSample[];
}

/**
 * Returns the Fisher divergence from the nearest normal, which is 2 (sd(x) sd(g) + cov(x, g)). It is zero exactly when
 * g is linear in x, so it needs neither many draws nor a chain that has mixed. `positions` must have mean 0.
 */
export function computeDivergence(positions: Float64Array, gradients: Float64Array): number {
  const count = positions.length;
  const gradientNorm = Math.sqrt(Math.max(0, dot(gradients, gradients) - sum(gradients) ** 2 / count));
  return Math.max(0, (2 * (norm(positions) * gradientNorm + dot(positions, gradients))) / count);
}

export function readCoordinate(draws: readonly Draw[], field: keyof Draw, coordinate: number): Float64Array {
  const values = new Float64Array(draws.length);
  for (let k = 0; k < draws.length; k++) values[k] = draws[k][field][coordinate];
  return values;
}

/** Overwrites `positions` and `gradients`. */
export function standardize(coordinate: number, positions: Float64Array, gradients: Float64Array): StandardizedSample {
  const center = subtractMean(positions);
  const width = norm(positions) / Math.sqrt(positions.length);
  scaleVector(positions, 1 / width);
  scaleVector(gradients, width);
  return { coordinate, center, width, positions, gradients, divergence: computeDivergence(positions, gradients) };
}

/** Adjusted for the number of `regressors`, which are orthonormal and have mean 0. */
function computeUnexplainedFraction(values: Float64Array, regressors: Matrix): number {
  const centered = values.slice();
  subtractMean(centered);
  const explained = regressors.reduce((total, row) => total + dot(row, centered) ** 2, 0);
  return ((1 - explained / dot(centered, centered)) * values.length) / (values.length - regressors.length);
}

export function analyzeDraws(allDraws: readonly Draw[]): DrawAnalysis {
  const stride = Math.ceil(allDraws.length / MAX_DRAW_COUNT);
  const draws = allDraws.filter((_, k) => k % stride === 0);
  if (draws.length < MIN_DRAW_COUNT) return { draws, samples: [] };
  const dependent = Array.from(draws[0].position, (_, i) =>
    standardize(i, readCoordinate(draws, "position", i), readCoordinate(draws, "gradient", i)),
  )
    .filter(({ divergence }) => divergence > MIN_DIVERGENCE && divergence < Infinity)
    .sort((a, b) => b.divergence - a.divergence);
  const regressorCount = Math.min(MAX_REGRESSOR_COUNT, 0.75 * draws.length);
  const regressors = orthonormalizeRows(dependent.slice(0, regressorCount).map(({ positions }) => positions.slice()));
  const samples = dependent.map((sample) => ({
    ...sample,
    nonlinearFraction: computeUnexplainedFraction(sample.gradients, regressors),
  }));
  return { draws, samples };
}
