import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import {
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { splitFlags } from "../../src/cli/installation/stanc/options.js";
import { createInstallationFixture, NORMAL } from "./fixture.js";

const { directory, installation, cacheHome, environment, write, runProgram, runInstall, runMake, buildModel } =
  createInstallationFixture("cmd stan's $x");

const INCLUDING = "functions {\n#include mode.stan\n}\nparameters { real mu; } model { mu ~ normal(mode(), 1); }";
const defineMode = (value: number) => `real mode() { return ${value}; }`;

function findMode(executable: string, env = {}) {
  const { code, stderr } = runProgram(executable, ["optimize", "output", "file=mode.csv"], env);
  expect(code, stderr).toBe(0);
  const rows = readFileSync(join(directory, "mode.csv"), "utf8").match(/^[^#\n].*/gm)!;
  return Number(rows.at(-1)!.split(",").at(-1));
}

describe("make", () => {
  it.each([
    "a b",
    "o'neil",
    'say "x"',
    "$HOME$(x",
    "100%",
    "#1",
    "é模型",
    "a;b&c`d`",
    "Box (old)",
    "print-x",
    "a:b",
    "[1]*",
  ])("treats %s in the paths of a model and its includes as text", (name) => {
    const includeDirectory = dirname(write(`${name}/lib/mode.stan`, defineMode(3)));
    // As cmdstanpy escapes them.
    const flags = [`--filename-in-msg=${name}.stan`, `--include-paths=${includeDirectory}`];
    const executable = buildModel(
      `${name}/${name}`,
      INCLUDING,
      ...flags.map((flag) => `STANCFLAGS+=${flag.replaceAll(" ", "\\ ")}`),
    );
    expect(findMode(executable)).toBeCloseTo(3, 4);
  });

  it('refuses a path with "=", which make takes for an assignment', () => {
    expect(runMake(join(directory, "n=1/model"))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('contains "="'),
    });
  });

  it("leaves a file unchanged if it has no program", () => {
    const path = write("no-program", "text");
    expect(runMake(path)).toMatchObject({ code: 2, stderr: expect.stringContaining("no-program.stan: no such file") });
    expect(readFileSync(path, "utf8")).toBe("text");
  });

  it("splits STANCFLAGS as cmdstanr quotes them", () => {
    expect(splitFlags(" --include-paths='/a b',/c,'/it's here' --name='x_model'  --O1")).toEqual([
      "--include-paths=/a b,/c,/it's here",
      "--name=x_model",
      "--O1",
    ]);
  });

  it("searches the include paths in order, and not the model's directory, as stanc does", () => {
    const [own, first, second] = ["own", "first", "second"].map((name, k) =>
      dirname(write(`${name}/mode.stan`, defineMode(k))),
    );
    expect(
      findMode(buildModel("own/model", INCLUDING, `STANCFLAGS += --include-paths=${first},${second},${own}`)),
    ).toBeCloseTo(1, 4);
    expect(runMake(join(own, "model")).stderr).toMatch(/^Syntax error in 'model.stan', line 2.*include error/);
  });

  it("rebuilds after an included file changes", () => {
    const flag = `STANCFLAGS=--include-paths=${dirname(write("changing/mode.stan", defineMode(1)))}`;
    const executable = buildModel("changing/model", INCLUDING, flag);
    expect(findMode(executable)).toBeCloseTo(1, 4);
    write("changing/mode.stan", defineMode(2));
    runMake(executable, flag);
    expect(findMode(executable)).toBeCloseTo(2, 4);
  });

  it("reports an error under the name that the client gave, and writes no executable", () => {
    write("model-1a2b.stan", "model { y ~ normal(0, 1); }");
    const { code, stderr } = runMake(join(directory, "model-1a2b"), "STANCFLAGS += --name='schools_model'");
    expect(stderr).toMatch(/^Semantic error in 'schools.stan', line 1, column 8 to column 9:/);
    expect(code).toBe(2);
    expect(existsSync(join(directory, "model-1a2b"))).toBe(false);
  });

  it("refuses a function that is defined in C++, by name", () => {
    write("external.stan", "functions { real make_odds(real p); } model { target += make_odds(0.5); }");
    const { code, stderr } = runMake(
      join(directory, "external"),
      "STANCFLAGS+=--allow-undefined",
      "USER_HEADER=/x.hpp",
    );
    expect(stderr).toMatch(/"make_odds" is declared but never defined.*\n.*cannot call C\+\+/);
    expect(code).toBe(2);
  });

  it("warns about options that have no effect, and gives pedantic warnings on request", () => {
    write("options.stan", "parameters { real unused; }");
    const runWith = (...args: string[]) => runMake(join(directory, "options"), ...args);
    expect(runWith("STAN_CPP_OPTIMS=TRUE", "O=3", "STANCFLAGS+=--O1")).toMatchObject({ code: 0, stderr: "" });
    expect(runWith("STAN_OPENCL=TRUE")).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/^Warning: STAN_OPENCL/),
    });
    expect(runWith("STANCFLAGS+=--warn-pedantic").stderr).toContain(
      "The parameter unused was declared but was not used",
    );
  });
});

describe("a built model", () => {
  it("runs when it is copied alone and its sources are deleted", () => {
    const sourceDirectory = dirname(write("deleted/mode.stan", `// '"$(exit 1)\`\n#\n${defineMode(5)}`));
    copyFileSync(buildModel("deleted/model", INCLUDING, `STANCFLAGS=-I ${sourceDirectory}`), join(directory, "copy"));
    rmSync(sourceDirectory, { recursive: true });
    expect(findMode(join(directory, "copy"), { PATH: "/nonexistent" })).toBeCloseTo(5, 4);
  });

  it("reports the version and STAN_THREADS", () => {
    const readInfo = (...args: string[]) => runProgram(buildModel("info", NORMAL, ...args), ["info"]).stdout;
    expect(readInfo()).toMatch(/^stan_version_major = 2\nstan_version_minor = 39\n.*\nSTAN_THREADS=false\n/);
    expect(readInfo("STAN_THREADS=TRUE")).toContain("STAN_THREADS=true");
    expect(readInfo("STAN_NO_RANGE_CHECKS=TRUE")).toMatch(/STAN_NO_RANGE_CHECKS=true\nSTAN_CPP_OPTIMS=false/);
  });

  it("runs after an upgrade or with CMDSTAN set to a moved installation, and otherwise says to rebuild", () => {
    const executable = buildModel("upgraded", "parameters { real mu; } model { mu ~ normal(7, 1); }");
    runInstall(installation);
    expect(findMode(executable)).toBeCloseTo(7, 4);
    const moved = join(directory, "moved");
    renameSync(installation, moved);
    try {
      expect(findMode(executable, { CMDSTAN: moved })).toBeCloseTo(7, 4);
      expect(runProgram(executable, ["optimize"])).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/^Error: .*Rebuild the model/),
      });
    } finally {
      renameSync(moved, installation);
    }
  });

  it.each([
    ["truncated", (text: string) => text.slice(0, -20), "is corrupt"],
    ["of a later format", (text: string) => text.replace('"formatVersion":1', '"formatVersion":2'), "later version"],
  ])("says to rebuild if it is %s", (_, editText, message) => {
    const executable = buildModel("edited", NORMAL);
    writeFileSync(executable, editText(readFileSync(executable, "utf8")));
    expect(runProgram(executable, ["sample"])).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  });

  it.each(["SIGINT", "SIGTERM"] as const)("ends on %s, and leaves no process", async (signal) => {
    const executable = buildModel(
      "endless",
      'transformed data { print("started"); } parameters { real x; } model { x ~ normal(0, 1); }',
    );
    const args = ["sample", "num_samples=1000000000", "thin=1000000", "output", `file=${signal}.csv`];
    const child = spawn(executable, args, { cwd: directory, env: environment, stdio: ["ignore", "pipe", "ignore"] });
    await new Promise((resolve) =>
      child.stdout.on("data", (chunk) => String(chunk).includes("started") && resolve(chunk)),
    );
    child.kill(signal);
    // "close" waits for every process that holds the pipe.
    const [code] = await once(child, "close");
    expect(code).not.toBe(0);
  });
});

describe("the code cache", () => {
  const SOURCE = `data { int N; vector[N] y; real<upper=1e999> bound; } parameters { real mu; }
    model { for (n in 1:N) profile("terms") { y[n] ~ normal(mu, 1); } }`;
  const getArguments = (y: number[], output: string) => {
    const data = write(`y${y.join("")}.json`, JSON.stringify({ N: y.length, y, bound: 5 }));
    return [
      "sample",
      "num_samples=20",
      "random",
      "seed=1",
      "data",
      `file=${data}`,
      "output",
      `file=${output}`,
      `profile_file=profile-${output}`,
    ];
  };
  const readDraws = (output: string) => readFileSync(join(directory, output), "utf8").match(/^[^#\n].*/gm);
  const sampleDraws = (executable: string, y: number[], env = {}) => {
    expect(runProgram(executable, getArguments(y, "cached.csv"), env).code).toBe(0);
    return readDraws("cached.csv");
  };
  const DISABLED = { STANTS_DISABLE_CODE_CACHE: "1" };

  it("runs without the compiler on a hit, and gives the uncached draws for each size of the data", () => {
    const executable = buildModel("cached", SOURCE);
    for (const y of [
      [1, 2],
      [1, 2, 3],
    ])
      expect(sampleDraws(executable, y)).toEqual(sampleDraws(executable, y, DISABLED));
    const expected = sampleDraws(executable, [4, 5], DISABLED);
    const compiler = join(installation, "stants/dist/embedded-compiler.js");
    renameSync(compiler, `${compiler}.hidden`);
    try {
      expect(sampleDraws(executable, [4, 5])).toEqual(expected);
    } finally {
      renameSync(`${compiler}.hidden`, compiler);
    }
  });

  it("gives the uncached draws to concurrent chains that find its entries corrupt", async () => {
    const executable = buildModel("cached", SOURCE);
    const expected = sampleDraws(executable, [1, 2]);
    const cacheDirectory = join(cacheHome, "stants/code");
    for (const name of readdirSync(cacheDirectory)) truncateSync(join(cacheDirectory, name), 100);
    const outputs = ["race-1.csv", "race-2.csv", "race-3.csv"];
    await Promise.all(
      outputs.map((output) =>
        promisify(execFile)(executable, getArguments([1, 2], output), { cwd: directory, env: environment }),
      ),
    );
    for (const output of outputs) expect(readDraws(output)).toEqual(expected);
  });
});
