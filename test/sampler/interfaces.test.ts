// A chain needs nothing of its sampler but `TransitionKernel` and `Adaptation`.
import { expect, test } from "vitest";
import { createPoint } from "../../src/inference/density/point.js";
import { Chain, type SamplerFactory } from "../../src/inference/mcmc/chain.js";
import { createInitialMetric } from "../../src/inference/mcmc/tuning/initial-metric.js";
import { resolveSampleOptions } from "../../src/inference/mcmc/settings.js";
import { Rng } from "../../src/math/random/rng.js";
import { NUTS_COLUMNS } from "../../src/posterior/draws/output-rows.js";
import { computeMean, createMockModel, createNormalGradient } from "./models.js";

/** Random-walk Metropolis in one dimension, whose warmup aims for an acceptance probability of 0.44. */
const createMetropolisSampler: SamplerFactory = (density, settings) => {
  const rng = new Rng(settings.seed);
  let proposal = createPoint(1);
  const kernel = {
    density,
    current: createPoint(1),
    metric: createInitialMetric(1, settings),
    columns: new Float64Array(NUTS_COLUMNS.length),
    transition({ stepSize }) {
      proposal.position[0] = kernel.current.position[0] + stepSize * rng.normal();
      density.evaluate(proposal);
      const acceptance = Math.min(1, Math.exp(proposal.logDensity - kernel.current.logDensity));
      if (rng.uniform() < acceptance) [kernel.current, proposal] = [proposal, kernel.current];
      kernel.columns.set([kernel.current.logDensity, acceptance, stepSize]);
    },
    getState: () => ({ position: kernel.current.position, rng: rng.state, metric: kernel.metric }),
  };
  density.evaluate(kernel.current);
  const state = { iteration: 0, length: 2000, stepSize: 1, maxDepth: 0 };
  const adapt = () => (state.stepSize *= Math.exp((kernel.columns[1] - 0.44) / Math.sqrt(++state.iteration)));
  return { kernel, adaptation: { state, adapt } };
};

test("a chain runs a kernel and an adaptation that are not Hamiltonian", () => {
  const model = createMockModel(1, createNormalGradient([10]));
  const chain = new Chain(createMetropolisSampler, model, resolveSampleOptions({ seed: 1, draws: 20_000 }), 1);
  while (!chain.runSlice());

  const { stored, statistics } = chain.getResult();
  const rowLength = NUTS_COLUMNS.length + 1;
  const getColumn = (column: number) => [...stored.filter((_, index) => index % rowLength === column)];
  expect(statistics).toMatchObject({ warmupIterations: 2000, gradientEvaluations: 22_001 });
  expect(computeMean(getColumn(1))).toBeCloseTo(0.44, 1);
  expect(computeMean(getColumn(rowLength - 1).map((x) => (x / 10) ** 2))).toBeCloseTo(1, 1);
});
