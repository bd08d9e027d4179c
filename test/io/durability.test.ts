// Records the order of writes and syncs, and checks that no checkpoint or manifest is published before what it covers.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { basename, dirname, join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { Chain } from "../../src/inference/mcmc/chain.js";
import { createSampler } from "../../src/inference/mcmc/run/create-sampler.js";
import { resolveSampleOptions } from "../../src/inference/mcmc/settings.js";
import { recordOutcome, RunWriter } from "../../src/io/run/writer.js";
import { ChainWriter } from "../../src/platform/node/chain-writer.js";
import { createScratchDirectory } from "../scratch.js";
import { bind } from "../stan.js";

const { directory: scratchDirectory } = createScratchDirectory();

/** Spies on `fs`. `unsynced` is the files and directories with changes that a power cut could lose. */
function recordFileOperations() {
  const log = { unsynced: new Set<string>(), renames: [] as { target: string; unsynced: string[] }[] };
  const pathsByDescriptor = new Map<number, string>();
  const recordCreation = (path) => fs.existsSync(path) || path.endsWith(".new") || log.unsynced.add(dirname(path));
  const recordWrite = (path) => path.endsWith(".lock") || log.unsynced.add(path);
  const spyOnFunction = (name, before, after?) => {
    const original = fs[name];
    vi.spyOn(fs, name).mockImplementation((...args) => {
      before(...args);
      const result = original(...args);
      after?.(result, ...args);
      return result;
    });
  };
  spyOnFunction("mkdirSync", recordCreation);
  spyOnFunction("openSync", recordCreation, (descriptor, path) => pathsByDescriptor.set(descriptor, path));
  spyOnFunction("writeSync", (descriptor) => recordWrite(pathsByDescriptor.get(descriptor)));
  spyOnFunction("writeFileSync", (path, contents) => recordCreation(path) && contents.length > 0 && recordWrite(path));
  spyOnFunction("fsyncSync", (descriptor) => log.unsynced.delete(pathsByDescriptor.get(descriptor)!));
  spyOnFunction("renameSync", (_source, target) => {
    log.renames.push({ target, unsynced: [...log.unsynced] });
    log.unsynced.add(dirname(target));
  });
  syncBuiltinESMExports();
  return log;
}

afterEach(() => {
  vi.restoreAllMocks();
  syncBuiltinESMExports();
});

test("checkpoints are published after their rows are synced, and the manifest after every file and directory", async () => {
  const source = "parameters { real x; } model { x ~ std_normal(); } generated quantities { real y = x; }";
  const model = await bind(source);
  const settings = resolveSampleOptions({ seed: 1, chains: 1, draws: 20, warmup: 20 });
  const omittedVariables = ["y"];
  const log = recordFileOperations();
  const { directory, manifest } = new RunWriter(
    {
      sources: new Map([[join(scratchDirectory, "model.stan"), source]]),
      includePaths: [],
      formatDataChunks: () => ["{}"],
      settings,
      large: omittedVariables,
      unsaved: omittedVariables,
      parameters: ["x"],
    },
    join(scratchDirectory, "run"),
  );
  // A clock this fast ends a slice after every iteration.
  let time = 0;
  vi.spyOn(performance, "now").mockImplementation(() => (time += 15));
  const writer = new ChainWriter(
    { directory, modelName: "model", omittedVariables, inMemory: false },
    model,
    settings,
    1,
  );
  const chain = new Chain(createSampler, model, settings, 1, writer);
  while (!chain.runSlice());
  recordOutcome(directory, manifest, [chain.getResult().statistics], []);

  expect(log.renames.map(({ target }) => basename(target)).join()).toMatch(/^run.json,(chain-1.state,){2,}run.json$/);
  // Only the manifest waits for directory entries: a checkpoint whose files are missing is ignored.
  for (const { target, unsynced } of log.renames)
    expect(unsynced.filter((path) => path !== directory || target.endsWith("run.json"))).toEqual([]);
  expect([...log.unsynced]).toEqual([]);
});
