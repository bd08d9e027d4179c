// Timings through the commands, CmdStan's arguments, worker threads and compiled modules.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { createUserProject } from "../browser/project.js";
import { createCommandFixture } from "../cli/command.js";

const { directory, write, runStants, runJson, expectFailure } = createCommandFixture();
const project = createUserProject();

const SOURCE = `
parameters { real<lower=0> a; }
model { profile("prior, gamma") { target += 2 * log(a) - a; } for (n in 1 : 2) profile("loop") { target += -lgamma(a); } }
generated quantities { real y; profile("generated") { y = normal_rng(a, 1); } }`;
write("model.stan", SOURCE);
write("point.json", '{ "a": 1 }');

const HEADER =
  "name,thread_id,total_time,forward_time,reverse_time,chain_stack,no_chain_stack,autodiff_calls,no_autodiff_calls";

/** Each row's name, thread and call counts. */
function readProfileCsv(name: string) {
  const [header, ...lines] = readFileSync(join(directory, name), "utf8").trimEnd().split("\n");
  expect(header).toBe(HEADER);
  return lines.map((line) => {
    const [, blockName, ...counts] = /^(".*"|\w+),(\d+)(?:,\d[\d.e-]*){3},0,0,(\d+),(\d+)$/.exec(line)!;
    return [blockName, ...counts.map(Number)];
  });
}

const getCalls = (profiles: readonly any[]) => profiles.map((t) => [t.name, t.autodiffCalls, t.noAutodiffCalls]);
const getExpectedCalls = (gradientCount: number, drawCount: number) => [
  ["prior, gamma", gradientCount, 0],
  ["loop", 2 * gradientCount, 0],
  ["generated", 0, drawCount],
];

test("sample prints a table, and --json has the timings", async () => {
  const { stderr } = await runStants("sample model.stan --seed 1 --chains 2 --draws 50 --output table");
  expect(stderr).toMatch(/^profile +total \(s\) +forward \(s\) +reverse \(s\) +autodiff calls +other calls$/m);
  expect(stderr).toMatch(/^generated( +\d+\.\d{6}){3} +0 +100$/m);
  const { profiles, gradientEvaluations } = await runJson(
    "sample model.stan --seed 1 --chains 2 --draws 50 --output json",
  );
  expect(getCalls(profiles)).toEqual(getExpectedCalls(gradientEvaluations, 100));
  expect(existsSync(join(directory, "profile.csv"))).toBe(false);
});

test.each(["optimize", "laplace", "diagnose", "log-prob --constrained-params point.json"])(
  "%s has the timings",
  async (command) => {
    const [name, ...flags] = command.split(" ");
    const { code, stdout, stderr } = await runStants(`${name} model.stan --seed 1 --json ${flags.join(" ")}`);
    const [prior, loop] = JSON.parse(stdout).profiles;
    expect([code, loop.autodiffCalls]).toEqual([0, 2 * prior.autodiffCalls]);
    expect(stderr).toMatch(new RegExp(`^loop .* ${loop.autodiffCalls} +${loop.noAutodiffCalls}$`, "m"));
  },
);

test("the profile CSV has a row for each name and chain, and a rerun replaces it", async () => {
  for (const drawCount of [30, 20]) {
    const line = `model.stan sample num_chains=2 num_samples=${drawCount} id=4 random seed=1 output file=draws.csv`;
    expect((await runStants(line)).code).toBe(0);
    const rows = readProfileCsv("profile.csv");
    const expected = [4, 5].flatMap((chain, k) =>
      getExpectedCalls(rows[3 * k][2] as number, drawCount).map(([name, ...calls]) => [
        name === "prior, gamma" ? `"${name}"` : name,
        chain,
        ...calls,
      ]),
    );
    expect(rows).toEqual(expected);
  }
  const line = "model.stan generate_quantities fitted_params=draws_4.csv output file=g.csv profile_file=g-profile.csv";
  expect((await runStants(line)).code).toBe(0);
  expect(readProfileCsv("g-profile.csv")).toEqual([["generated", 1, 0, 20]]);
  rmSync(join(directory, "profile.csv"));
});

test.each(["optimize", "laplace", "pathfinder", "variational", "diagnose", "log_prob constrained_params=point.json"])(
  "the method %s writes profile_file",
  async (method) => {
    const [name] = method.split(" ");
    const result = await runStants(
      `model.stan ${method} random seed=1 output file=${name}.csv profile_file=p-${name}.csv`,
    );
    expect(result.code, result.stderr).toBe(0);
    const [prior, loop] = readProfileCsv(`p-${name}.csv`);
    expect(prior[2]).toBeGreaterThan(0);
    expect(loop).toEqual(["loop", 1, 2 * Number(prior[2]), 2 * Number(prior[3])]);
  },
);

test("a program without profile blocks writes no profile_file", async () => {
  expect((await runStants("normal.stan optimize data file=y.json output profile_file=none.csv")).code).toBe(0);
  expect(existsSync(join(directory, "none.csv"))).toBe(false);
});

test("a file that is not a result is kept: naming it is an error, and the default gives a warning", async () => {
  write("profile.csv", "id,age\n1,30\n");
  await expectFailure("model.stan optimize output profile_file=profile.csv", 1, '"output profile_file=NAME"');
  const { code, stderr } = await runStants("model.stan optimize");
  expect(code).toBe(0);
  expect(stderr).toContain("the timings of the profile blocks are not saved. profile.csv exists");
  expect(readFileSync(join(directory, "profile.csv"), "utf8")).toBe("id,age\n1,30\n");
});

test("a compiled module passes type checking, and has the same counts and draws on workers", async () => {
  await project.compile(SOURCE);
  writeFileSync(join(project.directory, "package.json"), '{ "type": "module" }');
  const flags = "--strict --noEmit --skipLibCheck --module nodenext --target es2022 model.ts".split(" ");
  execFileSync(process.execPath, [resolve("node_modules/.bin/tsc"), ...flags], { cwd: project.directory });
  // With a signal, every chain runs on a worker.
  const script = `import { sample } from "stants/runtime"; import program from "./model.ts";
    const options = { seed: 1, chains: 2, draws: 50 };
    for (const extra of [{ threads: 1 }, { threads: 2, signal: new AbortController().signal }]) {
      const threads = new Set();
      const fit = await sample(program.bind({}), { ...options, ...extra, onProgress: ({ thread }) => threads.add(thread) });
      console.log(JSON.stringify({ ...fit, draws: fit.draws("y"), usesMainThread: threads.has(0) }));
    }`;
  writeFileSync(join(project.directory, "main.js"), script);
  const output = execFileSync(process.execPath, ["main.js"], { cwd: project.directory, encoding: "utf8" });
  const [local, remote] = output
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect([local.usesMainThread, remote.usesMainThread]).toEqual([true, false]);
  expect(remote.draws).toEqual(local.draws);
  for (const { profiles } of [local, remote])
    expect(getCalls(profiles)).toEqual(getExpectedCalls(local.gradientEvaluations, 100));
});
