// Random numbers in transformed data make each seed a different data set.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { generate } from "../../src/inference/generate/generate.js";
import { compile } from "../../src/platform/node/compile.js";
import { sample } from "../../src/platform/node/sample.js";
import { readFit } from "../../src/platform/node/saved-run.js";
import { compare } from "../../src/posterior/comparison.js";
import { bind } from "../stan.js";
import { createCommandFixture } from "./command.js";

const PROGRAM = `
transformed data { real y = normal_rng(0, 100); }
parameters { real mu; }
model { y ~ normal(mu, 1); }
generated quantities { real y_copy = y; real log_lik = normal_lpdf(y | mu, 1); }`;
const SAMPLE = "--chains 1 --draws 50";
const CAUSE = "transformed data draws random numbers, so runs with different seeds were fitted to different data";

const { directory, write, runStants, runJson, expectFailure } = createCommandFixture();
const readText = (path: string) => readFileSync(join(directory, path), "utf8");
const readY = async (path: string) => (await readFit(join(directory, path))).draws("y_copy")[0][0];

async function expectSuccess(line: string) {
  const { code, stderr } = await runStants(line);
  expect(code, stderr).toBe(0);
}

let fittedY: number;
beforeAll(async () => {
  write("random.stan", PROGRAM);
  await runJson(`sample random.stan ${SAMPLE} --seed 1 -o first`);
  await runJson(`sample random.stan ${SAMPLE} --seed 2 -o second`);
  fittedY = await readY("first");
  expect(await readY("second")).not.toBe(fittedY);
});

test("hasRandomData is true only if a generator was called, regardless of the program's text", async () => {
  const program = "data { int flag; } transformed data { real y = flag ? uniform_rng(0, 1) : 0; }";
  const generated = "generated quantities { real z = normal_rng(y, 1); }";
  for (const flag of [0, 1]) expect((await bind(program + generated, { flag })).hasRandomData).toBe(flag === 1);
});

test("runs of different seeds are not pooled, as directories or as CSVs", async () => {
  for (const command of ["summary", "loo", "report", "generate random.stan"])
    await expectFailure(`${command} first second`, 1, CAUSE);
  for (const name of ["first", "second"]) write(`${name}.csv`, readText(`${name}/chain-1.csv`));
  await expectFailure("summary first.csv second.csv", 1, CAUSE);
  await expect(readFit([join(directory, "first"), join(directory, "second")])).rejects.toThrow(CAUSE);

  await runJson(`sample random.stan ${SAMPLE} --seed 1 --chain-id 2 -o same-seed`);
  expect((await runJson("summary first same-seed")).chains).toBe(2);
});

test("runs of different seeds are not pooled even if their files do not record that the data are random", async () => {
  for (const name of ["first", "second"]) {
    cpSync(join(directory, name), join(directory, `old-${name}`), { recursive: true });
    write(`old-${name}/run.json`, readText(`${name}/run.json`).replace('"hasRandomData": true,', ""));
    write(`old-${name}/chain-1.csv`, readText(`${name}/chain-1.csv`).replace(/.*transformed_data_seed.*\n/, ""));
  }
  await expectFailure("summary old-first old-second", 1, CAUSE);
  await expectFailure("summary old-first/chain-1.csv old-second/chain-1.csv", 1, CAUSE);
  await runJson("generate random.stan old-first/chain-1.csv --seed 9 -o old.csv");
  expect(await readY("old.csv")).toBe(fittedY);
});

test("loo compares programs with random data only under one seed", async () => {
  write("other.stan", PROGRAM.replace("y ~", "mu ~ normal(0, 100); y ~"));
  for (const seed of [1, 2]) await runJson(`sample other.stan ${SAMPLE} --seed ${seed} -o other-${seed}`);
  expect((await runJson("loo first other-1")).comparison).toHaveLength(2);
  await expectFailure("loo first other-2", 1, `cannot be compared: ${CAUSE}`);
});

test("generate uses the fit's transformed data, by command, CmdStan's arguments and API", async () => {
  await runJson("generate random.stan first --seed 9 -o from-run.csv");
  await runJson("generate random.stan first/chain-1.csv --seed 9 -o from-csv.csv");
  await expectSuccess(
    "random.stan generate_quantities fitted_params=first/chain-1.csv random seed=9 output file=style.csv",
  );
  for (const path of ["from-run.csv", "from-csv.csv", "style.csv"]) expect(await readY(path)).toBe(fittedY);

  const model = await bind(PROGRAM);
  for (const path of ["first", "first/chain-1.csv"]) {
    const fit = await generate(model, await readFit(join(directory, path)));
    expect(fit.draws("y_copy")[0][0]).toBe(fittedY);
  }
});

test("other methods draw the sampler's data whatever their id, and laplace those of its mode", async () => {
  await expectSuccess("random.stan optimize jacobian=1 id=2 random seed=1 output file=mode.csv");
  await runJson("laplace random.stan --mode mode.csv --seed 9 -o laplace.csv");
  await runJson("generate random.stan laplace.csv -o from-laplace.csv");
  for (const path of ["laplace.csv", "from-laplace.csv"]) expect(await readY(path)).toBe(fittedY);

  write("foreign-mode.csv", readText("mode.csv").replace(/.*(generator|transformed_data_seed).*\n/g, ""));
  await expectFailure(
    "laplace random.stan --mode foreign-mode.csv",
    1,
    "stants did not write the mode in foreign-mode.csv",
  );
});

test("generate throws on another tool's draws only if the data are random", async () => {
  const path = write("foreign.csv", "# method = sample\n# random\n#   seed = 1\nlp__,mu\n0,1.5\n0,2.5\n");
  const cause = "draws random numbers in transformed data, and stants did not write these draws";
  await expectFailure("generate random.stan foreign.csv", 1, cause);
  await expectFailure("random.stan generate_quantities fitted_params=foreign.csv random seed=1", 1, cause);
  await expect(generate(await bind(PROGRAM), await readFit(path))).rejects.toThrow(cause);
  await expectSuccess("generate normal.stan foreign.csv -d y.json");
});

test("fits in memory have the seed of bind, not the sampler's", async () => {
  const program = await compile(PROGRAM);
  const sampleWith = (dataSeed: number, seed: number) =>
    sample(program.bind({}, { seed: dataSeed }), { seed, chains: 1, draws: 50, threads: 1 });
  const [fit, sameData, otherData] = [await sampleWith(1, 5), await sampleWith(1, 6), await sampleWith(2, 5)];
  const generated = await generate(program.bind({}), fit);
  expect(generated.draws("y_copy")[0][0]).toBe(fittedY);
  expect(compare([fit, sameData, generated].map((otherFit) => otherFit.loo("log_lik"))).rows).toHaveLength(3);
  expect(() => compare([fit.loo("log_lik"), otherData.loo("log_lik")])).toThrow(CAUSE);
  expect(() => compare([generated.waic("log_lik"), otherData.waic("log_lik")])).toThrow(CAUSE);
});
