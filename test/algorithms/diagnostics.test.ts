// What the approximations record about their own runs.
import { describe, expect, test, vi } from "vitest";
import { formatHessianChunks, formatPathChunks } from "../../src/cli/algorithms/diagnostic-json.js";
import { laplace, pathfinder, variational } from "../../src/inference/index.js";
import { compile } from "../../src/platform/node/compile.js";
import { bind, computeGradient, expectClose } from "../stan.js";
import { CORRELATED, GAMMA } from "./programs.js";

const parseChunks = (chunks: Iterable<string>) => JSON.parse([...chunks].join(""));
const dot = (a, b) => a.reduce((sum, value, k) => sum + value * b[k], 0);
const multiply = (matrix, x) => matrix.map((row) => dot(row, x));
const transpose = (matrix) => matrix[0].map((_, j) => matrix.map((row) => row[j]));
const correlated = await bind(CORRELATED);

test("laplace gives the exact Hessian of a normal density", async () => {
  const fit = await laplace(correlated, { seed: 1, mode: { x: [1, -2, 30] }, draws: 1 });
  const { lp_mode, gradient, Hessian } = parseChunks(formatHessianChunks(fit));
  expectClose([lp_mode, ...gradient], [-1.5 * Math.log(2 * Math.PI) - 0.5 * Math.log(0.36), 0, 0, 0], 1e-12);
  expectClose(Hessian.flat(), [-4 / 0.36, 0.8 / 0.36, 0, 0.8 / 0.36, -0.25 / 0.36, 0, 0, 0, -1], 1e-8);
});

test("variational keeps the ELBO estimates of the ascent that gave the fit", async () => {
  const onProgress = vi.fn();
  const fit = await variational(correlated, { seed: 1, evalElbo: 50, onProgress });
  const { elboTrace, iterations, converged, eta } = fit;
  expect(elboTrace.map(({ iteration }) => iteration)).toEqual(elboTrace.map((_, k) => 50 * (k + 1)));
  const last = elboTrace.at(-1)!;
  expect([last.iteration, converged]).toEqual([iterations, Math.min(last.meanChange, last.medianChange) < 0.01]);
  const estimates = onProgress.mock.calls.flat().filter((event) => event.phase === "estimate" && event.eta === eta);
  expect(estimates).toMatchObject(elboTrace);
});

describe("pathfinder's single paths", () => {
  const options = { seed: 1, numPaths: 3, numDraws: 40, saveSinglePaths: true };

  test("change nothing in the fit, and hold the draws that it pools", async () => {
    const fit = await pathfinder(correlated, options);
    const withoutPaths = await pathfinder(correlated, { ...options, saveSinglePaths: false });
    expect([withoutPaths.paths, withoutPaths.draws("y")]).toEqual([[], fit.draws("y")]);
    const pooled = await pathfinder(correlated, { ...options, psisResample: false });
    for (const name of ["lp_approx__", "lp__", "path__", "x.2"])
      expect(fit.paths.flatMap((path) => [...path.fit!.draws(name)[0]])).toEqual([...pooled.draws(name)[0]]);
  });

  test("depend on their number and the seed alone", async () => {
    const { paths } = await pathfinder(correlated, options);
    const third = await pathfinder(correlated, { ...options, numPaths: 1, pathId: 3 });
    expect(third.draws("x.1")).toEqual(paths[2].fit!.draws("x.1"));
    expect(new Set(third.draws("path__")[0])).toEqual(new Set([3]));
  });

  test.each([3, 30])("have JSON that gives the density of their draws, with %i parameters", async (size) => {
    const model = await bind(`parameters { vector[${size}] x; }
      model { x ~ normal(1, linspaced_vector(${size}, 0.5, 3)); x[2:] ~ normal(x[:${size - 1}], 1); }`);
    const onProgress = vi.fn();
    const [path] = (await pathfinder(model, { ...options, numPaths: 1, onProgress })).paths;
    const records: any[] = Object.values(parseChunks(formatPathChunks(path)));
    const events = onProgress.mock.calls.flat().filter(({ isFinal }) => !isFinal);
    expect(records.map((record) => computeGradient(model, record.unconstrained_parameters))).toEqual(
      events.map(({ lp }, k) => ({ lp, gradient: records[k].grads })),
    );

    const { full, L_approx, Qk, alpha, x_center, logDetCholHk, elbo } = records[path.bestIteration];
    expect([full, elbo]).toEqual([size === 3, path.elbo]);
    const factor = full ? transpose(L_approx) : L_approx;
    const solveFactor = (x) => x.reduce((y, value, i) => [...y, (value - dot(y, factor[i])) / factor[i][i]], []);
    const computeNoise = (offset) => {
      if (full) return solveFactor(offset);
      const scaled = offset.map((value, i) => value / Math.sqrt(alpha[i]));
      const projection = multiply(transpose(Qk), scaled);
      const correction = solveFactor(projection).map((value, k) => value - projection[k]);
      return multiply(Qk, correction).map((value, i) => value + scaled[i]);
    };
    path.fit!.forEachRow(([logApproximation, , , ...x]) => {
      const noise = computeNoise(x.map((value, i) => value - x_center[i]));
      const expected = -0.5 * (dot(noise, noise) + size * Math.log(2 * Math.PI)) - logDetCholHk;
      expectClose([logApproximation], [expected], 1e-8);
    });
  });

  test("include a path whose initial values are invalid, which is an error only if no path succeeds", async () => {
    const gamma = await bind(GAMMA);
    const { paths, warnings } = await pathfinder(gamma, { ...options, init: [{ x: 1 }, { x: -1 }, { x: 2 }] });
    expect(paths.map(({ fit }) => fit?.draws("path__")[0][0])).toEqual([1, undefined, 3]);
    expect([...formatPathChunks(paths[1])]).toEqual([]);
    expect(warnings[0]).toEqual({
      code: "approximation",
      message: expect.stringMatching(/^Path 2 is omitted.*x is -1/s),
    });
    await expect(pathfinder(gamma, { init: { x: -1 } })).rejects.toThrow("x is -1");
  });

  test("include a path that failed, and print nothing when their iterates are read", async () => {
    const print = vi.fn();
    const program = await compile('parameters { real x; } model { print("x"); x ~ std_normal(); }');
    const { paths } = await pathfinder(program.bind({}, { print }), {
      ...options,
      init: [{ x: 1 }, { x: 0 }, { x: 2 }],
    });
    expect(paths.map(({ fit }) => fit?.drawsPerChain)).toEqual([40, undefined, 40]);
    print.mockClear();
    expect(paths.map((path) => [...path.getIterates()][0].position[0])).toEqual([1, 0, 2]);
    expect(print).not.toHaveBeenCalled();
  });
});
