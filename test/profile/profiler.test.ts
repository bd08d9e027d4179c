// The timings of whole runs.
import { expect, test, vi } from "vitest";
import { checkGradient, generate, laplace, optimize, pathfinder, variational } from "../../src/inference/index.js";
import { formatProfileCsv } from "../../src/io/profile-csv.js";
import { sample } from "../../src/platform/node/sample.js";
import { deserializeModel } from "../../src/runtime/load-code.js";
import type { Model } from "../../src/runtime/model.js";
import { InstrumentedModel } from "../../src/runtime/profile/instrumented-model.js";
import { Profiler } from "../../src/runtime/profile/profiler.js";
import type { ProfileTiming } from "../../src/runtime/profile/timing.js";
import { Rejection, ResourceLimitError } from "../../src/support/errors.js";
import { bind, expectClose } from "../stan.js";
import { installWorkClock, restoreClockAfterEach } from "./clock.js";

restoreClockAfterEach();

const SOURCE = `
transformed data { real center; profile("data") { center = normal_rng(0, 1); } }
parameters { real a; real<lower=0> s; }
transformed parameters { real b; profile("transform") { b = a * s; } }
model {
  profile("prior") { s ~ lognormal(0, 0.3); }
  for (n in 1 : 3) profile("likelihood") { a ~ normal(center, s); }
}
generated quantities { real y; profile("generated") { y = normal_rng(b, 1); } }`;

const removeProfileBlocks = (source: string) => source.replace(/profile\("\w+"\) /g, "");
const getCalls = (profiles: readonly ProfileTiming[]) =>
  Object.fromEntries(
    profiles.map(({ name, autodiffCalls, noAutodiffCalls }) => [name, [autodiffCalls, noAutodiffCalls]]),
  );

/** Evaluates the gradient at each of `points`, for a model with one parameter. */
function profileGradients(model: Model, points: readonly number[]) {
  const profiler = Profiler.create(model)!;
  for (const point of points) {
    try {
      profiler.profileCallback(() => model.gradient([point], new Float64Array(1)));
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
    }
  }
  return profiler.computeTimings();
}

test("profile blocks change neither the code that runs nor the draws", async () => {
  const [model, unprofiled] = [await bind(SOURCE), await bind(removeProfileBlocks(SOURCE))];
  expect({ ...model.serialized, instrumentedForm: undefined }).toEqual(unprofiled.serialized);
  const options = { seed: 1, chains: 2, draws: 50, threads: 1 };
  const [fit, unprofiledFit] = [await sample(model, options), await sample(unprofiled, options)];
  for (const name of ["a", "y", "lp__"]) expect(fit.draws(name)).toEqual(unprofiledFit.draws(name));
  expect(unprofiledFit.profiles).toEqual([]);
});

test("a fit counts every gradient and draw of its chains, and transformed data once", async () => {
  const fit = await sample(await bind(SOURCE), { seed: 1, chains: 2, draws: 300, threads: 1 });
  const { transform, ...calls } = getCalls(fit.profiles);
  const count = fit.gradientEvaluations;
  expect(calls).toEqual({ data: [0, 1], prior: [count, 0], likelihood: [3 * count, 0], generated: [0, 600] });
  expect(transform[0]).toBe(count);
  expect(transform[1]).toBeGreaterThanOrEqual(600);
  for (const timing of fit.profiles) expect(timing.totalSeconds).toBe(timing.forwardSeconds + timing.reverseSeconds);
});

test("concurrent runs of one model have their own timings", async () => {
  const model = await bind(SOURCE);
  const fits = await Promise.all([1, 2].map((seed) => sample(model, { seed, chains: 2, draws: 100, threads: 1 })));
  for (const fit of fits) expect(getCalls(fit.profiles).prior).toEqual([fit.gradientEvaluations, 0]);
  expect(model.observer).toBeUndefined();
});

test("each of the other algorithms has timings", async () => {
  const model = await bind(SOURCE);
  const optimum = await optimize(model, { seed: 1 });
  expect(getCalls(optimum.profiles)).toMatchObject({ prior: [optimum.gradientEvaluations, 0], generated: [0, 1] });
  const draws = await laplace(model, { seed: 1, draws: 40 });
  for (const fit of [
    draws,
    await pathfinder(model, { seed: 1, numPsisDraws: 40 }),
    // The mean of the approximation has a row too.
    await variational(model, { seed: 1, outputSamples: 39 }),
  ]) {
    const { data, prior, likelihood, generated } = getCalls(fit.profiles);
    expect([data, prior[0], generated]).toEqual([[0, 1], fit.gradientEvaluations, [0, 40]]);
    expect(prior[1]).toBeGreaterThanOrEqual(40);
    expect(likelihood).toEqual(prior.map((count) => 3 * count));
  }
  expect(getCalls((await generate(model, draws)).profiles)).toEqual({
    data: [0, 1],
    transform: [0, 40],
    generated: [0, 40],
  });
  expect(getCalls((await checkGradient(model, { seed: 1 })).profiles).prior).toEqual([2, 4]);
});

test("a sharded gradient counts once", async () => {
  const source = `functions {
      real f(array[] real y, int first, int last, real a) { profile("slice") { return -sum(exp(a * to_vector(y))); } }
    }
    data { array[40000] real y; } parameters { real a; }
    model { profile("prior") { a ~ std_normal(); } target += reduce_sum(f, y, 1, a); }`;
  const model = await bind(source, { y: Array.from({ length: 40_000 }, (_, k) => Math.sin(k)) });
  const runInShard = vi.spyOn(model, "runInShard");
  const fit = await sample(model, { seed: 1, chains: 1, warmup: 20, draws: 10, threads: 1 });
  expect(runInShard.mock.calls.length).toBeGreaterThan(2 * fit.gradientEvaluations);
  expect(getCalls(fit.profiles)).toEqual({ prior: [fit.gradientEvaluations, 0], slice: [fit.gradientEvaluations, 0] });
});

const SINES = `parameters { real a; } model {
  profile("one") { target += sin(a); }
  target += sin(2 * a);
  profile("two") { target += sin(3 * a) + sin(4 * a); }
}`;

test("a sample of 20,000 evaluations gives their exact times", async () => {
  installWorkClock();
  const recordEvaluation = vi.spyOn(InstrumentedModel.prototype, "recordEvaluation");
  const points = Array.from({ length: 20_000 }, (_, k) => k);
  const model = deserializeModel(structuredClone((await bind(SINES)).serialized));
  expect(profileGradients(model, points).map(Object.values)).toEqual([
    ["one", 40_000, 20_000, 20_000, 20_000, 0],
    ["two", 80_000, 40_000, 40_000, 20_000, 0],
  ]);
  expect(new Set(recordEvaluation.mock.calls.map(([{ q }]) => q[0])).size).toBe(126);
});

test("blocks share the time of work that the running code does once for both", async () => {
  installWorkClock();
  const source = `parameters { real a; } model { profile("p") { target += sin(a); } profile("q") { target += a * sin(a); } }`;
  const timings = profileGradients(await bind(source), Array(100).fill(1));
  expect(timings.map(({ totalSeconds }) => totalSeconds)).toEqual([100, 100]);
});

test("a clock that is coarser than an evaluation still divides its time", async () => {
  installWorkClock(0, 101);
  const [one, two] = profileGradients(await bind(SINES), Array(5000).fill(1));
  expect([one.autodiffCalls, two.autodiffCalls]).toEqual([5000, 5000]);
  // About 32 effective samples of 10 ticks estimate a fraction of 1/4 with a relative standard error of 0.1.
  expectClose([one.totalSeconds / 10_000 - 1, two.totalSeconds / 20_000 - 1], [0, 0], 0.2);
});

test("rejected evaluations are counted apart from the others", async () => {
  const source = `parameters { real a; } model { profile("p") { if (a < 0) reject("negative"); } profile("q") { target += a; } }`;
  const points = Array.from({ length: 1000 }, (_, k) => (k % 10 === 3 ? -1 : 1));
  expect(getCalls(profileGradients(await bind(source), points))).toEqual({ p: [1000, 0], q: [900, 0] });
});

test("the instrumented form prints nothing", async () => {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  const source = `transformed data { profile("d") { print("data"); } } parameters { real a; } model { profile("p") { print(a); } }`;
  profileGradients(await bind(source), [1, 2]);
  expect(log.mock.calls).toEqual([["data"], ["1"], ["2"]]);
});

test.each([
  `parameters { real a; } model { profile("p") { profile("q") { profile("p") { a ~ std_normal(); } } } }`,
  `transformed data { profile("p") { profile("p") {} } } parameters { real a; } model { a ~ std_normal(); }`,
  `functions { real f(real z, int n) { profile("p") { return n == 0 ? z : f(z, n - 1); } } }
   parameters { real a; } model { a ~ std_normal(); } generated quantities { real b = f(a, 1); }`,
])("a block within another of its name ends the run: %s", async (source) => {
  const message = 'The profile block "p" (line 1) contains a block of the same name.';
  await expect(sample(await bind(source), { seed: 1, threads: 1 })).rejects.toThrow(message);
  await expect(optimize(await bind(source), { seed: 1 })).rejects.toThrow(message);
});

test("nested blocks of one name are valid if the inner one is not reached", async () => {
  const source = `parameters { real a; } model { profile("p") { if (a < 0) profile("p") {} } }`;
  expect(getCalls(profileGradients(await bind(source), [1, 2]))).toEqual({ p: [2, 0] });
});

test("a run whose instrumented form exceeds a limit has its result and no timings", async () => {
  vi.spyOn(InstrumentedModel.prototype, "recordEvaluation").mockThrow(new ResourceLimitError("too large"));
  expect(await optimize(await bind(SOURCE), { seed: 1 })).toMatchObject({ converged: true, profiles: [] });
});

test("the CSV has CmdStan's columns, and quotes a name that needs it", () => {
  const timing = {
    totalSeconds: 0.75,
    forwardSeconds: 0.5,
    reverseSeconds: 0.25,
    autodiffCalls: 12345678,
    noAutodiffCalls: 1,
  };
  const profiles = ["a b", "c, #d"].map((name) => ({ name, ...timing }));
  expect(formatProfileCsv([{ threadId: 3, profiles }], String).split("\n")).toEqual([
    "name,thread_id,total_time,forward_time,reverse_time,chain_stack,no_chain_stack,autodiff_calls,no_autodiff_calls",
    "a b,3,0.75,0.5,0.25,0,0,12345678,1",
    '"c, #d",3,0.75,0.5,0.25,0,0,12345678,1',
    "",
  ]);
});
