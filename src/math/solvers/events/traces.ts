// Traces of a system's signals (see support/numerics/signals.ts), and the thresholds that they cross.

import { isBranchSignal, STATE_SIGNAL_FLAG, TRACE_ENTRY_LENGTH } from "../../../support/numerics/signals.js";
import type { Trace } from "../../quadrature/signal-search.js";
import { getBranchIndex } from "../../quadrature/signals.js";

/** A system's input: t, y and, for a DAE, y'. */
export type Point = Float64Array;

/** Returns the point at time t on a curve, such as the solution. */
export type Path = (t: number) => Point;

export interface SystemTracer {
  /** A view of the parameters that the system and the tracer read. */
  readonly parameters: Float64Array;
  /** Returns the entries of the signals, valid until the next call. There are none where the system fails. */
  traceSignals(point: Point): Float64Array;
  /** Overwrites `entries` with those of `traceSignals`, and returns it. */
  readSignals(point: Point, entries: number[]): number[];
  /** Returns the partials of one entry's value: for each element of the point, and then for each parameter. */
  differentiateSignal(point: Point, entryIndex: number): Float64Array;
}

/** A value of one signal at which the system selects another branch. */
export interface Threshold {
  readonly key: number;
  readonly kind: number;
  readonly level: number;
}

export interface Crossing extends Threshold {
  /** The signal minus `level`, before and after the crossing. Exactly one of them is negative. */
  readonly before: number;
  readonly after: number;
}

export const dependsOnState = (kind: number): boolean => (kind & STATE_SIGNAL_FLAG) !== 0;

/** Returns the offset of a signal's entry, from `start` on, or -1. */
export function findEntry(entries: ArrayLike<number>, key: number, kind: number, start = 0): number {
  for (let offset = start; offset < entries.length; offset += TRACE_ENTRY_LENGTH)
    if (entries[offset] === key && entries[offset + 1] === kind) return offset;
  return -1;
}

/** Returns the signal minus the threshold's level, or NaN if the signal was not computed. */
export function readDistance(entries: ArrayLike<number>, { key, kind, level }: Threshold): number {
  const offset = findEntry(entries, key, kind);
  return offset < 0 ? NaN : entries[offset + 2] - level;
}

/** Returns the first threshold of each signal that selects different branches in the two traces. */
export function listCrossings({ values: low }: Trace, { values: high }: Trace): Crossing[] {
  const crossings: Crossing[] = [];
  for (let offset = 0, searchStart = 0; offset < low.length; offset += TRACE_ENTRY_LENGTH) {
    const key = low[offset];
    const kind = low[offset + 1];
    const match = isBranchSignal(kind) ? findEntry(high, key, kind, searchStart) : -1;
    if (match < 0) continue;
    searchStart = match + TRACE_ENTRY_LENGTH;
    const first = getBranchIndex(kind, low[offset + 2]);
    const last = getBranchIndex(kind, high[match + 2]);
    if (!(Math.abs(last - first) > 0 && Math.abs(first) < Number.MAX_SAFE_INTEGER)) continue;
    const level = last > first ? first + 1 : first;
    crossings.push({ key, kind, level, before: low[offset + 2] - level, after: high[match + 2] - level });
  }
  return crossings;
}

/** Returns the change of a signal with the given gradient from one point to another, to first order. */
export function predictChange(gradient: Float64Array, from: Point, to: Point): number {
  let change = 0;
  for (let i = 0; i < from.length; i++) if (to[i] !== from[i]) change += gradient[i] * (to[i] - from[i]);
  return change;
}

/** Returns the derivative in time of a signal with the given gradient, where the state has `derivative`. */
export function computeRate(gradient: Float64Array, derivative: Float64Array): number {
  let rate = gradient[0];
  for (let i = 0; i < derivative.length; i++) if (derivative[i] !== 0) rate += gradient[1 + i] * derivative[i];
  return rate;
}

/**
 * Returns the distance from `level` beyond which the system selects the same branch as the tracer, although the two
 * may round differently.
 */
export function computeMargin(gradient: Float64Array, point: Point, parameters: Float64Array, level: number): number {
  let magnitude = Math.abs(level);
  for (let i = 0; i < gradient.length; i++)
    magnitude += Math.abs(gradient[i] * (i < point.length ? point[i] : parameters[i - point.length])) || 0;
  return 8 * Number.EPSILON * magnitude;
}
