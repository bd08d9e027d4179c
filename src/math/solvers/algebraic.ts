// Solves f(y) = 0, by Newton's method with a line search or by Powell's dogleg method in a trust region. Both continue
// past the function tolerance until the root is exact to rounding, which costs one or two steps. The gradient comes
// from the implicit function theorem: dy = -(df/dy)^-1 df/dtheta.

import { Rejection } from "../../support/errors.js";
import { checkNonNegative, checkPositive } from "../formulas/checks.js";
import { factorLu, getLuSize, solveLu, solveLuTransposed } from "../linalg/lu.js";
import { computeScaledNorm, copyElements, fillZero, maxNorm, scaleVector } from "../linalg/vector.js";
import { checkNonEmpty } from "./controls.js";
import { differentiateRow, differentiateSystem, type System } from "./system.js";

export type AlgebraicMethod = "newton" | "powell";

export interface AlgebraicControls {
  /** Newton's `scaling_step`, or Powell's `rel_tol`. */
  stepTolerance: number;
  functionTolerance: number;
  maxSteps: number;
}

/** After a Newton step this small, relative to y, the error is about its square. */
const CONVERGED_RELATIVE_STEP = 1e-8;
/** The search stops if a step fails to reduce the residual after this many reductions in length. */
const MAX_BACKTRACKS = 50;

export class AlgebraicSolver {
  private readonly jacobian: Float64Array;
  private readonly lu: Float64Array;
  /** The best point so far, its residual, and the residual's Euclidean norm. */
  private readonly y: Float64Array;
  private readonly residual: Float64Array;
  private residualNorm = NaN;
  /**
   * Both are subtracted from y. `gradient` is scaled to reach the Cauchy point, the linear model's minimum along it.
   */
  private readonly newtonStep: Float64Array;
  private readonly gradient: Float64Array;
  private readonly step: Float64Array;
  private readonly work: Float64Array;
  private radius = NaN;

  constructor(
    readonly system: System,
    private readonly method: AlgebraicMethod,
  ) {
    const n = system.input.length;
    this.jacobian = new Float64Array(n * n);
    this.lu = new Float64Array(getLuSize(n));
    [this.y, this.residual, this.newtonStep, this.gradient, this.step, this.work] = Array.from(
      { length: 6 },
      () => new Float64Array(n),
    );
  }

  /** Fills `root`, or throws a Rejection. */
  solve(guess: Float64Array, controls: AlgebraicControls, root: Float64Array): void {
    const { y, newtonStep } = this;
    const { stepTolerance, functionTolerance, maxSteps } = controls;
    const isNewton = this.method === "newton";
    checkNonEmpty("initial guess", guess);
    checkNonNegative(isNewton ? "scaling step" : "relative tolerance", stepTolerance);
    checkNonNegative("function tolerance", functionTolerance);
    checkPositive("max_num_steps", maxSteps);
    copyElements(guess, 0, y, 0, y.length);
    fillZero(this.step);
    if (!(this.tryStep() < Infinity)) throw new Rejection("the system is NaN or infinite at the initial guess");
    this.acceptStep();
    this.radius = 100 * (computeScaledNorm(y) || 1);

    let failure = "no root was found within max_num_steps";
    let hasConverged = false;
    for (let stepCount = 0; stepCount < maxSteps && this.residualNorm > 0; stepCount++) {
      const isInvertible = this.factorJacobian();
      copyElements(this.residual, 0, newtonStep, 0, y.length);
      if (isInvertible) solveLu(this.lu, y.length, newtonStep);
      const relativeStep = isInvertible ? computeMaxRelativeStep(newtonStep, y) : Infinity;
      const isLast = relativeStep <= CONVERGED_RELATIVE_STEP;
      const hasImproved =
        isLast || isNewton
          ? isInvertible && this.searchLine(isLast ? 1 : MAX_BACKTRACKS)
          : this.takeDoglegStep(isInvertible);
      if (hasImproved && !(isLast && this.residualNorm <= functionTolerance)) continue;
      // As in Stan, Newton's method accepts a point whose step is negligible, whatever the rounding error in f.
      hasConverged = isNewton && relativeStep <= Math.min(stepTolerance, 1e-6);
      failure = isInvertible ? "the search stalled away from a root" : "the Jacobian is singular or not finite";
      break;
    }
    const finalNorm = isNewton ? maxNorm(this.residual) : this.residualNorm;
    if (finalNorm > functionTolerance && !hasConverged) {
      throw new Rejection(
        `${failure}: the residual is ${finalNorm}, and the function tolerance is ${functionTolerance}`,
        failure,
      );
    }
    copyElements(y, 0, root, 0, y.length);
  }

  /** Sets `system.parameterAdjoint` from the adjoint of a root that `solve` found with the same parameters. */
  backpropagate(root: Float64Array, rootAdjoint: Float64Array): void {
    const { system } = this;
    const seed = system.outputAdjoint;
    if (system.parameterAdjoint.length === 0 || maxNorm(rootAdjoint) === 0) return fillZero(system.parameterAdjoint);
    copyElements(root, 0, this.y, 0, root.length);
    if (!this.factorJacobian()) throw new Rejection("the root has no derivative, as the Jacobian there is singular");
    for (let i = 0; i < seed.length; i++) seed[i] = -rootAdjoint[i];
    solveLuTransposed(this.lu, 0, seed.length, seed);
    differentiateSystem(system);
  }

  /** Evaluates and factors the Jacobian at y, and returns whether it is invertible. */
  private factorJacobian(): boolean {
    const { system, y, jacobian, lu } = this;
    const n = y.length;
    copyElements(y, 0, system.input, 0, n);
    for (let i = 0; i < n; i++) {
      differentiateRow(system, i);
      copyElements(system.inputAdjoint, 0, jacobian, i * n, n);
    }
    copyElements(jacobian, 0, lu, 0, n * n);
    return factorLu(lu, n);
  }

  /** Returns the norm of the residual at y - step. */
  private tryStep(): number {
    const { system, y, step } = this;
    for (let i = 0; i < y.length; i++) system.input[i] = y[i] - step[i];
    system.evaluate();
    return computeScaledNorm(system.output);
  }

  private acceptStep(): void {
    copyElements(this.system.input, 0, this.y, 0, this.y.length);
    copyElements(this.system.output, 0, this.residual, 0, this.y.length);
    this.residualNorm = computeScaledNorm(this.residual);
  }

  /** Halves the Newton step until it lowers the residual, and returns whether it did. */
  private searchLine(maxTrialCount: number): boolean {
    const { step, newtonStep } = this;
    for (let fraction = 1; maxTrialCount-- > 0; fraction /= 2) {
      for (let i = 0; i < step.length; i++) step[i] = fraction * newtonStep[i];
      if (!(this.tryStep() < (1 - 1e-4 * fraction) * this.residualNorm)) continue;
      this.acceptStep();
      return true;
    }
    return false;
  }

  /** Shrinks the trust region until its dogleg step lowers the residual, and returns whether it did. */
  private takeDoglegStep(hasNewtonStep: boolean): boolean {
    const { jacobian, gradient, residual, step, work } = this;
    const n = step.length;
    fillZero(gradient);
    for (let i = 0; i < n; i++) for (let j = 0; j < n; j++) gradient[j] += jacobian[i * n + j] * residual[i];
    this.applyJacobian(gradient);
    const scale = (computeScaledNorm(gradient) / computeScaledNorm(work)) ** 2;
    if (!(scale < Infinity)) return false;
    scaleVector(gradient, scale);

    for (let backtrackCount = 0; backtrackCount < MAX_BACKTRACKS; backtrackCount++) {
      this.computeDoglegStep(hasNewtonStep ? this.newtonStep : gradient);
      this.applyJacobian(step);
      for (let i = 0; i < n; i++) work[i] -= residual[i];
      const predicted = 1 - (computeScaledNorm(work) / this.residualNorm) ** 2;
      const actual = 1 - (this.tryStep() / this.residualNorm) ** 2;
      const reductionRatio = actual > 0 ? actual / Math.max(predicted, 0) : 0;
      if (reductionRatio < 0.1) this.radius = 0.5 * computeScaledNorm(step);
      else if (reductionRatio > 0.5) this.radius = Math.max(this.radius, 2 * computeScaledNorm(step));
      if (reductionRatio < 1e-4) continue;
      this.acceptStep();
      return true;
    }
    return false;
  }

  /** Sets `step` to the last point inside the trust region on the path from 0 through `gradient` to `endpoint`. */
  private computeDoglegStep(endpoint: Float64Array): void {
    const { gradient, step, radius } = this;
    const cauchyNorm = computeScaledNorm(gradient);
    if (computeScaledNorm(endpoint) <= radius) return copyElements(endpoint, 0, step, 0, step.length);
    if (cauchyNorm >= radius) {
      for (let i = 0; i < step.length; i++) step[i] = (gradient[i] * radius) / cauchyNorm;
      return;
    }
    for (let i = 0; i < step.length; i++) step[i] = endpoint[i] - gradient[i];
    const legLength = computeScaledNorm(step);
    let projection = 0;
    for (let i = 0; i < step.length; i++) projection += (gradient[i] * step[i]) / legLength;
    const fraction =
      (Math.sqrt(projection * projection + (radius - cauchyNorm) * (radius + cauchyNorm)) - projection) / legLength;
    for (let i = 0; i < step.length; i++) step[i] = gradient[i] + fraction * step[i];
  }

  /** Sets `work` to the Jacobian times v. */
  private applyJacobian(v: Float64Array): void {
    const { jacobian, work } = this;
    const n = v.length;
    fillZero(work);
    for (let i = 0; i < n; i++) for (let j = 0; j < n; j++) work[i] += jacobian[i * n + j] * v[j];
  }
}

/** Components of y that are nearly zero are measured relative to the largest. */
function computeMaxRelativeStep(step: Float64Array, y: Float64Array): number {
  const minScale = 1e-7 * maxNorm(y) + 1e-100;
  let maxRatio = 0;
  for (let i = 0; i < y.length; i++) maxRatio = Math.max(maxRatio, Math.abs(step[i]) / (Math.abs(y[i]) + minScale));
  return maxRatio;
}
