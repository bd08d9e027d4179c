// Warmup-only runs, saved metrics, static HMC and latent dynamics through the command.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readFit, readTunings } from "../../src/entry/index.js";
import { createCommandFixture } from "./command.js";

const { directory, write, runStants, runJson, expectFailure } = createCommandFixture();
const readText = (path: string) => readFileSync(join(directory, path), "utf8");
write("ridge.stan", "parameters { real a; real b; } model { a ~ std_normal(); b ~ normal(a, 0.03); }");

test("a warmup-only run saves tunings that later runs take", async () => {
  const { code, stdout } = await runStants("sample ridge.stan --draws 0 --chains 2 --seed 1 -o warm");
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^chain +warmup +step_size +metric\n1 +\d+ +0\.0/)]);
  const metrics = [1, 2].map((chain) => JSON.parse(readText(`warm/metric-${chain}.json`)));
  expect(metrics[0]).toMatchObject({ metric_type: "diag_e", inv_metric: [expect.closeTo(1, 1), expect.closeTo(1, 1)] });
  expect(readText("warm/chain-2.csv")).toContain(
    `# Step size = ${metrics[1].stepsize}\n# Diagonal elements of inverse mass matrix:\n# ${metrics[1].inv_metric.join(", ")}\n`,
  );
  for (const line of ["summary warm", "summary warm/chain-1.csv", "resume warm"])
    expect((await runJson(line)).rows).toEqual([]);
  await expectFailure("report warm", 1, "has no draws");

  const line = "sample ridge.stan --adaptation none --warmup 0 --seed 2 --draws 2000";
  const whole = await runJson(`${line} --metric-file warm -o whole`);
  const diagonal = await runJson(
    `${line} --metric-file warm/metric-1.json --metric-file warm/metric-2.json --metric diagonal -o diagonal`,
  );
  expect([whole.chains, whole.warnings, diagonal.chains, diagonal.warnings]).toEqual([2, [], 2, []]);
  expect(whole.gradientEvaluations).toBeLessThan(diagonal.gradientEvaluations / 5);
  expect(await readTunings(join(directory, "diagonal"))).toMatchObject(
    metrics.map(({ stepsize }) => ({ stepSize: stepsize })),
  );

  // The manifest has the tunings, so a repair does not need the files that gave them.
  rmSync(join(directory, "warm"), { recursive: true });
  rmSync(join(directory, "whole/chain-2.csv"));
  expect((await runJson("resume whole")).rows).toEqual(whole.rows);
  await expectFailure(`${line} --metric-file whole --chains 3`, 1, "2 tunings for 3 chains");
  rmSync(join(directory, "whole/metric-1.json"));
  await expectFailure(`${line} --metric-file whole`, 1, "has no metric files");
}, 120_000);

test("a static run has CmdStan's header, and is read back with its large variables", async () => {
  write(
    "large.stan",
    "parameters { real a; } model { a ~ std_normal(); } generated quantities { vector[6000] copies = rep_vector(a, 6000); }",
  );
  const sampled = await runJson("sample large.stan --integration-time 1.5 --chains 1 --seed 1 -o static");
  const csv = readText("static/chain-1.csv");
  expect(csv).toMatch(/engine = static\n#\s+static\n#\s+int_time = 1.5\n/);
  expect(csv).toContain("\nlp__,accept_stat__,stepsize__,int_time__,energy__,a\n");
  expect(csv).not.toContain("max_depth");
  expect((await runJson("summary static/chain-1.csv")).rows).toEqual(sampled.rows);
  const fit = await readFit(join(directory, "static"));
  expect(fit.draws("copies.1")).toEqual(fit.draws("a"));
  expect((await runStants("report static")).code).toBe(0);
}, 120_000);

test("latent dynamics are written beside the draws, with the same comments", async () => {
  await runJson("sample ridge.stan --chains 2 --draws 20 --warmup 30 --save-warmup --save-latent-dynamics -o dynamics");
  const paths = ["dynamics/chain-2.csv", "dynamics/latent-dynamics/chain-2.csv"];
  const [expectedComments, comments] = paths.map((path) => readText(path).replace(/^[^#].*/gm, ""));
  expect(comments).toBe(expectedComments);
  const [draws, dynamics] = await Promise.all(paths.map((path) => readFit([join(directory, path)])));
  const [[a], [b], [gradient]] = ["a", "b", "g_b"].map((name) => dynamics.draws(name));
  expect([a]).toEqual(draws.draws("a"));
  gradient.forEach((value, draw) => expect(value).toBeCloseTo((b[draw] - a[draw]) / 0.03 ** 2, 8));
}, 120_000);
