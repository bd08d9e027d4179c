import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { CLI, createCommandFixture } from "./command.js";

const { directory, runJson } = createCommandFixture();

/** In `script`, `stants` is the command. */
const runShell = (script: string) =>
  spawnSync("bash", ["-c", `set -o pipefail; stants() { "$NODE" "$CLI" "$@"; }; ${script}`], {
    cwd: directory,
    encoding: "utf8",
    env: { ...process.env, NODE: process.execPath, CLI },
  });

describe.runIf(existsSync("/dev/full"))("write errors", () => {
  beforeAll(() => runJson("sample normal.stan -d y.json --draws 100 --seed 1 -o run"));

  test.each([
    "--version",
    "--help",
    "summary run",
    "loo run --json",
    "report run",
    "format --print normal.stan",
    "optimize normal.stan -d y.json",
    "normal.stan sample num_samples=10 data file=y.json",
  ])("%s reports a full device, and ignores a closed pipe", (line) => {
    const full = runShell(`stants ${line} > /dev/full`);
    expect(full.stderr.match(/Cannot write to standard output: no space left on device\./g)).toHaveLength(1);
    expect(full.status).toBe(1);
    // The reader has exited before the command starts.
    const closed = runShell(`exec 3> >(true); wait $!; stants ${line} >&3`);
    expect(closed.stderr).not.toMatch(/EPIPE|Cannot write|^\s+at /m);
    expect(closed.status).toBe(0);
  });

  test("a short write is an error", () => {
    const { status, stderr } = runShell("ulimit -f 1; stants summary run --json > limited.json");
    expect([status, stderr]).toEqual([1, expect.stringContaining("Cannot write to standard output: file too large.")]);
  });

  test("a run is saved although neither stream can be written", () => {
    expect(runShell("stants sample normal.stan -d y.json --draws 10 -o saved &> /dev/full").status).toBe(1);
    expect(existsSync(join(directory, "saved/chain-4.csv"))).toBe(true);
  });
});
