// Renames variables and functions whose names are reserved in current Stan, or have a different meaning there.
import { isLibraryName } from "../checker/library/index.js";
import { getNormalizedName } from "../checker/permissions.js";
import { SUFFIXED_DENSITY_PATTERN } from "../checker/tilde.js";
import { getCalleeName } from "../checker/tree-queries.js";
import type { VariableSymbol } from "../checker/typed-tree.js";
import { visitProgram } from "../checker/visitor.js";
import type * as Syntax from "../parser/syntax-tree.js";
import type { CheckedFile } from "./checked-file.js";
import { addBar } from "./deprecated-functions.js";
import type { TokenRewriter } from "./token-rewriter.js";
import { walkSyntax, type SyntaxNode } from "./walk-syntax.js";

/** Maps from original names to new names. */
export interface Renames {
  readonly variables: ReadonlyMap<string, string>;
  readonly functions: ReadonlyMap<string, string>;
}

export const NO_RENAMES: Renames = { variables: new Map(), functions: new Map() };

const getDistributionName = (name: string): string => name.replace(/_(lp[dm]f|cdf|lcdf|lccdf|rng)$/, "");

/** The variables whose names appear in data files and output columns. */
export function getPublicVariables({ typed: { blocks } }: CheckedFile): VariableSymbol[] {
  return [blocks.data, blocks.parameters, blocks["transformed parameters"], blocks["generated quantities"]]
    .flat()
    .flatMap((statement) => (statement.kind === "declare" ? statement.symbol : []));
}

/** `foo_log` is a density only if `~ foo` uses it, and likewise `foo_cdf_log` and `foo_ccdf_log` in a truncation. */
function mapDeprecatedDensityNames({ typed }: CheckedFile): Map<string, string> {
  const names = new Map<string, string>();
  visitProgram(typed, {
    statement(node) {
      if (node.kind !== "tilde") return;
      const { callee } = node.density;
      const density = getCalleeName(callee);
      const distribution = getDistributionName(density);
      if (callee.kind === "user") names.set(`${distribution}_log`, density);
      if (node.truncation)
        names
          .set(`${distribution}_cdf_log`, `${distribution}_lcdf`)
          .set(`${distribution}_ccdf_log`, `${distribution}_lccdf`);
    },
  });
  return names;
}

/** A name that an included file uses is not renamed, because only one file is rewritten. */
export function planRenames(checked: CheckedFile, rewriter: TokenRewriter, renamePublic: boolean): Renames {
  const [usedNames, includedNames, keywords, jacobians] = [0, 1, 2, 3].map(() => new Set<string>());
  walkSyntax<Syntax.Word | Syntax.Call>(checked.syntax, (node) => {
    if ("args" in node && checked.hasDiagnostic(node, "old-jacobian-name")) jacobians.add(node.name.text);
    if (!("text" in node)) return;
    usedNames.add(node.text);
    if (!rewriter.containsNode(node)) includedNames.add(node.text);
    if (checked.hasDiagnostic(node, "old-keyword-name")) keywords.add(node.text);
  });
  const createUnusedName = (name: string): string =>
    usedNames.has(`${name}_`) ? createUnusedName(`${name}_x`) : `${name}_`;

  const preservedNames = new Set(renamePublic ? [] : getPublicVariables(checked).map(({ name }) => name));
  const variables = [...keywords].filter((name) => !preservedNames.has(name) && !includedNames.has(name));

  const suffixes = mapDeprecatedDensityNames(checked);
  const defined = (checked.syntax.functions?.definitions ?? []).map(({ name }) => name);
  const definedNames = new Set(defined.map(({ text }) => text));
  const getCurrentName = (name: string): string =>
    definedNames.has(suffixes.get(name) ?? name) ? name : suffixes.get(name)!;
  const hasLibraryConflict = (name: Syntax.Word): boolean =>
    checked.hasDiagnostic(name, "old-library-name") ||
    (getCurrentName(name.text) !== name.text && isLibraryName(getCurrentName(name.text)));
  const conflictingDistributions = new Set(
    defined.filter(hasLibraryConflict).map(({ text }) => getDistributionName(getCurrentName(text))),
  );
  const getNewName = (name: string): string => {
    if (conflictingDistributions.has(getDistributionName(getCurrentName(name)))) return `my_${getCurrentName(name)}`;
    return keywords.has(name) || jacobians.has(name) ? createUnusedName(name) : getCurrentName(name);
  };
  const functions = [...definedNames].filter((name) => getNewName(name) !== name && !includedNames.has(name));
  return {
    variables: new Map(variables.map((name) => [name, createUnusedName(name)])),
    functions: new Map(functions.map((name) => [name, getNewName(name)])),
  };
}

/** Applies `renames` to the name that `node` declares or references. */
export function rewriteName(node: SyntaxNode, renames: Renames, checked: CheckedFile, rewriter: TokenRewriter): void {
  const renameVariable = (word: Syntax.Word): void => {
    if (renames.variables.has(word.text)) rewriter.replaceFirstToken(word, renames.variables.get(word.text)!);
  };
  const renameFunction = (word: Syntax.Word): string | undefined => {
    const name = renames.functions.get(getNormalizedName(word.text));
    if (name)
      rewriter.replaceFirstToken(word, getNormalizedName(word.text) === word.text ? name : name.replace(/p.f$/, "u$&"));
    return name;
  };

  if (node.kind === "name") {
    if (checked.getTypedExpression(node)) renameVariable(node);
    else renameFunction(node);
  } else if (node.kind === "call") {
    const value = checked.getTypedExpression(node);
    if (value?.kind === "call" && value.callee.kind === "library") return;
    if (/_(lp[dm]f|lc?cdf)$/.test(renameFunction(node.name) ?? "")) addBar(node, rewriter);
  } else if (node.kind === "tilde") {
    const { text: sourceName } = node.distribution;
    const text = checked.hasDiagnostic(node.distribution, "old-tilde-suffix")
      ? SUFFIXED_DENSITY_PATTERN.exec(sourceName)![1]
      : sourceName;
    const density = ["_lpdf", "_lpmf", "_log"].flatMap((suffix) => renames.functions.get(text + suffix) ?? []).at(0);
    if (density || text !== sourceName)
      rewriter.replaceFirstToken(node.distribution, density ? getDistributionName(density) : text);
  } else if (node.kind === "for") renameVariable(node.name);
  else if (!node.kind && "parameters" in node) renameFunction(node.name);
  else if (!node.kind && ("trailingSizes" in node || "dataOnly" in node)) renameVariable(node.name);
}
