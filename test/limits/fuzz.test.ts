import * as fc from "fast-check";
import { expect, test } from "vitest";
import { analyzeSource } from "../../src/checker/index.js";
import { getLibraryNames } from "../../src/checker/library/index.js";
import { formatSource } from "../../src/format/index.js";
import { CompileError, formatDiagnostic } from "../../src/parser/format-diagnostic.js";
import { tokenizeFile } from "../../src/parser/lexer.js";
import { ALL_SYNTAX_PROGRAM, DEPRECATED_SYNTAX_PROGRAM } from "../format/samples.js";

const createRunOptions = (numRuns: number) => ({ seed: 1, numRuns });

/** Expects either a program or an error, and that every diagnostic is within `source` and can be formatted. */
function expectValidAnalysis(source: string) {
  const { program, diagnostics } = analyzeSource(source);
  expect(program === undefined).toBe(diagnostics.some(({ severity }) => severity === "error"));
  const lines = source.split(/\r\n?|\n/);
  for (const diagnostic of diagnostics) {
    expect(diagnostic.column).toBeLessThanOrEqual(lines[diagnostic.line - 1].length + 1);
    expect(formatDiagnostic(diagnostic)).not.toMatch(/undefined(?!-function)|\[object/);
  }
  return program;
}

const SOLVER_PROGRAM = `functions { vector g(real t, vector y) { return -y; } real h_log(real y) { return y; } }
  data { int N; array[N] tuple(real, int) t; } parameters { simplex[N] s; }
  model { real a = t[1].1; a ~ h(); target += ode_rk45(g, s, 0, {a}); (a, s) = (1, [2]'); }`;
const TOKENIZED_PROGRAMS = [ALL_SYNTAX_PROGRAM, DEPRECATED_SYNTAX_PROGRAM, SOLVER_PROGRAM].map((text) =>
  tokenizeFile(text, "").tokens.map((t) => t.image),
);
const EDGE_CASE_TOKENS = [
  "",
  "#include",
  '"',
  "/*",
  "constructor",
  "toString",
  "__proto__",
  "1e999",
  "99999999999",
  ".0",
  "\0",
];
const tokenArbitrary = fc.constantFrom(...new Set([...TOKENIZED_PROGRAMS.flat(), ...EDGE_CASE_TOKENS]));

test("programs with a few tokens changed", () => {
  const edits = fc.array(fc.tuple(fc.nat(), tokenArbitrary, fc.boolean()), { maxLength: 3 });
  const property = fc.property(fc.constantFrom(...TOKENIZED_PROGRAMS), edits, (tokens, changes) => {
    const edited = [...tokens];
    for (const [index, text, isReplacement] of changes)
      edited.splice(index % tokens.length, Number(isReplacement), text);
    expectValidAnalysis(edited.join(" "));
  });
  return fc.assert(property, createRunOptions(600));
});

test("any characters", () => {
  const text = fc.array(
    fc.oneof(tokenArbitrary, fc.string({ unit: "binary", maxLength: 2 }), fc.constantFrom(" ", "\r", "\n")),
  );
  const property = fc.property(fc.constantFrom("", "model {", "functions {"), text, (start, parts) => {
    expectValidAnalysis(start + parts.join(""));
  });
  return fc.assert(property, createRunOptions(1000));
});

const DECLARATIONS = `functions { real f(real x) { return x; } real h_log(real y, real a) { return y; } }
  data { int n; array[2] int ns; vector[2] v; matrix[2, 2] m; tuple(real, int) t; complex z; } parameters { real p; }`;
const DEPRECATED_NAMES = [
  "if_else",
  "fabs",
  "get_lp",
  "multiply_log",
  "normal_log",
  "normal_cdf",
  "cov_exp_quad",
  "h_log",
];
const nameArbitrary = fc.oneof(
  fc.constantFrom(...getLibraryNames(), "f", "constructor"),
  fc.constantFrom(...DEPRECATED_NAMES),
);
const { expression } = fc.letrec<{ expression: string }>((tie) => {
  const inner = tie("expression");
  const list = fc.array(inner, { maxLength: 3 }).map((items) => items.join(", "));
  const forms = ["(A + B)", "A * B", "A / B", "A^B", "A && B", "A < B", "-A", "!A", "A'", "(A).1", "A[B]", "A[B:]"];
  const form = fc.constantFrom(...forms, "(A ? B : A)", "(A, B)", "{A, B}", "[A, B]", "if_else(A, B, A)", "fabs(A)");
  return {
    expression: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom("n", "n", "p", "p", "x", "1", "2.5", "ns", "v", "m", "t", "z", "f"),
      fc
        .tuple(form, inner, inner)
        .map(([text, a, b]) => text.replace(/[AB]/g, (placeholder) => (placeholder === "A" ? a : b))),
      fc.tuple(nameArbitrary, list).map(([callee, args]) => `${callee}(${args})`),
    ),
  };
});

test("well-formed programs of any types; those that check are formatted too", () => {
  const forms = ["x <- A;", "print(A);", "if (A) ;", "A ~ h(B) T[A, ];", "A = B;", "for (i in A) ;", "real y[A] = B;"];
  const statement = fc.constantFrom(...forms, "increment_log_prob(A);", "A ~ normal(B, 1);", "x *= A;");
  const property = fc.property(statement, expression, expression, async (form, a, b) => {
    const source = `${DECLARATIONS} model { real x; ${form.replace(/\b[AB]\b/g, (placeholder) => (placeholder === "A" ? a : b))} }`;
    if (expectValidAnalysis(source)) expect(analyzeSource(await formatSource(source)).program).toBeDefined();
    else await formatSource(source).catch((error) => expect(error).toBeInstanceOf(CompileError));
  });
  return fc.assert(property, createRunOptions(400));
});
