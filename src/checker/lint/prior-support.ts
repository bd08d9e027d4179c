// Lint rule for a prior whose support excludes values that the parameter's declaration allows. The density is zero
// there, so initialization can fail, and transitions that enter the region diverge.
import { getBaseSymbol } from "../tree-queries.js";
import type { Constraint, Declaration, Expression, SizedType, Structure } from "../typed-tree.js";
import type { DataFlowAnalysis, Factor } from "./data-flow.js";
import type { ExpressionFormatter, LintWarning } from "./index.js";

type Bound = number | Expression | undefined;
interface Range {
  readonly lower?: Bound;
  readonly upper?: Bound;
}

const POSITIVE_DISTRIBUTIONS =
  "chi_square exponential frechet gamma inv_chi_square inv_gamma loglogistic lognormal rayleigh scaled_inv_chi_square weibull".split(
    " ",
  );

function getSupport({ distribution, args }: Factor): Range {
  if (POSITIVE_DISTRIBUTIONS.includes(distribution)) return { lower: 0 };
  if (distribution === "beta" || distribution === "beta_proportion") return { lower: 0, upper: 1 };
  if (distribution === "pareto" || distribution === "pareto_type_2") return { lower: args[1] };
  return distribution === "uniform" ? { lower: args[1], upper: args[2] } : {};
}

/** The constrained types that lie within each distribution's support, with the recommended type first. */
const STRUCTURES = new Map<string, readonly Structure[]>([
  ["dirichlet", ["simplex", "row_stochastic_matrix", "column_stochastic_matrix"]],
  ["lkj_corr", ["corr_matrix"]],
  ["lkj_corr_cholesky", ["cholesky_factor_corr"]],
  ["wishart", ["cov_matrix", "corr_matrix"]],
  ["inv_wishart", ["cov_matrix", "corr_matrix"]],
  ["wishart_cholesky", ["cholesky_factor_cov", "cholesky_factor_corr"]],
  ["inv_wishart_cholesky", ["cholesky_factor_cov", "cholesky_factor_corr"]],
]);

const ARITHMETIC = new Map<string, (a: number, b: number) => number>([
  ["minus", (a) => -a],
  ["add", (a, b) => a + b],
  ["subtract", (a, b) => a - b],
  ["multiply", (a, b) => a * b],
  ["divide", (a, b) => a / b],
  ["pi", () => Math.PI],
  ["positive_infinity", () => Infinity],
  ["negative_infinity", () => -Infinity],
]);

/** The value of `bound` if it is a constant expression, and otherwise NaN. */
export function evaluateConstant(bound: number | Expression): number {
  if (typeof bound === "number") return bound;
  if (bound.kind === "number") return bound.value;
  if (bound.kind === "promote") return evaluateConstant(bound.value);
  if (bound.kind !== "call" || bound.callee.kind !== "library") return NaN;
  const [a, b] = bound.args.map(evaluateConstant);
  const value = ARITHMETIC.get(bound.callee.name)?.(a, b) ?? NaN;
  return bound.type.kind === "int" ? Math.trunc(value) : value;
}

export const getConstraint = (sizedType: SizedType): Constraint | undefined =>
  sizedType.kind === "array"
    ? getConstraint(sizedType.element)
    : sizedType.kind === "tuple"
      ? undefined
      : sizedType.constraint;

/** The range that `constraint` allows for each element, or undefined if the elements are constrained jointly. */
function getDeclaredRange(constraint: Constraint): Range | undefined {
  if (constraint.kind === "bounds") return constraint;
  if (constraint.kind === "positive_ordered") return { lower: 0 };
  return ["none", "affine", "ordered"].includes(constraint.kind) ? {} : undefined;
}

/**
 * Whether `supportBound` provably excludes values that `declaredBound` allows. `sign` is 1 for upper bounds and -1 for
 * lower.
 */
function isTighterBound(supportBound: Bound, declaredBound: Bound, sign: number): boolean {
  if (supportBound === undefined || sign * evaluateConstant(supportBound) === Infinity) return false;
  const allowed = declaredBound === undefined ? Infinity : sign * evaluateConstant(declaredBound);
  return allowed === Infinity || allowed > sign * evaluateConstant(supportBound);
}

function findSupportMismatch(
  factor: Factor,
  constraint: Constraint,
  formatExpression: ExpressionFormatter,
): { excludedRegion: string; fix: string } | undefined {
  const structures = STRUCTURES.get(factor.distribution);
  if (structures) {
    const excludedRegion = `unless it is a ${structures[0]}`;
    return structures.some((kind) => kind === constraint.kind)
      ? undefined
      : { excludedRegion, fix: `as a ${structures[0]}` };
  }
  const declared = getDeclaredRange(constraint);
  if (!declared) return undefined;
  const support = getSupport(factor);
  const [lower, upper] = (["lower", "upper"] as const).map((end) =>
    [factor.truncation?.[end], support[end]].find((bound) =>
      isTighterBound(bound, declared[end], end === "lower" ? -1 : 1),
    ),
  );
  if (lower === undefined && upper === undefined) return undefined;
  const formatBound = (prefix: string, bound: Bound): string[] =>
    bound === undefined ? [] : [prefix + (typeof bound === "number" ? bound : formatExpression(bound))];
  const bounds = [...formatBound("lower=", lower ?? declared.lower), ...formatBound("upper=", upper ?? declared.upper)];
  const isPositiveOrdered = constraint.kind === "ordered" && lower === 0 && upper === undefined;
  return {
    excludedRegion: [...formatBound("below ", lower), ...formatBound("above ", upper)].join(" or "),
    fix: isPositiveOrdered ? "as positive_ordered" : `with <${bounds.join(", ")}>`,
  };
}

function findParameterDeclaration(
  variate: Expression,
  declarations: ReadonlyMap<unknown, Declaration>,
): Declaration | undefined {
  const isReshaped =
    variate.kind === "call" && variate.callee.kind === "library" && /^(to_|transpose)/.test(variate.callee.name);
  return declarations.get(getBaseSymbol(isReshaped ? variate.args[0] : variate));
}

export function* findNarrowPriors(
  { factors, parameters }: DataFlowAnalysis,
  formatExpression: ExpressionFormatter,
): Generator<LintWarning> {
  const unreported = new Map(parameters.map((declaration) => [declaration.symbol, declaration]));
  for (const factor of factors) {
    const declaration = findParameterDeclaration(factor.args[0], unreported);
    const constraint = declaration && getConstraint(declaration.sizedType);
    const mismatch = constraint && findSupportMismatch(factor, constraint, formatExpression);
    if (!declaration || !mismatch) continue;
    const { symbol } = declaration;
    unreported.delete(symbol);
    const [variate] = factor.args;
    const isSingleElement =
      variate.kind === "index" &&
      variate.indices.some((index) => index.kind === "single" && index.index.kind === "number");
    const subject = isSingleElement ? formatExpression(variate) : symbol.name;
    const declarationFix = isSingleElement
      ? `Make it a parameter of its own, declared ${mismatch.fix}`
      : `Declare it ${mismatch.fix} on line ${symbol.span.line}`;
    yield {
      span: variate.span,
      code: "narrow-prior",
      message:
        `This prior gives "${subject}" no density ${mismatch.excludedRegion}, but its declaration allows such values, ` +
        "which can cause initialization failures and divergences.",
      fix: `${declarationFix}, or choose a prior that covers all its values.`,
    };
  }
}
