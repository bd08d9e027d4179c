// A system with its switching functions, and the switching surfaces on which its state slides.
//
// Where both sides of a surface push the state towards it, the solution stays on the surface (Filippov, "Differential
// equations with discontinuous righthand sides", 1988). With f[0] the derivative on the negative side of all such
// surfaces, and f[j] that on the positive side of only surface j,
//
//   y' = f[0] + sum of weight[j] (f[j] - f[0]),
//
// where the weights keep each switching function constant. The state leaves surface j when weight[j] reaches 0 or 1.

import { Rejection } from "../../../support/errors.js";
import { SignalKind, STATE_SIGNAL_FLAG, TRACE_ENTRY_LENGTH } from "../../../support/numerics/signals.js";
import { factorLu, getLuSize, solveLu, solveLuTransposed } from "../../linalg/lu.js";
import { dot, fillZero } from "../../linalg/vector.js";
import type { Trace } from "../../quadrature/signal-search.js";
import { differentiateSystem, type System } from "../system.js";
import { computeMargin, computeRate, findEntry, readDistance } from "./traces.js";
import type { Point, SystemTracer, Threshold } from "./traces.js";

/** The kind of the signals that are negative where the state leaves a surface. */
export const EXIT_SIGNAL_KIND = SignalKind.sign | STATE_SIGNAL_FLAG | 8;
/** The kind of a signal that is traced at the point of f[j] includes j times this. */
const SIDE_KIND_STRIDE = 16;
const MAX_PROJECTION_ITERATIONS = 40;
/** Separates the sides of a surface whose point has no rounding error, such as y = 0. */
const MIN_MARGIN = 1e-150;

/** The terms of the equation above. `points` and `derivatives` have one more element than there are surfaces. */
interface SlidingMotion {
  readonly gradients: readonly Float64Array[];
  readonly points: readonly Point[];
  readonly derivatives: readonly Float64Array[];
  /** f[j] - f[0] */
  readonly jumps: readonly Float64Array[];
}

export function evaluateAt(system: System, point: Point): Float64Array {
  system.input.set(point);
  system.evaluate();
  return system.output.slice();
}

/** Returns the LU factorization of the matrix with the given elements, unless it is singular. */
function factorMatrix(size: number, getElement: (i: number, j: number) => number): Float64Array | undefined {
  const lu = new Float64Array(getLuSize(size));
  for (let i = 0; i < size; i++) for (let j = 0; j < size; j++) lu[i * size + j] = getElement(i, j);
  return factorLu(lu, size) ? lu : undefined;
}

function combineDerivatives({ derivatives, jumps }: SlidingMotion, weights: Float64Array): Float64Array {
  return derivatives[0].map((first, i) => jumps.reduce((sum, jump, j) => sum + weights[j] * jump[i], first));
}

/** Returns the weights, and the factorized matrix of their equations, unless it is singular. */
function solveWeights({
  gradients,
  derivatives,
  jumps,
}: SlidingMotion): { weights: Float64Array; lu: Float64Array } | undefined {
  const lu = factorMatrix(jumps.length, (i, j) => dot(jumps[j], gradients[i], jumps[j].length, 0, 1));
  if (!lu) return undefined;
  const weights = Float64Array.from(gradients, (gradient) => -computeRate(gradient, derivatives[0]));
  solveLu(lu, jumps.length, weights);
  return { weights, lu };
}

function createSlidingRejection(t: number): Rejection {
  const reason = "the state slides along discontinuities that depend on each other";
  return new Rejection(`${reason} at time ${t}`, reason);
}

/** As a `System`, it is the motion along `surfaces`. */
export class SwitchedSystem implements System {
  surfaces: readonly Threshold[] = [];
  readonly input: Float64Array;
  readonly output: Float64Array;
  readonly inputAdjoint: Float64Array;
  readonly outputAdjoint: Float64Array;
  readonly parameterAdjoint: Float64Array;

  /** `timeScale` is the length of the solve. */
  constructor(
    readonly base: System,
    readonly tracer: SystemTracer,
    private readonly timeScale: number,
  ) {
    const { input, output, parameterAdjoint } = base;
    [this.input, this.inputAdjoint, this.output, this.outputAdjoint, this.parameterAdjoint] = [
      input,
      input,
      output,
      output,
      parameterAdjoint,
    ].map(({ length }) => new Float64Array(length));
  }

  /** Returns y' for an ODE, and the residual for a DAE. */
  computeOutput(point: Point): Float64Array {
    const motion = this.computeMotion(point);
    const solution = motion && solveWeights(motion);
    // A step may be attempted beyond another switch that removes a surface.
    return solution ? combineDerivatives(motion, solution.weights) : evaluateAt(this.base, point);
  }

  evaluate(): void {
    this.output.set(this.computeOutput(this.input));
  }

  /** Differentiates the equation above, and the condition that each switching function has rate 0. */
  pullback(): void {
    const { base, input, inputAdjoint, parameterAdjoint } = this;
    const motion = this.computeMotion(input);
    const solution = motion && solveWeights(motion);
    const seed = this.outputAdjoint.slice();
    fillZero(inputAdjoint);
    fillZero(parameterAdjoint);
    const addPullback = (point: Point, weight: number): void => {
      base.input.set(point);
      base.outputAdjoint.set(seed);
      differentiateSystem(base);
      base.inputAdjoint.forEach((partial, i) => (inputAdjoint[i] += weight * partial));
      base.parameterAdjoint.forEach((partial, j) => (parameterAdjoint[j] += weight * partial));
    };
    if (!solution) return addPullback(input, 1);
    const { weights, lu } = solution;
    const multipliers = Float64Array.from(motion.jumps, (jump) => dot(jump, seed));
    solveLuTransposed(lu, 0, weights.length, multipliers);
    multipliers.forEach((multiplier, j) => {
      const gradientRate = this.estimateGradientRate(input, motion.gradients[j], this.surfaces[j]);
      for (let i = 0; i < seed.length; i++) {
        seed[i] -= multiplier * motion.gradients[j][1 + i];
        inputAdjoint[1 + i] -= multiplier * gradientRate[1 + i];
      }
      for (let k = 0; k < parameterAdjoint.length; k++)
        parameterAdjoint[k] -= multiplier * gradientRate[input.length + k];
    });
    motion.points.forEach((point, j) =>
      addPullback(point, j > 0 ? weights[j - 1] : weights.reduce((rest, weight) => rest - weight, 1)),
    );
  }

  /** Returns the signals at `point`. While the state slides, they are those on each side, and the exit signals. */
  traceSignals(point: Point): Trace {
    const values: number[] = [];
    const motion = this.computeMotion(point);
    if (!motion) return { x: point[0], values: this.tracer.readSignals(point, values) };
    for (let j = 0; j < motion.points.length; j++) {
      const entries = this.tracer.traceSignals(motion.points[j]);
      for (let offset = 0; offset < entries.length; offset += TRACE_ENTRY_LENGTH)
        values.push(entries[offset], entries[offset + 1] + SIDE_KIND_STRIDE * j, entries[offset + 2]);
    }
    const weights = solveWeights(motion)?.weights;
    weights?.forEach((weight, j) =>
      values.push(2 * j, EXIT_SIGNAL_KIND, weight, 2 * j + 1, EXIT_SIGNAL_KIND, 1 - weight),
    );
    return { x: point[0], values };
  }

  /** Returns the gradient of a signal of `traceSignals`, unless it is an exit signal or is not computed at `point`. */
  differentiateSignal(point: Point, { key, kind, level }: Threshold): Float64Array | undefined {
    const sidePoint = this.computeMotion(point)?.points[Math.floor(kind / SIDE_KIND_STRIDE)] ?? point;
    return this.differentiateThreshold(sidePoint, { key, kind: kind % SIDE_KIND_STRIDE, level });
  }

  /** Removes the surfaces that the state leaves at `point`, and returns the point on the side to which it leaves. */
  releaseSurfaces(point: Point): Point {
    while (this.surfaces.length > 0) {
      const motion = this.computeMotion(point);
      if (!motion || !this.isAdditive(point, motion)) {
        point = this.releaseCoupledSurface(point);
        continue;
      }
      const exit = findExit(motion);
      if (!exit) return motion.points[0];
      point = motion.points[exit.isPositive ? exit.index + 1 : 0];
      this.surfaces = this.surfaces.toSpliced(exit.index, 1);
    }
    return point;
  }

  /** Whether the jump across all surfaces is the sum of those across each. Otherwise the motion is not unique. */
  private isAdditive(point: Point, motion: SlidingMotion): boolean {
    if (this.surfaces.length < 2) return true;
    const corner = this.projectPoint(point, motion.gradients, () => true);
    if (!corner) return false;
    const actual = evaluateAt(this.base, corner);
    return combineDerivatives(motion, new Float64Array(this.surfaces.length).fill(1)).every((expected, i) => {
      const magnitude = Math.max(...motion.derivatives.map((derivative) => Math.abs(derivative[i])));
      return Math.abs(actual[i] - expected) <= 1e-8 * magnitude + 1e-14 / this.timeScale;
    });
  }

  /** Removes a surface that the motion along the others leaves, and returns the point on that side. Throws if none is. */
  private releaseCoupledSurface(point: Point): Point {
    const { surfaces } = this;
    const gradients = this.differentiateSurfaces(point);
    for (const [index, gradient] of gradients?.entries() ?? []) {
      for (const side of [-1, 1]) {
        this.surfaces = surfaces;
        const projected = this.projectPoint(point, gradients!, (j) => j === index && side > 0);
        this.surfaces = surfaces.toSpliced(index, 1);
        const motion = projected && this.computeMotion(projected);
        if (motion && !findExit(motion) && side * computeRate(gradient, this.computeOutput(projected)) >= 0)
          return projected;
      }
    }
    throw createSlidingRejection(point[0]);
  }

  private differentiateSurfaces(point: Point): Float64Array[] | undefined {
    const gradients = this.surfaces.map((surface) => this.differentiateThreshold(point, surface));
    return gradients.every((gradient) => gradient !== undefined) ? gradients : undefined;
  }

  private differentiateThreshold(point: Point, { key, kind }: Threshold): Float64Array | undefined {
    const offset = findEntry(this.tracer.traceSignals(point), key, kind);
    return offset < 0 ? undefined : this.tracer.differentiateSignal(point, offset / TRACE_ENTRY_LENGTH);
  }

  /**
   * Returns the derivative of a surface's gradient along `output`, by central differences. It is exactly 0 for a
   * threshold on one element of the state.
   */
  private estimateGradientRate(point: Point, gradient: Float64Array, surface: Threshold): Float64Array {
    const step = 1e-7 * this.timeScale + 1e3 * Number.EPSILON * Math.abs(point[0]);
    const [backward, forward] = [-step, step].map((change) =>
      this.differentiateThreshold(
        point.map((x, i) => x + change * (i > 0 ? this.output[i - 1] : 1)),
        surface,
      ),
    );
    return gradient.map((partial, i) => {
      const [first, second] = [partial - (backward?.[i] ?? NaN), (forward?.[i] ?? NaN) - partial];
      // One of the differences may be across another switch, which changes or removes the surface.
      if (Math.abs(first - second) <= 0.1 * Math.abs(first + second)) return (first + second) / (2 * step);
      return (Math.abs(first) < Math.abs(second) || Number.isNaN(second) ? first : second) / step || 0;
    });
  }

  /** Returns undefined if there are no surfaces, or if `point` cannot be projected onto them. */
  private computeMotion(point: Point): SlidingMotion | undefined {
    if (this.surfaces.length === 0) return undefined;
    const gradients = this.differentiateSurfaces(point);
    if (!gradients) return undefined;
    const points = Array.from({ length: gradients.length + 1 }, (_, side) =>
      this.projectPoint(point, gradients, (j) => j + 1 === side),
    );
    if (!points.every((projected) => projected !== undefined)) return undefined;
    const derivatives = points.map((projected) => evaluateAt(this.base, projected));
    const jumps = derivatives.slice(1).map((derivative) => derivative.map((x, i) => x - derivatives[0][i]));
    return { gradients, points, derivatives, jumps };
  }

  /** Moves the state along `gradients`, by the chord method, until it is just off each surface on the given side. */
  private projectPoint(
    start: Point,
    gradients: readonly Float64Array[],
    isPositive: (index: number) => boolean,
  ): Point | undefined {
    const { surfaces, tracer } = this;
    const n = this.output.length;
    const gram = factorMatrix(surfaces.length, (i, j) => dot(gradients[i], gradients[j], n, 1, 1));
    const point = start.slice();
    const corrections = new Float64Array(surfaces.length);
    for (let iteration = 0; gram && iteration < MAX_PROJECTION_ITERATIONS; iteration++) {
      const entries = tracer.traceSignals(point);
      let hasConverged = true;
      surfaces.forEach((surface, j) => {
        const margin = computeMargin(gradients[j], point, tracer.parameters, surface.level) + MIN_MARGIN;
        corrections[j] = (isPositive(j) ? 2 : -2) * margin - readDistance(entries, surface);
        hasConverged &&= Math.abs(corrections[j]) <= margin;
      });
      if (hasConverged) return point;
      solveLu(gram, surfaces.length, corrections);
      gradients.forEach((gradient, j) => {
        for (let i = 1; i <= n; i++) point[i] += corrections[j] * gradient[i];
      });
    }
    return undefined;
  }
}

/** Returns a surface that the state leaves, and the side to which it leaves. */
function findExit(motion: SlidingMotion): { index: number; isPositive: boolean } | undefined {
  const { gradients, derivatives } = motion;
  for (const [index, gradient] of gradients.entries()) {
    const [negativeRate, positiveRate] = [0, index + 1].map((side) => computeRate(gradient, derivatives[side]));
    // Such a surface does not attract the state, whatever the other weights are.
    if (!(positiveRate < negativeRate)) return { index, isPositive: negativeRate + positiveRate > 0 };
  }
  const weights = solveWeights(motion)?.weights;
  if (!weights) throw createSlidingRejection(motion.points[0][0]);
  const excesses = weights.map((weight) => Math.abs(weight - 0.5) - 0.5);
  const index = excesses.indexOf(Math.max(...excesses));
  return index >= 0 && (weights[index] <= 0 || weights[index] >= 1)
    ? { index, isPositive: weights[index] >= 1 }
    : undefined;
}
