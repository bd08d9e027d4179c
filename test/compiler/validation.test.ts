// Translation validation. A miscompilation is simulated by pairing one program's optimised form with another's reference.
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import * as stants from "../../dist/index.js";
import { ABI_VERSION } from "../../src/abi/version.js";
import { ProgressLine } from "../../src/cli/progress.js";
import { runInDirectory } from "../../src/cli/saved-run.js";
import { readManifest } from "../../src/io/run/manifest.js";
import { readFit } from "../../src/platform/node/saved-run.js";
import { RunWriter } from "../../src/io/run/writer.js";
import { deserializeModel } from "../../src/runtime/load-code.js";
import { resolveSampleOptions } from "../../src/inference/mcmc/settings.js";
import { createScratchDirectory } from "../scratch.js";

const createSource = (model: string, generated = "2 * x") =>
  `parameters { real x; } model { ${model} } generated quantities { real y = ${generated}; }`;
const CORRECT_SOURCE = createSource("x ~ normal(9, 0.5);");
const bindSource = async (source: string, options = {}) => (await stants.compile(source)).bind({}, options);

async function serializeMiscompiled(wrongSource: string) {
  const [wrong, correct] = await Promise.all([wrongSource, CORRECT_SOURCE].map((source) => bindSource(source)));
  return { ...wrong.serialized, referenceCode: correct.serialized.referenceCode };
}

async function bindMiscompiled(wrongSource: string) {
  const { code, referenceCode, wasmText } = await serializeMiscompiled(wrongSource);
  const [build, buildReference] = [code, referenceCode].map((text) => new Function(`return ${text}`)());
  const { defineProgram } = await import("../../dist/runtime.js");
  const library = await import("../../dist/library.js");
  return defineProgram({
    abiVersion: ABI_VERSION,
    build,
    buildReference,
    code,
    referenceCode,
    wasmText,
    library,
    dataBlock: [],
  }).bind({});
}

const findMessage = ({ warnings }) => warnings.find(({ code }) => code === "miscompilation")?.message;
const WRONG_NEAR_MODE = createSource("x ~ normal(x > 5 ? 8 : 9, 0.5);");

describe("a mismatch gives the reference form's result, and a message", () => {
  test.each([
    [
      "the gradient at the start",
      createSource("x ~ normal(8, 0.5);"),
      /the log density is \S+ optimised and \S+ unopt/,
    ],
    ["the gradient at the result", WRONG_NEAR_MODE, /the log density is/],
    ["a generated quantity", createSource("x ~ normal(9, 0.5);", "3 * x"), /y is 2\d\S+ optimised and 1\d\S+ unopt/],
    ["a rejection of every point", createSource('reject("never");'), /only the optimised code fails .*never/],
  ])("in %s, on any number of threads", async (_, wrongSource, expectedMessage) => {
    const reference = (await stants.compile(CORRECT_SOURCE, { optimise: false })).bind({}, { kernels: false });
    const expected = await stants.sample(reference, { seed: 1, draws: 200 });
    const model = await bindMiscompiled(wrongSource);
    // With a signal, every chain runs on a worker.
    for (const options of [{ threads: 1 }, { threads: 2, signal: new AbortController().signal }]) {
      const fit = await stants.sample(model, { seed: 1, draws: 200, ...options });
      expect(findMessage(fit)).toMatch(expectedMessage);
      expect(fit.draws("y")).toEqual(expected.draws("y"));
    }
  });

  test("in optimize, laplace and generate", async () => {
    const model = await bindMiscompiled(WRONG_NEAR_MODE);
    const optimum = await stants.optimize(model, { seed: 1 });
    expect([optimum.value("x"), findMessage(optimum)]).toEqual([expect.closeTo(9, 4), expect.any(String)]);
    const fit = await stants.laplace(model, { seed: 1, calculateLp: false });
    expect([fit.summary().rows.at(-1)!.mean, findMessage(fit)]).toEqual([expect.closeTo(18, 0), expect.any(String)]);
    const generated = await stants.generate(await bindMiscompiled(createSource("", "3 * x")), fit);
    expect(findMessage(generated)).toMatch(/y is/);
    expect(generated.draws("y")).toEqual(fit.draws("y"));
  });

  test.each(["bfgs", "newton"] as const)("in optimize by %s, and its iterates", async (algorithm) => {
    const optimum = await stants.optimize(await bindMiscompiled(WRONG_NEAR_MODE), {
      algorithm,
      seed: 1,
      saveIterations: true,
    });
    expect([optimum.iterates.at(-1)!.values.x, findMessage(optimum)]).toEqual([
      expect.closeTo(9, 4),
      expect.any(String),
    ]);
    expect(optimum.iterates).toHaveLength(optimum.iterations + 1);
  });

  test.each([WRONG_NEAR_MODE, createSource('reject("x");')])("in logProb, for %s", async (source) => {
    const result = await stants.logProb(await bindMiscompiled(source), { unconstrainedParams: [10] });
    expect([result.rows[0].lp, findMessage(result)]).toEqual([-2, expect.any(String)]);
  });

  test.each(["pathfinder", "variational"])("in %s, which also calls logDensity", async (name) => {
    const model = await bindSource(CORRECT_SOURCE);
    const logDensity = model.logDensity.bind(model);
    model.logDensity = (q, options) => logDensity(q, options) + q[0];
    const fit = await stants[name](model, { seed: 1 });
    expect(findMessage(fit)).toMatch(/the log density is/);
    expect(fit.summary({ variables: ["x"] }).rows[0].mean).toBeCloseTo(9, 0);
  });

  const { directory } = createScratchDirectory();

  test("in a run directory, which records it", async () => {
    const model = deserializeModel(await serializeMiscompiled(WRONG_NEAR_MODE));
    const settings = resolveSampleOptions({ seed: 1, chains: 2 });
    const sources = new Map([[join(directory, "model.stan"), CORRECT_SOURCE]]);
    const contents = {
      sources,
      includePaths: [],
      formatDataChunks: () => ["{}"],
      large: [],
      unsaved: [],
      parameters: ["x"],
    };
    const writer = new RunWriter({ ...contents, settings }, join(directory, "run"));
    await runInDirectory({ model, settings, threads: 1, progress: new ProgressLine(2) }, writer, false);
    const fit = await readFit(writer.directory);
    expect([fit.drawsPerChain, fit.summary({ variables: ["x"] }).rows[0].mean]).toEqual([1000, expect.closeTo(9, 1)]);
    expect(findMessage(fit)).toContain(readManifest(writer.directory).mismatch);
  });
});

describe("there is no false positive", () => {
  test("where the program amplifies rounding errors", async () => {
    const model = await bindSource(`transformed data { vector[50] t = linspaced_vector(50, 1, 7); }
      parameters { real<lower=1, upper=2> s; }
      model { target += sin(1e13 * sum(t / s)) / 1e3; }`);
    const [reference, gradient] = [model.bindReference!()!, new Float64Array(1)];
    const differences = [0.1, 0.2, 0.3, 0.4, 0.5].map(
      (u) => model.gradient([u], gradient) - reference.gradient([u], gradient),
    );
    expect(Math.max(...differences.map(Math.abs))).toBeGreaterThan(1e-6);
    for (let seed = 1; seed <= 10; seed++)
      expect(findMessage(await stants.sample(model, { seed, chains: 1, draws: 4, fixedParam: true }))).toBeUndefined();
  });

  test("where both forms reject, or have a density of zero", async () => {
    const model = await bindSource(createSource('if (x < 0) reject("x"); x ~ uniform(1, 1.5);', "normal_rng(0, -x)"));
    expect(findMessage(await stants.sample(model, { seed: 1, draws: 20 }))).toBeUndefined();
  });
});

test("validation prints nothing", async () => {
  const print = vi.fn();
  const source = 'transformed data { print("data"); } generated quantities { print("draw"); real y = 1; }';
  await stants.sample(await bindSource(source, { print }), { seed: 1, chains: 1, draws: 2 });
  expect(print.mock.calls.flat()).toEqual(["data", "draw", "draw"]);
});
