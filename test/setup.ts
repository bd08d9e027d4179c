// Guards that apply to every test.
import { afterEach, expect } from "vitest";
import { passObservers } from "../src/ir/optimize.js";
import { verifyProcedure } from "../src/ir/verifier.js";
import { wasmFallbacks } from "../src/runtime/instance.js";

// This file runs again for each test file, and the modules that it imports do not.
passObservers.clear();
passObservers.add((step, unit, bind) => verifyProcedure(unit, unit.setup, bind, `in ${unit.name} after ${step}`));

afterEach(() => {
  const { count } = wasmFallbacks;
  wasmFallbacks.count = 0;
  expect(count, "evaluations in which WebAssembly failed and JavaScript succeeded").toBe(0);
});
