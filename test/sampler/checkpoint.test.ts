// A chain that is saved and rebuilt at any iteration makes the draws of one that never stopped.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { afterEach, expect, test, vi } from "vitest";
import { Chain } from "../../src/inference/mcmc/chain.js";
import { createSampler } from "../../src/inference/mcmc/run/create-sampler.js";
import { resolveSampleOptions } from "../../src/inference/mcmc/settings.js";
import { CHECKPOINT_REVISION, CHECKPOINT_SCHEMA, SAVED_CHAIN_SCHEMA } from "../../src/io/run/checkpoint-schema.js";
import { loadChain, saveChain } from "../../src/io/run/checkpoint.js";
import { ChainWriter } from "../../src/platform/node/chain-writer.js";
import { createScratchDirectory } from "../scratch.js";
import { bind } from "../stan.js";
import { computeRidgeGradient, createMockModel } from "./models.js";

const model = await bind(`
  parameters { vector[4] x; }
  model { x[1] ~ std_normal(); x[2:4] ~ normal(x[1], 0.1); if (x[1] > 2) reject("far"); }
  generated quantities { real y = normal_rng(x[1], 1); }`);

afterEach(() => vi.restoreAllMocks());

function runChain(options: object, isInterrupted: boolean, onCheckpoint?: (checkpoint) => void, chainModel = model) {
  const settings = resolveSampleOptions({ seed: 1, draws: 40, ...options });
  const rows: string[] = [];
  const sink = {
    needsAllVariables: true,
    isOnlyStorage: true,
    checkpoint: undefined as any,
    begin: ({ stepSize }) => rows.push(`step ${stepSize}`),
    write: (row, _position, dynamicsRow) => rows.push(`${row} ${dynamicsRow}`),
    flush: (checkpoint) => sink.end(checkpoint()),
    end(checkpoint) {
      sink.checkpoint = deserialize(serialize(checkpoint));
      // An invalid checkpoint would go unnoticed in a run, which would restart from its seed.
      expect(CHECKPOINT_SCHEMA.matches(sink.checkpoint, chainModel.dimension), "matches CHECKPOINT_SCHEMA").toBe(true);
      onCheckpoint?.(sink.checkpoint);
    },
  };
  let chain = new Chain(createSampler, chainModel, settings, 1, sink);
  while (!chain.runSlice()) if (isInterrupted) chain = new Chain(createSampler, chainModel, settings, 1, sink);
  return { rows, statistics: { ...chain.getResult().statistics, warmupSeconds: 0, samplingSeconds: 0 } };
}

test.each([
  {},
  { metric: "low-rank", saveLatentDynamics: true, thin: 3, stepSizeJitter: 0.2 },
  { metric: "diagonal", warmup: 60, saveWarmup: true },
  { adaptation: "stan", warmup: 200 },
  { adaptation: "stan", warmup: 200, metric: "dense" },
  { fixedParam: true },
  { integrationTime: 2, stepSizeJitter: 0.2, warmup: 100 },
  { engine: "static", adaptation: "stan", warmup: 100 },
  { draws: 0, warmup: 100, saveWarmup: true },
  { adaptation: "none", warmup: 5, tuning: { stepSize: 0.05, inverseMetric: [1, 1, 1, 1] } },
])("with %j", (options) => {
  const uninterrupted = runChain(options, false);
  // A clock this fast ends a slice after every iteration.
  let time = 0;
  vi.spyOn(performance, "now").mockImplementation(() => (time += 15));
  expect(runChain(options, true)).toEqual(uninterrupted);
});

test("with long steps that are halved", () => {
  const ridge = createMockModel(2, computeRidgeGradient) as any;
  const uninterrupted = runChain({ reparameterize: false }, false, undefined, ridge);
  expect(uninterrupted.statistics.trajectory!.stepMultiplier).toBeGreaterThan(1);
  let time = 0;
  vi.spyOn(performance, "now").mockImplementation(() => (time += 15));
  expect(runChain({ reparameterize: false }, true, undefined, ridge)).toEqual(uninterrupted);
});

test("with triangular and marginal maps", async () => {
  const ridge = await bind(
    "parameters { real a, b, c; } model { a ~ std_normal(); 0 ~ normal(b - exp(a), 0.1); c ~ cauchy(0, 1); }",
  );
  const uninterrupted = runChain({}, false, undefined, ridge);
  expect(new Set(uninterrupted.statistics.reparameterized!.map(({ kind }) => kind))).toEqual(
    new Set(["conditional", "marginal"]),
  );
  let time = 0;
  vi.spyOn(performance, "now").mockImplementation(() => (time += 15));
  expect(runChain({}, true, undefined, ridge)).toEqual(uninterrupted);
});

/** Append only: a new shape takes a new entry, and the next CHECKPOINT_REVISION. */
const SHAPE_DIGESTS = [
  { revision: 2, digest: "6122099a3f98a14a" },
  { revision: 3, digest: "45b035cf2d89e735" },
  { revision: 4, digest: "2cf9543e5c69b167" },
  { revision: 5, digest: "37a48f20eca3ba32" },
  { revision: 6, digest: "4f4d7248e74eb3d3" },
  { revision: 7, digest: "18bea423a531780e" },
  { revision: 8, digest: "a073167a826573a4" },
  { revision: 9, digest: "f0f884c4a09a481d" },
];

const OPTIONAL_FIELDS = [
  "trajectory",
  "fisherDivergence",
  "modelTuning",
  "place",
  "modeSearch",
  "reparameterization",
  "reparameterized",
];

test("a change of the checkpoint's shape raises its revision", () => {
  const digest = createHash("sha256").update(SAVED_CHAIN_SCHEMA.shape).digest("hex").slice(0, 16);
  expect({ revision: CHECKPOINT_REVISION, digest }).toEqual(SHAPE_DIGESTS.at(-1));
  expect(SHAPE_DIGESTS.map(({ revision }) => revision)).toEqual(SHAPE_DIGESTS.map((_, index) => index + 2));
});

const statePath = join(createScratchDirectory().directory, "chain-1.state");
const expectedChain = { seed: 1, chain: 1, dimension: model.dimension };

function createSavedChain(options: object) {
  let checkpoint;
  runChain(options, false, (latest) => (checkpoint = latest));
  const prefix = { byteCount: 0, checksum: 0 };
  return { seed: 1, checkpoint, csv: prefix, positions: { ...prefix }, dynamics: { ...prefix } };
}

/** Yields each field of `value` and of the objects nested in it. */
function* walkFields(value: object): Generator<[parent: object, name: string]> {
  for (const [name, field] of Object.entries(value)) {
    if (!Array.isArray(value) && field !== undefined) yield [value, name];
    if (typeof field === "object" && !ArrayBuffer.isView(field)) yield* walkFields(field);
  }
}

test.each([{}, { adaptation: "stan", warmup: 200 }])(
  "a missing, NaN or unknown field is invalid with %j",
  (options) => {
    const saved = { ...createSavedChain(options), revision: CHECKPOINT_REVISION };
    const isValid = () => SAVED_CHAIN_SCHEMA.matches(saved, model.dimension);
    const fields = [...walkFields(saved)];
    expect(fields.map(([, name]) => name)).toContain("stepSize");
    for (const [parent, name] of fields) {
      const original = parent[name];
      delete parent[name];
      expect(isValid(), `without ${name}`).toBe(OPTIONAL_FIELDS.includes(name));
      parent[name] = NaN;
      expect(isValid(), `${name} is NaN`).toBe(false);
      parent[name] = original;
      parent["unknown"] = 1;
      expect(isValid(), `unknown field beside ${name}`).toBe(false);
      delete parent["unknown"];
    }
    expect(isValid()).toBe(true);
  },
);

test("a state file is loaded only if it is valid, intact and of the expected chain", () => {
  const saved = createSavedChain({});
  saveChain(statePath, saved);
  expect(loadChain(statePath, expectedChain)?.checkpoint).toEqual(saved.checkpoint);
  for (const difference of [{ seed: 2 }, { chain: 2 }, { dimension: 5 }])
    expect(loadChain(statePath, { ...expectedChain, ...difference })).toBeUndefined();

  const bytes = readFileSync(statePath);
  for (let index = 0; index < bytes.length; index += 7)
    for (const corrupt of [bytes.subarray(0, index), Uint8Array.from(bytes).with(index, bytes[index] ^ 1)]) {
      writeFileSync(statePath, corrupt);
      expect(loadChain(statePath, expectedChain)).toBeUndefined();
    }

  delete saved.checkpoint.adaptation.stepSize;
  saveChain(statePath, saved);
  expect(loadChain(statePath, expectedChain)).toBeUndefined();
});

test.each(["chain-1.csv", "chain-1.f64", "latent-dynamics/chain-1.csv"])(
  "a state is used only while %s starts with the bytes that it covers",
  (name) => {
    const settings = resolveSampleOptions({ seed: 1, chains: 1, draws: 40, saveLatentDynamics: true });
    const files = { directory: dirname(statePath), modelName: "model", omittedVariables: ["y"], inMemory: false };
    const openWriter = () => new ChainWriter(files, model, settings, 1);
    const chain = new Chain(createSampler, model, settings, 1, openWriter());
    while (!chain.runSlice());

    const path = join(files.directory, name);
    const bytes = readFileSync(path);
    writeFileSync(path, Buffer.concat([bytes, Buffer.alloc(100)]));
    expect(openWriter().checkpoint?.iteration).toBe(chain.progress.iterations);
    expect(readFileSync(path)).toEqual(bytes);
    writeFileSync(path, bytes.fill(0, 1000, 1008));
    expect(openWriter().checkpoint).toBeUndefined();
  },
);
