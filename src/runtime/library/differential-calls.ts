// Runs an ODE or DAE solver, or its adjoint, on arguments that are on the heap.
import { NO_PROCEDURE } from "../../abi/primitives.js";
import { checkFinite } from "../../math/formulas/checks.js";
import type { DifferentialSolver } from "../../math/solvers/solver.js";
import type { SteppingSolver } from "../../math/solvers/stepping-solver.js";
import { StepLimiter } from "../../math/solvers/step-limiter.js";
import type { Heap } from "../heap.js";
import { getSubarray, type SolverPool } from "./callback-system.js";
import { CompiledTracer } from "./compiled-tracer.js";
import type { AdjointArguments, Arguments } from "./primitives/implement.js";

export type DifferentialArguments = Arguments<"solveDifferential">;

/** Returns the solver to run: `solver`, or one that wraps it. */
type SolverPreparer = (solver: SteppingSolver, heap: Heap, args: DifferentialArguments) => DifferentialSolver;

/** The tape holds the length of the solver's recording, then the recording. */
export function solveWithPool(
  pool: SolverPool<SteppingSolver>,
  heap: Heap,
  args: DifferentialArguments,
  prepareSolver: SolverPreparer = (solver) => solver,
): number {
  const { timeCount, relativeTolerance, absoluteTolerance, maxSteps } = args;
  const { reals } = heap;
  const { parameters, parameterCount } = args.system;
  for (let j = 0; j < parameterCount; j++) checkFinite("a parameter of the system", reals[parameters + j]);
  const recording = pool.runWithSolver(heap, args.system, (solver) => {
    const stateSize = solver.system.output.length;
    solver.limiter =
      args.inputTracer.forward === NO_PROCEDURE
        ? undefined
        : new StepLimiter(new CompiledTracer(heap, args.inputTracer, args.system), solver.system.input.length);
    return prepareSolver(solver, heap, args)[args.isDifferentiated ? "solveAndRecord" : "solve"](
      getSubarray(reals, args.initialState, stateSize),
      reals[args.initialTime],
      getSubarray(reals, args.times, timeCount),
      { relativeTolerance, absoluteTolerance, maxSteps },
      getSubarray(reals, args.states, timeCount * stateSize),
    );
  });
  if (!recording) return 0;
  const tape = heap.allocate(1 + recording.length);
  reals[tape] = recording.length;
  reals.set(recording, tape + 1);
  return tape;
}

export function backpropagateWithPool(
  pool: SolverPool<SteppingSolver>,
  heap: Heap,
  args: AdjointArguments<"solveDifferential">,
  prepareSolver: SolverPreparer = (solver) => solver,
): void {
  const { timeCount, tape } = args;
  const { reals, adjoints } = heap;
  const getAdjoints = (name: "initialState" | "initialTime" | "times", length: number): Float64Array | undefined =>
    args.isActive(name) ? getSubarray(adjoints, args[name], length) : undefined;
  pool.runWithSolver(heap, args.system, (solver, system) => {
    const stateSize = solver.system.output.length;
    prepareSolver(solver, heap, args).backpropagate(
      getSubarray(reals, tape + 1, reals[tape]),
      getSubarray(reals, args.times, timeCount),
      getSubarray(adjoints, args.states, timeCount * stateSize),
      {
        y0: getAdjoints("initialState", stateSize),
        t0: getAdjoints("initialTime", 1),
        times: getAdjoints("times", timeCount),
      },
    );
    system.commitParameterAdjoint();
  });
}
