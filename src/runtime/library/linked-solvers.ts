// Solvers that run their loops in the program's WebAssembly, which has a compiled copy of the same TypeScript. They use
// the JavaScript for a forward solve that has a monitor or a limiter, and when the program runs as JavaScript.
import { ExplicitSolver } from "../../math/solvers/explicit.js";
import { ImplicitSolver } from "../../math/solvers/implicit.js";
import type { Adjoints, Recording } from "../../math/solvers/solver.js";
import type { StepObserver } from "../../math/solvers/step-observer.js";
import type { InitialValueProblem } from "../../math/solvers/stepping-solver.js";
import type { Tape } from "../../math/solvers/tape.js";
import type { CallbackSystem } from "./callback-system.js";

const listScalars = ({ t0, controls }: InitialValueProblem, recordsSteps: boolean): number[] => [
  t0,
  controls.relativeTolerance,
  controls.absoluteTolerance,
  controls.maxSteps,
  Number(recordsSteps),
];

export class LinkedRungeKuttaSolver extends ExplicitSolver {
  /** The adjoints of the initial state, then those of the parameters. */
  private readonly gradient: Float64Array;

  constructor(
    private readonly step: CallbackSystem,
    method: "rk45" | "ckrk",
  ) {
    super(step, method, true);
    this.gradient = new Float64Array(this.system.output.length + step.parameterAdjoint.length);
  }

  protected override integrate(problem: InitialValueProblem, recordsSteps: boolean, observer: StepObserver): Tape {
    const { tape } = this.integrator;
    const arrays = [problem.y0, problem.times, problem.states];
    const isSolved =
      !this.monitor &&
      !this.limiter &&
      this.step.callLinkedSolver("integrate", arrays, listScalars(problem, recordsSteps), tape) !== undefined;
    return isSolved ? tape : super.integrate(problem, recordsSteps, observer);
  }

  protected override reverseSteps(
    recording: Recording,
    times: Float64Array,
    stateAdjoints: Float64Array,
    needsInitialAdjoint: boolean,
  ): Float64Array | undefined {
    const arrays = [recording, times, stateAdjoints, this.gradient];
    const isAccurate = this.step.callLinkedSolver("backpropagate", arrays, [Number(needsInitialAdjoint)]);
    if (isAccurate === undefined) return super.reverseSteps(recording, times, stateAdjoints, needsInitialAdjoint);
    return isAccurate ? this.gradient : undefined;
  }
}

export class LinkedImplicitSolver extends ImplicitSolver {
  constructor(override readonly system: CallbackSystem) {
    super(system);
  }

  protected override integrate(problem: InitialValueProblem, recordsSteps: boolean, observer: StepObserver): Tape {
    const { tape } = this.integrator;
    const arrays = [problem.y0, this.initialDerivative, problem.times, problem.states];
    const scalars = [...listScalars(problem, recordsSteps), Number(this.initialStateVaries)];
    const isSolved =
      !this.monitor && !this.limiter && this.system.callLinkedSolver("integrate", arrays, scalars, tape) !== undefined;
    return isSolved ? tape : super.integrate(problem, recordsSteps, observer);
  }

  override backpropagate(
    recording: Recording,
    times: Float64Array,
    stateAdjoints: Float64Array,
    adjoints: Adjoints,
  ): void {
    const { system } = this;
    const arrays = [recording, times, stateAdjoints, adjoints.y0, adjoints.t0, adjoints.times, system.parameterAdjoint];
    if (system.callLinkedSolver("backpropagate", arrays, []) === undefined)
      super.backpropagate(recording, times, stateAdjoints, adjoints);
  }
}
