// The loops of a BDF solve.
import { copyElements } from "../../src/math/linalg/vector.ts";
import { ImplicitIntegrator } from "../../src/math/solvers/implicit-integrator.ts";

class Adjoints {
  constructor(
    readonly y0: Vector,
    readonly t0: Vector,
    readonly times: Vector,
  ) {}
}

/** Returns the length of the recording, which ends at the top of the heap. */
export function integrate(
  input: i32, inputLength: i32, outputLength: i32, table: i32, parameters: i32, parameterCount: i32,
  y0: usize, size: i32, initialDerivative: usize, derivativeLength: i32, times: usize, timeCount: i32,
  states: usize, statesLength: i32,
  t0: f64, relativeTolerance: f64, absoluteTolerance: f64, maxSteps: f64, recordsSteps: bool, initialStateVaries: bool,
): i32 {
  const system = new System(input, inputLength, outputLength, table, parameters, parameterCount);
  const integrator = new ImplicitIntegrator(system);
  integrator.bdf.probesInitialState = initialStateVaries;
  integrator.integrate(
    Vectors.create(y0, size),
    Vectors.create(initialDerivative, derivativeLength),
    t0,
    Vectors.create(times, timeCount),
    new Controls(relativeTolerance, absoluteTolerance, maxSteps),
    Vectors.create(states, statesLength),
    recordsSteps,
    NO_OBSERVER,
  );
  return integrator.tape.length;
}

export function backpropagate(
  input: i32, inputLength: i32, outputLength: i32, table: i32, parameters: i32, parameterCount: i32,
  recording: usize, recordingLength: i32, times: usize, timeCount: i32, stateAdjoints: usize, statesLength: i32,
  y0Adjoint: usize, y0Length: i32, t0Adjoint: usize, t0Length: i32, timeAdjoints: usize, timesLength: i32,
  result: usize, resultLength: i32,
): bool {
  const system = new System(input, inputLength, outputLength, table, parameters, parameterCount);
  new ImplicitIntegrator(system).backpropagate(
    Vectors.create(recording, recordingLength),
    Vectors.create(times, timeCount),
    Vectors.create(stateAdjoints, statesLength),
    new Adjoints(
      Vectors.create(y0Adjoint, y0Length),
      Vectors.create(t0Adjoint, t0Length),
      Vectors.create(timeAdjoints, timesLength),
    ),
  );
  copyElements(system.parameterAdjoint, 0, Vectors.create(result, resultLength), 0, resultLength);
  return true;
}
