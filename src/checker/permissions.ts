// The blocks and functions in which random draws, the target and the Jacobian may be used.
import type { Span } from "../parser/diagnostic.js";
import { throwDiagnostic } from "../parser/reporter.js";
import { collectLibraryCalls, type Context } from "./context.js";
import { isLibraryName } from "./library/index.js";
import type { BlockName } from "./typed-tree.js";

interface Permission {
  readonly blocks: readonly BlockName[];
  /** The name suffixes of the functions that have the permission. */
  readonly suffixes: readonly string[];
}

/** Each key is part of a diagnostic code, such as "misplaced-rng". */
const PERMISSIONS = {
  rng: { blocks: ["transformed data", "generated quantities"], suffixes: ["_rng"] },
  increment: { blocks: ["model"], suffixes: ["_lp"] },
  target: { blocks: ["model", "transformed parameters"], suffixes: ["_lp"] },
  jacobian: { blocks: ["transformed parameters"], suffixes: ["_jacobian"] },
  unnormalised: { blocks: ["model"], suffixes: ["_lpdf", "_lpmf"] },
} satisfies Record<string, Permission>;

const formatDisjunction = (words: readonly string[]): string => words.join(", ").replace(/, (?!.*, )/, " or ");

type PermissionKind = keyof typeof PERMISSIONS;

function hasPermission(kind: PermissionKind, { block, enclosingFunction }: Context): boolean {
  const { blocks, suffixes }: Permission = PERMISSIONS[kind];
  return block === "function"
    ? suffixes.some((suffix) => enclosingFunction?.definition.name.endsWith(suffix))
    : blocks.includes(block);
}

export function requirePermission(
  kind: PermissionKind,
  subject: string,
  span: Span,
  context: Context,
  fix?: string,
): void {
  if (hasPermission(kind, context)) return;
  const { blocks, suffixes } = PERMISSIONS[kind];
  const name = context.enclosingFunction?.definition.name ?? "";
  const contexts = `the ${formatDisjunction(blocks)} block, or in a function whose name ends in ${formatDisjunction(suffixes)}`;
  const hasNoSuffix = name && !/_(rng|lp|jacobian|lp[dm]f|l?c?cdf)$/.test(name);
  const renameFix = hasNoSuffix ? `Rename "${name}" to "${name}${suffixes[0]}".` : undefined;
  throwDiagnostic(span, `misplaced-${kind}`, `${subject} can be used only in ${contexts}.`, fix ?? renameFix);
}

export const isUnnormalizedName = (name: string): boolean => /_lup[dm]f$/.test(name);

/** `foo_lpdf` for `foo_lupdf`. */
export const getNormalizedName = (name: string): string => name.replace(/_lu(p[dm]f)$/, "_l$1");

/**
 * Older Stan did not reserve the suffix, so a user function that does not adjust the Jacobian may be called anywhere.
 */
function checkJacobianCall(name: string, span: Span, context: Context): void {
  const overloads = context.functions.get(name);
  if (!overloads) return requirePermission("jacobian", `"${name}"`, span, context);
  context.deferredChecks.push(() => {
    const adjustsJacobian = overloads.flatMap(collectLibraryCalls).some((callee) => callee.endsWith("jacobian"));
    if (adjustsJacobian || isLibraryName(name)) return requirePermission("jacobian", `"${name}"`, span, context);
    const message = 'The suffix "_jacobian" now marks a function that adjusts the Jacobian, which this one does not.';
    if (!hasPermission("jacobian", context))
      context.reporter.reportWarning(span, "old-jacobian-name", message, "Choose another name.");
  });
}

/** Checks that the suffix of `name` permits a call in the current block or function. */
export function checkCallSite(name: string, span: Span, context: Context): void {
  const subject = `"${name}"`;
  if (name.endsWith("_rng")) {
    if (context.isInGlobalSize)
      throwDiagnostic(
        span,
        "size-not-data",
        "The size of a block's variable cannot be random.",
        "Draw it in transformed data.",
      );
    requirePermission("rng", subject, span, context);
  }
  if (name.endsWith("_lp")) requirePermission("target", subject, span, context);
  if (name.endsWith("_jacobian")) checkJacobianCall(name, span, context);
  if (isUnnormalizedName(name))
    requirePermission("unnormalised", subject, span, context, `Use "${getNormalizedName(name)}".`);
}
