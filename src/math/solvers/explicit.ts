// Solves non-stiff ODEs, and selects the method for their gradient.

import { TABLEAUX } from "../../support/numerics/tableaux.js";
import { copyElements } from "../linalg/vector.js";
import { AdamsStepper } from "./adams.js";
import { ContinuousAdjoint } from "./continuous-adjoint.js";
import { DiscreteAdjoint, StepDerivativeSystem } from "./discrete-adjoint.js";
import { ExplicitIntegrator, StateRightHandSide } from "./explicit-integrator.js";
import { RungeKuttaStepper, TableauStages } from "./runge-kutta.js";
import { computeWeightedDerivative, type Adjoints, type Interpolant, type Recording } from "./solver.js";
import type { StepObserver } from "./step-observer.js";
import { SteppingSolver, type InitialValueProblem } from "./stepping-solver.js";
import type { System } from "./system.js";
import type { Tape } from "./tape.js";
import { HEADER_LENGTH, interpolateStep } from "./trajectory.js";

export type ExplicitMethod = "rk45" | "ckrk" | "adams";

export class ExplicitSolver extends SteppingSolver {
  protected readonly integrator: ExplicitIntegrator;
  private readonly continuous: ContinuousAdjoint;
  private readonly discrete: DiscreteAdjoint | undefined;

  /** If `isStepFunction`, `system` is generated code that takes a whole Runge-Kutta step at each call; see `Stages`. */
  constructor(system: System, method: ExplicitMethod, isStepFunction = false) {
    const derivativeSystem = isStepFunction ? new StepDerivativeSystem(system) : undefined;
    super(derivativeSystem ?? system);
    const rightHandSide = new StateRightHandSide(this.system);
    const stepper =
      method === "adams"
        ? new AdamsStepper(rightHandSide)
        : new RungeKuttaStepper(
            rightHandSide,
            isStepFunction ? system : new TableauStages(rightHandSide, TABLEAUX[method]),
          );
    this.integrator = new ExplicitIntegrator(stepper);
    const { stride } = this.integrator.tape;
    this.continuous = new ContinuousAdjoint(this.system, stepper.coefficientCount, stride);
    this.discrete = derivativeSystem && new DiscreteAdjoint(system, derivativeSystem, stride);
  }

  protected integrate(
    { y0, t0, times, controls, states }: InitialValueProblem,
    recordsSteps: boolean,
    observer: StepObserver,
  ): Tape {
    this.integrator.integrate(y0, t0, times, controls, states, recordsSteps, observer);
    return this.integrator.tape;
  }

  protected readonly interpolateLastStep: Interpolant = (t, target, offset) => {
    const { tape, stepper } = this.integrator;
    interpolateStep(
      tape.data,
      tape.length - tape.stride,
      stepper.coefficientCount,
      t,
      target,
      offset,
      stepper.y.length,
    );
  };

  /** Returns the result of `DiscreteAdjoint.computeGradient`, or undefined without a step function. */
  protected reverseSteps(
    recording: Recording,
    times: Float64Array,
    stateAdjoints: Float64Array,
    needsInitialAdjoint: boolean,
  ): Float64Array | undefined {
    return this.discrete?.computeGradient(recording, times, stateAdjoints, needsInitialAdjoint);
  }

  backpropagate(
    recording: Recording,
    times: Float64Array,
    stateAdjoints: Float64Array,
    adjoints: Adjoints,
    breakpoints: ArrayLike<number> = [],
  ): void {
    const { system, continuous } = this;
    const { rightHandSide } = continuous;
    const n = system.output.length;
    rightHandSide.setRecording(recording);
    // The reverse of a step that contains a kink has an error that its estimate does not show.
    const gradient =
      (breakpoints.length === 0 && this.reverseSteps(recording, times, stateAdjoints, adjoints.y0 !== undefined)) ||
      continuous.computeGradient(recording, times, stateAdjoints, breakpoints);
    for (let k = times.length - 1; adjoints.times && k >= 0; k--) {
      rightHandSide.seekTime(times[k]);
      adjoints.times[k] += computeWeightedDerivative(system, stateAdjoints, k * n);
    }
    if (adjoints.t0) {
      rightHandSide.seekTime(recording[HEADER_LENGTH]);
      adjoints.t0[0] -= computeWeightedDerivative(system, gradient, 0);
    }
    for (let i = 0; adjoints.y0 && i < n; i++) adjoints.y0[i] += gradient[i];
    copyElements(gradient, n, system.parameterAdjoint, 0, system.parameterAdjoint.length);
  }
}
