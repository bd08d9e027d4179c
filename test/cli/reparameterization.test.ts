// A reparameterised run through the command, a compiled module and CmdStan's arguments.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { decodeContent } from "../../src/report/encoding.js";
import { createSchoolsProgram, SCHOOLS_DATA } from "../diagnostics/support.js";
import { bind, expectClose } from "../stan.js";
import { createExecutableFixture } from "./cmdstan/executable.js";
import { createCommandFixture } from "./command.js";

const { directory, write, runStants, runJson, runAndKill } = createCommandFixture();
const executableFixture = createExecutableFixture();
const readText = (path: string) => readFileSync(join(directory, path), "utf8");
const readRows = (path: string) => readText(path).match(/^[^#\n].*/gm);
const countNotes = (text: string) => text.match(/^Warmup reparameterised theta \(given mu and tau\)/gm)?.length ?? 0;

write("schools.stan", createSchoolsProgram());
write("schools.json", JSON.stringify(SCHOOLS_DATA));
const SAMPLE = "sample schools.stan -d schools.json --seed 1";

test("sample, summary, run.json and the report each say what was reparameterised", async () => {
  const { stdout, stderr } = await runStants(`${SAMPLE} -o run`);
  expect([countNotes(stdout), countNotes(stderr), stderr.includes("Warning")]).toEqual([0, 1, false]);
  expect(countNotes((await runStants("summary run")).stderr)).toBe(1);
  const { notes, warnings } = await runJson("summary run");
  expect([countNotes(notes[0]), warnings]).toEqual([1, []]);
  expect(JSON.parse(readText("run/run.json")).reports[0].reparameterized).toContainEqual({
    variable: "theta",
    kind: "conditional",
    hyperparameters: ["mu", "tau"],
  });
  await runStants("report run");
  expect((await decodeContent(/id="content">([^<]*)</.exec(readText("run/report.html"))![1])).notes).toEqual(notes);
});

test("with --no-reparameterize, a saved run gives the same advice as the run did, and its CSVs give none", async () => {
  const { notes, warnings } = await runJson(`${SAMPLE} --no-reparameterize -o off`);
  expect(notes).toEqual([]);
  expect(warnings[0].message).toMatch(/spread of theta depends on tau.*options turned it off/);
  expect((await runJson("summary off")).warnings).toEqual(warnings);
  const fromCsvs = await runJson(`summary ${[1, 2, 3, 4].map((chain) => `off/chain-${chain}.csv`).join(" ")}`);
  expect(fromCsvs.warnings[0].code).toBe(warnings[0].code);
  expect(JSON.stringify(fromCsvs.warnings)).not.toMatch(/centred|reparameteris/);
});

test.each([
  ["warmup", "--warmup 40000 --draws 50"],
  ["sampling", "--thin 1000 --draws 50"],
])("a run that is killed during %s resumes with the same draws", async (phase, flags) => {
  const line = `${SAMPLE} --chains 1 --save-latent-dynamics ${flags} -o`;
  const expected = await runJson(`${line} ${phase}-whole`);
  await runAndKill(`${line} ${phase}`, `${phase}/chain-1.state`);
  const resumed = await runJson(`resume ${phase}`);
  expect(countNotes(resumed.notes[0])).toBe(1);
  expect(resumed.gradientEvaluations).toBe(expected.gradientEvaluations);
  for (const path of ["chain-1.csv", "latent-dynamics/chain-1.csv"])
    expect(readRows(`${phase}/${path}`)).toEqual(readRows(`${phase}-whole/${path}`));
  expect(readText(`${phase}/metric-1.json`)).toBe(readText(`${phase}-whole/metric-1.json`));
});

test.each([
  ["stores false", false],
  ["predates the option", undefined],
])("a run whose manifest %s is resumed without reparameterisation", async (_, reparameterize) => {
  const output = `stored-${reparameterize}`;
  await runJson(`${SAMPLE} --chains 1 --draws 50 --no-reparameterize -o ${output}`);
  const expectedRows = readRows(`${output}/chain-1.csv`);
  const manifest = JSON.parse(readText(`${output}/run.json`));
  const unfinished = {
    ...manifest,
    settings: { ...manifest.settings, reparameterize },
    reports: undefined,
    structure: undefined,
  };
  writeFileSync(join(directory, output, "run.json"), JSON.stringify(unfinished));
  expect((await runJson(`resume ${output}`)).notes).toEqual([]);
  expect(readRows(`${output}/chain-1.csv`)).toEqual(expectedRows);
});

test("the saved positions are the program's, so omitted variables are recomputed from them", async () => {
  const source = createSchoolsProgram().replace(
    "generated quantities {",
    "$& vector[60000] wide = rep_vector(theta[1], 60000);",
  );
  write("wide.stan", source);
  const { notes, unsaved } = await runJson("sample wide.stan -d schools.json --seed 1 --chains 1 --draws 100 -o wide");
  expect([countNotes(notes[0]), unsaved]).toEqual([1, ["wide"]]);
  const model = await bind(createSchoolsProgram(), SCHOOLS_DATA);
  const positions = new Float64Array(new Uint8Array(readFileSync(join(directory, "wide/chain-1.f64"))).buffer);
  const logDensities = readRows("wide/chain-1.csv")!.slice(1).map(parseFloat);
  const expected = logDensities.map((_, k) =>
    model.logDensity(positions.subarray(k * model.dimension, (k + 1) * model.dimension)),
  );
  expectClose(logDensities, expected, 1e-9);
});

test("a built model reparameterises with the arguments that brms passes, unless its environment forbids it", async () => {
  const { write: writeInput, runExecutable } = executableFixture;
  writeInput("schools.json", JSON.stringify(SCHOOLS_DATA));
  const runChain = async (extraArguments = "") => {
    const line = `id=1 random seed=1 data file=@schools.json output file=@fit.csv method=sample num_samples=100 num_warmup=1000 save_warmup=0 thin=1 algorithm=hmc ${extraArguments}engine=nuts max_depth=10 adapt delta=0.8 engaged=1`;
    return (await runExecutable(createSchoolsProgram(), line)).stdout;
  };
  const stdout = await runChain();
  expect(countNotes(stdout)).toBe(1);
  // cmdstanr hides what follows the last progress line.
  expect(stdout).toMatch(/reparameterised.*\nIteration: 1100 \/ 1100/);
  expect(countNotes(await runChain("metric=diag_e "))).toBe(0);
  vi.stubEnv("STANTS_DISABLE_REPARAMETERIZATION", "1");
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(countNotes(await runChain())).toBe(0);
});

test("the direct form prints the note once", async () => {
  const { stdout, stderr } = await runStants("schools.stan sample num_chains=2 data file=schools.json random seed=1");
  expect(countNotes(stdout + stderr)).toBe(1);
});
