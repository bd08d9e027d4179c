// Models written directly against the Model interface, so that the sampler is tested independently of the compiler.
import { expect } from "vitest";
import { LogDensity } from "../../src/inference/density/log-density.js";
import { createPoint } from "../../src/inference/density/point.js";
import { Nuts } from "../../src/inference/mcmc/kernels/nuts.js";
import { createDiagonalMetric, createOnesVector } from "../../src/inference/mcmc/metric.js";
import { Rng } from "../../src/math/random/rng.js";
import { sample } from "../../src/platform/node/sample.js";
import { summarizeColumn } from "../../src/posterior/statistics/index.js";
import type { Model, OutputVariable } from "../../src/runtime/model.js";
import { EvaluationError } from "../../src/support/errors.js";

export type Gradient = (position: Float64Array, out: Float64Array) => number;
export interface GeneratedQuantities {
  sizes: Record<string, number>;
  fill(position: Float64Array, rng: Rng, out: Float64Array): void;
}

/** Its parameters are x.1, x.2, ..., unconstrained. `generatedCalls` counts the runs of its generated quantities. */
export function createMockModel(dimension: number, gradient: Gradient, generated?: GeneratedQuantities) {
  const columns: string[] = [];
  const variables: OutputVariable[] = [];
  for (const [name, columnCount] of Object.entries({ x: dimension, ...generated?.sizes })) {
    const block = name === "x" ? "parameters" : "generated quantities";
    variables.push({ name, block, shape: [[columnCount]], firstColumn: columns.length, columnCount });
    for (let i = 1; i <= columnCount; i++) columns.push(`${name}.${i}`);
  }
  const model: Model & { generatedCalls: number } = {
    dimension,
    columns,
    variables,
    generatedCalls: 0,
    gradientCost: 10 * dimension,
    serialized: undefined as any,
    gradient: gradient as any,
    logDensity: (position) => gradient(Float64Array.from(position), new Float64Array(dimension)),
    constrain(position, options = {}) {
      const out = options.out ?? new Float64Array(options.generated === false ? dimension : columns.length);
      out.set(position);
      if (!generated || options.generated === false) return out;
      model.generatedCalls++;
      try {
        generated.fill(position as Float64Array, new Rng(options.seed ?? 0), out.subarray(dimension));
      } catch (error) {
        if (!(error instanceof EvaluationError) || !options.onFailure) throw error;
        out.fill(NaN, dimension);
        options.onFailure(error);
      }
      return out;
    },
  };
  return model;
}

export const sampleDensity = (dimension: number, gradient: Gradient, options = {}) =>
  sample(createMockModel(dimension, gradient), { seed: 1, threads: 1, ...options });

export const createNormalGradient =
  (scales: number[]): Gradient =>
  (position, out) => {
    let logDensity = 0;
    for (let i = 0; i < scales.length; i++) {
      const z = position[i] / scales[i];
      out[i] = -z / scales[i];
      logDensity -= 0.5 * z * z;
    }
    return logDensity;
  };

/** A parabolic ridge: q[0] is standard normal, and q[1] is normal(q[0]², 0.1). */
export const computeRidgeGradient: Gradient = (q, out) => {
  const residual = q[1] - q[0] ** 2;
  out[1] = -100 * residual;
  out[0] = -q[0] - 2 * q[0] * out[1];
  return -0.5 * q[0] ** 2 - 50 * residual ** 2;
};

export function createNuts(position: number[], gradient: Gradient, rng: Rng) {
  const density = new LogDensity(createMockModel(position.length, gradient));
  const start = createPoint(position.length);
  start.position.set(position);
  density.evaluate(start);
  return new Nuts(start, density, createDiagonalMetric(createOnesVector(position.length)), rng, 10);
}

/** Within four Monte Carlo standard errors. */
export function expectMean(chains: Float64Array[], f: (x: number) => number, expected: number) {
  const { mean, mcse } = summarizeColumn(chains.map((chain) => chain.map(f)));
  expect(Math.abs(mean - expected)).toBeLessThan(4 * mcse);
}

export const poolChains = (chains: Float64Array[]): number[] => chains.flatMap((chain) => [...chain]);
export const computeMean = (values: number[]): number => values.reduce((a, b) => a + b) / values.length;
