// Solves stiff ODEs and index-1 DAEs by BDF.

import { checkAllFinite } from "./controls.js";
import { ImplicitIntegrator } from "./implicit-integrator.js";
import type { Adjoints, Interpolant, Recording } from "./solver.js";
import type { StepObserver } from "./step-observer.js";
import { SteppingSolver, type InitialValueProblem } from "./stepping-solver.js";
import type { System } from "./system.js";
import type { Tape } from "./tape.js";

export class ImplicitSolver extends SteppingSolver {
  /** For a DAE, set this before each solve. The solution is not differentiated with respect to it. */
  readonly initialDerivative: Float64Array;
  /** If false, the step-size control ignores the sensitivities to the initial state and time. */
  initialStateVaries = true;
  protected readonly integrator: ImplicitIntegrator;

  constructor(system: System) {
    super(system);
    this.integrator = new ImplicitIntegrator(system);
    this.initialDerivative = new Float64Array(system.output.length);
  }

  protected override checkArguments(problem: InitialValueProblem): void {
    super.checkArguments(problem);
    const isDae = this.system.input.length > 1 + problem.y0.length;
    if (isDae) checkAllFinite("initial state derivative", this.initialDerivative);
  }

  protected integrate(
    { y0, t0, times, controls, states }: InitialValueProblem,
    recordsSteps: boolean,
    observer: StepObserver,
  ): Tape {
    const { integrator } = this;
    integrator.bdf.probesInitialState = this.initialStateVaries;
    integrator.integrate(y0, this.initialDerivative, t0, times, controls, states, recordsSteps, observer);
    return integrator.tape;
  }

  protected readonly interpolateLastStep: Interpolant = (t, target, offset) =>
    this.integrator.bdf.interpolate(t, target, offset);

  backpropagate(recording: Recording, times: Float64Array, stateAdjoints: Float64Array, adjoints: Adjoints): void {
    this.integrator.backpropagate(recording, times, stateAdjoints, adjoints);
  }
}
