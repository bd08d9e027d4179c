import { describe, expect, test } from "vitest";
import { analyzeSource } from "../../src/checker/index.js";
import { CompileError, formatDiagnostic } from "../../src/parser/format-diagnostic.js";
import { StantsError } from "../../src/support/errors.js";

const getDiagnostics = (source: string) => analyzeSource(source, { path: "m.stan" }).diagnostics;
const formatFirstDiagnostic = (source: string) => formatDiagnostic(getDiagnostics(source)[0]).split("\n");

test.each([
  ["model { real x = ; }", "syntax", 18, "Expected an expression"],
  ["model { real x\n real y; }", "missing-semicolon", 15, 'Add ";"'],
  ["model { real for; }", "syntax", 14, '"for" is reserved'],
  ["model { float x; }", "syntax", 9, '"float" is not a type'],
  ["model { vector x; }", "syntax", 16, "a size"],
  ["data { real[3] x; }", "syntax", 12, "array[N] real x"],
  ["model { } data { }", "syntax", 11, "in that order"],
  ["data { int n; model { }", "syntax", 15, "Close the block"],
  ["model { } }", "syntax", 11, "extra"],
  ["model { real x;", "syntax", 16, "the end of the program"],
  ["model { x + 1; }", "syntax", 14, "does nothing"],
  ["model { if (x = 1) ; }", "syntax", 15, '"=="'],
  ["model { x = 2 ** 3; }", "syntax", 16, '"^"'],
  ["model { print('a'); }", "syntax", 15, "double quotes"],
  ["model { real f(real x) { } }", "syntax", 15, "functions block"],
  ["functions { void f(vector[3] v) { } }", "syntax", 27, "no sizes"],
  ["functions { void f(real<lower=0> v) { } }", "syntax", 24, "no constraints"],
  ["model { /* open", "unclosed-comment", 9, "*/"],
  ['model { print("a); }', "unclosed-string", 15, "not closed"],
  ["model { real\u3000x; }", "stray-character", 13, "U+3000"],
  ["model { real\u00a0x; }", "stray-character", 13, "ordinary space"],
  ["model { real x； }", "stray-character", 15, "Replace it with ;"],
  ["model { x = −1; }", "stray-character", 13, "Replace it with -"],
  ["model { real σ; }", "stray-character", 14, "ASCII"],
  ["model { real 😀; }", "stray-character", 14, "U+1F600"],
  ["model { real a.b; }", "stray-character", 15, "underscore"],
  ["m\0o\0d\0", "syntax", 1, "Expected a block"],
  ["\ufffd\ufffdm\0", "stray-character", 1, "UTF-8"],
  ["model { x = ; $ }", "syntax", 13, "Expected an expression"],
])("%j is a %s error", (source, code, column, expectedText) => {
  const [error, ...others] = getDiagnostics(source);
  expect(error).toMatchObject({ severity: "error", code, line: 1, column });
  expect(`${error.message} ${error.fix}`).toContain(expectedText);
  expect(others).toEqual([]);
});

test("a BOM, any line ending and any comment do not change source locations", () => {
  const lines = ["// 対数 😀 \u2028 \ufffd", "model { /* ☃ */", "  y = 1;", "}"];
  const [clean] = getDiagnostics(lines.join("\n"));
  expect(clean).toMatchObject({ code: "unknown-variable", line: 3, column: 3, sourceLine: "  y = 1;" });
  for (const ending of ["\r\n", "\r"]) expect(getDiagnostics(`\ufeff${lines.join(ending)}`)).toEqual([clean]);
});

describe("formatting", () => {
  test("gives the location, code, excerpt and fix", () => {
    expect(formatFirstDiagnostic("parameters { real sigma; }\nmodel { sigam ~ normal(0, 1); }")).toEqual([
      'm.stan:2:9: error: "sigam" is not declared here. [unknown-variable]',
      "  2 | model { sigam ~ normal(0, 1); }",
      "    |         ^^^^^",
      '  fix: Did you mean "sigma"?',
    ]);
  });

  test("aligns the caret after tabs, wide characters and combining marks", () => {
    expect(formatFirstDiagnostic("model {\t/* 平均 e\u0301 */ y = 1; }")[2]).toBe(
      `    | ${" ".repeat(7 + 4 + 3 + 4 + 6)}^`,
    );
    expect(formatFirstDiagnostic("model {\u3000}")[2]).toBe(`    | ${" ".repeat(7)}^^`);
  });

  test("truncates a long line, and removes control characters", () => {
    const [, excerpt, caret] = formatFirstDiagnostic(`model { /* ${"x".repeat(5000)} \x1b[2J */ y = 1; }`);
    expect(excerpt.length).toBeLessThan(130);
    expect(excerpt).not.toContain("\x1b");
    expect(excerpt[caret.indexOf("^")]).toBe("y");
  });

  test("a CompileError shows the errors, and carries the warnings too", () => {
    const error = new CompileError(getDiagnostics("# old\nmodel { a = 1; b = 2; }"));
    expect(error).toBeInstanceOf(StantsError);
    expect(error.diagnostics.map(({ severity }) => severity)).toEqual(["warning", "error", "error"]);
    expect(error.message.match(/^m\.stan:.*$/gm)).toHaveLength(2);
  });

  test("a later pass can create a CompileError from a span", () => {
    const program = analyzeSource("model {\n  print(1);\n}", { path: "m.stan" }).program!;
    const error = CompileError.fromSpan(program.sources, program.blocks.model[0].span, "unsupported", "Not yet.");
    expect(error.message).toBe("m.stan:2:3: error: Not yet. [unsupported]\n  2 |   print(1);\n    |   ^^^^^^^^^");
  });
});
