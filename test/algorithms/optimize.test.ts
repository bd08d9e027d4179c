import { describe, expect, test } from "vitest";
import { checkGradient, laplace, optimize, pathfinder, variational } from "../../src/inference/index.js";
import { bind, computeGradient, expectClose } from "../stan.js";
import { CORRELATED, GAMMA } from "./programs.js";

const ROSENBROCK = "parameters { real x; real y; } model { target += -square(1 - x) - 100 * square(y - x^2); }";

const [gamma, rosenbrock] = [await bind(GAMMA), await bind(ROSENBROCK)];

describe.each(["lbfgs", "bfgs", "newton"] as const)("optimize by %s", (algorithm) => {
  test("finds the mode with and without the Jacobian", async () => {
    const unadjusted = await optimize(gamma, { algorithm, seed: 1 });
    expectClose([unadjusted.value("x"), unadjusted.lp], [2, 4 * Math.log(2) - 4], 1e-4);
    const adjusted = await optimize(gamma, { algorithm, seed: 1, jacobian: true });
    expectClose([adjusted.value("x"), adjusted.lp], [2.5, 5 * Math.log(2.5) - 5], 1e-4);
    expect([unadjusted.converged, adjusted.converged]).toEqual([true, true]);
  });

  test("solves the Rosenbrock problem from any start, in few gradients", async () => {
    for (let seed = 0; seed < 20; seed++) {
      const optimum = await optimize(rosenbrock, { algorithm, seed });
      expectClose(optimum.row, [1, 1], 1e-3);
      expect(optimum.warnings).toEqual([]);
      expect(optimum.gradientEvaluations).toBeLessThan(algorithm === "newton" ? 200 : 100);
    }
  });

  test("gives least squares on badly scaled data, and values by name", async () => {
    const x = [1990, 1995, 2000, 2005, 2010];
    const y = x.map((year, k) => 5e4 + 300 * (year - 2000) + 100 * [1, -2, 0, 2, -1][k]);
    const model = await bind(
      `data { vector[5] x; vector[5] y; }
       parameters { vector[2] beta; real<lower=0> sigma; }
       model { y ~ normal(beta[1] + beta[2] * (x - 2000), sigma); }
       generated quantities { tuple(int, matrix[1, 2]) both = (3, [beta']); }`,
      { x, y },
    );
    const { values, converged } = (await optimize(model, { algorithm, seed: 1 })) as any;
    expect(converged).toBe(true);
    expectClose([...values.beta, values.sigma], [5e4, 300, 100 * Math.SQRT2], 1e-3);
    expect(values.both).toEqual({ 1: 3, 2: [values.beta] });
  });

  test("backtracks from points that the model rejects", async () => {
    const model = await bind("parameters { real p; } model { 99 ~ binomial(100, p); }");
    for (let seed = 0; seed < 10; seed++)
      expect((await optimize(model, { algorithm, seed })).value("p")).toBeCloseTo(0.99, 4);
  });

  test("starts at init", async () => {
    const model = await bind("parameters { real x; real y; } model { x^2 ~ normal(9, 1); y ~ std_normal(); }");
    for (const x of [-1, 1])
      expect((await optimize(model, { algorithm, seed: 1, init: { x } })).value("x")).toBeCloseTo(3 * x, 3);
    const { iterations, converged } = await optimize(model, { algorithm, init: { x: 3, y: 0 } });
    expect([iterations, converged]).toEqual([0, true]);
  });

  test.each([
    ["is unbounded", "parameters { real x; } model { target += x; }"],
    [
      "is highest at a boundary of its support",
      "parameters { real x; } model { x ~ normal(5, 1); x ~ uniform(-3, 3); }",
    ],
    [
      "has a singularity",
      `parameters { real mu; real<lower=0> tau; vector[4] theta; }
       model { theta ~ normal(mu, tau); [1, -1, 0.5, 0] ~ normal(theta, 5); }`,
    ],
  ])("warns when the density %s", async (_, source) => {
    const model = await bind(source);
    for (let seed = 0; seed < 10; seed++) {
      const optimum = await optimize(model, { algorithm, seed });
      expect(optimum.converged).toBe(false);
      expect(String(optimum)).toMatch(/Warning: .*may not be a maximum/);
    }
  });

  test("warns at the iteration limit", async () => {
    const { termination, iterations, warnings } = await optimize(rosenbrock, { algorithm, seed: 1, iter: 3 });
    expect([termination, iterations, warnings[0].code]).toEqual(["iter", 3, "not-converged"]);
  });

  test("saves and reports each iterate, and finds the same optimum", async () => {
    const model = await bind(`${ROSENBROCK} generated quantities { real z = normal_rng(x, 1); }`);
    const options = { algorithm, seed: 1, init: { x: -1, y: 2 } };
    const progress: any[] = [];
    const optimum = await optimize(model, { ...options, saveIterations: true, onProgress: (p) => progress.push(p) });
    const { iterates, iterations, row } = optimum;
    expect(await optimize(model, options)).toMatchObject({ row, iterations, iterates: [] });
    expect([iterates[0].values, iterates[iterations].row]).toMatchObject([options.init, row]);
    expect(progress.map(({ iteration, lp }) => [iteration, lp])).toEqual(iterates.map(({ lp }, k) => [k, lp]));
    expect(new Set(iterates.map(({ row: [x, , z] }) => (z - x).toFixed(9))).size).toBe(iterations + 1);
    iterates.slice(1).forEach(({ position, lp }, k) => {
      const { gradient, lp: expectedLp } = computeGradient(model, position);
      const stepLength = Math.hypot(...position.map((value, i) => value - iterates[k].position[i]));
      const { stepLength: actualLength, gradientNorm } = progress[k + 1];
      expectClose([lp, actualLength, gradientNorm], [expectedLp, stepLength, Math.hypot(...gradient)], 1e-12);
      expect(lp).toBeGreaterThan(iterates[k].lp);
    });
  });
});

describe("optimize", () => {
  test("by Newton's method reaches the mode of a normal density in one step", async () => {
    const { iterates } = await optimize(await bind(CORRELATED), { algorithm: "newton", seed: 1, saveIterations: true });
    expectClose(iterates[1].position, [1, -2, 30], 1e-7);
  });

  test("by Newton's method leaves a region where the density is convex, or has no curvature", async () => {
    const model = await bind("parameters { real x; real y; } model { x ~ cauchy(3, 0.1); y ~ logistic(500, 1); }");
    const { row, converged } = await optimize(model, { algorithm: "newton", init: { x: -50, y: 0 } });
    expectClose([...row, Number(converged)], [3, 500, 1], 1e-5);
  });

  test("by BFGS learns correlations that are beyond the history of L-BFGS", async () => {
    const model = await bind(
      "parameters { vector[30] x; } model { x[1] ~ normal(1, 1); x[2:] ~ normal(x[:29], 0.01); }",
    );
    const [dense, limited] = [
      await optimize(model, { algorithm: "bfgs", seed: 1 }),
      await optimize(model, { seed: 1 }),
    ];
    expectClose(dense.row, Array(30).fill(1), 1e-3);
    expect(dense.iterations).toBeLessThan(limited.iterations / 2);
  });

  test("warns in a funnel's neck, where only the scale can still rise", async () => {
    const model = await bind(`parameters { vector[40] theta; real<lower=0> tau; }
      model { theta ~ normal(0, tau); linspaced_vector(40, -1, 1) ~ normal(theta, 5); }`);
    for (const algorithm of ["lbfgs", "bfgs"] as const)
      for (let seed = 0; seed < 10; seed++) expect((await optimize(model, { algorithm, seed })).converged).toBe(false);
  });

  test("refuses a dense algorithm for over 5,000 parameters", async () => {
    const model = await bind("parameters { vector[5001] x; } model { x ~ std_normal(); }");
    for (const algorithm of ["bfgs", "newton"] as const)
      await expect(optimize(model, { algorithm })).rejects.toThrow(`${algorithm} takes at most 5000 parameters`);
  });

  test("gives laplace its mode by any algorithm", async () => {
    const { mode } = await laplace(gamma, { algorithm: "newton", seed: 1, draws: 1 });
    expectClose(mode.position, [Math.log(2.5)], 1e-8);
  });

  test("refuses bad options, and a program without parameters", async () => {
    await expect(optimize(gamma, { iter: 0 })).rejects.toThrow("iter must be an integer");
    await expect(optimize(gamma, { tol_obj: 1 } as any)).rejects.toThrow('no option "tol_obj"');
    await expect(optimize(await bind("model {}"))).rejects.toThrow("no parameters");
  });

  test("a signal stops a long run", async () => {
    await expect(optimize(gamma, { signal: AbortSignal.abort() })).rejects.toThrow(/abort/i);
    const endless = { iter: 1e9, evalElbo: 1e9 };
    await expect(variational(gamma, { ...endless, signal: AbortSignal.timeout(20) })).rejects.toThrow(/timeout/);
    const many = { numPaths: 10_000, numElboDraws: 10_000 };
    await expect(pathfinder(gamma, { ...many, signal: AbortSignal.timeout(20) })).rejects.toThrow(/timeout/);
  });
});

describe("checkGradient", () => {
  test("passes a smooth density however large, and names its coordinates", async () => {
    const model = await bind(
      "parameters { vector[2] x; simplex[3] s; } model { target += 1e9; x ~ normal(s[1:2], 1); }",
    );
    const { passed, rows } = await checkGradient(model, { seed: 1 });
    expect(passed).toBe(true);
    expect(rows.map(({ name }) => name)).toEqual(["x[1]", "x[2]", "s", "s"]);
  });

  test("fails at a discontinuity, in that coordinate alone", async () => {
    const model = await bind("parameters { real a; real b; } model { target += -a^2 + floor(b); }");
    const { passed, rows } = await checkGradient(model, { init: { a: 2, b: 1 } });
    expect([passed, ...rows.map((row) => row.passed)]).toEqual([false, true, false]);
    expectClose([rows[0].gradient, rows[0].finiteDifference], [-4, -4], 1e-8);
  });
});
