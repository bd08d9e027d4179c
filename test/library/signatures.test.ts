// Every library function passes code generation, with its arguments as parameters. The signatures of a family share one
// lowering, so a sample of them is tested.
import { expect, test } from "vitest";
import { isUnsupported } from "../../scripts/functions.js";
import { getLibraryNames, getLibrarySignatures, isHigherOrderFunction } from "../../src/checker/library/index.js";
import { emitOptimizedForm } from "../../src/compiler/generate-code.js";
import { lowerProgram } from "../../src/lower/program.js";
import { compile } from "../../src/platform/node/compile.js";
import { checkValidProgram } from "../checker/support.js";
import { createCallingProgram } from "./calls.js";

/** Selects up to `count` evenly spaced items, including the last. */
const selectEvenly = <T>(items: readonly T[], count: number) => [
  ...new Set(Array.from({ length: count }, (_, k) => items[Math.ceil(((k + 1) * items.length) / count) - 1])),
];

test.each(getLibraryNames().filter((name) => !isHigherOrderFunction(name) && !isUnsupported(name)))("%s", (name) => {
  const createProgram = (count: number) =>
    checkValidProgram(createCallingProgram(name, selectEvenly(getLibrarySignatures(name, 1), count)));
  expect(() => lowerProgram(createProgram(4))).not.toThrow();
  expect(emitOptimizedForm(lowerProgram(createProgram(1))).wasmText).toBeDefined();
});

test("the Laplace approximation is reported as unsupported, with its name and line", async () => {
  const source = `functions { matrix K(real s) { return [[s]]; } }
    parameters { real s; }
    model { target += laplace_marginal_poisson_log_lpmf({1} | {1}, [0]', 1, K, (s,)); }`;
  await expect(compile(source)).rejects.toThrow(
    /3:\d+: error: stants does not support laplace_marginal_poisson_log_lpmf/,
  );
});
