// A model has the same hierarchy however it is compiled, bound or sent to a worker.
import { expect, test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { sample } from "../../src/platform/node/sample.js";
import { deserializeModel } from "../../src/runtime/load-code.js";
import { createUserProject } from "../browser/project.js";
import { bind, computeOutputs, expectClose } from "../stan.js";
import { computeSiteOutputs } from "./support.js";

const project = createUserProject();

const SOURCE = `
  functions { real scale_by(real s, real c) { print("scale"); return s * c; } }
  data { matrix[2, 2] unused; tuple(real, complex) pair; int J; vector[J] y; real<lower=0> c; }
  transformed data { print("data"); real first = normal_rng(0, 1); real center = normal_rng(0, 1); }
  parameters { real<lower=0> tau; vector[J] x; }
  model { tau ~ normal(0, 1); x ~ normal(center, scale_by(tau, c)); y ~ normal(x, 3); }
  generated quantities { real drawn = center; }`;
const DATA = {
  unused: [
    [1, 2],
    [3, 4],
  ],
  pair: { 1: 1, 2: [2, 3] },
  J: 6,
  y: [1, -1, 2, 0, -2, 1],
  c: 2,
};
const POINT = [0, 1, 2, 3, 4, 5, 6];

test("every form of a model reads the same data and random numbers, and its hierarchy prints nothing", async () => {
  const lines: string[] = [];
  const options = { seed: 7, print: (line: string) => void lines.push(line) };
  const program = await compile(SOURCE);
  const model = program.bind(DATA, options);
  await project.compile(SOURCE);
  const module = (await import(`${project.directory}/model.ts`)).default;
  const models = [
    model,
    model.bindReference!()!,
    program.bind(DATA, { ...options, kernels: false }),
    (await compile(SOURCE, { optimise: false })).bind(DATA, options),
    deserializeModel(structuredClone(model.serialized), options),
    module.bind(DATA, options),
    deserializeModel(structuredClone(module.bind(DATA, options).serialized), options),
  ];
  const { drawn } = computeOutputs(model);
  lines.length = 0;
  for (const each of models)
    expectClose(computeSiteOutputs(each.getHierarchy(), POINT), [...POINT.slice(1).map((x) => x - drawn), 0.25], 1e-14);
  expect(lines).toEqual([]);
});

test("reparameterised draws do not depend on the thread count", async () => {
  const model = await bind(
    `parameters { real v; vector[9] x; } model { v ~ normal(0, 3); x ~ normal(0, exp(v / 2)); }`,
  );
  const [serial, parallel] = [
    await sample(model, { seed: 1, threads: 1 }),
    await sample(model, { seed: 1, threads: 2 }),
  ];
  expect(serial.reports.at(-1)!.reparameterized).toContainEqual(expect.objectContaining({ variable: "x" }));
  expect(parallel.draws("x.1")).toEqual(serial.draws("x.1"));
});

test("the heap grows for the outputs, and for the temporaries of an evaluation", async () => {
  const N = 100_000;
  const model = await bind(
    `data { int N; } parameters { real s; vector[N] x; } model { x ~ normal(cumulative_sum(reverse(cumulative_sum(x))), exp(s)); }`,
    { N },
  );
  const hierarchy = model.getHierarchy!()!;
  const [q, gradient] = [new Float64Array(N + 1).with(N, 1), new Float64Array(N + 1)];
  expect(computeSiteOutputs(hierarchy, q).slice(N - 2)).toEqual(Float64Array.of(-1, 0, 1));
  expect(hierarchy.addGradient(q, new Float64Array(N + 1).with(N, 1), gradient, Int32Array.of(0))).toBe(true);
  expect(gradient[0]).toBe(-2);
});

test("a method returns false where a function rejects, and works afterwards", async () => {
  const model = await bind(`
    functions { real get_scale(real s) { if (s <= 0) reject("s"); return s; } }
    parameters { real s, x; } model { x ~ normal(0, get_scale(s)); }`);
  const hierarchy = model.getHierarchy!()!;
  const [q, first, second] = [Float64Array.of(-1, 3), new Float64Array(2), new Float64Array(2)];
  expect([
    hierarchy.evaluate(q, first),
    hierarchy.addGradient(q, first, second, Int32Array.of(0, 1)),
    hierarchy.computePriorGradient(q, [0], first),
  ]).toEqual([false, false, false]);
  expect([...computeSiteOutputs(hierarchy, [2, 3])]).toEqual([3, 0.25]);
});

test("the prior gradient has the selected priors, with their truncation, and the Jacobian", async () => {
  const model = await bind(`
    parameters { real mu; real<lower=0> x; }
    model { mu ~ normal(1, 1); x ~ normal(mu, 1) T[0, ]; 5 ~ normal(x, 1); }`);
  const hierarchy = model.getHierarchy!()!;
  const computeFor = (siteIndices: number[]) => {
    const gradient = Float64Array.of(9, 9);
    hierarchy.computePriorGradient(Float64Array.of(0, Math.log(2)), siteIndices, gradient);
    return gradient;
  };
  expectClose(computeFor([]), [0, 1], 1e-14);
  expectClose(computeFor([0]), [1, 1], 1e-14);
  expectClose(computeFor([1]), [2 - Math.sqrt(2 / Math.PI), -3], 1e-14);
});

test("a hierarchy is bound once, and is disposed with its model", async () => {
  const model = await bind("parameters { real mu, x; } model { x ~ normal(mu, 1); }");
  const hierarchy = model.getHierarchy!()!;
  expect(model.getHierarchy!()).toBe(hierarchy);
  model.dispose();
  expect(() => computeSiteOutputs(hierarchy, [0, 0])).toThrow("disposed");
});
