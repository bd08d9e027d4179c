import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import type { Model } from "../../src/runtime/model.js";
import { runChains } from "../../src/inference/mcmc/run/scheduler.js";
import { resolveSampleOptions } from "../../src/inference/mcmc/settings.js";
import { runScript } from "./run-process.js";

const NORMAL = "data { real mu; } parameters { real x; } model { x ~ normal(mu, 1); }";
const SHARDED = `
functions { real sum_slice(array[] real x, int first, int last, real a) { return sum(-exp(a * to_vector(x))); } }
data { array[30000] real x; }
parameters { real a; }
model { target += reduce_sum(sum_slice, x, 1, a); }`;

/** Counts the workers of the main thread, and those that any of them starts. Each script must also exit by itself. */
const PRELUDE = `
  import { availableParallelism } from "node:os";
  const threads = Math.max(availableParallelism(), 2);
  const counts = { threads, started: 0, live: 0, max: 0, maxThreadId: 0 };
  process.on("worker", (worker) => {
    counts.started++;
    counts.max = Math.max(counts.max, ++counts.live);
    counts.maxThreadId = worker.threadId;
    worker.prependListener("exit", () => counts.live--);
  });
  const createSignal = () => new AbortController().signal;`;

test("40 concurrent calls share the workers, and each gets the draws of its own model", () => {
  const { counts, singleChainStartCount, concurrent, serial } = runScript(`${PRELUDE}
    const program = await stants.compile(${JSON.stringify(NORMAL)});
    const sampleAll = (options) => Promise.all(Array.from({ length: 40 }, async (_, mu) =>
      (await stants.sample(program.bind({ mu }), { seed: 1, draws: 5, ...options })).draws("x").join()));
    await sampleAll({ threads, chains: 1, signal: createSignal() });
    const singleChainStartCount = counts.started;
    const concurrent = await sampleAll({ threads, signal: createSignal() });
    const serial = await sampleAll({ threads: 1 });
    console.log(JSON.stringify({ counts, singleChainStartCount, concurrent, serial }));`);
  expect(concurrent).toEqual(serial);
  expect(new Set(concurrent).size).toBe(40);
  expect(counts.max).toBe(counts.threads);
  // With several chains the number of starts depends on timing: a worker that is still loading when its call ends is replaced.
  expect(singleChainStartCount).toBe(counts.threads);
});

test("the helpers of sharded gradients come from the same pool, and change no draw", () => {
  const { counts, helperCount, draws } = runScript(`${PRELUDE}
    const x = Array.from({ length: 30000 }, (_, index) => Math.sin(index));
    const model = (await stants.compile(${JSON.stringify(SHARDED)})).bind({ x });
    const sampleOne = async (options) =>
      (await stants.sample(model, { seed: 1, chains: 1, draws: 100, ...options })).draws("a").join();
    const draws = [await sampleOne({ threads: 2, signal: createSignal() })];
    const helperCount = counts.started - 1;
    const signals = [undefined, createSignal(), undefined, createSignal(), undefined];
    draws.push(...(await Promise.all(signals.map((signal) => sampleOne({ threads, signal })))));
    draws.push(await sampleOne({ threads: 1 }));
    console.log(JSON.stringify({ counts, helperCount, draws }));`);
  expect(helperCount).toBe(1);
  expect(new Set(draws).size).toBe(1);
  expect(counts.max).toBeLessThanOrEqual(counts.threads);
  expect(counts.maxThreadId).toBe(counts.started);
});

test("aborting a stuck call and a queued call does not affect a third", () => {
  const { outcomes, expected } = runScript(`${PRELUDE}
    const endless = await stants.compile('parameters { real x; } model { print("loop"); while (x == x) {} }');
    const model = (await stants.compile(${JSON.stringify(NORMAL)})).bind({ mu: 0 });
    const [stuck, queued] = [new AbortController(), new AbortController()];
    const sampleOne = (model, options) =>
      stants.sample(model, { seed: 1, draws: 5, chains: threads, threads, ...options })
        .then((fit) => fit.draws("x").join(), (error) => error.name);
    const outcomes = await Promise.all([
      sampleOne(endless.bind({}, { print: () => queued.abort() }), { signal: stuck.signal }),
      sampleOne(model, { signal: queued.signal }).finally(() => stuck.abort()),
      sampleOne(model, { signal: createSignal() }),
    ]);
    console.log(JSON.stringify({ outcomes, expected: await sampleOne(model, { threads: 1 }) }));`);
  expect(outcomes).toEqual(["AbortError", "AbortError", expected]);
});

test("no worker outlives the last call, and nothing retains its model", () => {
  const script = `${PRELUDE}
    const program = await stants.compile(${JSON.stringify(NORMAL)});
    const reference = await (async () => {
      const model = program.bind({ mu: 0 });
      await stants.sample(model, { draws: 5, signal: createSignal() });
      return new WeakRef(model);
    })();
    do await new Promise((resolve) => setTimeout(resolve, 10));
    while (counts.live > 0);
    gc();
    console.log(JSON.stringify(reference.deref() === undefined));`;
  expect(runScript(script, { flags: ["--expose-gc"] })).toBe(true);
});

/** A host whose workers answer the request to run `chain` with the replies that `createReplies` yields. */
function createMockHost(createReplies, overrides = {}) {
  const startWorker = () => {
    let onReply;
    return {
      listen: (listener) => void (onReply = listener),
      async send({ kind, chain }) {
        await setImmediate();
        if (kind === "job") onReply({ kind: "ready" });
        else if (kind === "run") for await (const reply of createReplies(chain)) onReply(reply);
      },
      close() {},
    };
  };
  return { cores: 2, startWorker, ...overrides };
}
const createJob = (chains: number) => ({
  model: {} as Model,
  settings: resolveSampleOptions({ chains }),
  storage: undefined,
});
const createResult = (chain: number) => ({ kind: "result", result: { statistics: { chain } } });
const OUT_OF_MEMORY = { kind: "error", error: { name: "OutOfMemoryError", message: "Out of memory" } };

test("chains that run out of memory on every thread are repeated on one", async () => {
  let attemptCount = 0;
  const host = createMockHost((chain) => [++attemptCount <= 2 ? OUT_OF_MEMORY : createResult(chain)]);
  const { results, failures } = await runChains(host, createJob(3), {});
  expect([results.map(({ statistics }) => statistics.chain), failures]).toEqual([[1, 2, 3], []]);
});

test("a chain that runs out of memory on one thread fails", async () => {
  const host = createMockHost((chain) => [chain === 2 ? OUT_OF_MEMORY : createResult(chain)]);
  const { results, failures } = await runChains(host, createJob(3), {});
  expect(results).toHaveLength(2);
  expect(failures).toMatchObject([{ chain: 2, error: { message: "Out of memory" } }]);
});

test("the abort timeout grows with the interval between progress reports", async () => {
  const controller = new AbortController();
  async function* createReplies(chain) {
    for (const reply of [{ kind: "progress", progress: {} }, createResult(chain)])
      yield await new Promise((resolve) => setTimeout(resolve, 200, reply));
  }
  const options = { signal: controller.signal, onProgress: () => controller.abort() };
  const outcome = await runChains(createMockHost(createReplies, { abortTimeoutMs: 10 }), createJob(1), options);
  expect(outcome).toMatchObject({ aborted: true, results: [{ statistics: { chain: 1 } }] });
});
