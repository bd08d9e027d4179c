// What the parts of an event-locating solve share: the system, the tolerances, and the two sides of an event.

import type { Controls } from "../controls.js";
import { computeConsistentPoint } from "./consistent-point.js";
import type { Bracket } from "./crossing-search.js";
import type { SwitchedSystem } from "./switched-system.js";
import { computeMargin, listCrossings, predictChange, type Path, type Point } from "./traces.js";

/** The terms of a signal, such as an expanded polynomial, may be far larger than its gradient shows. */
const CANCELLATION_FACTOR = 64;

export class SwitchedProblem {
  readonly size: number;
  readonly isOde: boolean;
  /** Times that differ by less than this differ only by rounding. */
  readonly resolution: number;
  readonly span: number;

  constructor(
    readonly system: SwitchedSystem,
    readonly controls: Controls,
    start: number,
    readonly end: number,
  ) {
    this.size = system.output.length;
    this.isOde = system.input.length === this.size + 1;
    this.span = end - start;
    this.resolution = 4 * Number.EPSILON * (Math.max(Math.abs(start), Math.abs(end)) + this.span);
  }

  getTolerance(value: number): number {
    return this.controls.absoluteTolerance + this.controls.relativeTolerance * Math.abs(value);
  }

  /** Returns y' at `point`. For a DAE, `point` must be consistent. */
  computeDerivative(point: Point): Float64Array {
    return this.isOde ? this.system.computeOutput(point) : point.slice(1 + this.size);
  }

  /** Returns the point that satisfies the system before (`side` is -1) or after (`side` is 1) a discontinuity. */
  makeConsistent(point: Point, side: number): Point {
    if (this.isOde) return point;
    return computeConsistentPoint(
      this.system.base,
      point,
      side * Math.max(1e-8 * this.span, 16 * this.resolution),
      this.controls,
    );
  }

  /** Returns the line through `point` with the given derivative. */
  createTangent(point: Point, derivative: Float64Array): Path {
    return (t) => point.map((x, i) => (i === 0 ? t : i <= this.size ? x + (t - point[0]) * derivative[i - 1] : x));
  }

  /** Returns the times before and after a bracket on `path` at which rounding cannot select the other branch. */
  widenBracket(path: Path, [low, high]: Bracket): [left: number, right: number] {
    const { system, resolution } = this;
    const point = path(low.x);
    const maxRadius = Math.max(1e-9 * this.span, resolution);
    const earlier = path(low.x - maxRadius);
    let radius = resolution;
    for (const crossing of listCrossings(low, high)) {
      const gradient = system.differentiateSignal(point, crossing);
      if (!gradient) continue;
      const margin = CANCELLATION_FACTOR * computeMargin(gradient, point, system.tracer.parameters, crossing.level);
      const fraction = margin / Math.abs(predictChange(gradient, earlier, point));
      radius = Math.max(radius, maxRadius * Math.min(fraction || 0, 1));
    }
    return [low.x - radius, high.x + radius];
  }

  /** Whether the system's output differs between the two sides of an event by more than it does at a kink. */
  hasJump(left: Point, right: Point): boolean {
    const [before, after] = [left, right].map((point) => this.system.computeOutput(point));
    return before.some(
      (value, i) =>
        Math.abs(after[i] - value) > 1e-9 * Math.abs(value) + (1e-2 * this.getTolerance(left[1 + i])) / this.span,
    );
  }
}
