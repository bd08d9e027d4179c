import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { bind, computeGradient, expectClose } from "../stan.js";

const rows = JSON.parse(readFileSync(new URL("fixtures/hypergeometric.json", import.meta.url), "utf8"));
const program = await compile(`
  data { int P; int Q; }
  parameters { vector[P] a; array[Q] real b; real z; }
  model { target += hypergeometric_pFq(a, b, z); }`);
const createModel = (a: number[], b: number[]) => program.bind({ P: a.length, Q: b.length });

test.each<[number[], number[], number, number, number[]]>(rows)("pFq(%j, %j, %d)", (a, b, z, value, partials) => {
  const { lp, gradient } = computeGradient(createModel(a, b), [...a, ...b, z]);
  expectClose([lp], [value], 1e-11);
  expectClose(gradient, partials.map(Number), 1e-9);
});

test("a terminating series is summed at any z, with the partials that it has", async () => {
  const model = await bind("parameters { real z; } model { target += hypergeometric_3F2({-2., 1, 3}, {2., 4}, z); }");
  const { lp, gradient } = computeGradient(model, [5]);
  expectClose([lp, ...gradient], [1 - 0.75 * 5 + 0.2 * 25, -0.75 + 0.4 * 5], 1e-14);
});

test.each([
  [[1, 2], [3], 1.5, "diverges"],
  [[1, 2], [3], 1, "diverges"],
  [[1, 2], [], 0.1, "diverges"],
  [[1], [-2], 0.5, "lower parameter -2"],
  [[1, 1], [2, 2], -80, "cancel"],
  [[1], [1], 1000, "overflows"],
  [[NaN], [1], 1, "a[1] is NaN"],
])("pFq(%j, %j, %d) is rejected", (a, b, z, message) => {
  expect(() => createModel(a, b).logDensity([...a, ...b, z])).toThrow(message);
});
