import { describe, expect, test } from "vitest";
import { parseProgram } from "../../src/parser/index.js";
import { createWord, tokenizeFile } from "../../src/parser/lexer.js";
import { Reporter } from "../../src/parser/reporter.js";

const parseSource = (source: string) => parseProgram(source, {}, new Reporter());
const parseStatement = (text: string): any => parseSource(`model { ${text} }`).blocks[0].body[0];

/** An expression with full parentheses. */
function parenthesize(node: any): string {
  switch (node.kind) {
    case "infix":
      return `(${parenthesize(node.left)} ${node.operator} ${parenthesize(node.right)})`;
    case "prefix":
      return `(${node.operator}${parenthesize(node.operand)})`;
    case "transpose":
      return `(${parenthesize(node.operand)}')`;
    case "parentheses":
      return parenthesize(node.operand);
    case "conditional":
      return `(${parenthesize(node.test)} ? ${parenthesize(node.thenBranch)} : ${parenthesize(node.elseBranch)})`;
    case "project":
      return `(${parenthesize(node.base)}.${node.position})`;
    case "index":
      return `(${parenthesize(node.base)}[])`;
    default:
      return node.text;
  }
}

test.each([
  ["a - b - c", "((a - b) - c)"],
  ["a + b * c", "(a + (b * c))"],
  ["a * b .* c", "((a * b) .* c)"],
  ["3 * 7 %/% 2", "(3 * (7 %/% 2))"],
  ["a * b \\ c", "(a * (b \\ c))"],
  ["-a \\ c", "((-a) \\ c)"],
  ["-a^2", "(-(a ^ 2))"],
  ["a^b^c", "(a ^ (b ^ c))"],
  ["a^-b^c * d", "((a ^ (-(b ^ c))) * d)"],
  ["a .^ b'", "(a .^ (b'))"],
  ["-a[1]'", "(-((a[])'))"],
  ["!a == b < c", "((!a) == (b < c))"],
  ["a || b && c", "(a || (b && c))"],
  ["a ? b : c ? d : e", "(a ? b : (c ? d : e))"],
  ["a<-1", "(a < (-1))"],
  ["t.1.2 .* u", "(((t.1).2) .* u)"],
  ["2.*a", "(2. * a)"],
  ["a./.5", "(a ./ .5)"],
])("%s groups as %s", (text, expected) => {
  expect(parenthesize(parseStatement(`x = ${text};`).value)).toBe(expected);
});

test.each([
  ["1_000", "int"],
  ["1.", "real"],
  [".5", "real"],
  ["1e-3", "real"],
  [".5E+1_0", "real"],
  ["2i", "imaginary"],
  ["1.5e3i", "imaginary"],
  ["intercept", "name"],
])("%s is one token, of kind %s", (text, kind) => {
  expect(parseStatement(`x = ${text};`).value).toMatchObject({ kind, text });
});

test.each([
  ["{ }", "block"],
  ["{ { } } [1] ~ f();", "block"],
  ["{ while (1) { } }", "block"],
  ['profile("a") { x = 1; }', "block"],
  ["{a, b} ~ f();", "tilde"],
  ["{{a}, {b}}[1] ~ f();", "tilde"],
  ["target() ~ f();", "tilde"],
  ["target += 1;", "increment"],
  ["(a, b) = t;", "assign"],
  ["x[i<-1] <- -2;", "assign"],
  ["f(x);", "call"],
])("%s is a statement of kind %s", (text, kind) => {
  expect(parseStatement(text).kind).toBe(kind);
});

test("an else belongs to the nearest if", () => {
  const outer = parseStatement("if (a) if (b) x = 1; else x = 2;");
  expect([outer.elseBranch, outer.thenBranch.elseBranch.kind]).toEqual([undefined, "assign"]);
});

test("a colon in an index is a range unless it belongs to a conditional", () => {
  const { indices } = parseStatement("x = y[a ? b : c, a ? b : c : d, :, , e:];").value;
  expect(indices.map((index: any) => [index.kind, index.hasColon])).toEqual([
    ["value", undefined],
    ["range", true],
    ["range", true],
    ["range", false],
    ["range", true],
  ]);
});

describe("the tree keeps what a formatter needs", () => {
  test("comments, with their spans", () => {
    const comments = tokenizeFile("// 平均\r\nmodel { /* a\n b */ # c\n}", "").comments.map(createWord);
    expect(comments.map(({ text, span }) => [text, span.line, span.column, span.endLine])).toEqual([
      ["// 平均", 1, 1, 1],
      ["/* a\n b */", 2, 9, 3],
      ["# c", 3, 7, 3],
    ]);
  });

  test("deprecated syntax, parentheses and several names in one declaration", () => {
    expect(parseStatement("real a[2], b = (1.50);").declarators).toMatchObject([
      { name: { text: "a" }, trailingSizes: [{ text: "2" }] },
      { name: { text: "b" }, value: { kind: "parentheses", operand: { text: "1.50" } } },
    ]);
  });

  test("spans, whose ends are exclusive", () => {
    const { span, value } = parseStatement("x = f(1)[2] + 3;");
    expect([span.column, span.endColumn, value.left.span.column, value.left.span.endColumn]).toEqual([9, 25, 13, 20]);
  });
});
