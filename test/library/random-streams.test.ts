// Saved runs recompute their generated quantities, so a generator's stream must never change.
import { expect, test } from "vitest";
import { LIBRARY } from "../../src/codegen/wasm/random.generated.js";
import { LAYER_WIDTHS } from "../../src/math/random/random-stream.js";
import { FIRST_FREE_ADDRESS, LAYER_WIDTHS_ADDRESS } from "../../src/abi/heap-layout.js";
import * as generators from "../../src/runtime/library/random/index.js";
import { bind } from "../stan.js";
import expectedDigests from "./fixtures/random-streams.json" with { type: "json" };
import { computeDigests, SOURCE } from "./random-streams.js";

test.each([true, false])("each generator gives its recorded draws, with kernels: %s", async (kernels) => {
  expect(computeDigests(await bind(SOURCE, { N: 5000 }, { kernels }), 1)).toEqual(expectedDigests);
});

test("only the hypergeometric generator is a call into JavaScript", () => {
  expect(Object.keys(generators).filter((name) => !(name in LIBRARY.exports))).toEqual(["hypergeometric_rng"]);
});

test("the heap's header has room for the normal generator's table", () => {
  expect(LAYER_WIDTHS_ADDRESS + LAYER_WIDTHS.length).toBeLessThanOrEqual(FIRST_FREE_ADDRESS);
});

test("an invalid argument in WebAssembly is reported with its function and value", async () => {
  const model = await bind(
    "parameters { real x; } generated quantities { real y = normal_rng(0, 1) + gamma_rng(x, 1); }",
  );
  expect(() => model.constrain([-2])).toThrow(/gamma_rng.*shape is -2, but must be positive and finite/);
});
