// The ODE, DAE and algebraic solvers, with their `_tol` and deprecated forms.
import {
  ALGEBRAIC_METHODS,
  DIFFERENTIAL_METHODS,
  type AlgebraicMethod,
  type DifferentialMethod,
} from "../../abi/primitives.js";
import { bool, int, real, type Node } from "../../ir/node.js";
import { and, detach, eq, gt, isFiniteReal, min, or, select, toReal } from "../../ir/operators.js";
import {
  MULTISTEP_DEFAULTS,
  NEWTON_DEFAULTS,
  POWELL_DEFAULTS,
  RUNGE_KUTTA_DEFAULTS,
} from "../../support/numerics/solver-defaults.js";
import { TABLEAUX } from "../../support/numerics/tableaux.js";
import type { TypedArgument } from "../calls.js";
import { toOneBased } from "../emitter.js";
import { callPrimitive } from "../primitive-call.js";
import { asScalar, asTensor, createVector, createVectorShape, mapElements, type Tensor, type Value } from "../value.js";
import type { LibraryCall, Lowerer, LowererTable } from "./call.js";
import { lowerRungeKuttaStep, lowerSystem } from "./solver-systems.js";
import { lowerSystemTracers } from "./system-tracer.js";

/** The arguments after a solver's leading ones: three controls if it takes them, and those forwarded to the system. */
interface TrailingArguments {
  readonly controls: readonly Node[] | undefined;
  readonly forwardedArgs: readonly TypedArgument[];
}
type TrailingArgumentParser = (rest: readonly TypedArgument[]) => TrailingArguments;

const asControls = (args: readonly TypedArgument[]): Node[] => args.map(({ value }) => toReal(asScalar(value)));
const parseDefaultForm: TrailingArgumentParser = (rest) => ({ controls: undefined, forwardedArgs: rest });
const parseToleranceForm: TrailingArgumentParser = (rest) => ({
  controls: asControls(rest.slice(0, 3)),
  forwardedArgs: rest.slice(3),
});
/** The arguments are theta, x_r and x_i, and then optionally the controls. */
const parseDeprecatedForm: TrailingArgumentParser = (rest) => ({
  controls: rest.length > 3 ? asControls(rest.slice(3)) : undefined,
  forwardedArgs: rest.slice(0, 3),
});

const asReals = (value: Value): Tensor => {
  const input = asTensor(value);
  return input.kind === "real" ? input : mapElements(input, toReal);
};

const getMethodIndex = (method: DifferentialMethod): Node => int(DIFFERENTIAL_METHODS.indexOf(method));

/** `methodIndex` overrides `method` where the program selects the method at run time. */
function lowerDifferentialSolve(
  call: LibraryCall,
  method: DifferentialMethod,
  { controls, forwardedArgs }: TrailingArguments,
  methodIndex = getMethodIndex(method),
): Value {
  const { emitter, args, typedArgs } = call;
  const isDae = method === "dae";
  const [y0, initialDerivative, t0, times] = (isDae ? [0, 1, 2, 3] : [0, 0, 1, 2]).map((k) => asReals(args[k]));
  const [size] = y0.dims;
  if (isDae)
    emitter.checkSameSize("the size of the initial state", size, "that of its derivative", initialDerivative.dims[0]);
  const isRungeKutta = method === "rk45" || method === "ckrk";
  const defaults = isRungeKutta ? RUNGE_KUTTA_DEFAULTS : MULTISTEP_DEFAULTS;
  const isAnyActive = (input: readonly TypedArgument[]): Node =>
    bool(emitter.isDifferentiated && input.some(({ isData }) => !isData));
  const vectorCount = isDae ? 2 : 1;
  const system = isRungeKutta
    ? lowerRungeKuttaStep(call, size, forwardedArgs, TABLEAUX[method])
    : lowerSystem(call, {
        size,
        hasTime: true,
        vectorCount,
        forwardedArgs,
        isImplicit: method !== "adams",
      });
  const states = emitter.allocate("states", { dims: [times.dims[0], size], isMatrix: false });
  const [relativeTolerance, absoluteTolerance, maxSteps] =
    controls ?? [defaults.relativeTolerance, defaults.absoluteTolerance, defaults.maxSteps].map((x) => real(x));
  const initialState = emitter.materialize(y0);
  const tracers = lowerSystemTracers(call, { size, vectorCount, outputsPerState: isRungeKutta ? 4 : 1, forwardedArgs });
  callPrimitive(emitter, isRungeKutta && !tracers.tracer ? "solveRungeKutta" : "solveDifferential", {
    states,
    initialState,
    initialTime: t0,
    times,
    initialDerivative: isDae ? initialDerivative : initialState,
    timeCount: times.dims[0],
    method: methodIndex,
    relativeTolerance,
    absoluteTolerance,
    maxSteps,
    isDifferentiated: isAnyActive(typedArgs),
    isInitialValueActive: isAnyActive(typedArgs.slice(0, 2)),
    ...tracers,
    system,
  });
  return states;
}

const createDifferentialLowerer =
  (method: DifferentialMethod, parseTrailing: TrailingArgumentParser): Lowerer =>
  (call) =>
    lowerDifferentialSolve(call, method, parseTrailing(call.typedArgs.slice(method === "dae" ? 4 : 3)));

/**
 * Every solver's gradient is already computed by an adjoint, so this is Adams or BDF at the minimum of the tolerances.
 */
const lowerAdjointOde: Lowerer = (call) => {
  const { emitter, args } = call;
  const findMinTolerance = (name: string, argumentIndices: number[]): Node => {
    const minimum = emitter.ir.declareScalar("tolerance", real(Infinity));
    argumentIndices.forEach((argumentIndex, k) => {
      const label = `${["forward", "backward", "quadrature"][k]} ${name} tolerance`;
      const input = asReals(args[argumentIndex]);
      if (input.dims.length > 0) emitter.checkSameShape(`the ${label}`, input, "the state", asTensor(args[0]));
      emitter.forEach(input, (...indices) => {
        const [value, previous] = [input.at(...indices), emitter.ir.read(minimum)];
        const condition = and(gt(value, 0), isFiniteReal(value));
        emitter.checkValue(condition, label, toOneBased(indices), value, "positive and finite");
        emitter.ir.write(minimum, min(value, previous));
      });
    });
    return emitter.ir.read(minimum);
  };
  const tolerances = [findMinTolerance("relative", [3, 5, 7]), findMinTolerance("absolute", [4, 6, 8])];
  const [maxSteps, checkpoints, ...choices] = args.slice(9, 14).map(asScalar);
  emitter.checkValue(gt(checkpoints, 0), "num_steps_between_checkpoints", [], checkpoints, "positive");
  ["interpolation_polynomial", "solver_forward", "solver_backward"].forEach((name, k) =>
    emitter.checkValue(or(eq(choices[k], 1), eq(choices[k], 2)), name, [], choices[k], "1 or 2"),
  );
  const methodIndex = select(or(eq(choices[1], 2), eq(choices[2], 2)), getMethodIndex("bdf"), getMethodIndex("adams"));
  const trailing = { controls: [...tolerances, toReal(maxSteps)], forwardedArgs: call.typedArgs.slice(14) };
  return lowerDifferentialSolve(call, "bdf", trailing, methodIndex);
};

const createAlgebraicLowerer =
  (method: AlgebraicMethod, parseTrailing: TrailingArgumentParser): Lowerer =>
  (call) => {
    const { emitter } = call;
    const { controls, forwardedArgs } = parseTrailing(call.typedArgs.slice(1));
    const start = asTensor(call.args[0]);
    const [size] = start.dims;
    const defaults = method === "newton" ? NEWTON_DEFAULTS : POWELL_DEFAULTS;
    const system = lowerSystem(call, { size, hasTime: false, vectorCount: 1, forwardedArgs, isImplicit: true });
    const guess = createVector(size, (i) => detach(start.at(i)));
    const root = emitter.allocate("root", createVectorShape(size));
    const [stepTolerance, functionTolerance, maxSteps] =
      controls ?? [defaults.stepTolerance, defaults.functionTolerance, defaults.maxSteps].map((x) => real(x));
    callPrimitive(emitter, "solveAlgebraic", {
      root,
      guess,
      method: int(ALGEBRAIC_METHODS.indexOf(method)),
      stepTolerance,
      functionTolerance,
      maxSteps,
      system,
    });
    return root;
  };

export const solvers: LowererTable = {
  ode_rk45: createDifferentialLowerer("rk45", parseDefaultForm),
  ode_rk45_tol: createDifferentialLowerer("rk45", parseToleranceForm),
  ode_ckrk: createDifferentialLowerer("ckrk", parseDefaultForm),
  ode_ckrk_tol: createDifferentialLowerer("ckrk", parseToleranceForm),
  ode_adams: createDifferentialLowerer("adams", parseDefaultForm),
  ode_adams_tol: createDifferentialLowerer("adams", parseToleranceForm),
  ode_bdf: createDifferentialLowerer("bdf", parseDefaultForm),
  ode_bdf_tol: createDifferentialLowerer("bdf", parseToleranceForm),
  ode_adjoint_tol_ctl: lowerAdjointOde,
  dae: createDifferentialLowerer("dae", parseDefaultForm),
  dae_tol: createDifferentialLowerer("dae", parseToleranceForm),
  solve_newton: createAlgebraicLowerer("newton", parseDefaultForm),
  solve_newton_tol: createAlgebraicLowerer("newton", parseToleranceForm),
  solve_powell: createAlgebraicLowerer("powell", parseDefaultForm),
  solve_powell_tol: createAlgebraicLowerer("powell", parseToleranceForm),
  integrate_ode: createDifferentialLowerer("rk45", parseDeprecatedForm),
  integrate_ode_rk45: createDifferentialLowerer("rk45", parseDeprecatedForm),
  integrate_ode_adams: createDifferentialLowerer("adams", parseDeprecatedForm),
  integrate_ode_bdf: createDifferentialLowerer("bdf", parseDeprecatedForm),
  algebra_solver: createAlgebraicLowerer("powell", parseDeprecatedForm),
  algebra_solver_newton: createAlgebraicLowerer("newton", parseDeprecatedForm),
};
