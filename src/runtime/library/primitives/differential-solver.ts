// All the ODE and DAE solvers, with event location, and their adjoint.
import { DIFFERENTIAL_METHODS, NO_PROCEDURE } from "../../../abi/primitives.js";
import { EventSolver } from "../../../math/solvers/events/event-solver.js";
import { ExplicitSolver } from "../../../math/solvers/explicit.js";
import { ImplicitSolver } from "../../../math/solvers/implicit.js";
import type { DifferentialMethod, DifferentialSolver } from "../../../math/solvers/solver.js";
import type { SteppingSolver } from "../../../math/solvers/stepping-solver.js";
import type { Heap } from "../../heap.js";
import { getSubarray, SolverPool, type CallbackSystem } from "../callback-system.js";
import { CompiledTracer } from "../compiled-tracer.js";
import { backpropagateWithPool, solveWithPool, type DifferentialArguments } from "../differential-calls.js";
import { LinkedImplicitSolver, LinkedRungeKuttaSolver } from "../linked-solvers.js";
import { implementAdjoint, implementPrimitive } from "./implement.js";

function createSolver(system: CallbackSystem, method: DifferentialMethod): SteppingSolver {
  if (method === "rk45" || method === "ckrk") return new LinkedRungeKuttaSolver(system, method);
  return method === "adams" ? new ExplicitSolver(system, method) : new LinkedImplicitSolver(system);
}

/** Returns `solver` itself for a system that has no switching function. */
function addEventLocation(solver: SteppingSolver, heap: Heap, args: DifferentialArguments): DifferentialSolver {
  if (args.tracer.forward === NO_PROCEDURE) return solver;
  const tracer = new CompiledTracer(heap, args.tracer, args.system);
  return new EventSolver(solver, DIFFERENTIAL_METHODS[args.method], tracer);
}

function prepareForwardSolver(solver: SteppingSolver, heap: Heap, args: DifferentialArguments): DifferentialSolver {
  if (solver instanceof ImplicitSolver) {
    solver.initialStateVaries = args.isInitialValueActive;
    solver.initialDerivative.set(getSubarray(heap.reals, args.initialDerivative, solver.system.output.length));
  }
  return addEventLocation(solver, heap, args);
}

const pools = DIFFERENTIAL_METHODS.map((method) => new SolverPool((system) => createSolver(system, method)));

export const solveDifferential = implementPrimitive("solveDifferential", (heap, args) =>
  solveWithPool(pools[args.method], heap, args, prepareForwardSolver),
);

export const solveDifferentialAdjoint = implementAdjoint("solveDifferential", (heap, args) =>
  backpropagateWithPool(pools[args.method], heap, args, addEventLocation),
);
