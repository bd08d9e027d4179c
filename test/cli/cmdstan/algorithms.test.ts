// The protocol of the methods other than sample and generate_quantities.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { expectClose } from "../../stan.js";
import { createExecutableFixture } from "./executable.js";

const { directory, write, runExecutable, readText, readCsv } = createExecutableFixture();
/** With the Jacobian, log(x) has the log density 5 u - 2 exp(u), whose curvature at its mode is -5. */
const GAMMA = "parameters { real<lower=0> x; } model { x ~ gamma(5, 2); }";

/** Writes `name`.csv. The result's `stdout` omits the echo of the arguments. */
async function runMethod(name: string, line: string, outputArguments = "", source = GAMMA) {
  const result = await runExecutable(
    source,
    `${line} random seed=1 output file=@${name}.csv ${outputArguments}`.trim(),
  );
  return { ...result, stdout: result.stdout.slice(result.stdout.indexOf("\n\n")) };
}

describe("optimize", () => {
  test.each(["lbfgs", "bfgs", "newton"])("by %s logs and saves each iteration", async (algorithm) => {
    const line = `optimize algorithm=${algorithm} save_iterations=1 init=0`;
    const { succeeded, stdout } = await runMethod(algorithm, line, "refresh=1");
    const { columns, rows } = readCsv(`${algorithm}.csv`);
    expect([succeeded, columns, rows[0]]).toEqual([true, ["lp__", "converged__", "x"], [-2, 0, 1]]);
    expect(rows.at(-1)![2]).toBeCloseTo(2, 5);
    expect(stdout).toMatch(/^Initial log joint probability = -2\n +Iter +log prob/m);
    expect(stdout.match(/^ +\d+ /gm)).toHaveLength(rows.length - 1);
    expect(stdout).toMatch(/^Optimization terminated normally: \n {2}Convergence detected/m);
    expect(readText(`${algorithm}.csv`)).toMatch(/\n# Optimization terminated normally: .*\n$/);
  });

  test("takes the tolerances of bfgs, and logs no table with refresh=0", async () => {
    const { stdout } = await runMethod("loose", "optimize algorithm=bfgs tol_grad=100", "refresh=0");
    expect([readCsv("loose.csv").rows[0][1], stdout.includes("Iter")]).toEqual([30, false]);
  });

  test("succeeds with a warning at the iteration limit, and fails if the line search does", async () => {
    const limited = await runMethod("limited", "optimize iter=1");
    expect([limited.succeeded, readCsv("limited.csv").rows[0][1]]).toEqual([true, 40]);
    expect(limited.stdout).toMatch(/^Extra warning from stants: .*may not be a maximum. Raise iter or history_size/m);
    const cliff = "parameters { real x; } model { target += x > 0 ? -1 : x; }";
    const failed = await runMethod("failed", "optimize init=0", "", cliff);
    expect([failed.succeeded, readCsv("failed.csv").rows]).toEqual([false, [[0, -1, 0]]]);
    expect(failed.stderr).toMatch(/^Optimization terminated with error: \n {2}Line search failed/);
  });

  test("fails where a tolerance is met but the density still rises", async () => {
    const unbounded = "parameters { real x; } model { target += x; }";
    const { succeeded, stdout, stderr } = await runMethod(
      "unbounded",
      "optimize algorithm=lbfgs tol_grad=100",
      "",
      unbounded,
    );
    expect([succeeded, stdout.includes("still rises"), stderr.includes("Line search failed")]).toEqual([
      false,
      true,
      true,
    ]);
  });
});

test("laplace takes a mode from CSV or JSON, and saves the Hessian, also in a rerun", async () => {
  await runMethod("mode", "optimize jacobian=1 save_iterations=1");
  write("mode.json", '{"x": 2.5}');
  for (const mode of ["mode.csv", "mode.json"]) {
    const { stdout } = await runMethod(
      "laplace",
      `laplace mode=@${mode} draws=30`,
      "diagnostic_file=@h.csv refresh=20",
    );
    expect(stdout.match(/^iteration: \d+/gm)).toEqual(["iteration: 0", "iteration: 20"]);
    expect(JSON.parse(readText("h.json")).Hessian).toEqual([[expect.closeTo(-5, 4)]]);
    for (const [logP, logQ, x] of readCsv("laplace.csv").rows)
      expectClose([logP, logQ], [5 * Math.log(x) - 2 * x, -2.5 * Math.log(x / 2.5) ** 2], 1e-4);
  }
  expect((await runMethod("mode", "laplace mode=@mode.csv")).stderr).toContain("another use for it");
});

describe("pathfinder", () => {
  test("numbers its paths, their inits and their files from id", async () => {
    for (const id of [3, 4]) write(`init_${id}.json`, `{"x": ${id}}`);
    const line = "pathfinder num_paths=2 num_draws=5 psis_resample=0 save_single_paths=1 id=3 init=@init.json";
    expect((await runMethod("multi", line)).stdout).toMatch(/^Path \[4\] :Best Iter: \[\d+\] ELBO/m);
    const { rows } = readCsv("multi.csv");
    expect(rows.map((row) => row[2]).join("")).toBe("3333344444");
    expect(readCsv("multi_path_4.csv").rows).toEqual(rows.slice(5));
    for (const id of [3, 4])
      expectClose(JSON.parse(readText(`multi_path_${id}.json`))[0].unconstrained_parameters, [Math.log(id)], 1e-15);
  });

  test("with one path writes its draws to the output, and its JSON to diagnostic_file", async () => {
    await runMethod("single", "pathfinder num_paths=1 num_draws=7", "diagnostic_file=@steps.csv");
    expect([readCsv("single.csv").rows.length, JSON.parse(readText("steps.json"))[1].iter]).toEqual([7, 1]);
    expect(existsSync(join(directory, "single_path.csv"))).toBe(false);
  });

  test("omits path__ for a program that brms wrote", async () => {
    await runMethod("other", "pathfinder");
    await runMethod("brms", "pathfinder", "", `// generated with brms 2.23.0\n${GAMMA}`);
    const rows = readCsv("other.csv").rows.map((row) => row.toSpliced(2, 1));
    expect(readCsv("brms.csv")).toEqual({ columns: ["lp_approx__", "lp__", "x"], rows });
  });
});

describe("variational", () => {
  const NOT_CONVERGED = "The algorithm may not have converged.";

  test("ignores eta unless adaptation is off, and saves the ELBO", async () => {
    // The test of convergence is relative, so it needs an ELBO far from 0.
    const source = GAMMA.replace("x ~", "target += -100; x ~");
    const { stdout } = await runMethod("advi", "variational eta=0.3", "diagnostic_file=@elbo.csv", source);
    expect([stdout.includes(NOT_CONVERGED), stdout.includes("ELBO CONVERGED")]).toEqual([false, true]);
    expect(readText("advi.csv")).toMatch(
      /^lp__,log_p__,log_g__,x\n# Stepsize adaptation complete.\n# eta = [01.]+\n0,0,0,/m,
    );
    expect(readText("elbo.csv")).toMatch(/^# iter,time_in_seconds,ELBO\n100,[^,]+,[^,]+\n200,/m);
  });

  test("says so at the iteration limit, also with refresh=0", async () => {
    const { succeeded, stdout } = await runMethod("short", "variational iter=10 eta=0.3 adapt engaged=0", "refresh=0");
    expect([succeeded, stdout.includes(NOT_CONVERGED)]).toEqual([true, true]);
    expect(readText("short.csv")).toContain("# Stepsize adaptation disabled.\n# eta = 0.3\n");
  });
});

test("log_prob takes either kind of point, and names a missing parameter", async () => {
  write("constrained.json", '{"x": 1}');
  write("unconstrained.R", "params_r <- structure(c(0, 0), .Dim = c(2, 1))");
  await runMethod("lp", "log_prob constrained_params=@constrained.json jacobian=0");
  expect(readCsv("lp.csv")).toEqual({ columns: ["lp__", "g_x"], rows: [[-2, 2]] });
  await runMethod("lp", "log_prob unconstrained_params=@unconstrained.R");
  expect(readCsv("lp.csv").rows.flat()).toEqual([-2, 3, -2, 3]);
  const { succeeded, stderr } = await runMethod("lp", "log_prob constrained_params=@unconstrained.R");
  expect([succeeded, stderr]).toEqual([false, expect.stringMatching(/^Exception: .*does not exist.*name=x/)]);
});

test("diagnose writes its table as comments, and fails at a discontinuity", async () => {
  expect((await runMethod("check", "diagnose init=0")).succeeded).toBe(true);
  expect(readText("check.csv")).toMatch(
    /# \n# {2}Log probability=-2\n# \n# +param idx .* error\n# +0 +0 +3 +3 +\S+\n$/,
  );
  const jump = await runMethod("check", "diagnose init=0", "", "parameters { real b; } model { target += floor(b); }");
  expect([jump.succeeded, jump.stderr]).toEqual([false, expect.stringMatching(/^Error: .* for b\./)]);
});
