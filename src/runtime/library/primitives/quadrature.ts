// `integrate_1d` of an integrand that has signals or is opaque, and its adjoint.
import { NO_PROCEDURE } from "../../../abi/primitives.js";
import { IntegrandEvaluator } from "../../../math/quadrature/evaluator.js";
import { FeatureLocator } from "../../../math/quadrature/locator.js";
import { StepDifferentiator, type DifferentiableTracer } from "../../../math/quadrature/step-derivatives.js";
import { IntegrandForm } from "../../../support/numerics/signals.js";
import type { Heap } from "../../heap.js";
import { CompiledTracer } from "../compiled-tracer.js";
import { backpropagateIntegral, computeIntegral } from "../integral-calls.js";
import { implementAdjoint, implementPrimitive, type Arguments } from "./implement.js";

/** Returns undefined if the integrand has no signals. */
function createTracer(heap: Heap, { tracer, integrand }: Arguments<"integrate1d">): DifferentiableTracer | undefined {
  if (tracer.forward === NO_PROCEDURE) return undefined;
  const compiled = new CompiledTracer(heap, tracer, integrand);
  const point = new Float64Array(2);
  const entries: number[] = [];
  const setPoint = (x: number, xc: number): Float64Array => {
    point[0] = x;
    point[1] = xc;
    return point;
  };
  return {
    traceSignals: (x, xc) => compiled.readSignals(setPoint(x, xc), entries),
    computeRootDerivatives(x, xc, entryIndex) {
      const gradient = compiled.differentiateSignal(setPoint(x, xc), entryIndex);
      // xc decreases as x increases.
      const slope = gradient[0] - gradient[1];
      return gradient.subarray(point.length).map((partial) => -partial / slope);
    },
  };
}

export const integrate1d = implementPrimitive("integrate1d", (heap, args) => {
  const tracer = createTracer(heap, args);
  return computeIntegral(heap, args, tracer && ((evaluator) => new FeatureLocator(tracer.traceSignals, evaluator)));
});

export const integrate1dAdjoint = implementAdjoint("integrate1d", (heap, args) =>
  backpropagateIntegral(heap, args, ({ evaluatePoint, callback: { parameters, parameterCount } }, breakpoints) => {
    const { reals, adjoints } = heap;
    const evaluator = new IntegrandEvaluator();
    evaluator.integrand = evaluatePoint;
    evaluator.lower = reals[args.lower];
    evaluator.upper = reals[args.upper];
    const end = parameters + parameterCount;
    const steps = new StepDifferentiator(
      evaluator,
      createTracer(heap, args),
      args.form === IntegrandForm.opaque,
      reals.subarray(parameters, end),
      reals[args.result + 1],
    );
    for (const x of breakpoints) steps.addDerivatives(x, adjoints[args.result], adjoints.subarray(parameters, end));
  }),
);
