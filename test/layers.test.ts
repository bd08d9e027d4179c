// The lint rule that enforces the import table of src/.
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { findViolation } from "../scripts/eslint-layers.js";

const checkImport = (file: string, specifier: string, isTypeOnly = false) =>
  findViolation(resolve(import.meta.dirname, "../src", file), specifier, isTypeOnly);

test.each([
  ["codegen/wasm/a.ts", "../../ir/analysis/b.js"],
  ["codegen/a.ts", "../abi/b.js"],
  ["ir/a.ts", "../support/b.js"],
  ["ir/a.ts", "./b.js"],
  ["ir/a.ts", "./passes/b.js"],
  ["ir/passes/a.ts", "../b.js"],
  ["ir/passes/a.ts", "../analysis/b.js"],
  ["compiler/a.ts", "prettier"],
  ["cli/a.ts", "node:fs"],
  ["io/run/a.ts", "node:fs"],
  ["platform/node/nested/a.ts", "node:fs"],
])("%s may import %s", (file, specifier) => expect(checkImport(file, specifier)).toBeUndefined());

test.each([
  ["ir/a.ts", "../abi/b.js", "ir may not import abi."],
  ["codegen/wasm/a.ts", "../../runtime/library/b.js", "codegen may not import runtime."],
  ["compiler/a.ts", "../format/b.js", "compiler may not import format."],
  ["support/a.ts", "../math/b.js", "support may not import math."],
  ["ir/analysis/a.ts", "../passes/b.js", "ir/analysis and ir/passes import each other in a cycle."],
  ["io/a.ts", "node:fs", "may import node:fs."],
  ["io/runner/a.ts", "node:fs", "may import node:fs."],
  ["platform/browser/a.ts", "node:path", "may import node:path."],
  ["a.ts", "./ir/b.js", "in no layer"],
  ["constructor/a.ts", "./b.js", "in no layer"],
])("%s may not import %s", (file, specifier, message) => expect(checkImport(file, specifier)).toContain(message));

test("io may import only types from inference", () => {
  expect(checkImport("io/a.ts", "../inference/b.js", true)).toBeUndefined();
  expect(checkImport("io/a.ts", "../inference/b.js")).toBe("io may not import inference.");
});

test("any other import of types follows the table", () => {
  expect(checkImport("runtime/a.ts", "../ir/b.js", true)).toBe("runtime may not import ir.");
});
