// Distribution statements and their truncation.
import { throwDiagnostic } from "../parser/reporter.js";
import type * as Syntax from "../parser/syntax-tree.js";
import { getFunctionNames, isFunction, PROBABILITY_SUFFIX, resolveCall } from "./calls.js";
import { formatNameSuggestion, type Context } from "./context.js";
import { warnDeprecatedSuffix } from "./deprecated-functions.js";
import { checkExpression, coerceExpression } from "./expressions.js";
import { callOverload, getOverloads, hasUniqueOverload, recordCallee } from "./overloads.js";
import { requirePermission } from "./permissions.js";
import { findBestSignatures, getTypes } from "./signature.js";
import { getCalleeName } from "./tree-queries.js";
import type { Call, Callee, Expression, Statement, Truncation } from "./typed-tree.js";
import { containsOnlyInts, INT_TYPE, REAL_TYPE } from "./types.js";

/** Splits the name in `y ~ normal_lpdf(0, 1)` into the distribution and the suffix. */
export const SUFFIXED_DENSITY_PATTERN = /^(.+)(_lpdf|_lpmf|_log)$/;

function throwUnknownDistribution({ text, span }: Syntax.Word, context: Context): never {
  const suffix = PROBABILITY_SUFFIX.exec(text)?.[0];
  if (suffix) {
    const fix = suffix.endsWith("cdf") ? `Write target += ${text}(y | ...).` : `Leave out "${suffix}".`;
    throwDiagnostic(
      span,
      "unknown-distribution",
      `"~" takes the name of a distribution, not of a "${suffix}" function.`,
      fix,
    );
  }
  const distributions = getFunctionNames(context).flatMap((name) => /^(.*)_lp[dm]f$/.exec(name)?.[1] ?? []);
  const fix =
    formatNameSuggestion(text, distributions) ?? `Define "${text}_lpdf" or "${text}_lpmf" in the functions block.`;
  throwDiagnostic(span, "unknown-distribution", `There is no distribution "${text}".`, fix);
}

/**
 * The existing functions named `distribution` plus one of `suffixes`. A user function with `deprecatedSuffix` is
 * included unless the user also defines a current name.
 */
function findDistributionFunctions(
  distribution: Syntax.Word,
  suffixes: readonly string[],
  deprecatedSuffix: string,
  context: Context,
): string[] {
  const currentNames = suffixes.map((suffix) => distribution.text + suffix);
  const names = currentNames.filter((name) => isFunction(name, context));
  const deprecated = distribution.text + deprecatedSuffix;
  if (names.some((name) => context.functions.has(name)) || !context.functions.has(deprecated)) return names;
  if (names.length === 0) warnDeprecatedSuffix(deprecated, currentNames.join('" or "'), distribution, context);
  return [...names, deprecated];
}

/**
 * Returns the distribution that `sourceName` refers to, and its density functions. Until Stan 2.20, `~` also accepted
 * the full name of a density function.
 */
function resolveDistribution(sourceName: Syntax.Word, context: Context): [distribution: Syntax.Word, names: string[]] {
  const names = findDistributionFunctions(sourceName, ["_lpdf", "_lpmf"], "_log", context);
  if (names.length > 0) return [sourceName, names];
  const [, text, suffix] =
    SUFFIXED_DENSITY_PATTERN.exec(sourceName.text) ?? throwUnknownDistribution(sourceName, context);
  const distribution = { ...sourceName, text };
  const densities = findDistributionFunctions(
    distribution,
    suffix === "_log" ? ["_lpdf", "_lpmf"] : [suffix],
    "_log",
    context,
  );
  if (densities.length === 0) throwUnknownDistribution(sourceName, context);
  const message = `The suffix "${suffix}" after "~" is deprecated syntax.`;
  context.reporter.reportWarning(sourceName.span, "old-tilde-suffix", message, `Write ~ ${text}(...).`);
  return [distribution, densities];
}

/** Returns the `_lccdf` that matches `lcdf`, if there is one. It is optional, so the search reports no error. */
function findComplement(lcdf: Callee, args: readonly Expression[], context: Context): Callee | undefined {
  const name = getCalleeName(lcdf).replace(/_lcdf$/, "_lccdf");
  const types = getTypes(args);
  const candidates = getOverloads([name], types, context).filter(
    ({ user, parameters }) => (lcdf.kind === "user") === Boolean(user) && !parameters.some(({ dataOnly }) => dataOnly),
  );
  if (!name.endsWith("_lccdf") || !hasUniqueOverload(candidates, types)) return undefined;
  return recordCallee(findBestSignatures(candidates, types)[0], false, context);
}

function checkTruncation(
  node: Syntax.Truncation,
  distribution: Syntax.Word,
  density: Call,
  context: Context,
): Truncation {
  const [variate, ...parameters] = density.args;
  const boundType = containsOnlyInts(variate.type) ? INT_TYPE : REAL_TYPE;
  const [lower, upper] = [node.lower, node.upper].map(
    (bound) => bound && coerceExpression(checkExpression(bound, context), boundType, "A bound of this truncation"),
  );

  const resolveNormalizer = (suffix: string, deprecatedSuffix: string, bound: Expression): Callee => {
    const names = findDistributionFunctions(distribution, [suffix], deprecatedSuffix, context);
    const name = distribution.text + suffix;
    if (names.length === 0)
      throwDiagnostic(node.span, "cannot-truncate", `This truncation needs "${name}", and there is none.`);
    const args = [bound, ...parameters];
    const site = { subject: `"${name}", which this truncation needs,`, span: node.span };
    return callOverload(getOverloads(names, getTypes(args), context), args, site, context).call.callee;
  };
  if (upper) {
    const lcdf = resolveNormalizer("_lcdf", "_cdf_log", upper);
    return { lower, upper, lcdf, lccdf: lower && findComplement(lcdf, [lower, ...parameters], context) };
  }
  return lower ? { lower, lccdf: resolveNormalizer("_lccdf", "_ccdf_log", lower) } : {};
}

export function checkTilde(
  { variate, distribution: sourceName, args, truncation, span }: Syntax.Tilde,
  context: Context,
): Statement {
  requirePermission("increment", 'A "~" statement', span, context);
  const [distribution, names] = resolveDistribution(sourceName, context);
  const { call: density, returnType } = resolveCall(
    names,
    { name: distribution, args: [variate, ...args], span },
    true,
    context,
  );
  if (returnType?.kind !== "real")
    throwDiagnostic(span, "bad-density", `"${distribution.text}_log" must return real to be a density.`);

  // Only its use after `~` identifies a function named foo_log as a density, so it is renamed here.
  const { callee } = density;
  const deprecated = context.functions
    .get(`${distribution.text}_log`)
    ?.find(({ definition }) => callee.kind === "user" && definition === callee.definition);
  if (deprecated)
    deprecated.definition.name =
      distribution.text + (containsOnlyInts(deprecated.parameters[0].type) ? "_lpmf" : "_lpdf");

  if (!truncation?.lower && !truncation?.upper) return { kind: "tilde", density, span };
  return { kind: "tilde", density, truncation: checkTruncation(truncation, distribution, density, context), span };
}
