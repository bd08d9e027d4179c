// vitest.config.ts substitutes a build of the sampler's WebAssembly that checks every array index.
import { expect, test } from "vitest";
import { LogDensity } from "../../src/inference/density/log-density.js";
import { SamplerWasm } from "../../src/inference/mcmc/kernels/wasm-instance.js";

const MAX_DEPTH = 10;

function setMetric(capacity: number, isDense: boolean, rank: number) {
  const { exports } = new SamplerWasm(new LogDensity({ dimension: 2 } as any), MAX_DEPTH, capacity);
  exports.commitMetric(isDense, rank, 0);
}

test.each([
  { access: "vector", isDense: true, rank: 0, requiredCapacity: 4 },
  { access: "scalar", isDense: false, rank: 1, requiredCapacity: 3 },
])("a $access read one element past the end of the metric traps", ({ isDense, rank, requiredCapacity }) => {
  expect(() => setMetric(requiredCapacity, isDense, rank)).not.toThrow();
  expect(() => setMetric(requiredCapacity - 1, isDense, rank)).toThrow(WebAssembly.RuntimeError);
});
