import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { createScratchDirectory } from "../scratch.js";

const { directory, write } = createScratchDirectory();
const cacheDirectory = join(directory, "dist/.cache");
cpSync("dist", join(directory, "dist"), {
  recursive: true,
  filter: (path) => ![".cache", "browser", "types"].includes(basename(path)),
});
cpSync("package.json", join(directory, "package.json"));
const programPath = write("model.stan", "parameters { real x; } model { x ~ std_normal(); }");

beforeEach(() => rmSync(cacheDirectory, { recursive: true, force: true }));

const runCheck = (path = programPath, env = {}) =>
  spawnSync(process.execPath, [join(directory, "dist/cli.js"), "check", path], {
    env: { ...process.env, NODE_DISABLE_COMPILE_CACHE: "", ...env },
  }).status;

test("a successful command writes its cache, and replaces a damaged one", () => {
  expect(runCheck()).toBe(0);
  const [name, ...otherNames] = readdirSync(cacheDirectory);
  expect([name, otherNames]).toEqual([expect.stringContaining("-check-"), []]);
  const path = join(cacheDirectory, name);
  const bytes = readFileSync(path);
  for (const damaged of [Buffer.from(bytes).fill(255, 1000), bytes.subarray(0, 5000), Buffer.alloc(0)]) {
    writeFileSync(path, damaged);
    expect(runCheck()).toBe(0);
    expect(readFileSync(path).equals(damaged)).toBe(false);
  }
});

test("a failed command writes no cache, nor does one with NODE_DISABLE_COMPILE_CACHE", () => {
  expect(runCheck(join(directory, "missing.stan"))).toBe(1);
  expect(runCheck(programPath, { NODE_DISABLE_COMPILE_CACHE: "1" })).toBe(0);
  expect(existsSync(cacheDirectory)).toBe(false);
});

test("a command succeeds where the cache cannot be written", () => {
  writeFileSync(cacheDirectory, "");
  expect(runCheck()).toBe(0);
});
