import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { analyzeSource } from "../../src/checker/index.js";
import { formatDiagnostic } from "../../src/parser/format-diagnostic.js";
import { check } from "../../src/platform/node/check.js";

const analyzeWithFiles = (source: string, files: Record<string, string>, includePaths: string[] = []) =>
  analyzeSource(source, { path: "models/main.stan", includePaths, readFile: (path) => files[path] });

test.each(["n.stan", '"n.stan"', "<n.stan>", "'n.stan'", "./n.stan", "/n.stan", "n.stan // size"])(
  "#include %s",
  (operand) => {
    const { program, diagnostics } = analyzeWithFiles(`data {\r\n  #include ${operand}\r\n}`, {
      "models/n.stan": "\ufeffint n;",
    });
    expect(diagnostics).toEqual([]);
    expect(program!.blocks.data[0].span).toMatchObject({ path: "models/n.stan", line: 1, column: 1 });
  },
);

test("an include is searched for in the including file's directory, then on the include paths in order", () => {
  const files = {
    "one/lib/a.stan": "#include b.stan\n#include c.stan",
    "one/lib/b.stan": "int beside;",
    "one/b.stan": "int far;",
    "one/c.stan": "int first;",
    "two/c.stan": "int second;",
  };
  const { program } = analyzeWithFiles("data {\n#include lib/a.stan\n}", files, ["one", "two/"]);
  expect(program!.blocks.data.map((declaration: any) => declaration.symbol.name)).toEqual(["beside", "first"]);
});

test("an error in an included file shows that file's line", () => {
  const { diagnostics } = analyzeWithFiles("model {\n#include a.stan\n}", { "models/a.stan": "\n\ny = 1;" });
  expect(formatDiagnostic(diagnostics[0])).toMatch(/^models\/a.stan:3:1: .*\n {2}3 \| y = 1;/);
});

test("a missing include lists the paths searched", () => {
  const [error] = analyzeWithFiles("#include a.stan", {}, ["lib"]).diagnostics;
  expect(error.code).toBe("include-not-found");
  expect(error.message).toContain("models/a.stan, lib/a.stan");
});

test("a cycle is an error, even through different paths to one file", () => {
  const files = { "models/a.stan": "#include b.stan", "models/b.stan": "#include a.stan" };
  expect(analyzeWithFiles("#include a.stan", files).diagnostics).toMatchObject([{ code: "include-cycle" }]);
  const directive = "#include ../models/a.stan";
  expect(analyzeSource(directive, { readFile: () => directive }).diagnostics).toMatchObject([
    { code: "include-cycle" },
  ]);
});

test("exponentially many includes exceed the limit", () => {
  const readFile = (path: string) => (path === "30" ? "" : `#include ${Number(path) + 1}\n`.repeat(2));
  expect(analyzeSource("#include 1", { readFile }).diagnostics).toMatchObject([{ code: "too-large" }]);
});

test("check reads includes from disk, and reports an unreadable one", () => {
  const directory = mkdtempSync(join(tmpdir(), "stants-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  writeFileSync(join(directory, "n.stan"), "int n;");
  mkdirSync(join(directory, "directory.stan"));
  const path = join(directory, "main.stan");
  expect(check("data {\n#include n.stan\n}", { path })).toEqual([]);
  expect(check("data {\n#include n.stan\n}", { includePaths: [directory] })).toEqual([]);
  expect(check(`data {\n#include "${join(directory, "n.stan")}"\n}`)).toEqual([]);
  expect(check("#include directory.stan", { path })).toMatchObject([{ code: "include-unreadable" }]);
});
