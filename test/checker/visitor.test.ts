import { describe, expect, test } from "vitest";
import {
  dropsConstants,
  getDirectCallees,
  hasEffects,
  isRecursive,
  readsTarget,
} from "../../src/checker/call-graph.js";
import { collectAssignedSymbols, listReferencedSymbols } from "../../src/checker/tree-queries.js";
import {
  containsNode,
  countNodes,
  getSubexpressions,
  rewriteTree,
  visitProgram,
  visitTree,
} from "../../src/checker/visitor.js";
import { ALL_SYNTAX_PROGRAM } from "../format/samples.js";
import { checkExpressionSource, checkValidProgram, createModelSource, formatExpression } from "./support.js";

const NON_CHILD_KEYS = ["span", "type", "symbol", "definition"];
const CATEGORIES = ["statement", "expression", "callee", "index", "sizedType", "constraint"];

/** Finds the nodes by reflection, independently of the visitor's list of children. */
function findNodes(value: any): object[] {
  if (typeof value !== "object") return [];
  const children = Object.entries(value).flatMap(([key, child]) =>
    NON_CHILD_KEYS.includes(key) ? [] : findNodes(child),
  );
  return value.kind ? [value, ...children] : children;
}

const CALLBACK_PROGRAM = createModelSource(
  `x ~ normal(p, 1) T[0, 9]; if (n || x > 0) fatal_error("x: ", v[ns], v[n:2]);
   target += integrate_1d_gauss_kronrod(f, 0, p);`,
  "real f(real a, real ac) { return a; }",
);

describe.each([ALL_SYNTAX_PROGRAM, CALLBACK_PROGRAM])("program %#", (source) => {
  const program = checkValidProgram(source);
  const bodies = [...program.functions.map(({ body }: any) => body), ...Object.values(program.blocks)];
  const expected = findNodes(bodies);

  test("visitProgram and countNodes reach every node that reflection finds", () => {
    const visited: object[] = [];
    visitProgram(
      program,
      Object.fromEntries(CATEGORIES.map((category) => [category, (node: object) => visited.push(node)])),
    );
    expect(visited).toHaveLength(expected.length);
    expect(new Set(visited).symmetricDifference(new Set(expected)).size).toBe(0);
    expect(countNodes(bodies.flat())).toBe(expected.length);
  });

  test("rewriteTree without callbacks preserves every field", () => {
    expect(rewriteTree(bodies.flat(), {})).toEqual(bodies.flat());
  });
});

test("visitTree is post-order, and subexpressions are in source order", () => {
  const expression = checkExpressionSource("m[n + 1, 2:3]");
  const visited: string[] = [];
  visitTree(expression, { expression: (node) => visited.push(formatExpression(node)) });
  expect(visited).toEqual(["m", "n", "1", "add(n, 1)", "2", "3", "index(m, add(n, 1), 2, 3)"]);
  expect(getSubexpressions(expression).map(formatExpression)).toEqual(["m", "add(n, 1)", "2", "3"]);
});

test("containsNode stops at the first match", () => {
  const visited: string[] = [];
  const isFound = containsNode(checkExpressionSource("x + p"), {
    expression: (node) => visited.push(formatExpression(node)) > 0 && node.kind === "variable",
  });
  expect([isFound, visited]).toEqual([true, ["add(x, p)", "x"]]);
});

test("rewriteTree does not revisit a replacement, or mutate its input", () => {
  const expression = checkExpressionSource("x * exp(x)");
  const replacement = checkExpressionSource("-x");
  const rewritten = rewriteTree(expression, {
    expression: (node) => (node.kind === "variable" ? replacement : undefined),
  });
  expect(formatExpression(rewritten)).toBe("multiply(minus(x), exp(minus(x)))");
  expect(formatExpression(expression)).toBe("multiply(x, exp(x))");
});

test("references include sizes and indices, but assignments do not", () => {
  const [block] = checkValidProgram(createModelSource("{ vector[n] a; real b; (a[ns[1]], b) = (x, p); }")).blocks.model;
  expect(listReferencedSymbols(block).map(({ name }) => name)).toEqual(["n", "a", "ns", "b", "x", "p"]);
  expect([...collectAssignedSymbols(block)].map(({ name }) => name)).toEqual(["a", "b"]);
});

describe("the call graph", () => {
  const functions = `
    real read_lp() { return target(); }
    real forward_lp() { return read_lp(); }
    real drop_lpdf(real y) { return std_normal_lupdf(y); }
    real noisy(real a, real ac) { print(a); return a; }
    real integral(real b) { return integrate_1d_gauss_kronrod(noisy, 0, b); }
    int even(int k) { return k == 0 || odd(k - 1); }
    int odd(int k) { return k != 0 && even(k - 1); }
    int parity(int k) { return odd(k) - odd(0); }`;
  const definitions = checkValidProgram(createModelSource("", functions)).functions;
  const selectNames = (predicate: (definition: any) => boolean) =>
    definitions.filter(predicate).map(({ name }: any) => name);

  test("has an edge for each call and callback", () => {
    expect(
      definitions
        .flatMap(getDirectCallees)
        .map(({ name }: any) => name)
        .join(),
    ).toBe("read_lp,noisy,odd,even,odd,odd");
  });

  test("propagates properties from callees", () => {
    expect(selectNames(isRecursive)).toEqual(["even", "odd"]);
    expect(selectNames(readsTarget)).toEqual(["read_lp", "forward_lp"]);
    expect(selectNames(dropsConstants)).toEqual(["drop_lpdf"]);
    const calls = ["forward_lp()", "integral(1)", "parity(1)", "drop_lpdf(x)"];
    expect(calls.map((call) => hasEffects(checkExpressionSource(call, functions)))).toEqual([true, true, false, false]);
  });
});
