// The algebraic solvers on the heap, and their adjoint.
import { ALGEBRAIC_METHODS } from "../../../abi/primitives.js";
import { AlgebraicSolver } from "../../../math/solvers/algebraic.js";
import { getSubarray, SolverPool } from "../callback-system.js";
import { implementAdjoint, implementPrimitive } from "./implement.js";

const algebraicPools = ALGEBRAIC_METHODS.map(
  (method) => new SolverPool((system) => new AlgebraicSolver(system, method)),
);

export const solveAlgebraic = implementPrimitive("solveAlgebraic", (heap, args) => {
  const { root, guess, stepTolerance, functionTolerance, maxSteps } = args;
  const { reals } = heap;
  algebraicPools[args.method].runWithSolver(heap, args.system, (solver, { input: { length } }) =>
    solver.solve(
      getSubarray(reals, guess, length),
      { stepTolerance, functionTolerance, maxSteps },
      getSubarray(reals, root, length),
    ),
  );
});

export const solveAlgebraicAdjoint = implementAdjoint("solveAlgebraic", (heap, args) => {
  algebraicPools[args.method].runWithSolver(heap, args.system, (solver, system) => {
    const { length } = system.input;
    solver.backpropagate(getSubarray(heap.reals, args.root, length), getSubarray(heap.adjoints, args.root, length));
    system.commitParameterAdjoint();
  });
});
