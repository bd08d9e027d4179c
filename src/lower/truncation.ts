// The normalizer of `y ~ distribution(...) T[lower, upper]`.
//
// The mass between two bounds is a difference of CDFs, which cancels or underflows if both are far in the upper tail.
// It is then computed from the upper tail's own probabilities.
import { getCalleeName } from "../checker/tree-queries.js";
import type { Call, Callee, Truncation } from "../checker/typed-tree.js";
import { INT_TYPE, REAL_TYPE } from "../checker/types.js";
import { real, type Node } from "../ir/node.js";
import { div, gt, log, lt, neg, or, select, sub, toReal } from "../ir/operators.js";
import type { Span } from "../parser/diagnostic.js";
import { applyCallee, type TypedArgument } from "./calls.js";
import { createEmitter, type Context } from "./context.js";
import { isData, lowerScalar } from "./expressions.js";
import { applyFormula } from "./formulas/call.js";
import { asScalar, asTensor, createScalar, SCALAR_SHAPE, type Tensor } from "./value.js";

/**
 * Above this log CDF of the lower bound, the mass is computed from `_lccdf`. Below it, cancellation costs the library's
 * functions at most 4 digits. A user's `_lccdf` may be less accurate than the `_lcdf`, and Stan never calls it here, so
 * it is used only where the `_lcdf` has underflowed or rounded to 0.
 */
const UPPER_TAIL_THRESHOLDS = { library: -1e-4, user: -1e-300 };

/** A distribution that is symmetric about the parameter at `locationIndex`, or whose log is if `isLogScale`. */
interface Symmetry {
  readonly locationIndex: number;
  readonly isLogScale?: boolean;
}

const SYMMETRIES = new Map<string, Symmetry>([
  ["normal_lcdf", { locationIndex: 0 }],
  ["logistic_lcdf", { locationIndex: 0 }],
  ["cauchy_lcdf", { locationIndex: 0 }],
  ["double_exponential_lcdf", { locationIndex: 0 }],
  ["student_t_lcdf", { locationIndex: 1 }],
  ["lognormal_lcdf", { locationIndex: 0, isLogScale: true }],
]);

const createArgument = (value: Node, isData: boolean): TypedArgument => ({
  value: createScalar(value),
  type: value.kind === "int" ? INT_TYPE : REAL_TYPE,
  isData,
});

/** The interval (lower, upper] of a distribution with these `parameters`. */
interface Interval {
  readonly lower: TypedArgument;
  readonly upper: TypedArgument;
  readonly parameters: readonly TypedArgument[];
}

/** Mirrors an interval that lies above the location. This needs no branch, so a loop over elements can use SIMD. */
function reflectToLowerTail({ lower, upper, parameters }: Interval, { locationIndex, isLogScale }: Symmetry): Interval {
  const location = parameters[locationIndex];
  const getReal = ({ value }: TypedArgument): Node => toReal(asScalar(value));
  const isAbove = gt(isLogScale ? log(getReal(lower)) : getReal(lower), getReal(location));
  const reflect = (original: TypedArgument, source: TypedArgument, mirror: (x: Node) => Node): TypedArgument =>
    createArgument(select(isAbove, mirror(getReal(source)), getReal(original)), original.isData && source.isData);
  const mirrorBound = (x: Node): Node => (isLogScale ? div(1, x) : neg(x));
  return {
    lower: reflect(lower, upper, mirrorBound),
    upper: reflect(upper, lower, mirrorBound),
    parameters: parameters.with(locationIndex, reflect(location, location, neg)),
  };
}

function lowerLogMass(context: Context, { lcdf, lccdf }: Truncation, interval: Interval, span: Span): Node {
  const { ir } = context;
  const symmetry = lcdf!.kind === "library" ? SYMMETRIES.get(lcdf!.name) : undefined;
  const { lower, upper, parameters } = symmetry ? reflectToLowerTail(interval, symmetry) : interval;
  const evaluateAt = (callee: Callee, bounds: TypedArgument[]): Node[] =>
    bounds.map((bound) => asScalar(applyCallee(context, callee, [bound, ...parameters], span, REAL_TYPE)!));
  const subtractLogs = (logs: Node[]): Node => applyFormula(createEmitter(context, span), "log_diff_exp", logs);
  const [logCdfUpper, logCdfLower] = evaluateAt(lcdf!, [upper, lower]);
  const fromCdf = subtractLogs([logCdfUpper, logCdfLower]);
  if (symmetry || !lccdf || (lccdf.kind === "user" && !lccdf.definition.body)) return fromCdf;
  const logMass = ir.declareScalar("log_mass", fromCdf);
  ir.branch(gt(logCdfLower, UPPER_TAIL_THRESHOLDS[lccdf.kind]), () =>
    ir.write(logMass, subtractLogs(evaluateAt(lccdf, [lower, upper]))),
  );
  return ir.read(logMass);
}

/** Subtracts each element's log normalizer from the target, even if it is constant. `args` are those of `density`. */
export function lowerTruncation(
  context: Context,
  density: Call,
  args: readonly TypedArgument[],
  truncation: Truncation,
  span: Span,
): void {
  const isDiscrete = getCalleeName(density.callee).endsWith("_lpmf");
  const [lower, upper] = [truncation.lower, truncation.upper].map((bound) => bound && lowerScalar(context, bound));
  // A discrete lower bound is inclusive.
  const lowerArgument = lower && createArgument(isDiscrete ? sub(lower, 1) : lower, isData(context, truncation.lower!));
  const upperArgument = upper && createArgument(upper, isData(context, truncation.upper!));
  // A user's function is not vectorized over its parameters.
  const isBroadcast = args.map(
    ({ value }, k) =>
      value.form === "tensor" && value.dims.length === 1 && (k === 0 || density.callee.kind === "library"),
  );
  const shape = (args.find((_, k) => isBroadcast[k])?.value as Tensor | undefined) ?? SCALAR_SHAPE;

  createEmitter(context, span).forEach(shape, (index) => {
    const [variate, ...parameters] = args.map((arg, k) =>
      isBroadcast[k] ? createArgument(asTensor(arg.value).at(index), arg.isData) : arg,
    );
    const tailFunction = upper ? truncation.lcdf! : truncation.lccdf!;
    const logMass =
      lowerArgument && upperArgument
        ? lowerLogMass(context, truncation, { lower: lowerArgument, upper: upperArgument, parameters }, span)
        : asScalar(
            applyCallee(context, tailFunction, [(lowerArgument ?? upperArgument)!, ...parameters], span, REAL_TYPE)!,
          );
    const y = asScalar(variate.value);
    const isOutside = or(...(lower ? [lt(y, lower)] : []), ...(upper ? [gt(y, upper)] : []));
    const logIndicator = select(isOutside, real(-Infinity), real(0));
    context.ir.increment(context.target, sub(logIndicator, select(isOutside, 0, logMass)));
  });
}
