// A window of recent warmup draws with their gradients, from which the metric is estimated.
import { createMatrix, type Matrix } from "../../../math/linalg/matrix.js";
import { dot } from "../../../math/linalg/vector.js";
import type { Point } from "../../density/point.js";

/** 32 MB of positions, and as much of gradients. When the window is full, its `stride` doubles. */
const MAX_VALUE_COUNT = 4e6;
const MAX_DRAW_COUNT = 1000;
const MIN_CAPACITY = 32;

export interface WarmupDraw {
  readonly iteration: number;
  readonly logDensity: number;
  readonly position: Float64Array;
  readonly gradient: Float64Array;
}

export interface DrawWindow {
  draws: WarmupDraw[];
  stride: number;
}

export function recordDraw(window: DrawWindow, iteration: number, { logDensity, position, gradient }: Point): void {
  if (iteration % window.stride !== 0) return;
  window.draws.push({ iteration, logDensity, position: position.slice(), gradient: gradient.slice() });
  if (window.draws.length <= Math.max(MIN_CAPACITY, Math.min(MAX_DRAW_COUNT, MAX_VALUE_COUNT / position.length)))
    return;
  window.stride *= 2;
  window.draws = window.draws.filter((draw) => draw.iteration % window.stride === 0);
}

/**
 * Discards the initial transient: the first quarter of the iterations, and up to two thirds, until the log density
 * first lies between the quartiles of the last third.
 */
export function discardTransient(window: DrawWindow, iteration: number): void {
  const draws = window.draws.filter((draw) => draw.iteration > iteration / 4);
  const recent = draws.filter((draw) => draw.iteration > (2 * iteration) / 3);
  const sorted = Float64Array.from(recent, (draw) => draw.logDensity).sort();
  const [lowerQuartile, upperQuartile] = [sorted[recent.length >> 2], sorted[(3 * recent.length) >> 2]];
  const firstStationaryDraw = window.draws.find(
    (draw) => (draw.logDensity >= lowerQuartile && draw.logDensity <= upperQuartile) || draw === recent[0],
  );
  window.draws = draws.slice(Math.max(0, draws.indexOf(firstStationaryDraw as WarmupDraw)));
}

/** Returns a row for each coordinate, of its values in the draws minus their mean. */
export function createCenteredRows({ draws }: DrawWindow, field: "position" | "gradient"): Matrix {
  const vectors = draws.map((draw) => draw[field]);
  const rows = createMatrix(vectors[0].length, vectors.length);
  for (let i = 0; i < rows.length; i++) centerRow(vectors, i, rows[i]);
  return rows;
}

function centerRow(vectors: Matrix, coordinate: number, row: Float64Array): void {
  // Subtracting `first` makes the row exactly zero if the coordinate is constant.
  const first = vectors[0][coordinate];
  let sum = 0;
  for (let k = 0; k < row.length; k++) sum += row[k] = vectors[k][coordinate] - first;
  for (let k = 0; k < row.length; k++) row[k] -= sum / row.length;
}

/** Returns the minimum effective sample size over coordinates, estimated from the lag-1 autocorrelation. */
export function estimateMinEffectiveDraws(positions: Matrix): number {
  const drawCount = positions[0].length;
  let maxAutocorrelation = 0;
  for (const row of positions)
    maxAutocorrelation = Math.max(maxAutocorrelation, dot(row, row, drawCount - 1, 1) / dot(row, row));
  return (drawCount * (1 - maxAutocorrelation)) / (1 + maxAutocorrelation);
}

/** Returns the variance of the log density over `dimension / 2`, which is its variance for any normal. */
export function computeLogDensityVarianceRatio({ draws }: DrawWindow): number {
  const mean = draws.reduce((sum, { logDensity }) => sum + logDensity, 0) / draws.length;
  const sumOfSquares = draws.reduce((sum, { logDensity }) => sum + (logDensity - mean) ** 2, 0);
  return (2 * sumOfSquares) / draws.length / (draws[0]?.position.length ?? NaN);
}
