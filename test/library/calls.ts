// Generates a program that calls the given signatures of a function.
import type { Signature } from "../../src/checker/signature.js";
import type { Type } from "../../src/checker/typed-tree.js";
import { getArrayRank, getInnermostType, getKindRank } from "../../src/checker/types.js";

/** Formats a type as in a declaration, with every size `n`. */
export function formatDeclaredType(type: Type): string {
  const element = getInnermostType(type);
  const formatSizes = (rank: number) => (rank ? `[${Array(rank).fill("n")}]` : "");
  const inner =
    element.kind === "tuple" ? `(${element.elements.map(formatDeclaredType)})` : formatSizes(getKindRank(element.kind));
  return `${getArrayRank(type) ? `array${formatSizes(getArrayRank(type))} ` : ""}${element.kind}${inner}`;
}

/** Each argument is a parameter where it can be. Each result is assigned, which checks its rank, and is kept alive. */
export function createCallingProgram(name: string, signatures: readonly Signature[]): string {
  const blocks = { data: new Set(["int n;"]), parameters: new Set<string>() };
  const lines = signatures.map(({ parameters, returnType }, k) => {
    const args = parameters.map(({ type, dataOnly }, position) => {
      const block = dataOnly || getInnermostType(type).kind === "int" ? "data" : "parameters";
      const variable = `${block}_${getInnermostType(type).kind}_${getArrayRank(type)}_${position}`;
      blocks[block].add(`${formatDeclaredType(type)} ${variable};`);
      return variable;
    });
    const list = /_(lp[dm]f|l?c?cdf)$/.test(name) ? args.join().replace(",", "|") : args.join();
    return `${formatDeclaredType(returnType!)} result${k} = ${name}(${list});`;
  });
  const [data, parameters] = Object.values(blocks).map((declarations) => [...declarations].join(" "));
  const head = `data { ${data} } parameters { ${parameters} }`;
  if (name.endsWith("_rng")) return `${head} generated quantities { ${lines.join("\n")} }`;
  const terms = signatures.map(({ returnType }, k) => `target += ${formatFirstScalar(`result${k}`, returnType!)};`);
  return name.endsWith("_jacobian")
    ? `${head} transformed parameters { ${lines.join("\n")} } model { ${terms.join(" ")} }`
    : `${head} model { ${lines.join("\n")} ${terms.join(" ")} }`;
}

function formatFirstScalar(text: string, type: Type): string {
  if (type.kind === "array") return formatFirstScalar(`${text}[1]`, type.element);
  if (type.kind === "tuple")
    return type.elements.map((part, k) => formatFirstScalar(`${text}.${k + 1}`, part)).join(" + ");
  const element = text + "[1]".repeat(getKindRank(type.kind));
  return type.kind.startsWith("complex") ? `get_imag(${element})` : element;
}
