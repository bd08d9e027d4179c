import { expect } from "vitest";
import { analyzeSource } from "../../src/checker/index.js";
import type { Expression } from "../../src/checker/typed-tree.js";
import { formatType } from "../../src/checker/types.js";
import { getSubexpressions } from "../../src/checker/visitor.js";

export const getErrors = (source: string) =>
  analyzeSource(source).diagnostics.filter(({ severity }) => severity === "error");

export const getErrorCodes = (source: string) => getErrors(source).map(({ code }) => code);

export function checkValidProgram(source: string): any {
  expect(getErrors(source)).toEqual([]);
  return analyzeSource(source).program;
}

/** A program with one datum of each common type, and one parameter. */
export const createModelSource = (body: string, functions = "") => `
  functions { ${functions} }
  data {
    int n; real x; complex z; vector[2] v; row_vector[2] r; matrix[2, 2] m; complex_matrix[2, 2] zm;
    array[2] int ns; array[2] real xs; array[2, 2] vector[2] vs; tuple(int, vector[2]) t;
  }
  parameters { real p; }
  model { ${body} }`;

export const checkExpressionSource = (text: string, functions = ""): any =>
  checkValidProgram(createModelSource(`print(${text});`, functions)).blocks.model[0].segments[0];

export const formatCallee = (callee: any): string => callee.name ?? `user:${callee.definition.name}`;

/** The typed tree in one line, with a promotion shown as its type. */
export function formatExpression(node: Expression): string {
  if (node.kind === "number") return String(node.value);
  if (node.kind === "variable") return node.symbol.name;
  const head =
    node.kind === "call" ? formatCallee(node.callee) : node.kind === "promote" ? formatType(node.type) : node.kind;
  return `${head}(${getSubexpressions(node).map(formatExpression).join(", ")})`;
}
