import { expect, test } from "vitest";
import { listReferencedSymbols } from "../../src/checker/tree-queries.js";
import { NON_FINITE_TARGET_MESSAGE } from "../../src/transform/finite-check-message.js";
import { applyTransforms } from "../../src/transform/pipeline.js";
import { checkValidProgram, formatExpression } from "../checker/support.js";

const program = checkValidProgram(`functions { void add_lp(real x) { target += x; } }
  data { int K; int N; vector[K] y; }
  parameters { real<lower=K> p; }
  model {
    real a = exp(p);
    for (k in 1:K) y[k] ~ normal(a, N);
    target += K * p;
    add_lp(p);
  }`);
const specializedValues = new Map([[program.blocks.data[0].symbol, 0]]);

test("a program is returned unchanged if no transform is enabled", () => {
  expect(applyTransforms(program, { specializedValues: new Map(), hasFiniteChecks: false })).toBe(program);
});

test("specialization replaces references in sizes, bounds and statements, and keeps the declaration", () => {
  const { data, parameters, model } = applyTransforms(program, { specializedValues }).blocks as any;
  expect(data[0].symbol.name).toBe("K");
  const expressions = [
    data[2].sizedType.sizes[0],
    parameters[0].sizedType.constraint.lower,
    model[1].to,
    model[2].value,
  ];
  expect(expressions.map(formatExpression)).toEqual(["0", "real(0)", "0", "multiply(real(0), p)"]);
  expect(listReferencedSymbols(model).map(({ name }) => name)).toContain("N");
});

test("a finite check follows each statement that may increment the target, with that statement's span", () => {
  const [declaration, loop, ...others] = applyTransforms(program, { hasFiniteChecks: true }).blocks.model as any;
  expect(declaration).toEqual(program.blocks.model[0]);
  const instrumented = [loop.body, ...others].map(({ body: [statement, { elseBranch }] }) => [
    statement.kind,
    elseBranch.span.line,
    ...elseBranch.segments,
  ]);
  expect(instrumented).toEqual([
    ["tilde", 6, NON_FINITE_TARGET_MESSAGE],
    ["increment", 7, NON_FINITE_TARGET_MESSAGE],
    ["call", 8, NON_FINITE_TARGET_MESSAGE],
  ]);
});

test("transforms compose, and do not mutate their input", () => {
  const original = structuredClone(program);
  const { model } = applyTransforms(program, { specializedValues, hasFiniteChecks: true }).blocks as any;
  expect(formatExpression(model[2].body[0].value)).toBe("multiply(real(0), p)");
  expect(program).toEqual(original);
});
