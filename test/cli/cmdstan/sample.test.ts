import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { compile } from "../../../src/compiler/compile.js";
import { createExecutableFixture } from "./executable.js";

const { directory, write, runExecutable, readText, readCsv } = createExecutableFixture();
const NORMAL = `
  parameters { real mu; real<lower=0> sigma; }
  model { mu ~ normal(2, 1); sigma ~ lognormal(0, 0.5); }
  generated quantities { real twice = 2 * mu; real y = normal_rng(mu, sigma); }`;

async function runSuccessfully(line: string, source = NORMAL) {
  const result = await runExecutable(source, line);
  expect(result.succeeded, result.stderr).toBe(true);
  return result;
}
afterEach(() => vi.unstubAllEnvs());

describe("the log", () => {
  test("has the arguments, a blank line, the progress and the times", async () => {
    const { stdout, stderr } = await runSuccessfully(
      "sample num_warmup=20 num_samples=13 thin=5 output file=@o.csv refresh=10",
    );
    const [echo, progress, times] = stdout.split("\n\n");
    expect(echo).toMatch(/^method = sample \(Default\)\n {2}sample\n {4}num_samples = 13\n[^]*\n {2}refresh = 10\n/);
    expect(progress.split("\n")).toEqual([
      "Iteration:  1 / 33 [  3%]  (Warmup)",
      "Iteration: 10 / 33 [ 30%]  (Warmup)",
      "Iteration: 20 / 33 [ 60%]  (Warmup)",
      "Iteration: 21 / 33 [ 63%]  (Sampling)",
      "Iteration: 30 / 33 [ 90%]  (Sampling)",
      "Iteration: 33 / 33 [100%]  (Sampling)",
    ]);
    expect(times).toMatch(/^ Elapsed Time: [\d.]+ seconds \(Warm-up\)\n +[\d.]+ seconds \(Sampling\)\n.*\(Total\)$/);
    // Three draws would have warnings about R-hat and ESS.
    expect(stderr).toBe("");
    expect(readCsv("o.csv").rows).toHaveLength(3);
  });

  test("says when an automatic warmup ends, and numbers the chains", async () => {
    const { stdout } = await runSuccessfully("sample num_chains=2 id=3 random seed=1 output file=@o.csv");
    expect(stdout).toMatch(/^Chain \[4\] Warmup converged after \d+ iterations.\nChain \[4\] Iteration: 1001 \/ 2000/m);
    expect(stdout).not.toContain("Iteration: 1000");
    expect(readText("o_4.csv")).toContain("\n# id = 4\n");
  });

  test("has no progress with refresh=0, but has the output of print", async () => {
    const source = 'transformed data { print("once"); } parameters { real x; } model { x ~ std_normal(); }';
    const { stdout } = await runSuccessfully("sample output file=@o.csv refresh=0", source);
    expect(stdout).toMatch(/\(Default\)\n\nonce\n\n Elapsed Time/);
  });

  test("has a missed mode before the last progress line, in a line that cmdstanpy shows", async () => {
    const source =
      "parameters { real x; } model { target += log_mix(0.5, normal_lpdf(x | -1, 0.02), normal_lpdf(x | 1, 0.02)); }";
    const { stdout } = await runSuccessfully("sample random seed=1 output file=@o.csv", source);
    expect(stdout.match(/^E[rx].*/gm)).toEqual([expect.stringContaining("The draws miss a mode")]);
    expect(stdout).toMatch(/miss a mode.*\nIteration: 2000/);
  });

  test("has a miscompilation once, and the CSV has only the draws of the reference form", async () => {
    const [wrong, correct] = await Promise.all(
      ["x > 2 ? 5 : 0", "0"].map((term) =>
        compile(`parameters { real x; } model { x ~ normal(10, 1); target += ${term}; }`),
      ),
    );
    const bind = () => Object.assign(wrong.bind({}), { bindReference: () => correct.bind({}) });
    const line = "sample num_samples=50 init=0 random seed=1 output file=@o.csv";
    const { stdout } = await runExecutable("model {}", line, async () => ({ ...wrong, bind }));
    expect(stdout.match(/^E[rx].*/gm)).toEqual([expect.stringContaining("The optimised code disagreed")]);
    expect(stdout.match(/disagreed|100%/g)).toEqual(["disagreed", "100%"]);
    expect(readCsv("o.csv").rows.map(([lp]) => lp <= 0)).toEqual(Array(50).fill(true));
  });

  test("has each cause of rejection once", async () => {
    const source = `parameters { real x; } model { if (x > 1) reject("too large: ", x); x ~ std_normal(); }
      generated quantities { real y = normal_rng(0, x); }`;
    const { stdout, stderr } = await runSuccessfully("sample random seed=1 output file=@o.csv", source);
    expect(stderr.match(/^Exception: .*too large/gm)).toHaveLength(2);
    const failureCount = readCsv("o.csv").rows.filter((row) => Number.isNaN(row.at(-1))).length;
    expect(stdout.match(/^Exception: .*/gm)).toEqual([expect.stringContaining(`NaN in ${failureCount} draws`)]);
  });
});

describe("errors", () => {
  test.each([
    [
      "data { int N; real x; } parameters { real y; }",
      /^Exception: variable does not exist; .*name=N;.*\bx is missing/m,
    ],
    ['parameters { real x; } model { fatal_error("stop here"); }', /^Exception: .*stop here/m],
    ['parameters { real x; } model { reject("never"); }', /^Exception: .*never.*\nInitialization failed/m],
    ["parameters { real x; } model { }", /^Exception: .*improper in x/m],
  ])("%s is reported in one line, and leaves the earlier result", async (source, message) => {
    const earlierText = "# stan_version_major = 2\nlp__\n1\n";
    write("errors/o.csv", earlierText);
    const { succeeded, stdout, stderr } = await runExecutable(source, "sample random seed=1 output file=@errors/o.csv");
    expect([succeeded, stderr]).toEqual([false, expect.stringMatching(message)]);
    expect(stdout).toContain(stderr.split("\n")[0].replace("Exception:", ""));
    expect(readText("errors/o.csv")).toBe(earlierText);
    expect(readdirSync(join(directory, "errors"))).toEqual(["o.csv"]);
  });

  test("an invalid argument is reported in lines that both clients show", async () => {
    const { succeeded, stderr } = await runExecutable(NORMAL, "sample thin=0");
    expect(succeeded).toBe(false);
    expect(stderr).toMatch(/^Error.*0 is not a valid value for "thin"/m);
  });

  test("a file that is not a result is not replaced", async () => {
    write("foreign_config.json", '{"notes": 1}');
    const { stderr } = await runExecutable(NORMAL, "sample output file=@foreign.csv save_cmdstan_config=1");
    expect(stderr).toContain("is not a result of Stan's");
    expect([readText("foreign_config.json"), existsSync(join(directory, "foreign.csv"))]).toEqual([
      '{"notes": 1}',
      false,
    ]);
  });
});

describe("the files", () => {
  test("the header has the keys that the clients read", async () => {
    vi.stubEnv("STAN_NUM_THREADS", "3");
    await runSuccessfully("sample num_samples=2 output file=@line\nbreak.csv profile_file=p.csv");
    const header = readText("line\nbreak.csv").split("\nlp__")[0];
    expect(header).not.toMatch(/^[^#]/m);
    for (const text of [
      "model = m_model",
      "init = 2 (Default)",
      "num_threads = 3",
      "sig_figs = 8 (Default)",
      "profile_file = p.csv",
      "gamma = 0.05",
      "stancflags = --O1",
    ])
      expect(header).toContain(` ${text}`);
    expect(header).toMatch(/start_datetime = \d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC\n[^]* seed = \d+ \(Default\)/);
  });

  test("the header's seed repeats the run, and sig_figs rounds its draws", async () => {
    await runSuccessfully("sample num_samples=5 output file=@a.csv sig_figs=18");
    const [, seed] = / seed = (\d+)/.exec(readText("a.csv"))!;
    await runSuccessfully(`sample num_samples=5 random seed=${seed} output file=@b.csv sig_figs=3`);
    expect(readCsv("b.csv").rows.flat()).toEqual(
      readCsv("a.csv")
        .rows.flat()
        .map((value) => Number(value.toPrecision(3))),
    );
  });

  test("a rerun replaces the CSVs, metrics and configuration", async () => {
    for (const count of [3, 4])
      await runSuccessfully(
        `sample num_samples=${count} num_chains=2 adapt save_metric=1 output file=@all/o.csv save_cmdstan_config=1`,
      );
    expect(readdirSync(join(directory, "all")).sort()).toEqual([
      "o_1.csv",
      "o_2.csv",
      "o_config.json",
      "o_metric_1.json",
      "o_metric_2.json",
    ]);
    expect(readCsv("all/o_2.csv").rows).toHaveLength(4);
    expect(JSON.parse(readText("all/o_config.json")).method).toMatchObject({
      value: "sample",
      sample: { num_samples: 4, algorithm: { hmc: { metric: { value: "diag_e" } } } },
    });
    expect(readText("all/o_2.csv")).toContain(`Step size = ${JSON.parse(readText("all/o_metric_2.json")).stepsize}\n`);
  });

  test.skipIf(process.platform === "win32")("the output may be /dev/null", async () => {
    const { stdout } = await runSuccessfully("sample num_chains=2 output file=/dev/null");
    expect(stdout.match(/\(Total\)/g)).toHaveLength(2);
  });

  test("a program without parameters has its target as lp__", async () => {
    await runSuccessfully(
      "sample num_samples=2 output file=@o.csv opencl device=0 platform=0",
      "model { target += 1.5; }",
    );
    expect(readCsv("o.csv").rows.map(([lp]) => lp)).toEqual([1.5, 1.5]);
    expect(readText("o.csv")).toContain("# Step size = nan\n");
  });

  test("engine=static has its own columns and arguments", async () => {
    await runSuccessfully("sample num_samples=3 algorithm=hmc engine=static int_time=1.5 output file=@o.csv");
    const { columns, rows } = readCsv("o.csv");
    expect(columns.slice(0, 6)).toEqual(["lp__", "accept_stat__", "stepsize__", "int_time__", "energy__", "mu"]);
    expect(rows.map((row) => row[3])).toEqual([1.5, 1.5, 1.5]);
    expect(readText("o.csv")).toMatch(/engine = static\n# +static\n# +int_time = 1.5\n# +metric =/);
  });

  test("num_samples=0 saves each chain's metric, with which the next run samples", async () => {
    const { stdout } = await runSuccessfully(
      "sample num_samples=0 num_chains=2 adapt save_metric=1 output file=@w.csv",
    );
    expect(stdout).toContain("Chain [2] Iteration: 1000 / 1000 [100%]  (Warmup)");
    expect(readCsv("w_1.csv").rows).toEqual([]);
    await runSuccessfully(
      "sample num_samples=1 num_warmup=0 num_chains=2 adapt engaged=0 algorithm=hmc metric_file=@w_metric.json output file=@o.csv",
    );
    for (const chain of [1, 2]) {
      const { stepsize, inv_metric } = JSON.parse(readText(`w_metric_${chain}.json`));
      expect(readCsv(`o_${chain}.csv`).rows[0][2]).toBeCloseTo(stepsize, 6);
      expect(readText(`o_${chain}.csv`)).toContain(` stepsize = ${stepsize}\n`);
      const [, diagonal] = /mass matrix:\n# (.*)/.exec(readText(`o_${chain}.csv`))!;
      expect(diagonal.split(",").map(Number)).toEqual(inv_metric.map((value) => expect.closeTo(value, 10)));
    }
  });

  test("diagnostic_file has the unconstrained position, momentum and gradient of each row", async () => {
    await runSuccessfully(
      "sample num_warmup=9 save_warmup=1 num_samples=3 num_chains=2 output file=@o.csv diagnostic_file=@d.csv",
    );
    const [draws, { columns, rows }] = [readCsv("o_2.csv"), readCsv("d_2.csv")];
    expect(columns.slice(7)).toEqual(["mu", "sigma", "p_mu", "p_sigma", "g_mu", "g_sigma"]);
    expect(rows.map((row) => row.slice(0, 8))).toEqual(draws.rows.map((row) => row.slice(0, 8)));
    expect(rows.map((row) => row[11])).toEqual(rows.map((row) => expect.closeTo(row[7] - 2, 5)));
  });

  test("fixed_param has two sampler columns, and no warmup", async () => {
    await runSuccessfully("sample algorithm=fixed_param num_samples=4 save_warmup=1 init=0 output file=@o.csv");
    const { columns, rows } = readCsv("o.csv");
    expect(columns).toEqual(["lp__", "accept_stat__", "mu", "sigma", "twice", "y"]);
    expect(rows.map((row) => row.slice(0, 5))).toEqual(Array(4).fill([0, 0, 0, 1, 0]));
    expect(readText("o.csv")).toContain("save_warmup = false");
    expect(readText("o.csv")).not.toContain("Adaptation");
  });

  test.each([NORMAL, "generated quantities { real y = std_normal_rng(); }"])(
    "saved warmup has the rows that the header states: %#",
    async (source) => {
      await runSuccessfully("sample save_warmup=1 num_samples=7 thin=3 output file=@o.csv", source);
      const parts = readText("o.csv").split("# Adaptation terminated");
      expect(parts.map((part) => part.match(/^[-\d]/gm)!.length)).toEqual([334, 3]);
      expect(parts[0]).toContain("num_warmup = 1000");
    },
  );
});

describe("generate_quantities", () => {
  test.each([
    ["sample save_warmup=1 num_warmup=20 num_samples=5", 25],
    ["variational output_samples=5", 6],
    ["optimize", 1],
  ])("has a row for every row of %s", async (line, rowCount) => {
    await runSuccessfully(`${line} random seed=1 output file=@fit.csv`);
    const { stdout } = await runSuccessfully("generate_quantities fitted_params=@fit.csv output file=@g.csv");
    const [fit, generated] = [readCsv("fit.csv"), readCsv("g.csv")];
    expect([generated.columns, generated.rows.length]).toEqual([["twice", "y"], rowCount]);
    expect(generated.rows.map(([twice]) => twice)).toEqual(fit.rows.map((row) => expect.closeTo(2 * row.at(-4)!, 5)));
    for (const text of [stdout, readText("g.csv")]) expect(text).toContain("seconds (Generated Quantities)");
  });

  test("has the fit's random transformed data, and new random numbers for each id", async () => {
    const source = `transformed data { real z = std_normal_rng(); } parameters { real x; } model { x ~ normal(z, 1); }
      generated quantities { real z_copy = z; real y = std_normal_rng(); }`;
    await runSuccessfully("sample num_samples=1 id=2 random seed=1 output file=@fit.csv", source);
    const rows = [];
    for (const id of [1, 2]) {
      await runSuccessfully(
        `generate_quantities fitted_params=@fit.csv id=${id} random seed=9 output file=@g.csv`,
        source,
      );
      rows.push(readCsv("g.csv").rows[0]);
    }
    expect(rows.map(([z]) => z)).toEqual(Array(2).fill(readCsv("fit.csv").rows[0].at(-2)));
    expect(rows[0][1]).not.toBe(rows[1][1]);
  });
});

test("help describes the argument before it", async () => {
  expect((await runSuccessfully("sample adapt help")).stdout).toMatch(/^adapt\n.*\n {2}Valid subarguments: engaged,/);
  expect((await runSuccessfully("sample thin help")).stdout).toMatch(/^thin=<int>\n[^]*Defaults to 1\n/);
  expect(await runExecutable(NORMAL, "")).toMatchObject({ succeeded: false, stdout: expect.stringMatching(/^Usage/) });
});
