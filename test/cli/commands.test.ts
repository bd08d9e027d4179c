import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { ProgressLine } from "../../src/cli/progress.js";
import { createCommandFixture, NORMAL, Y } from "./command.js";

const { directory, write, runStants, runJson, expectFailure } = createCommandFixture();
write("broken.stan", "parameters { real mu; }\nmodel { mu ~ normal(nu, 1); }");

describe("the command line", () => {
  test("help has examples", async () => {
    expect(await runStants("--help")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("stants sample model.stan"),
    });
    expect((await runStants("loo -h")).stdout).toMatch(/--variable NAME[^]*Examples:/);
    expect((await runStants("--version")).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
  });

  test.each([
    ["", "Usage"],
    ["constructor", 'no command "constructor"'],
    ["sample", "needs MODEL.stan"],
    ["sample normal.stan y.json", "also given y.json"],
    ["sample normal.stan --iter 5", "no option --iter"],
    ["sample normal.stan --data --seed 1", "--data needs a value"],
    ["sample normal.stan --seed 1 --seed 2", "--seed is given twice"],
    ["sample normal.stan --chains two", "--chains must be an integer"],
    ["sample normal.stan --save some", "auto or all"],
    ["summary . --quantiles 5,95", "from 0 to 1"],
    ["verify normal.stan", "needs --expect"],
  ])("%j is a usage error", (line, message) => expectFailure(line, 2, message));

  test.each([
    ["sample none.stan", "none.stan"],
    ["sample broken.stan", /broken.stan:2:21: error/],
    ["sample normal.stan", "--data FILE"],
    ["sample normal.stan -d none.json", "Cannot read none.json"],
    ["sample normal.stan -d y.json -v nu", 'no variable "nu"'],
    ["summary .", "not a run directory"],
    ["loo none", "Cannot read none"],
  ])("%j is an error in the input", (line, message) => expectFailure(line, 1, message));
});

test("check reports errors by its exit code", async () => {
  expect(await runStants("check normal.stan")).toMatchObject({ code: 0, stdout: "0 errors and 0 warnings.\n" });
  const { code, stdout } = await runStants("check normal.stan broken.stan --json");
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject([{ severity: "error", path: "broken.stan", line: 2 }]);
});

test("compile writes a module", async () => {
  expect((await runStants("compile normal.stan -o module.js")).code).toBe(0);
  expect(["module.js", "module.d.ts"].map((name) => existsSync(join(directory, name)))).toEqual([true, true]);
});

test("sample prints the table alone on standard output, and no progress in a pipe", async () => {
  const { stdout, stderr } = await runStants("sample normal.stan -d y.json --seed 1 -v mu --quantiles 0.5");
  expect(stdout).toMatch(/^variable +mean +mcse +sd +50% +ess_bulk +ess_tail +rhat\nmu +[12]\.\d{3} .*\n$/);
  expect(stderr).toMatch(/^\nSaved in stants-runs.normal-1: 4 chains of 1000 draws, with seed 1, in [\d.]+ s\.\n$/);
});

test("progress rewrites one line of a terminal", () => {
  const now = vi.spyOn(performance, "now").mockReturnValue(0);
  const written: string[] = [];
  const line = new ProgressLine(2, { isTTY: true, columns: 100, write: (text) => written.push(text) });
  const progress = { iterations: 200, warmup: 100, thread: 0 };
  line.update({ ...progress, chain: 2, iteration: 50 });
  now.mockReturnValue(3000);
  line.update({ ...progress, chain: 1, iteration: 150 });
  line.clear();
  now.mockRestore();
  expect(written).toEqual([
    "\r\x1b[K[##########----------] 50%  3 s  chain 1 draw 50/100, chain 2 warmup 50/100",
    "\r\x1b[K",
  ]);
});

test("loo agrees with exact leave-one-out, and ranks runs", async () => {
  write("wide.stan", NORMAL.replaceAll("mu, 1", "mu, 9"));
  for (const name of ["normal", "wide"])
    await runJson(`sample ${name}.stan -d y.json --seed 1 --draws 5000 -o ${name}`);
  const { scores, comparison } = await runJson("loo wide normal");
  // The predictive distribution of a held-out y is normal, with the mean of the others and a variance of 1 + 1/3.
  const exact = Y.reduce((sum, y) => sum - 0.5 * Math.log((8 * Math.PI) / 3) - (3 / 8) * (y - (8 - y) / 3) ** 2, 0);
  expect(Math.abs(scores[1].loo.elpd - exact)).toBeLessThan(4 * scores[1].loo.mcse);
  expect(comparison.map(({ index }) => index)).toEqual([1, 0]);
  expect((await runStants("loo normal")).stdout).toMatch(/WAIC[^]*PSIS-LOO[^]*Pareto k.*\nlog_lik +4 +0.70 +0 +0\n$/);
});

describe("verify", () => {
  const mu = { mean: 2, sd: 0.5, "2.5%": 1.02, "97.5%": 2.98 };
  write("published.json", JSON.stringify({ run: { chains: 2, draws: 10_000 }, decimals: 2, summary: { mu } }));
  const line = (model: string) => `verify ${model} -d y.json --expect published.json --seed 1`;

  test("passes the correct model, at the published size", async () => {
    expect(await runJson(line("normal.stan"))).toMatchObject({ ok: true, chains: 2, draws: 10_000 });
  });

  test("fails a slightly incorrect model", async () => {
    write("shrunk.stan", NORMAL.replace("model {", "model { mu ~ normal(0, 3);"));
    const { code, stdout } = await runStants(line("shrunk.stan"));
    expect(code).toBe(1);
    expect(stdout).toMatch(/mu +mean +2.00 +1.9\d\d .*MISMATCH[^]*Not verified/);
  });

  test("takes a saved run", async () => {
    await runJson("sample normal.stan -d y.json --seed 2 -o saved");
    expect(await runJson("verify saved --expect published.json")).toMatchObject({ ok: true, chains: 4, seed: 2 });
    await expectFailure("verify saved --expect published.json --seed 1", 2, "is a saved one");
  });
});
