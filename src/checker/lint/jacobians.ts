// Lint rules for a change of variables without its Jacobian. For parameters this changes the posterior; for data it
// changes WAIC and LOO.
import { getBaseSymbol } from "../tree-queries.js";
import type { Expression, TypedProgram } from "../typed-tree.js";
import { isScalar } from "../types.js";
import type { DataFlowAnalysis } from "./data-flow.js";
import type { ExpressionFormatter, LintWarning } from "./index.js";

/** A density of a container's sum or mean penalises it. The reduction is not invertible, so it has no Jacobian. */
const isSoftConstraint = (variate: Expression): boolean =>
  variate.kind === "call" && variate.callee.kind === "library" && ["sum", "mean"].includes(variate.callee.name);

export function* findMissingJacobians(
  { factors, adjustedParameterMask, parameters }: DataFlowAnalysis,
  formatExpression: ExpressionFormatter,
): Generator<LintWarning> {
  for (const { variate, args, isPredictor } of factors) {
    if (!variate.isNonlinear || isPredictor || isSoftConstraint(args[0])) continue;
    if ((variate.parameterMask & adjustedParameterMask) !== 0n) continue;
    const names = parameters
      .filter((_, bit) => (variate.parameterMask >> BigInt(bit)) & 1n)
      .map(({ symbol }) => `"${symbol.name}"`);
    const origin = names.length > 3 ? "the parameters" : names.join(" and ");
    yield {
      span: args[0].span,
      code: "missing-jacobian",
      message:
        `"${formatExpression(args[0])}" is a non-linear function of ${origin}, and no Jacobian is added for it, ` +
        "so it will not have this distribution.",
      fix: `Make it a parameter, or add the log of the absolute derivative to the target${formatAdjustmentExample(args[0], formatExpression, "target +=")}.`,
    };
  }
}

/** The log absolute derivative of common transforms of `x`, as Stan source. */
const LOG_DERIVATIVES = new Map<string, (x: string) => string>([
  ["log", (x) => `-log(${x})`],
  ["log10", (x) => `-log(${x}) - log(log(10))`],
  ["exp", (x) => x],
  ["sqrt", (x) => `-log(2 * sqrt(${x}))`],
  ["logit", (x) => `-log(${x}) - log1m(${x})`],
]);

function formatAdjustmentExample(variate: Expression, formatExpression: ExpressionFormatter, prefix: string): string {
  if (variate.kind !== "call" || variate.callee.kind !== "library" || variate.args.length !== 1) return "";
  const [inner] = variate.args;
  const block = getBaseSymbol(inner)?.block;
  const adjustment = (block === "data" || block === "parameters") && LOG_DERIVATIVES.get(variate.callee.name);
  return adjustment ? `: ${prefix} ${adjustment(formatExpression(inner))}` : "";
}

export function* findRescaledLikelihoods(
  { blocks }: TypedProgram,
  analysis: DataFlowAnalysis,
  formatExpression: ExpressionFormatter,
): Generator<LintWarning> {
  for (const statement of [...blocks["transformed parameters"], ...blocks["generated quantities"]]) {
    if (statement.kind !== "declare") continue;
    const { name, type, block } = statement.symbol;
    const { unadjustedDensity } = analysis.getValue(statement.symbol);
    // In transformed parameters, a density not named like log_lik is usually an intermediate value of a mixture.
    if (!unadjustedDensity || isScalar(type) || (block !== "generated quantities" && !/log_?lik/i.test(name))) continue;
    const { variate, dataSymbol } = unadjustedDensity;
    yield {
      span: variate.span,
      code: "transformed-log-lik",
      message:
        `"${name}" holds densities of "${formatExpression(variate)}", a transform of the data "${dataSymbol.name}". ` +
        `Its WAIC and LOO are on another scale than those of a model of "${dataSymbol.name}" itself.`,
      fix: `To compare them, add the log of the transform's absolute derivative to each term${formatAdjustmentExample(variate, formatExpression, "here,")}.`,
    };
  }
}
