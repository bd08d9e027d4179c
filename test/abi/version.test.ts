import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { appendMissingExports, UNVERSIONED_IMPORTS } from "../../scripts/unversioned-imports.js";
import { ENTRY_NAMES, HIERARCHY_ENTRY_NAMES } from "../../src/abi/entries.js";
import * as heapLayout from "../../src/abi/heap-layout.js";
import { ALGEBRAIC_METHODS, COMPOSITE_FIELDS, DIFFERENTIAL_METHODS, PRIMITIVES } from "../../src/abi/primitives.js";
import { CALIBRATION_BLOCK, MARKER_NAMES } from "../../src/abi/profile.js";
import { ABI_VERSION } from "../../src/abi/version.js";
import * as wasmText from "../../src/abi/wasm-text.js";
import { Heap } from "../../src/runtime/heap.js";
import { Host } from "../../src/runtime/host.js";
import * as library from "../../src/runtime/library/index.js";
import { IntegrandForm, SignalKind, TRACE_ENTRY_LENGTH } from "../../src/support/numerics/signals.js";
import { createUserProject } from "../browser/project.js";

const project = createUserProject();
const RECOMPILE_MESSAGE =
  /^[\w$ [\]]+: This module was compiled by another version of stants .* Compile its Stan program again/m;

function describeAbi() {
  const listMembers = (instance: object) =>
    [...Object.keys(instance), ...Object.getOwnPropertyNames(Object.getPrototypeOf(instance))].filter(
      (name) => name !== "constructor",
    );
  const heap = new Heap(heapLayout.FIRST_FREE_ADDRESS);
  const lines = [
    ...Object.entries(heapLayout).map(([name, value]) => `layout ${name} = ${value}`),
    ...Object.entries(library).map(([name, { length }]) => `library ${name}, arity ${length}`),
    ...Object.entries(COMPOSITE_FIELDS).map(([kind, fields]) => `fields ${kind}: ${fields.join(", ")}`),
    ...Object.entries(PRIMITIVES).map(([name, signature]) => `primitive ${name} ${JSON.stringify(signature)}`),
    `methods ${DIFFERENTIAL_METHODS.join(", ")}; ${ALGEBRAIC_METHODS.join(", ")}`,
    `markers ${MARKER_NAMES.join(", ")}; calibration block ${CALIBRATION_BLOCK}`,
    `entries ${[...ENTRY_NAMES, ...HIERARCHY_ENTRY_NAMES].join(", ")}`,
    ...Object.entries(wasmText).map(([name, value]) => `encoding ${name} = ${value}`),
    `integrands ${JSON.stringify([IntegrandForm, SignalKind, TRACE_ENTRY_LENGTH])}`,
    ...listMembers(heap).map((name) => `heap ${name}`),
    ...listMembers(new Host(heap, () => new Float64Array())).map((name) => `host ${name}`),
  ];
  return `${lines.sort().join("\n")}\n`;
}

test("the heap layout, library exports and host members are those recorded for ABI_VERSION", async () => {
  const path = join(import.meta.dirname, `version-${ABI_VERSION}.txt`);
  // Only a new version is recorded as a snapshot, so `vitest --update` cannot accept a change to an existing one.
  if (!existsSync(path)) return expect(describeAbi()).toMatchFileSnapshot(path);
  const advice = `The ABI has changed. Increment ABI_VERSION, delete ${path}, and run this test to record the new version`;
  expect(describeAbi(), advice).toBe(readFileSync(path, "utf8"));
});

/** Returns the standard error of a Node process that runs `source` as a module of the user's project. */
/** Node would first print the line of the error, which in a bundle is longer than a pipe's buffer. */
const PRINT_ERROR = `process.on("uncaughtException", (error) => console.error(String(error)));`;
const runModule = (source: string) =>
  spawnSync(process.execPath, ["--input-type=module-typescript"], {
    input: PRINT_ERROR + source,
    cwd: project.directory,
    encoding: "utf8",
  }).stderr;

test("a module of another version is told to recompile, even if its library functions no longer exist", async () => {
  await project.compile("parameters { real<lower=0> x; } model { target += -lgamma(x); }");
  const source = readFileSync(join(project.directory, "model.ts"), "utf8");
  expect(source).toContain("lgamma");
  expect(runModule(source)).toBe("");
  const otherSource = source.replace(/abiVersion: \d+/, "abiVersion: 9999").replaceAll("lgamma", "removedFunction");
  expect(runModule(otherSource)).toMatch(RECOMPILE_MESSAGE);
  writeFileSync(join(project.directory, "model.ts"), otherSource);
  expect(runModule(await project.bundle(`export { default } from "./model.ts";`))).toMatch(RECOMPILE_MESSAGE);
});

test("a module without a version is told to recompile, in Node and in a bundle", async () => {
  const source = `import { defineProgram } from "stants/runtime";
    import { ${UNVERSIONED_IMPORTS} } from "stants/library";
    export default defineProgram({ build() {}, library: { ${UNVERSIONED_IMPORTS} }, dataBlock: [] });`;
  expect(runModule(source)).toMatch(RECOMPILE_MESSAGE);
  expect(runModule(await project.bundle(source))).toMatch(RECOMPILE_MESSAGE);
});

test("names that the library no longer has are exported as undefined", async () => {
  const path = join(project.directory, "library.mjs");
  writeFileSync(path, "export const lgamma = 1;\n");
  appendMissingExports(path, ["lgamma"]);
  const expected = { ...Object.fromEntries(UNVERSIONED_IMPORTS.map((name) => [name, undefined])), lgamma: 1 };
  expect({ ...(await import(path)) }).toStrictEqual(expected);
});
