// Node itself disables guard pages below 16 GiB. A limit of 16 GiB allows one guarded memory, and 64 GiB seven.
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { createScratchDirectory } from "../scratch.js";
import { runNode, runScript } from "./run-process.js";

const scratch = createScratchDirectory();
const ROOT = fileURLToPath(new URL("../..", import.meta.url));
/** `N` sets the size of the heap: the first holds 2^18 reals. */
const SOURCE = `
data { int N; }
transformed data { vector[N] grid = linspaced_vector(N, 0, 1); vector[5] y = grid[1:5] + mean(grid); }
parameters { real mu; real<lower=0> sigma; }
model { mu ~ normal(0, 2); sigma ~ lognormal(0, 1); y ~ student_t(4, mu, sigma + 0.5); }
generated quantities {
  real y_rep = normal_rng(mu, sigma);
  vector[5] log_lik;
  for (n in 1:5) log_lik[n] = student_t_lpdf(y[n] | 4, mu, sigma + 0.5);
}`;
const COMPILE = `const program = await stants.compile(${JSON.stringify(SOURCE)});`;

/** A signal puts every chain on a worker. */
const createSampleScript = (size: number, threadCount: number) => `${COMPILE}
  const options = { seed: 1, draws: 20, chains: ${threadCount}, threads: ${threadCount} };
  const fit = await stants.sample(program.bind({ N: ${size} }), { ...options, signal: new AbortController().signal });
  console.log(JSON.stringify(fit.draws("y_rep").map((chain) => [...chain])));`;

describe.runIf(process.platform === "linux")("under ulimit -v", { timeout: 120_000 }, () => {
  test("8 threads whose heaps grow give the same draws as without a limit", () => {
    const script = createSampleScript(400_000, 8);
    const expected = runScript(script);
    expect(expected).toHaveLength(8);
    for (const limitGib of [4, 16, 64]) expect(runScript(script, { limitGib })).toEqual(expected);
  });

  test("a model that is too large for every thread to hold loses no chain", () => {
    const script = createSampleScript(12_000_000, 3);
    expect(runScript(script, { limitGib: 4 })).toEqual(runScript(script));
  });

  test("the command and a compiled module give the same output as without a limit", () => {
    const { directory: cwd, write } = scratch;
    write("model.stan", SOURCE);
    write("data.json", '{"N": 10}');
    write("package.json", '{"type": "module"}');
    mkdirSync(join(cwd, "node_modules"));
    symlinkSync(ROOT, join(cwd, "node_modules/stants"));
    write(
      "main.js",
      `import { optimize, sample } from "stants/runtime";
      import program from "./model.ts";
      const model = program.bind({ N: 10 });
      console.log((await sample(model, { seed: 1, draws: 20 })).draws("y_rep").join());
      console.log(String(await optimize(model, { seed: 1 })));`,
    );
    const runAll = (directory: string, limitGib?: number) => {
      const run = (...args: string[]) => {
        const { status, stdout, stderr } = runNode(args, { limitGib, cwd });
        expect(status, stderr).toBe(0);
        return stdout;
      };
      const cli = join(ROOT, "dist/cli.js");
      run(cli, "sample", "model.stan", "--data", "data.json", "--seed", "1", "--draws", "200", "--output", directory);
      run(cli, "compile", "model.stan");
      const rows = readFileSync(join(cwd, directory, "chain-4.csv"), "utf8").replace(/^#.*\n/gm, "");
      return [rows, run(cli, "loo", directory).replaceAll(directory, ""), run("main.js")];
    };
    expect(runAll("limited", 16)).toEqual(runAll("unlimited"));
  });

  test("exhausted memory is a StantsError that names the limit, and disposing models recovers from it", () => {
    const { isStantsError, message, dimension } = runScript(
      `${COMPILE}
      const models = [];
      try {
        for (;;) models.push(program.bind({ N: 10 }));
      } catch (error) {
        for (const model of models) model.dispose();
        const { dimension } = program.bind({ N: 400_000 });
        console.log(JSON.stringify({ isStantsError: error instanceof stants.StantsError, message: error.message, dimension }));
      }`,
      { limitGib: 4 },
    );
    expect([isStantsError, dimension]).toEqual([true, 2]);
    expect(message).toMatch(/^Out of memory: .* limited to 4 GiB \(ulimit -v 4194304\)/);
  });

  test.each([
    { limitGib: 4, statement: "models.push(model), model.dispose()" },
    { limitGib: 4, statement: "" },
    { limitGib: undefined, statement: "models.push(model), model.dispose()" },
  ])("2,000 heaps can be bound in a loop: $limitGib GiB, $statement", ({ limitGib, statement }) => {
    // `logDensity` binds a second model, so each iteration allocates two heaps.
    const script = `
      import { readFileSync } from "node:fs";
      const program = await stants.compile("data { real mu; } parameters { real x; } model { x ~ normal(mu, 1); }");
      const models = [];
      let sum = 0;
      for (let index = 0; index < 1000; index++) {
        const model = program.bind({ mu: 2 });
        sum += model.logDensity([0]);
        ${statement};
      }
      const peakGib = /VmPeak:\\s+(\\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1] / 2 ** 20;
      console.log(JSON.stringify({ sum, peakGib }));`;
    const { sum, peakGib } = runScript(script, { limitGib });
    expect(sum).toBe(-2000);
    // Without a limit, each heap that is retained takes 8 GiB.
    expect(peakGib).toBeLessThan(500 * 8);
  });
});
