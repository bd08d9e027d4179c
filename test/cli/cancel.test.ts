// A program that never ends can be stopped.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { CLI, createCommandFixture } from "./command.js";

const { directory, write } = createCommandFixture();

const LOOP = "real t = 1; while (t > 0) t = 1 + sin(t) ^ 2; print(t);";
// The printed line tells the test that the program has started.
const createProgram = (data: string, model: string, generated: string) => `
  transformed data { print("started"); ${data} }
  parameters { real x; }
  model { x ~ std_normal(); ${model} }
  generated quantities { real y = x; ${generated} }`;
const PROGRAMS = {
  "transformed data": createProgram(LOOP, "", ""),
  model: createProgram("", LOOP, ""),
  "generated quantities": createProgram("", "", LOOP),
};
const LOOP_START_DELAY_MS = 500;
const TIMEOUT = 20_000;

test.skipIf(process.platform === "win32").each([
  ["transformed data", "SIGINT", "sample endless.stan"],
  ["model", "SIGINT", "sample endless.stan"],
  ["model", "SIGTERM", "endless.stan optimize"],
  ["generated quantities", "SIGTERM", "endless.stan sample"],
] as const)("a loop in %s ends at %s: %s", async (block, signal, line) => {
  write("endless.stan", PROGRAMS[block]);
  const child = spawn(process.execPath, [CLI, ...line.split(" ")], {
    cwd: directory,
    timeout: TIMEOUT,
    killSignal: "SIGKILL",
  });
  child.stdout.once("data", () => setTimeout(() => child.kill(signal), LOOP_START_DELAY_MS));
  expect(await once(child, "exit")).toEqual([null, signal]);
});

test.each(["model", "generated quantities"] as const)("a signal stops sample at a loop in %s", async (block) => {
  const script = `
    import { compile, sample } from ${JSON.stringify(new URL("../../dist/index.js", import.meta.url))};
    const model = (await compile(${JSON.stringify(PROGRAMS[block])})).bind({});
    const signal = AbortSignal.timeout(${LOOP_START_DELAY_MS});
    await sample(model, { threads: 1, warmup: 0, signal }).catch((error) => console.log(error.name));`;
  // The process ends only if no thread is left running.
  const run = promisify(execFile)(process.execPath, [write("abort.mjs", script)], { timeout: TIMEOUT });
  expect((await run).stdout).toBe("started\nAbortError\n");
});
