// `integrate_1d` and its newer forms.
//
// An integrand that returns a multiple of `exp(e)` is integrated on the log scale. The integral comes back in the same
// form, so the rule for the log of an exponential makes `log(integrate_1d(...))` finite where the integral underflows.
import { REAL_TYPE } from "../../checker/types.js";
import { analyzeDegrees } from "../../ir/analysis/degree.js";
import { int, real, type Node } from "../../ir/node.js";
import { add, detach, div, exp, mul, neg, select, sub, toInt } from "../../ir/operators.js";
import { findReachableProcedures, isCallback, walkStatements, type Procedure } from "../../ir/statement.js";
import { INTEGRAND_BATCH_SIZE, IntegrandForm } from "../../support/numerics/signals.js";
import { DEFAULT_RELATIVE_TOLERANCE } from "../../support/numerics/solver-defaults.js";
import { lowerCallback, lowerCallbackProcedure, type CallbackFrame, type CallbackPlan } from "../callbacks.js";
import type { TypedArgument } from "../calls.js";
import { inlineFunction, type ReturnConversion } from "../functions.js";
import { callPrimitive, type LoweredCallback } from "../primitive-call.js";
import {
  asScalar,
  createScalar,
  createTuple,
  createVectorShape,
  getLeaves,
  UnsupportedFeatureError,
  type Value,
} from "../value.js";
import type { LibraryCall, Lowerer, LowererTable } from "./call.js";
import { createIntegrandTracer, type IntegrandFrame } from "./integrand-tracer.js";

/** Splits `value` into factor * exp(exponent). */
function splitExponential(value: Node): [factor: Node, exponent: Node] {
  if (value.op === "exp") return [real(1), value.args[0]];
  if (!["mul", "div", "neg", "select"].includes(value.op)) return [value, real(0)];
  const [a, b, c] = value.args.map(splitExponential);
  if (value.op === "neg") return [neg(a[0]), a[1]];
  if (value.op === "select") return [select(value.args[0], b[0], c[0]), select(value.args[0], b[1], c[1])];
  return value.op === "mul" ? [mul(a[0], b[0]), add(a[1], b[1])] : [div(a[0], b[0]), sub(a[1], b[1])];
}

const scaledFormConversion: ReturnConversion = {
  type: { kind: "tuple", elements: [REAL_TYPE, REAL_TYPE] },
  convertValue: (value) => createTuple(...splitExponential(asScalar(value)).map(createScalar)),
};

/** Emits the integrand at one of `capacity` points, and returns its variables x and xc, its factor and its exponent. */
function lowerIntegrand(
  call: LibraryCall,
  { context, forwardedArgs, input, output }: CallbackFrame,
  isPointData: boolean,
  index = int(0),
  capacity = 1,
): IntegrandFrame & { factor: Node; exponent: Node } {
  const { functionArgument: integrand } = call;
  if (integrand?.kind !== "user") throw new UnsupportedFeatureError("of a library function");
  // Stan's Gauss-Kronrod rule passes NaN as the distance to the limit, and an integrand may test for that.
  const xc = call.name.includes("gauss_kronrod") ? real(NaN) : input.at(add(capacity, index));
  const x = input.at(index);
  const point = [x, xc].map((value) => ({ value: createScalar(value), isData: isPointData }));
  const scaled = inlineFunction(context, integrand.definition, [...point, ...forwardedArgs], scaledFormConversion)!;
  const [factor, exponent] = getLeaves(scaled).map((part) => part.at());
  [factor, exponent].forEach((part, k) => output.set([add(k * capacity, index)], part));
  return { x, xc, input: input.storage, output: output.storage, factor, exponent };
}

/** Returns the form of an integrand that is not Gaussian, and its tracer if it has signals. */
function lowerTracer(
  call: LibraryCall,
  plan: CallbackPlan,
  hasCallbacks: boolean,
): { form: IntegrandForm; tracer?: Procedure } {
  let frame!: IntegrandFrame;
  // Partials mark the library's smooth functions, whose internal branches are not breakpoints. A solver would also
  // compute sensitivities, so an integrand with callbacks has partials only where it needs them.
  const isDifferentiated = call.context.isDifferentiated || !hasCallbacks;
  const procedure = lowerCallbackProcedure(
    { ...call, context: { ...call.context, isDifferentiated, hasNotes: false } },
    {
      ...plan,
      differentiatesInput: true,
      emitBody: (callbackFrame) => void (frame = lowerIntegrand(call, callbackFrame, !call.context.isDifferentiated)),
    },
  );
  const { body, isOpaque } = createIntegrandTracer(procedure.body, frame);
  const form = isOpaque ? IntegrandForm.opaque : IntegrandForm.transparent;
  return { form, tracer: body && { ...procedure, name: `${procedure.name}_signals`, body } };
}

/** Replaces the procedure of `integrand` by one with a loop over points, which can hoist invariants and use SIMD. */
function lowerBatch(call: LibraryCall, plan: CallbackPlan, integrand: LoweredCallback): LoweredCallback {
  const lengths = { inputLength: int(2 * INTEGRAND_BATCH_SIZE + 1), outputLength: int(2 * INTEGRAND_BATCH_SIZE) };
  const emitBody = (frame: CallbackFrame): void => {
    const count = toInt(frame.input.at(int(2 * INTEGRAND_BATCH_SIZE)));
    frame.context.ir.loop(count, (index) => void lowerIntegrand(call, frame, true, index, INTEGRAND_BATCH_SIZE));
  };
  // The integrand must have each step at exactly the x where its tracer does.
  const procedure = { ...lowerCallbackProcedure(call, { ...plan, ...lengths, emitBody }), isBatch: true };
  return { ...integrand, ...lengths, procedure };
}

function lowerIntegral(
  call: LibraryCall,
  forwardedArgs: readonly TypedArgument[],
  relative: Value | undefined,
  absolute?: Value,
): Value {
  const { emitter } = call;
  let [isGaussian, hasCallbacks, hasLoopOrCall] = [false, false, false];
  const plan: CallbackPlan = {
    forwardedArgs,
    inputLength: int(2),
    outputLength: int(2),
    differentiatesInput: false,
    emitBody(frame) {
      const { x, xc, factor, exponent } = lowerIntegrand(call, frame, true);
      const body = frame.context.ir.finish();
      const getDegree = analyzeDegrees(
        body,
        new Map([
          [x, 1],
          [xc, Infinity],
        ]),
      );
      isGaussian = getDegree?.(factor) === 0 && getDegree(exponent) === 2;
      walkStatements(body, ({ op }) => (hasLoopOrCall ||= op === "for" || op === "while" || op === "call"));
      for (const block of [body, ...findReachableProcedures([body]).map((procedure) => procedure.body)])
        walkStatements(block, (s) => (hasCallbacks ||= s.op === "call" && s.args.some(isCallback)));
    },
  };
  const integrand = lowerCallback(call, plan);
  const { form, tracer } = isGaussian ? { form: IntegrandForm.gaussian } : lowerTracer(call, plan, hasCallbacks);
  const [lower, upper] = call.args.slice(0, 2).map((limit) => createScalar(asScalar(limit)));
  const integral = emitter.allocate("integral", createVectorShape(int(2)));
  callPrimitive(emitter, tracer || form === IntegrandForm.opaque ? "integrate1d" : "integrateSmooth", {
    result: integral,
    lower,
    upper,
    relativeTolerance: relative ? asScalar(relative) : real(DEFAULT_RELATIVE_TOLERANCE),
    absoluteTolerance: absolute ? asScalar(absolute) : real(0),
    form: int(form),
    tracer,
    integrand: isGaussian || hasLoopOrCall ? integrand : lowerBatch(call, plan, integrand),
  });
  return createScalar(mul(integral.at(int(0)), exp(detach(integral.at(int(1))))));
}

const lowerWithDefaults: Lowerer = (call) => lowerIntegral(call, call.typedArgs.slice(2), undefined);
/** The fifth argument limits the refinement of Stan's own rules, and has no counterpart in ours. */
const lowerWithTolerances: Lowerer = (call) => lowerIntegral(call, call.typedArgs.slice(5), call.args[2], call.args[3]);

export const quadrature: LowererTable = {
  integrate_1d: (call) => lowerIntegral(call, call.typedArgs.slice(2, 5), call.args[5]),
  integrate_1d_double_exponential: lowerWithDefaults,
  integrate_1d_double_exponential_tol: lowerWithTolerances,
  integrate_1d_gauss_kronrod: lowerWithDefaults,
  integrate_1d_gauss_kronrod_tol: lowerWithTolerances,
};
