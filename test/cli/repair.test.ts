// A finished run whose files are damaged is an error for every reader, and repaired by `resume`.
import { cpSync, readdirSync, readFileSync, rmSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { readFit } from "../../src/platform/node/saved-run.js";
import { createCommandFixture } from "./command.js";

const { directory, write, runStants, runJson, expectFailure } = createCommandFixture();
const getPath = (path: string) => join(directory, path);
const readText = (path: string) => readFileSync(getPath(path), "utf8");
const readWithoutTimings = (path: string) => readText(path).replace(/.*seconds.*\n/g, "");
const copyRun = (source: string, target: string) => cpSync(getPath(source), getPath(target), { recursive: true });
const truncateToHalf = (path: string) => truncateSync(getPath(path), statSync(getPath(path)).size >> 1);
const zeroBlock = (path: string) => write(path, readFileSync(getPath(path)).fill(0, 4096, 4096 + 64));

let original;
beforeAll(async () => {
  original = await runJson("sample normal.stan -d y.json --chains 2 --draws 100 --seed 1 -o original");
});

test.each<[string, (path: string) => void, RegExp]>([
  ["truncated", truncateToHalf, /chain-2.csv has \d\d draws, but run.json records 100/],
  ["empty", (path) => write(path, ""), /chain-2.csv has no header/],
  ["missing", (path) => rmSync(getPath(path)), /chain-2.csv: no such file/],
  ["zeroed", zeroBlock, /chain-2.csv:\d+: the row has zero bytes/],
])("a %s CSV is an error, and repaired with the same draws", async (name, damage, message) => {
  copyRun("original", name);
  damage(`${name}/chain-2.csv`);
  await expect(readFit(getPath(name))).rejects.toThrow(message);
  await expectFailure(`summary ${name}`, 1, `"stants resume ${name}" repairs it`);

  const { rows, gradientEvaluations } = await runJson(`resume ${name}`);
  expect([rows, gradientEvaluations]).toEqual([original.rows, original.gradientEvaluations]);
  expect(readWithoutTimings(`${name}/chain-2.csv`)).toBe(readWithoutTimings("original/chain-2.csv"));
  // With its timings, so it was not run again.
  expect(readText(`${name}/chain-1.csv`)).toBe(readText("original/chain-1.csv"));
  expect(readdirSync(getPath(name)).filter((file) => !file.endsWith(".damaged"))).toEqual(
    readdirSync(getPath("original")),
  );
  if (name !== "zeroed") expect(readdirSync(getPath(name))).not.toContain("chain-2.csv.damaged");
});

test("every command that reads a run checks its rows, and named CSVs are read with a warning", async () => {
  copyRun("original", "short");
  truncateToHalf("short/chain-1.csv");
  for (const command of ["loo", "report", "generate normal.stan -d y.json"])
    await expectFailure(`${command} short`, 1, "but run.json records 100");
  const { warnings } = await runJson("summary short/chain-1.csv");
  expect(warnings[0].message).toMatch(/has \d\d draws, but its comments announce 100/);
});

test("a repair keeps a CSV whose rows it does not reproduce", async () => {
  copyRun("original", "swapped");
  write("swapped/chain-2.csv", readText("original/chain-1.csv"));
  await expectFailure("summary swapped", 1, "chain-2.csv has id = 1, but run.json records 2");
  expect((await runStants("resume swapped")).stderr).toContain("chain-2.csv.damaged is kept");
  expect(readText("swapped/chain-2.csv.damaged")).toBe(readText("original/chain-1.csv"));
  expect((await runJson("summary swapped")).rows).toEqual(original.rows);
});

test("converted line endings are not damage", async () => {
  copyRun("original", "crlf");
  write("crlf/chain-1.csv", readText("original/chain-1.csv").replaceAll("\n", "\r\n"));
  expect((await runStants("resume crlf")).stderr).toContain("already finished");
});

test("damaged unconstrained draws are an error, and repaired", async () => {
  write(
    "large.stan",
    "parameters { real mu; } model { mu ~ std_normal(); } generated quantities { vector[2600] copies = rep_vector(mu, 2600); }",
  );
  await runJson("sample large.stan --chains 2 --seed 1 -o large");
  for (const [name, damage, message] of [
    ["large-truncated", truncateToHalf, "has 4000 bytes, but the draws in run.json take 8000"],
    ["large-zeroed", zeroBlock, "does not have the checksum"],
  ] as const) {
    copyRun("large", name);
    damage(`${name}/chain-1.f64`);
    await expectFailure(`summary ${name} -v copies[1]`, 1, message);
    await runJson(`resume ${name}`);
    expect(readFileSync(getPath(`${name}/chain-1.f64`))).toEqual(readFileSync(getPath("large/chain-1.f64")));
  }
});

test("a run of format 1 without checksums is checked too, and its intact chains are kept", async () => {
  cpSync(new URL("fixtures/format-1", import.meta.url), getPath("format-1"), { recursive: true });
  expect((await runStants("resume format-1")).stderr).toContain("already finished");
  const intactCsv = readText("format-1/chain-1.csv");
  truncateToHalf("format-1/chain-2.f64");
  expect((await runStants("resume format-1")).stderr).toContain("Chain 2 is damaged");
  expect(readText("format-1/chain-1.csv")).toBe(intactCsv);
  expect(await runJson("summary format-1 -v wide[1]")).toMatchObject({ chains: 2, draws: 10 });
});
