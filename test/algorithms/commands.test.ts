import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createCommandFixture } from "../cli/command.js";
import { expectClose } from "../stan.js";

const { directory, write, runStants, runJson, expectFailure } = createCommandFixture();
const MODEL = "normal.stan --data y.json --seed 1";
const readFile = (path) => readFileSync(join(directory, path), "utf8");
const readTable = (path) =>
  readFile(path)
    .split("\n")
    .filter((line) => /^[^#]/.test(line))
    .map((line) => line.split(","));
const expectPosterior = ({ rows }) => {
  const mu = rows.find(({ name }) => name === "mu");
  expect(Math.abs(mu.mean - 2)).toBeLessThan(0.15);
  expect(Math.abs(mu.sd - 0.5)).toBeLessThan(0.1);
};

test("optimize numbers its files, and laplace starts from one", async () => {
  const { file, values, converged } = await runJson(`optimize ${MODEL} --variable mu`);
  expect([file, converged, Object.keys(values)]).toEqual([join("stants-runs", "normal-optimize-1.csv"), true, ["mu"]]);
  expect(values.mu).toBeCloseTo(2, 5);
  expect(readTable(file).map((row) => row[2])).toEqual(["mu", String(values.mu)]);
  expect((await runStants(`optimize ${MODEL} --jacobian`)).stdout).toMatch(/^mu +2(\.0+)?$/m);
  await expectFailure(`laplace ${MODEL} --mode ${file}`, 1, "found without the Jacobian");
  expectPosterior(await runJson(`laplace ${MODEL} --mode stants-runs/normal-optimize-2.csv -o laplace.csv`));
  expect(readTable("laplace.csv")[0].slice(0, 3)).toEqual(["log_p__", "log_q__", "mu"]);
}, 60_000);

test("pathfinder and variational write CSVs that summary reads", async () => {
  for (const command of ["pathfinder --num-psis-draws 500", "variational --algorithm fullrank --output-samples 500"]) {
    const result = await runJson(`${command} ${MODEL}`);
    expectPosterior(result);
    const summary = await runJson(`summary ${result.file} --variable mu`);
    expect([summary.draws, summary.rows[0].mean]).toEqual([500, result.rows.find(({ name }) => name === "mu").mean]);
  }
}, 60_000);

test("optimize saves each iteration, and laplace takes the last as its mode", async () => {
  const { iterations } = await runJson(`optimize ${MODEL} --algorithm bfgs --jacobian --save-iterations -o steps.csv`);
  const codes = readTable("steps.csv").map((row) => row[1]);
  expect(codes).toEqual(["converged__", ...Array(iterations).fill("0"), expect.stringMatching(/^[123][01]$/)]);
  expectPosterior(await runJson(`laplace ${MODEL} --mode steps.csv --diagnostic-file hessian.json`));
  expect(JSON.parse(readFile("hessian.json")).Hessian).toEqual([[expect.closeTo(-4, 6)]]);
  await expectFailure(`laplace ${MODEL} --diagnostic-file hessian.json`, 1, "another name with --diagnostic-file");
}, 60_000);

test("variational saves its ELBO, and pathfinder its paths", async () => {
  const { iterations } = await runJson(`variational ${MODEL} --diagnostic-file elbo.csv`);
  const table = readTable("elbo.csv");
  expect([table[0], table.at(-1)![0]]).toEqual([["iter", "time_in_seconds", "ELBO"], String(iterations)]);
  await runJson(`pathfinder ${MODEL} --num-paths 2 --path-id 3 --num-draws 7 --save-single-paths -o paths.csv`);
  expect(readTable("paths_path_4.csv").map((row) => row[2])).toEqual(["path__", ...Array(7).fill("4")]);
  expect(JSON.parse(readFile("paths_path_3.json"))[1].x_center).toEqual([expect.closeTo(2, 6)]);
}, 60_000);

test("log-prob evaluates JSON and every row of a CSV", async () => {
  write("points.json", '{"params_r": [[2], [3]]}');
  write("point.json", '{"mu": 3}');
  write("points.csv", "# method = sample\n# save_warmup = true\n# num_warmup = 1\nlp__,mu\n0,2\n0,3\n");
  await runJson(`log-prob ${MODEL} --unconstrained-params points.json -o lp1.csv`);
  await runJson(`log-prob ${MODEL} --constrained-params points.csv -o lp2.csv`);
  for (const file of ["lp1.csv", "lp2.csv"]) {
    const [header, ...rows] = readTable(file);
    expect(header).toEqual(["lp__", "g_mu"]);
    expectClose(rows.flat().map(Number), [-2.5, 0, -4.5, -4], 1e-12);
  }
  const { stdout } = await runStants(`log-prob ${MODEL} --constrained-params point.json`);
  expect(stdout).toMatch(/^lp__ +-4.50*\s+mu +3.0* +-4.0*$/m);
  await expectFailure(`log-prob ${MODEL}`, 2, "either --constrained-params FILE or");
  await expectFailure(`log-prob ${MODEL} --unconstrained-params point.json`, 1, "must have the variable params_r");
}, 60_000);

test("generate writes a file for each chain, of CmdStan's rounded draws too", async () => {
  write(
    "shares.stan",
    "parameters { simplex[2] s; } generated quantities { real odds = s[1] / s[2]; int k = categorical_rng(s); }",
  );
  for (const id of [1, 2])
    write(`out_${id}.csv`, `# method = sample\nlp__,s.1,s.2\n-1,0.333333,0.666666\n-1,0.${id + 7},0.${3 - id}\n`);
  const { files } = await runJson("generate shares.stan out_1.csv out_2.csv -o new.csv");
  expect(files).toEqual(["new_1.csv", "new_2.csv"]);
  const [header, ...rows] = readTable("new_2.csv");
  expect(header).toEqual(["odds", "k"]);
  expect(rows.map(([odds]) => Number(odds).toFixed(9))).toEqual(["0.500000000", "9.000000000"]);
  await expectFailure("generate shares.stan out_1.csv out_2.csv -o new.csv", 1, "new_1.csv exists");
}, 60_000);

test("generate keeps the random transformed data of the run", async () => {
  write(
    "random.stan",
    "transformed data { real t = normal_rng(0, 1); } parameters { real x; } model { x ~ normal(t, 1); } generated quantities { real u = t; }",
  );
  const run = await runJson("sample random.stan --chains 1 --draws 20 --variable u -o run");
  expect((await runJson("generate random.stan run")).rows[0].mean).toBe(run.rows[0].mean);
}, 60_000);

test("a result that fails its check sets the exit code", async () => {
  write("jump.stan", "parameters { real b; } model { target += floor(b) + b; }");
  write("one.json", '{"b": 1}');
  expect((await runJson(`diagnose ${MODEL}`)).passed).toBe(true);
  await expectFailure("diagnose jump.stan --init one.json", 1, "differs from finite differences in 1 of 1");
  await expectFailure("optimize jump.stan --iter 5", 1, "may not be a maximum");
}, 60_000);

test("invalid arguments are refused before the run, and no file is modified", async () => {
  write("kept.csv", "precious");
  const before = readdirSync(directory, { recursive: true });
  await expectFailure(`optimize ${MODEL} -o kept.csv`, 1, "kept.csv exists");
  await expectFailure(`pathfinder ${MODEL} --num-paths 0`, 2, "--num-paths must be an integer");
  await expectFailure(`variational ${MODEL} --algorithm full`, 2, "--algorithm must be meanfield or fullrank");
  await expectFailure(`laplace ${MODEL} --variable nu`, 1, 'no variable "nu"');
  await expectFailure("generate normal.stan", 2, "needs a run directory or CSV files");
  expect(readFile("kept.csv")).toBe("precious");
  expect(readdirSync(directory, { recursive: true })).toEqual(before);
}, 60_000);
