import { existsSync, readdirSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createCommandFixture } from "./command.js";

const { directory, write, runStants, runJson, runAndKill, expectFailure } = createCommandFixture();
const getPath = (path: string) => join(directory, path);
const readWithoutTimings = (path: string) => readFileSync(getPath(path), "utf8").replace(/.*seconds.*\n/g, "");

test("a killed run is finished with the same draws, even if its files are truncated", async () => {
  const line = "sample normal.stan -d y.json --chains 2 --draws 1000 --thin 1000 --seed 1 --threads 1 -o";
  const uninterrupted = await runJson(`${line} whole`);
  for (const name of ["killed", "cut"]) {
    await runAndKill(`${line} ${name}`, `${name}/chain-1.state`);
    if (name === "cut" && existsSync(getPath("cut/chain-1.csv"))) truncateSync(getPath("cut/chain-1.csv"), 100);
    const resumed = await runJson(`resume ${name}`);
    expect([resumed.rows, resumed.gradientEvaluations]).toEqual([
      uninterrupted.rows,
      uninterrupted.gradientEvaluations,
    ]);
    for (const csv of ["chain-1.csv", "chain-2.csv"])
      expect(readWithoutTimings(`${name}/${csv}`)).toBe(readWithoutTimings(`whole/${csv}`));
    expect(readdirSync(getPath(name))).toEqual(readdirSync(getPath("whole")));
  }
  expect((await runStants("resume whole")).stderr).toContain("already finished");
}, 300_000);

test("a run that is still running is not resumed", async () => {
  await runAndKill("sample normal.stan -d y.json --thin 1000000 --threads 1 -o busy", "busy/run.json", () =>
    expectFailure("resume busy", 1, "still going"),
  );
});

test("a failing chain leaves the others' draws, and sets the exit code", async () => {
  write("trap.stan", 'parameters { real x; } model { x ~ std_normal(); if (x == 77) fatal_error("trapped"); }');
  write("near.json", '{"x": 0}');
  write("far.json", '{"x": 77}');
  const { code, stdout } = await runStants(
    "sample trap.stan --init near.json --init far.json --init near.json -o part --json",
  );
  const saved = await runJson("summary part");
  expect([code, saved.chains, saved.rows]).toEqual([1, 2, JSON.parse(stdout).rows]);
  expect(saved.warnings[0].message).toMatch(/Chain 2 failed[^]*trapped/);
});

test("chains run separately by --chain-id combine to the run that has them all", async () => {
  const line = "sample normal.stan -d y.json --seed 9 --draws 100";
  const [combined] = await Promise.all(
    ["--chains 3 -o all", "--chain-id 1 -o a", "--chain-id 2 --chains 2 -o b"].map((rest) =>
      runJson(`${line} ${rest}`),
    ),
  );
  expect(readWithoutTimings("b/chain-3.csv")).toBe(readWithoutTimings("all/chain-3.csv"));
  expect((await runJson("summary a b")).rows).toEqual(combined.rows);
  await expectFailure("summary all b", 1, "both have a chain 2");
});

test("saved warmup, thinning and a dense metric are written as CmdStan writes them", async () => {
  write("metric.json", '{"inv_metric": [[0.25]]}');
  const sampled = await runJson(
    "sample normal.stan -d y.json --chains 1 --warmup 25 --draws 7 --thin 2 --save-warmup --metric dense --metric-file metric.json -o wide",
  );
  const [before, after] = readWithoutTimings("wide/chain-1.csv").split("# Adaptation terminated\n");
  expect([before, after].map((text) => text.match(/^-?\d/gm)?.length)).toEqual([13, 7]);
  expect(before).toMatch(/num_samples = 14[^]*save_warmup = true[^]*thin = 2[^]*metric = dense_e/);
  expect(after).toMatch(/^# Step size = .*\n# Elements of inverse mass matrix:\n# 0\.\d+\n/);
  expect((await runJson("summary wide")).rows).toEqual(sampled.rows);
});
