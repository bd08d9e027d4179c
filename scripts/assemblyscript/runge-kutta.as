// The loops of a Runge-Kutta solve. The system is its step function.
import { copyElements } from "../../src/math/linalg/vector.ts";
import { DiscreteAdjoint, StepDerivativeSystem } from "../../src/math/solvers/discrete-adjoint.ts";
import { ExplicitIntegrator, StateRightHandSide } from "../../src/math/solvers/explicit-integrator.ts";
import { RungeKuttaStepper } from "../../src/math/solvers/runge-kutta.ts";
import { STEP_HEADER_LENGTH } from "../../src/math/solvers/trajectory.ts";

type RightHandSide = StateRightHandSide<StepDerivativeSystem>;
type Stages = System;

/** Returns the length of the recording, which ends at the top of the heap. */
export function integrate(
  input: i32, inputLength: i32, outputLength: i32, table: i32, parameters: i32, parameterCount: i32,
  y0: usize, size: i32, times: usize, timeCount: i32, states: usize, statesLength: i32,
  t0: f64, relativeTolerance: f64, absoluteTolerance: f64, maxSteps: f64, recordsSteps: bool,
): i32 {
  const step = new System(input, inputLength, outputLength, table, parameters, parameterCount);
  const rightHandSide = new StateRightHandSide<StepDerivativeSystem>(new StepDerivativeSystem(step));
  const integrator = new ExplicitIntegrator(new RungeKuttaStepper(rightHandSide, step));
  integrator.integrate(
    Vectors.create(y0, size),
    t0,
    Vectors.create(times, timeCount),
    new Controls(relativeTolerance, absoluteTolerance, maxSteps),
    Vectors.create(states, statesLength),
    recordsSteps,
    NO_OBSERVER,
  );
  return integrator.tape.length;
}

/** Returns whether `gradient` has been set, which it is if it is accurate. */
export function backpropagate(
  input: i32, inputLength: i32, outputLength: i32, table: i32, parameters: i32, parameterCount: i32,
  recording: usize, recordingLength: i32, times: usize, timeCount: i32, stateAdjoints: usize, statesLength: i32,
  gradient: usize, gradientLength: i32, needsInitialAdjoint: bool,
): bool {
  const step = new System(input, inputLength, outputLength, table, parameters, parameterCount);
  const stride = STEP_HEADER_LENGTH + 5 * (outputLength >> 2);
  const result = new DiscreteAdjoint(step, new StepDerivativeSystem(step), stride).computeGradient(
    Vectors.create(recording, recordingLength),
    Vectors.create(times, timeCount),
    Vectors.create(stateAdjoints, statesLength),
    needsInitialAdjoint,
  );
  if (result) copyElements(result, 0, Vectors.create(gradient, gradientLength), 0, gradientLength);
  return result != 0;
}
