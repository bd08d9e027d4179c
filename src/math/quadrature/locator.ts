// Locates an integrand's breakpoints and smooth features from its signals (see signals.ts).
//
// Every located point joins the grid, and the scan repeats. So an inner signal's root or extremum brackets the roots of
// the signals computed from it, as that of `x - c` does for `abs(x - c) < w`.

import { isBranchSignal, SignalKind, TRACE_ENTRY_LENGTH } from "../../support/numerics/signals.js";
import type { IntegrandEvaluator } from "./evaluator.js";
import {
  fitParabola,
  locateMaximum,
  narrowRootBracket,
  type Feature,
  type SignalFunction,
  type Trace,
} from "./signal-search.js";
import { getBranchIndex, getBreakpointRadius, type Tracer } from "./signals.js";

/** The initial grid of a finite range, as fractions of it. They are irregular, to avoid symmetries of the signals. */
const GRID_FRACTIONS = [1e-12, 1e-6, 2e-3, 0.06, 0.21, 0.43, 0.62, 0.81, 0.95, 0.997, 1 - 1e-6, 1 - 1e-12];
/** The initial grid of an infinite or very wide range, as distances from zero or a limit. */
const GRID_DISTANCES = [1e-12, 1e-5, 0.013, 0.31, 1.7, 7.3, 53, 1.1e3, 1e6, 1e10, 1e18, 1e40];
/** The running time of an opaque integrand may grow with x, so its grid ends where the mesh's initial panels do. */
const MAX_OPAQUE_DISTANCE = 1e6;
/** Bounds the time and memory of the scan, in signal values. `findBreakpoint` still finds the steps that remain. */
const MAX_TRACED_VALUES = 1e7;
/** A signal with more extrema or roots than this oscillates, which the mesh's own samples show. */
const MAX_SEARCHES_PER_SIGNAL = 8;
/** The scan locates all the steps of a rounded value if it has at most this many, as an index into a table has. */
const MAX_INTEGER_COUNT = 1024;
/** Otherwise it locates those of up to this magnitude, and leaves the others to `findBreakpoint`. */
const MAX_INTEGER_MAGNITUDE = 64;

interface Signal {
  readonly kind: number;
  readonly column: number;
  readonly getValue: SignalFunction;
  /** The abscissas of the extrema located so far. */
  readonly extrema: number[];
  rootCount: number;
}

const readColumn = ({ values }: Trace, column: number): number => (column < values.length ? values[column] : NaN);

export class FeatureLocator {
  /** The abscissas at which the integrand may have a step, kink or pole. */
  readonly breakpoints: number[] = [];
  readonly features: Feature[] = [];
  private readonly signals: Signal[] = [];
  /** A NaN for each signal. Copying it is much faster than allocating a typed array. */
  private readonly undefinedValues: number[] = [];
  private readonly columnsByKey = new Map<number, number>();
  /** The key and column of each entry of the previous trace, which the next trace usually repeats. */
  private readonly previousKeys: number[] = [];
  private readonly previousColumns: number[] = [];
  /** In increasing order of x. */
  private readonly grid: Trace[] = [];
  private readonly range: number;
  private tracedValueCount = 0;

  constructor(
    private readonly tracer: Tracer,
    private readonly evaluator: IntegrandEvaluator,
  ) {
    this.range = evaluator.upper - evaluator.lower;
  }

  /** Fills `breakpoints` and `features`. */
  scanRange(isOpaque: boolean): void {
    const { grid, signals, evaluator } = this;
    for (const x of createGrid(evaluator.lower, evaluator.upper, isOpaque ? MAX_OPAQUE_DISTANCE : Infinity))
      grid.push(this.traceAt(x));
    for (let gridLength = 0; gridLength < grid.length;) {
      gridLength = grid.length;
      for (const signal of signals) {
        if (this.tracedValueCount > MAX_TRACED_VALUES) return;
        if (signal.kind === SignalKind.integer) {
          this.scanIntegers(signal);
          continue;
        }
        this.scanExtrema(signal, signal.kind === SignalKind.sign ? 0 : 1);
        if (signal.kind === SignalKind.argument) this.scanExtrema(signal, -1);
        // The roots of a smooth signal that has an extremum are only the flanks of that feature.
        if (signal.kind === SignalKind.sign || signal.kind === SignalKind.argument || signal.extrema.length === 0)
          this.scanRoots(signal);
      }
    }
  }

  /** Returns a new breakpoint between `low` and `high`, if a signal selects different branches at the two. */
  findBreakpoint(low: number, high: number): number | undefined {
    if (!this.signals.some(({ kind }) => isBranchSignal(kind))) return undefined;
    const margin = Math.max(1e-13 * (high - low), 2 * getBreakpointRadius(Math.max(-low, high), this.range));
    if (!(high - low > 4 * margin)) return undefined;
    const ends = [this.traceAt(low + margin), this.traceAt(high - margin)] as const;
    for (const { kind, getValue } of this.signals) {
      if (!isBranchSignal(kind)) continue;
      const [first, last] = ends.map((end) => getBranchIndex(kind, getValue(end)));
      if (!(Math.abs(first - last) > 0 && Math.abs(first + last) < Number.MAX_SAFE_INTEGER)) continue;
      const threshold = Math.ceil((first + last) / 2);
      const bracket = this.narrowToBreakpoint((trace) => getValue(trace) - threshold, ends);
      if (bracket && this.addBreakpoint(bracket)) return this.breakpoints.at(-1);
    }
    return undefined;
  }

  private readonly traceAt = (x: number): Trace => {
    const { previousKeys, previousColumns } = this;
    const entries = this.tracer(x, this.evaluator.getComplement(0, x));
    const count = entries.length / TRACE_ENTRY_LENGTH;
    for (let k = 0; k < count; k++) {
      const key = entries[TRACE_ENTRY_LENGTH * k];
      if (key === previousKeys[k]) continue;
      previousKeys[k] = key;
      previousColumns[k] = this.columnsByKey.get(key) ?? this.addSignal(key, entries[TRACE_ENTRY_LENGTH * k + 1]);
    }
    const values = this.undefinedValues.slice();
    for (let k = 0; k < count; k++) values[previousColumns[k]] = entries[TRACE_ENTRY_LENGTH * k + 2];
    this.tracedValueCount += values.length;
    return { x, values };
  };

  /** Returns the new signal's column. */
  private addSignal(key: number, kind: number): number {
    const column = this.signals.length;
    const getValue = (trace: Trace): number => readColumn(trace, column);
    this.undefinedValues.push(NaN);
    this.signals.push({ kind, column, getValue, extrema: [], rootCount: 0 });
    this.columnsByKey.set(key, column);
    return column;
  }

  private insertTrace(trace: Trace): void {
    const index = this.grid.findLastIndex(({ x }) => x <= trace.x);
    if (this.grid[index]?.x !== trace.x) this.grid.splice(index + 1, 0, trace);
  }

  /** Returns the two traces next to a root, the one with the negative signal first. */
  private narrowToBreakpoint(getValue: SignalFunction, ends: readonly [Trace, Trace]): [Trace, Trace] | undefined {
    const bracket = narrowRootBracket(this.traceAt, getValue, ends, getBreakpointRadius(0, this.range) / 8, -1);
    return bracket && getValue(bracket[0]) >= 0 ? [bracket[1], bracket[0]] : bracket;
  }

  /** Returns false if the breakpoint is already known. */
  private addBreakpoint([negative, nonNegative]: readonly [Trace, Trace]): boolean {
    // If the signal is exactly zero at a double, the integrand may be undefined there, so that must be the edge.
    const x = Math.sign(negative.x) * Math.sign(nonNegative.x) <= 0 ? 0 : nonNegative.x;
    const radius = getBreakpointRadius(x, this.range) / 2;
    if (this.breakpoints.some((known) => Math.abs(known - x) <= radius)) return false;
    this.breakpoints.push(x);
    return true;
  }

  /** Locates the integer crossings of a signal, once. */
  private scanIntegers(signal: Signal): void {
    const { grid } = this;
    const { getValue } = signal;
    if (signal.rootCount > 0) return;
    const values = grid.map(getValue).filter((value) => !Number.isNaN(value));
    const isBounded = Math.max(...values) - Math.min(...values) <= MAX_INTEGER_COUNT;
    const maxMagnitude = isBounded ? Number.MAX_SAFE_INTEGER - 1 : MAX_INTEGER_MAGNITUDE;
    for (let j = grid.length - 1; j > 0; j--) {
      const ends = [grid[j - 1], grid[j]] as const;
      const [low, high] = [Math.min, Math.max].map((select) => Math.floor(select(...ends.map(getValue))));
      for (let level = Math.max(low + 1, -maxMagnitude); level <= Math.min(high, maxMagnitude); level++) {
        if (++signal.rootCount > MAX_INTEGER_COUNT || this.tracedValueCount > MAX_TRACED_VALUES) return;
        const bracket = this.narrowToBreakpoint((trace) => getValue(trace) - level, ends);
        if (!bracket) continue;
        this.addBreakpoint(bracket);
        for (const trace of bracket) this.insertTrace(trace);
      }
    }
  }

  private scanRoots(signal: Signal): void {
    const { grid } = this;
    const { column, getValue, kind } = signal;
    // Smooth roots are located once, since their brackets stay wide enough to be found again.
    if (kind !== SignalKind.sign && signal.rootCount > 0) return;
    for (let j = grid.length - 1; j > 0 && signal.rootCount < MAX_SEARCHES_PER_SIGNAL; j--) {
      const low = readColumn(grid[j - 1], column);
      const high = readColumn(grid[j], column);
      if (!(low < 0 ? high >= 0 : low >= 0 && high < 0)) continue;
      const ends = [grid[j - 1], grid[j]] as const;
      const bracket =
        kind === SignalKind.sign
          ? this.narrowToBreakpoint(getValue, ends)
          : narrowRootBracket(this.traceAt, getValue, ends, 0, 1);
      if (!bracket) {
        signal.rootCount++;
        continue;
      }
      for (const trace of bracket) this.insertTrace(trace);
      if (kind === SignalKind.sign) signal.rootCount += Number(this.addBreakpoint(bracket));
      else {
        const slope = (getValue(bracket[1]) - getValue(bracket[0])) / (bracket[1].x - bracket[0].x);
        this.addFeature(bracket[0].x - getValue(bracket[0]) / slope, 1 / Math.abs(slope));
        signal.rootCount++;
      }
    }
  }

  /** Locates the maxima if `direction` is 1, the minima if it is -1, and the minima of the magnitude if it is 0. */
  private scanExtrema(signal: Signal, direction: number): void {
    const { column } = signal;
    for (const run of this.getDefinedRuns(column)) {
      if (run.length < 3) continue;
      let previous = NaN;
      let value = readColumn(run[0], column);
      for (let j = 0; j < run.length; j++) {
        // A comparison with NaN is false, so an end of the run is an extremum if it exceeds its one neighbor.
        const next = j + 1 < run.length ? readColumn(run[j + 1], column) : NaN;
        const sign = direction || (value < 0 ? 1 : -1);
        if (!(sign * previous >= sign * value || sign * next > sign * value)) {
          const middle = Math.min(Math.max(j, 1), run.length - 2);
          this.searchBracket(signal, sign, [run[middle - 1], run[middle], run[middle + 1]], j - middle);
        }
        previous = value;
        value = next;
      }
    }
  }

  /** The highest of the three traces in `bracket` is at index 1 + `side`. */
  private searchBracket(signal: Signal, sign: number, bracket: Trace[], side: number): void {
    const { extrema, kind } = signal;
    if (extrema.length >= MAX_SEARCHES_PER_SIGNAL || extrema.some((x) => x >= bracket[0].x && x <= bracket[2].x))
      return;
    const getHeight = (trace: Trace): number => sign * signal.getValue(trace);
    const getScale = (height: number): number => (kind === SignalKind.sign ? -height : 1);
    const best = bracket[1 + side];
    const lowest = Math.min(getHeight(bracket[0]), getHeight(bracket[1]), getHeight(bracket[2]));
    // A variation this small is rounding error.
    if (!(getHeight(best) - lowest > 1e-12 * Math.abs(getHeight(best)) + 1e-9 * getScale(getHeight(best)))) return;
    if (side !== 0) {
      // At the end of a run, only the parabola's vertex can show a maximum between the last two traces.
      const [low, high] = side < 0 ? bracket : bracket.slice(1);
      const vertex = fitParabola(getHeight, bracket)?.center ?? NaN;
      if (!(vertex > low.x && vertex < high.x)) return;
      bracket = [low, this.traceAt(vertex), high];
      if (!(getHeight(bracket[1]) > getHeight(best))) return;
    }
    const { trace, width } = locateMaximum(this.traceAt, getHeight, bracket, getScale);
    extrema.push(trace.x);
    this.insertTrace(trace);
    // A sign signal that changes sign has breakpoints instead.
    if (getScale(getHeight(trace)) >= 0) this.addFeature(trace.x, width);
  }

  /** Returns the maximal sequences of traces at which a signal is defined, without traces that nearly coincide. */
  private getDefinedRuns(column: number): Trace[][] {
    const runs: Trace[][] = [];
    let run: Trace[] | undefined;
    for (const trace of this.grid) {
      if (Number.isNaN(readColumn(trace, column))) run = undefined;
      else if (!run) runs.push((run = [trace]));
      else if (trace.x - run[run.length - 1].x > 1e3 * getBreakpointRadius(trace.x, this.range)) run.push(trace);
    }
    return runs;
  }

  private addFeature(center: number, estimatedWidth: number): void {
    const width = Math.max(estimatedWidth, getBreakpointRadius(center, this.range));
    const isDuplicate = (known: Feature): boolean =>
      Math.abs(known.center - center) < 0.05 * known.width && known.width < 1.5 * width && width < 1.5 * known.width;
    if (Number.isFinite(center + width) && !this.features.some(isDuplicate)) this.features.push({ center, width });
  }
}

/** Returns the abscissas of the initial grid, in increasing order. */
function createGrid(lower: number, upper: number, maxDistance: number): number[] {
  const range = upper - lower;
  const xs = range < Infinity ? GRID_FRACTIONS.map((fraction) => lower + fraction * range) : [];
  const distances = GRID_DISTANCES.filter((distance) =>
    range < Infinity ? distance > 0.1 && distance < 1e-3 * range : distance <= maxDistance,
  );
  for (const distance of distances) {
    if (lower > -Infinity) xs.push(lower + distance);
    if (upper < Infinity) xs.push(upper - distance);
    if (lower < 0 && upper > 0 && distance > 1e-6) xs.push(-0.9 * distance, distance);
  }
  if (distances.length > 0) xs.sort((a, b) => a - b);
  return xs.filter((x, j) => x > lower && x < upper && (j === 0 || x > xs[j - 1]));
}
