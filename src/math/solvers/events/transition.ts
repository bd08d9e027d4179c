// Carries the solution across an event, and computes the jump of its sensitivities.
//
// An event at the root of g(t, y, theta) moves by dt = -(dg/dy dy + dg/dtheta dtheta) / (dg/dt + dg/dy y'), with y'
// taken before it. That adds dt times the derivative before the event, minus the derivative after it, to dy.

import { Rejection } from "../../../support/errors.js";
import { dot } from "../../linalg/vector.js";
import { getDistinctValues } from "../../quadrature/step-derivatives.js";
import { createRestartRejection } from "./consistent-point.js";
import type { SwitchedProblem } from "./problem.js";
import { computeMargin, computeRate, dependsOnState, listCrossings, predictChange, readDistance } from "./traces.js";
import type { Crossing, Point, Threshold } from "./traces.js";

/** A crossing that is a cause of the event. Other signals only jump as its result. */
export interface Root extends Crossing {
  readonly gradient: Float64Array;
  /** The signal's derivative in time before the event. */
  readonly rate: number;
  /** False if the state only touches the threshold, or if only its numerical error crosses it. */
  readonly isTransversal: boolean;
}

/** Adds `jump` times the product of `velocity` with the changes of y and theta to the change of y. */
export interface JumpTerm {
  readonly jump: Float64Array;
  readonly velocity: Float64Array;
}

function isContinuous(
  problem: SwitchedProblem,
  gradient: Float64Array,
  change: number,
  level: number,
  left: Point,
  right: Point,
): boolean {
  const margin = computeMargin(gradient, left, problem.system.tracer.parameters, level);
  let bound = margin + Number.MIN_VALUE;
  for (let i = 0; i < left.length; i++) bound += Math.abs(gradient[i] * (right[i] - left[i])) || 0;
  return Math.abs(change) <= 100 * bound;
}

/** Returns the causes of the event between `left` and `right`, with those that depend only on time first. */
export function findRoots(problem: SwitchedProblem, left: Point, right: Point, derivative: Float64Array): Root[] {
  const { system } = problem;
  return listCrossings(system.traceSignals(left), system.traceSignals(right))
    .flatMap((crossing) => {
      const gradient = system.differentiateSignal(left, crossing);
      if (!gradient || !isContinuous(problem, gradient, crossing.after - crossing.before, crossing.level, left, right))
        return [];
      const rate = computeRate(gradient, derivative);
      const pathRate = predictChange(gradient, left, right) / (right[0] - left[0]);
      const isTransversal = (crossing.before < 0 ? rate : -rate) > (1e-6 * Math.abs(pathRate) || 0);
      return [{ ...crossing, gradient, rate, isTransversal }];
    })
    .sort((a, b) => Number(dependsOnState(a.kind)) - Number(dependsOnState(b.kind)));
}

/**
 * Moves `right` back across each surface that the state reaches together with the first, so that each becomes an event
 * of its own. Returns the roots that remain: those that no change of the state separates from the first.
 */
function postponeSurfaces(size: number, roots: readonly Root[], left: Point, right: Point): Root[] {
  const getNormal = ({ gradient }: Root): Float64Array => gradient.subarray(1, 1 + size);
  return roots.filter((root) => {
    const [first, normal] = [getNormal(roots[0]), getNormal(root)];
    const overlap = dot(normal, first) / dot(first, first) || 0;
    const direction = normal.map((x, i) => x - overlap * first[i]);
    const slope = dot(direction, normal);
    if (!(slope > 1e-12 * dot(normal, normal))) return true;
    const distance = predictChange(root.gradient, left, right) / slope;
    direction.forEach((x, i) => (right[1 + i] -= distance * x));
    return false;
  });
}

/** Starts and ends the sliding motions at an event, and returns the point from which the solution continues. */
function updateSurfaces(problem: SwitchedProblem, root: Root | undefined, left: Point, right: Point): Point {
  const { system } = problem;
  const isRetained = (surface: Threshold): boolean => {
    const gradient = system.differentiateSignal(left, surface);
    const [before, after] = [left, right].map((point) => readDistance(system.tracer.traceSignals(point), surface));
    return gradient !== undefined && isContinuous(problem, gradient, after - before, surface.level, left, right);
  };
  // The event may remove a surface, or move it away from the state.
  system.surfaces = system.surfaces.filter(isRetained);
  const point = problem.makeConsistent(system.releaseSurfaces(right), 1);
  if (!root || !dependsOnState(root.kind)) return point;
  const isOpposed = computeRate(root.gradient, problem.computeDerivative(point)) * Math.sign(root.rate) < 0;
  if (!isOpposed) return point;
  if (!problem.isOde) throw createRestartRejection(point[0]);
  system.surfaces = [...system.surfaces, { key: root.key, kind: root.kind, level: root.level }];
  return system.releaseSurfaces(point);
}

/** Returns dt/dy and dt/dtheta for the time t of a root. */
function computeVelocity(problem: SwitchedProblem, { gradient, rate }: Root): Float64Array {
  const partials = [...gradient.subarray(1, 1 + problem.size), ...gradient.subarray(problem.system.input.length)];
  return Float64Array.from(partials, (partial) => -partial / rate);
}

/**
 * Switches that coincide may move at different velocities. For each such element of y or theta, this perturbs the
 * element to separate them, and returns a term for the derivatives between them. The rest of the jump moves with the
 * fastest switch.
 */
function separateCoincidentRoots(
  problem: SwitchedProblem,
  velocities: readonly Float64Array[],
  left: Point,
  right: Point,
  before: Float64Array,
): { terms: JumpTerm[]; fastest: Float64Array } {
  const { size, system } = problem;
  const { parameters } = system.tracer;
  const terms: JumpTerm[] = [];
  const tangent = problem.createTangent(left, before);
  const fastest = velocities[0].map((first, k) => {
    const speeds = getDistinctValues(velocities.map((velocity) => velocity[k]));
    if (speeds.length < 2) return speeds[0] ?? first;
    const jump = new Float64Array(size);
    for (let j = 1; j < speeds.length; j++) {
      const spread = speeds[j] - speeds[j - 1];
      const original = k < size ? left[1 + k] : parameters[k - size];
      const separation = problem.isOde ? 1e3 * (right[0] - left[0]) : 1e-7 * problem.span;
      const perturbation = Math.max(1e-12 * Math.abs(original), separation / spread);
      const between = tangent(left[0] + 0.5 * (speeds[j - 1] + speeds[j]) * perturbation);
      if (k < size) between[1 + k] += perturbation;
      else parameters[k - size] += perturbation;
      try {
        const derivative = problem.computeDerivative(problem.makeConsistent(between, 1));
        for (let i = 0; i < size; i++) jump[i] += spread * (derivative[i] - before[i]);
      } finally {
        if (k >= size) parameters[k - size] = original;
      }
    }
    terms.push({ jump, velocity: velocities[0].map((_, index) => Number(index === k)) });
    return speeds.at(-1)!;
  });
  return { terms, fastest };
}

/**
 * Returns the point from which the solution continues after an event, and the jump of the sensitivities if
 * `isDifferentiated`. `before` is y' at `left`. It updates the system's surfaces.
 */
export function crossEvent(
  problem: SwitchedProblem,
  left: Point,
  right: Point,
  before: Float64Array,
  isDifferentiated: boolean,
): { point: Point; terms: JumpTerm[] } {
  const causes = findRoots(problem, left, right, before);
  const postponed = right.slice();
  const roots = postponeSurfaces(
    problem.size,
    causes.filter(({ isTransversal }) => isTransversal),
    left,
    postponed,
  );
  const hasVelocity = isDifferentiated && roots.length > 0;
  const readsDerivative = ({ gradient }: Root): boolean =>
    gradient.subarray(1 + problem.size, left.length).some((partial) => partial !== 0);
  if (isDifferentiated && roots.some(readsDerivative) && problem.hasJump(left, right)) {
    const reason = "the DAE has a discontinuity that depends on the derivative of its state, so it has no gradient";
    throw new Rejection(`${reason} at time ${left[0]}`, reason);
  }
  const separated =
    hasVelocity &&
    separateCoincidentRoots(
      problem,
      roots.map((root) => computeVelocity(problem, root)),
      left,
      right,
      before,
    );
  const point = updateSurfaces(problem, roots[0], left, postponed);
  if (!separated) return { point, terms: [] };
  const jump = problem.computeDerivative(point).map((after, i) => before[i] - after);
  return { point, terms: [...separated.terms, { jump, velocity: separated.fastest }] };
}
