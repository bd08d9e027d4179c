import { describe, expect, test } from "vitest";
import { Rng } from "../../src/math/random/rng.js";
import { Rejection } from "../../src/support/errors.js";
import { cases } from "./generator-cases.js";
import { library, stanNames } from "./table.js";

function computeCdf(name: string, y: number, args: number[]): number {
  if (`${name}_lcdf` in library) return Math.exp(library[`${name}_lcdf`](y, ...args));
  let sum = 0;
  const min = name === "hypergeometric" ? Math.max(0, args[0] - args[2]) : 0;
  for (let n = min; n <= y; n++) sum += Math.exp(library[`${name}_lpmf`](n, ...args));
  return sum;
}

const DRAW_COUNT = 20000;

describe("each generator follows its distribution", () => {
  test.each(Object.keys(cases))("%s", (name) => {
    const rng = new Rng(1);
    for (const args of cases[name]) {
      const draws = Float64Array.from({ length: DRAW_COUNT }, () => library[`${name}_rng`](rng, ...args)).sort();
      if (`${name}_lpmf` in library) expect(draws.every(Number.isInteger)).toBe(true);
      for (const level of [0.002, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 0.998]) {
        const y = draws[level * DRAW_COUNT];
        const p = computeCdf(name, y, args);
        const count = draws.findLastIndex((x) => x <= y) + 1;
        const tolerance = 4.5 * Math.sqrt(DRAW_COUNT * p * Math.abs(1 - p)) + 1;
        expect(Math.abs(count - DRAW_COUNT * p), `${name}_rng(${args}) at ${y}`).toBeLessThan(tolerance);
      }
    }
  });
});

test("every generator is covered", () => {
  const generators = stanNames.filter((name) => name.endsWith("_rng"));
  expect(generators.sort()).toEqual(
    Object.keys(cases)
      .map((name) => `${name}_rng`)
      .sort(),
  );
});

test("every generator rejects NaN in each argument", () => {
  for (const [name, [args]] of Object.entries(cases)) {
    for (let i = 0; i < args.length; i++) {
      expect(() => library[`${name}_rng`](new Rng(1), ...args.with(i, NaN)), `${name}, ${i}`).toThrow(Rejection);
    }
  }
});
