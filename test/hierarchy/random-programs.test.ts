// Set STANTS_PROGRAMS to "first..last" to try more programs than these few.
import { expect, test } from "vitest";
import { checkOrThrow } from "../../src/compiler/compile.js";
import { emitHierarchyForm } from "../../src/compiler/generate-code.js";
import { Rng } from "../../src/math/random/rng.js";
import { compile } from "../../src/platform/node/compile.js";
import type { Hierarchy } from "../../src/runtime/hierarchy.js";
import { getUnconstrainedRanges } from "../../src/runtime/unconstrained-names.js";
import { createRandomLikelihood } from "../compiler/random-likelihood.js";
import { createRandomProgram } from "../compiler/random-program.js";
import { computeGradient, expectClose } from "../stan.js";
import { createRandomHierarchy } from "./random-hierarchy.js";
import { computeDot, computeSiteOutputs, differentiate, drawVector, FIRST_SEED, LAST_SEED } from "./support.js";

const SEEDS = Array.from({ length: LAST_SEED - FIRST_SEED + 1 }, (_, k) => FIRST_SEED + k);

function computeSiteGradient(hierarchy: Hierarchy, q: Float64Array, adjoints: Float64Array) {
  // The method adds to what is there.
  const gradient = new Float64Array(q.length).fill(1);
  expect(hierarchy.addGradient(q, adjoints, gradient, Int32Array.from(q.keys()))).toBe(true);
  return gradient.map((x) => x - 1);
}

test.each(SEEDS)("the sites of hierarchy %i have correct gradients, with and without optimisation", async (seed) => {
  const { source, data, latentNames } = createRandomHierarchy(seed);
  const models = [
    (await compile(source)).bind(data),
    (await compile(source, { optimise: false })).bind(data, { kernels: false }),
  ];
  const [hierarchy, reference] = models.map((model) => model.getHierarchy!()!);
  const conditionalNames = hierarchy.sites.flatMap(({ variables, hyperparameters }) =>
    hyperparameters.length > 0 ? variables : [],
  );
  expect(conditionalNames).toEqual(expect.arrayContaining(latentNames));
  expect(hierarchy.terms).toEqual(reference.terms);

  const rng = new Rng(seed);
  const [q, direction] = [0.4, 1].map((scale) => drawVector(rng, models[0].dimension, scale));
  const adjoints = drawVector(rng, hierarchy.outputCount);
  expectClose(computeSiteOutputs(hierarchy, q), computeSiteOutputs(reference, q), 1e-10, "outputs");
  const gradient = computeSiteGradient(hierarchy, q, adjoints);
  expectClose(gradient, computeSiteGradient(reference, q, adjoints), 1e-9, "gradient");
  const expected = differentiate((point) => computeDot(computeSiteOutputs(hierarchy, point), adjoints), q, direction);
  expectClose([computeDot(gradient, direction)], [expected], 1e-6, "finite differences");

  // Without observations, a latent variable's gradient is that of its priors and of the Jacobian.
  const priorModel = (await compile(source)).bind({ ...data, N: 0, g: [], count: [], y: [] });
  expect(hierarchy.computePriorGradient(q, [...hierarchy.sites.keys()], gradient)).toBe(true);
  for (const name of latentNames) {
    const { start, length } = getUnconstrainedRanges(priorModel).get(name)!;
    expectClose(
      gradient.slice(start, start + length),
      computeGradient(priorModel, q).gradient.slice(start, start + length),
      1e-9,
      name,
    );
  }
});

test("a hierarchy form can be generated for random programs of the other kinds", () => {
  const sources = SEEDS.flatMap((seed) => [
    createRandomProgram(seed),
    createRandomLikelihood(seed),
    createRandomLikelihood(seed, true),
  ]);
  const forms = sources.flatMap(({ source }) => emitHierarchyForm(checkOrThrow(source, {}).program)?.form ?? []);
  expect(forms.length).toBeGreaterThan(0);
  for (const { code } of forms) expect(new Function(`return ${code}`)()).toBeTypeOf("function");
}, 0);
