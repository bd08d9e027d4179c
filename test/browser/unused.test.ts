import { expect, test } from "vitest";
import { markUnusedNames } from "../../src/compiler/module/unused-names.js";

test("unused names are marked, so that a web project's tsc accepts them", () => {
  const code = `function f(a, b) { const { c, d } = a; let e = 0; e += c; return { b: a.d }; }
function g(b) { const e = b; return { e }; }`;
  expect(markUnusedNames(code)).toBe(
    code.replace("a, b", "a, _b").replace("= a;", "= a;\nvoid d;").replace("= 0;", "= 0;\nvoid e;"),
  );
  expect(markUnusedNames("function h(a) { return a; }")).toBe("function h(a) { return a; }");
});
