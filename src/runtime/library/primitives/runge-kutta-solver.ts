// The Runge-Kutta solvers for a system that has no switching function, and their adjoint.
import { DIFFERENTIAL_METHODS } from "../../../abi/primitives.js";
import type { SteppingSolver } from "../../../math/solvers/stepping-solver.js";
import { SolverPool } from "../callback-system.js";
import { backpropagateWithPool, solveWithPool } from "../differential-calls.js";
import { LinkedRungeKuttaSolver } from "../linked-solvers.js";
import { implementAdjoint, implementPrimitive } from "./implement.js";

const pools = DIFFERENTIAL_METHODS.map(
  (method) => new SolverPool<SteppingSolver>((system) => new LinkedRungeKuttaSolver(system, method as "rk45" | "ckrk")),
);

export const solveRungeKutta = implementPrimitive("solveRungeKutta", (heap, args) =>
  solveWithPool(pools[args.method], heap, args),
);

export const solveRungeKuttaAdjoint = implementAdjoint("solveRungeKutta", (heap, args) =>
  backpropagateWithPool(pools[args.method], heap, args),
);
