import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { check } from "../../src/compiler/check.js";
import { formatSource } from "../../src/format/index.js";
import { normalizeTrivia, readSourceFile } from "../../src/format/source-file.js";
import { ALL_SYNTAX_PROGRAM, DEPRECATED_SYNTAX_PROGRAM } from "./samples.js";

const joinLines = (...lines: string[]) => `${lines.join("\n")}\n`;

async function expectFormat(source: string, expected: string, width?: number) {
  expect(await formatSource(source, { width })).toBe(expected);
  expect(await formatSource(expected, { width })).toBe(expected);
}

describe("layout", () => {
  test("of every construct is independent of the input whitespace", async () => {
    expect(check(ALL_SYNTAX_PROGRAM)).toEqual([]);
    await expectFormat(ALL_SYNTAX_PROGRAM.replace(/^ +/gm, "\t").replace(/ ?([,=|]) /g, "$1"), ALL_SYNTAX_PROGRAM);
  });

  test("long lines break before operators, and between arguments", () =>
    expectFormat(
      "mu = alpha + beta * x[i + 1] - gamma; y ~ normal(location[i], scale[i]); v = {1, -2, 3, 4, 5, 6, 7, 8, 9, 10, 11};",
      joinLines(
        ...["mu = alpha", "  + beta * x[i + 1]", "  - gamma;"],
        ...["y ~ normal(", "  location[i],", "  scale[i]", ");"],
        ...["v = {", "  1, -2, 3, 4, 5, 6, 7, 8, 9,", "  10, 11", "};"],
      ),
      30,
    ));

  test("one empty line is kept between statements, and none at the ends of a block", () =>
    expectFormat("\n\nmodel {\n\n  a = 1;\n\n\n\n  b = 2;\n\n}\n\n", "model {\n  a = 1;\n\n  b = 2;\n}\n"));

  test("CRLF is kept, and a byte-order mark dropped", () =>
    expectFormat("\ufeffmodel { // a\r\n/* b\r\n c */ x=1;}", "model { // a\r\n  /* b\r\n c */ x = 1;\r\n}\r\n"));

  test.each([
    ["", ""],
    [" \n", ""],
    ["// only this", "// only this\n"],
    ["real f(real x){return x;}", "real f(real x) {\n  return x;\n}\n"],
    ["int N;real y[N];", "int N;\narray[N] real y;\n"],
  ])("a file need not be a whole program: %j", (source, expected) => expectFormat(source, expected));

  test("a syntax error is reported from the start rule that parses furthest", async () => {
    await expect(formatSource("model {\n  x = ;\n}")).rejects.toThrow(/^<program>:2:7: error: Expected an expression/);
    await expect(formatSource("real x;\nx = ;")).rejects.toThrow(/:2:5: error: Expected an expression/);
  });

  test("tokens that would merge are an error", () =>
    expect(formatSource("x = 1 .2;")).rejects.toThrow(/cannot-format/));
});

describe("comments and includes", () => {
  test("stay between the same tokens", () =>
    expectFormat(
      "model { // a\n// b\n\nx = f(1, // c\n2 /* d */); /* e */\n  /**\n* f\n     */\nif (x) {}\n// g\nelse { // h\n}\n// i\n}",
      joinLines(
        ...["model { // a", "  // b", "", "  x = f(", "    1, // c", "    2 /* d */", "  ); /* e */"],
        ...["  /**", "   * f", "   */", "  if (x) {", "  }", "  // g", "  else { // h", "  }", "  // i", "}"],
      ),
    ));

  test("a long comment does not break the code before it", () =>
    expectFormat("x=f(a,b);  // a comment that is long", "x = f(a, b); // a comment that is long\n", 20));

  test("prettier-ignore keeps a statement as it is", () =>
    expectFormat(
      "// prettier-ignore\nm = [[1,  0],\n     [0, -1]];\nx=1;",
      "// prettier-ignore\nm = [[1,  0],\n     [0, -1]];\nx = 1;\n",
    ));

  test("an include gets a line of its own, found or not", () =>
    expectFormat(
      '#include top.stan\ndata { int N; #include "a b.stan" // c\n}',
      '#include top.stan\ndata {\n  int N;\n  #include "a b.stan" // c\n}\n',
    ));

  test("where an include is part of a statement, only deprecated syntax changes", async () => {
    const source = "model { real x;  x <-\n#include one.stan\n; }";
    expect(await formatSource(source, { readFile: () => "1" })).toBe(source.replace("<-", "="));
  });

  test.each([ALL_SYNTAX_PROGRAM, DEPRECATED_SYNTAX_PROGRAM])(
    "anywhere, they are kept, and a second run changes nothing (%#)",
    (program) => {
      const { tokens } = readSourceFile(program, "");
      const trivia = [
        " // N\n",
        " /* N */ ",
        "\n// N\n",
        "\n\n/* N */\n\n",
        "/* N\n more */",
        "/* N\n * x */\n",
        " # N\n",
      ];
      const triviaText = fc.constantFrom(...trivia, "\n/* N */", "\n", "\n\n", "\n#include empty\n");
      const anchors = tokens.filter(
        (_, i) => tokens[i - 1]?.image !== "<" || program[tokens[i].startOffset - 1] !== "<",
      );
      const insertions = fc.array(fc.tuple(fc.constantFrom(...anchors), triviaText), { maxLength: 60, size: "max" });
      const getTrivia = (text: string) => readSourceFile(text, "").trivia.flat().map(normalizeTrivia).sort();
      const property = fc.property(insertions, fc.integer({ min: 20, max: 100 }), async (added, width) => {
        const source = added
          .sort(([a], [b]) => b.startOffset - a.startOffset)
          .reduce((text, [{ startOffset: offset }, insertion], n) => {
            return `${text.slice(0, offset)} ${insertion.replace("N", `c${n}`)}${text.slice(offset)}`;
          }, program);
        const options = { width, readFile: () => "" };
        const once = await formatSource(source, options);
        expect(getTrivia(once)).toEqual(getTrivia(source));
        expect(await formatSource(once, options)).toBe(once);
      });
      return fc.assert(property, { seed: 1, numRuns: 30 });
    },
  );
});
