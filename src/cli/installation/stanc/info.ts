// The JSON that `stanc --info` prints.
import type { BlockName, Callee, Type, TypedProgram } from "../../../checker/typed-tree.js";
import { getArrayRank, getInnermostType, getKindRank, getScalarType } from "../../../checker/types.js";
import { visitProgram } from "../../../checker/visitor.js";

interface TypeInfo {
  readonly type: string | readonly TypeInfo[];
  readonly dimensions: number;
}

function describeType(type: Type): TypeInfo {
  const element = getInnermostType(type);
  return {
    type: element.kind === "tuple" ? element.elements.map(describeType) : getScalarType(element).kind,
    dimensions: getArrayRank(type) + getKindRank(element.kind),
  };
}

const DISTRIBUTION_SUFFIX = /_(lu?p[dm]f|l?cdf|lccdf)$/;

/** The library functions that the source calls by name or in a distribution statement. */
function listLibraryCalls(program: TypedProgram): string[] {
  const names = new Set<string>();
  const addCallee = (callee: Callee): void => {
    if (callee.kind === "library")
      names.add(callee.isUnnormalized ? callee.name.replace(/_lp([dm]f)$/, "_lup$1") : callee.name);
  };
  visitProgram(program, {
    expression(node) {
      if (node.kind === "call" && !node.isOperator) addCallee(node.callee);
    },
    statement(node) {
      if (node.kind === "tilde") addCallee(node.density.callee);
      else if (node.kind === "call") addCallee(node.callee);
      else if ("segments" in node) names.add(node.kind);
    },
  });
  return [...names].sort();
}

export function describeProgram(program: TypedProgram): object {
  const describeBlock = (block: BlockName): Record<string, TypeInfo> =>
    Object.fromEntries(
      program.blocks[block].flatMap((node) =>
        node.kind === "declare" ? [[node.symbol.name, describeType(node.symbol.type)]] : [],
      ),
    );
  const names = listLibraryCalls(program);
  return {
    inputs: describeBlock("data"),
    parameters: describeBlock("parameters"),
    "transformed parameters": describeBlock("transformed parameters"),
    "generated quantities": describeBlock("generated quantities"),
    functions: names.filter((name) => !DISTRIBUTION_SUFFIX.test(name)),
    distributions: names.filter((name) => DISTRIBUTION_SUFFIX.test(name)),
    included_files: [...program.sources.keys()].slice(1),
  };
}
