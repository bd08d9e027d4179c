// The types of a compiled module: its data, its functions, and the names of its draws.
import type { InterfaceDeclarationStructure, OptionalKind } from "ts-morph";
import type { FunctionDefinition, Type, TypedProgram } from "../../checker/typed-tree.js";
import { getArrayRank, getInnermostType, getKindRank } from "../../checker/types.js";
import { describeSignature } from "../functions.js";
import { describeDataBlock } from "../../lower/data-block.js";
import { getDeclarations } from "../../lower/program.js";
import { formatSignature } from "../../lower/source-notes.js";
import { formatSpan, getSourceLines, type Sources, type Span } from "../../parser/diagnostic.js";
import { getInferableNames } from "../../runtime/data/infer-sizes.js";
import { NameScope } from "../../codegen/typescript/names.js";

type Interface = OptionalKind<InterfaceDeclarationStructure>;

/** `wrapList` gives the type of a list of an element type. */
function formatType(type: Type, wrapList = (element: string): string => `ArrayLike<${element}>`): string {
  const base = getInnermostType(type);
  let text = base.kind.startsWith("complex") ? "readonly [real: number, imaginary: number]" : "number";
  if (base.kind === "tuple")
    text = `{ ${base.elements.map((element, k) => `readonly "${k + 1}": ${formatType(element, wrapList)}`).join("; ")} }`;
  for (let dimensionCount = getArrayRank(type) + getKindRank(base.kind); dimensionCount > 0; dimensionCount--)
    text = wrapList(text);
  return text;
}

/** Returns the source comment that follows the span on its last line, or else the comment lines above it. */
function findComment(sources: Sources, { path, line, column, endLine, endColumn }: Span): string {
  const lines = getSourceLines(sources, path);
  const trailing = /^[^/#]*(?:\/\/|#)(.*)|^[^/#]*\/\*(.*?)\*\//s.exec(lines[endLine - 1]?.slice(endColumn - 1) ?? "");
  if (trailing) return trailing[1] ?? trailing[2];
  if (lines[line - 1]?.slice(0, column - 1).trim()) return "";
  const start =
    lines.findLastIndex((text, index) => index < line - 1 && !/^\s*(\/[/*]|\*|#(?!include))/.test(text)) + 1;
  const removeMarkers = (text: string): string => text.replaceAll(/^\s*(\/[/*]+|\*(?!\/)|#)|\*+\/\s*$/g, "");
  return lines
    .slice(start, line - 1)
    .map(removeMarkers)
    .join(" ");
}

/** The text is the user's, so it must neither end the comment nor read as a tag. */
function formatDocumentation(code: string, comment: string): string[] {
  const text = `\`${code}\` ${comment}`.replaceAll(/[\s\p{Cc}]+/gu, " ").trim();
  return [text.replaceAll("*/", "*\\/").replaceAll("@", "\\@")];
}

export function declareData(program: TypedProgram): Interface {
  const { sources } = program;
  const inferable = getInferableNames(describeDataBlock(program));
  const properties = getDeclarations(program, "data").map(({ symbol: { name, type }, span }) => ({
    name,
    type: formatType(type),
    isReadonly: true,
    hasQuestionToken: inferable.has(name),
    docs: formatDocumentation(formatSpan(sources, span).replace(/;$/, ""), findComment(sources, span)),
  }));
  const docs = ["What `bind` takes. A matrix is a list of rows, and an optional size is inferred."];
  return { name: "Data", isExported: true, docs, properties };
}

export function declareFunctions({ sources }: TypedProgram, definitions: readonly FunctionDefinition[]): Interface {
  const methods = definitions.flatMap((definition) => {
    const { name, parameters, returnType, span } = definition;
    const names = new NameScope();
    const method = {
      name: JSON.stringify(name),
      parameters: parameters.map(({ name, type }) => ({ name: names.createName(name), type: formatType(type) })),
      returnType: returnType ? formatType(returnType, (element) => `Array<${element}>`) : "void",
      docs: formatDocumentation(formatSignature(definition, sources), findComment(sources, { ...span, endLine: 0 })),
    };
    const isOverloaded = definitions.some((other) => other !== definition && other.name === name);
    return isOverloaded
      ? [method, { ...method, name: JSON.stringify(describeSignature(definition).signature) }]
      : method;
  });
  return { name: "Functions", isExported: true, docs: ["The program's `functions` block."], methods };
}

/** The union of the names of every output variable and its elements, in both notations: `x[1]` and `x.1`. */
export function formatDrawNameType(program: TypedProgram): string {
  const blocks = ["parameters", "transformed parameters", "generated quantities"] as const;
  const symbols = blocks.flatMap((block) => getDeclarations(program, block).map(({ symbol }) => symbol));
  const formatIndices = (type: Type): string => {
    const { kind } = getInnermostType(type);
    if (kind === "tuple" || kind.startsWith("complex")) return "string";
    const dimensionCount = getArrayRank(type) + getKindRank(kind);
    return dimensionCount > 0 ? `[${Array(dimensionCount).fill("number").join(", ")}]` : "";
  };
  const groups = Map.groupBy(symbols, ({ type }) => formatIndices(type));
  const members = Array.from(groups, ([indices, group]) => {
    const names = group.map(({ name }) => JSON.stringify(name)).join(" | ");
    return indices ? `ElementNames<${names}, ${indices}>` : names;
  });
  return members.join(" | ") || "never";
}
