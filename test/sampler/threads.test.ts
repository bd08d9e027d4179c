// Workers load the bundle, so these tests use it too.
import { execFileSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { compile, ProgramError, sample } from "../../dist/index.js";
import { createScratchDirectory } from "../scratch.js";

const SOURCE = `
transformed data { real centre = normal_rng(0, 1); print("bound"); }
parameters { vector[3] x; }
model { x ~ normal(centre, 1); }
generated quantities {
  real y = normal_rng(x[1], 1);
  if (y > centre + 4) print("high");
}`;
const scratch = createScratchDirectory();
const RUN_OPTIONS = { chains: 4, warmup: 200, draws: 20_000, seed: 7 };

/** Blocks the calling thread until a worker has a chain, so that no test depends on the machine's speed. */
function waitForWorker(threads: Set<number>, onWorkerStart = () => {}) {
  return ({ thread }) => {
    threads.add(thread);
    if (threads.size > 1) onWorkerStart();
    else Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
  };
}

test("draws and printed lines do not depend on the number of threads", async () => {
  const program = await compile(SOURCE);
  const threads = new Set<number>();
  const sampleAndCollect = async (options: object) => {
    const lines: string[] = [];
    const fit = await sample(program.bind({}, { seed: 3, print: (line) => lines.push(line) }), {
      ...RUN_OPTIONS,
      ...options,
    });
    const draws = fit.columns.flatMap((name) => fit.draws(name)).map((chain) => chain.join());
    return { lines, draws, gradients: fit.gradientEvaluations, warnings: fit.warnings };
  };
  const expected = await sampleAndCollect({ threads: 1 });
  expect(expected.lines.length).toBeGreaterThan(100);
  expect(await sampleAndCollect({ threads: 3, onProgress: waitForWorker(threads) })).toEqual(expected);
  expect(threads.size).toBeGreaterThan(1);
});

test.each(["reduce_sum(part, x, 1, a)", "part(x, 1, 30000, a)"])(
  "idle threads share %s, and change no draw",
  async (term) => {
    const source = `
    functions { real part(array[] real x, int first, int last, real a) { return sum(-exp(a * to_vector(x))); } }
    data { array[30000] real x; }
    parameters { real a; }
    model { target += ${term}; }`;
    const model = (await compile(source)).bind({ x: Array.from({ length: 30_000 }, (_, k) => Math.sin(k)) });
    const sampleDraws = async (threads: number) =>
      (await sample(model, { chains: 1, draws: 300, seed: 1, threads })).draws("a");
    expect(await sampleDraws(2)).toEqual(await sampleDraws(1));
    expect(model.isSharded).toBe(true);
  },
);

test("an error on a worker fails only its chain", async () => {
  const model = (
    await compile('parameters { real x; } model { x ~ std_normal(); if (x > 1) fatal_error("far"); }')
  ).bind({});
  // Only the workers, which rebuild the model from `model.serialized`, reach the `fatal_error`.
  const gradient = (q, out) => ((out[0] = -q[0]), -0.5 * q[0] ** 2);
  const overrides = { gradient, bindReference: undefined };
  const safeModel = new Proxy(model, { get: (target, key) => (key in overrides ? overrides : target)[key] });
  const onProgress = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
  const fit = await sample(safeModel, { ...RUN_OPTIONS, chains: 60, draws: 200, threads: 2, onProgress });
  const failures = fit.warnings.filter(({ code }) => code === "failed-chain");
  expect(failures[0].message).toMatch(/far.*line 1/);
  expect(fit.chains + failures.length).toBe(60);
  await expect(sample(model, { seed: 1 })).rejects.toThrow(ProgramError);
});

test("a signal stops every thread, and the error has their draws so far", async () => {
  const model = (await compile(SOURCE)).bind({}, { print() {} });
  const controller = new AbortController();
  const samplingChains = new Set<number>();
  const blockUntilWorker = waitForWorker(new Set());
  const onProgress = (progress) => {
    blockUntilWorker(progress);
    if (progress.iteration > progress.warmup + 10) samplingChains.add(progress.chain);
    if (samplingChains.size === 2) controller.abort("enough");
  };
  const options = { seed: 1, draws: 1e6, threads: 2 };
  const error = await sample(model, { ...options, onProgress, signal: controller.signal }).catch((error) => error);
  expect([error.name, error.cause, error.fit.chains]).toEqual(["AbortError", "enough", 2]);
  expect(error.fit.summary({ variables: [] }).warnings.map(({ code }) => code)).toContain("interrupted");
  const uninterrupted = await sample(model, { seed: 1, chains: 2, draws: 10 });
  expect(error.fit.draws("y").map((chain) => chain.slice(0, 10))).toEqual(uninterrupted.draws("y"));
  await expect(sample(model, { signal: controller.signal })).rejects.toMatchObject({
    name: "AbortError",
    fit: undefined,
  });
});

test("an error from onProgress ends the run", async () => {
  const model = (await compile(SOURCE)).bind({}, { print() {} });
  const onProgress = waitForWorker(new Set(), () => {
    throw new Error("enough");
  });
  await expect(sample(model, { warmup: 1e9, threads: 2, onProgress })).rejects.toThrow("enough");
});

test("without its worker's file, a run finishes on the calling thread with a warning", () => {
  const { directory, write } = scratch;
  write("package.json", '{"type": "module"}');
  cpSync(new URL("../../dist", import.meta.url), directory, { recursive: true });
  const script = `
    import { compile, sample } from ${JSON.stringify(pathToFileURL(join(directory, "index.js")))};
    const model = (await compile("parameters { real x; } model { x ~ std_normal(); }")).bind({});
    const onProgress = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
    const fit = await sample(model, { chains: 8, threads: 2, seed: 1, onProgress });
    console.log(fit.chains, fit.warnings.map(({ code }) => code).join());`;
  const runScript = () => execFileSync(process.execPath, ["--input-type=module", "-e", script], { encoding: "utf8" });
  expect(runScript()).toBe("8 \n");
  rmSync(join(directory, "worker.js"));
  expect(runScript()).toBe("8 threads\n");
});
