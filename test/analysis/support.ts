import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { WaicAccumulator, computeWaic } from "../../src/posterior/statistics/index.js";
import type { Rng } from "../../src/math/random/rng.js";

export const reference = JSON.parse(readFileSync(new URL("fixtures/reference.json", import.meta.url), "utf8"));

export const toChains = (rows: number[][]) => rows.map((row) => Float64Array.from(row));

export function expectClose(actual, expected, tolerance = 1e-10) {
  const expectedValues = [expected].flat();
  const actualValues = typeof actual === "number" ? [actual] : [...actual];
  expect(actualValues).toHaveLength(expectedValues.length);
  actualValues.forEach((value, i) =>
    expect(Math.abs(value - expectedValues[i]), `${value} for ${expectedValues[i]}`).toBeLessThanOrEqual(
      tolerance * Math.abs(expectedValues[i]),
    ),
  );
}

/** Stationary standard normal chains with lag-one correlation `phi`. */
export function simulateNormalChains(rng: Rng, chainCount: number, drawCount: number, phi = 0) {
  return Array.from({ length: chainCount }, () => {
    let x = rng.normal();
    return new Float64Array(drawCount).map(() => (x = phi * x + Math.sqrt(1 - phi * phi) * rng.normal()));
  });
}

/** `logLik[observation][chain][draw]` */
export function computeWaicFromArrays(logLik: Float64Array[][]) {
  const states = logLik[0].map((chain, c) => {
    const accumulator = new WaicAccumulator(logLik.length);
    const row = new Float64Array(logLik.length + 1);
    for (let s = 0; s < chain.length; s++) {
      for (let i = 0; i < logLik.length; i++) row[i + 1] = logLik[i][c][s];
      accumulator.addDraw(row, 1);
    }
    return structuredClone(accumulator.getState());
  });
  return computeWaic(states);
}
