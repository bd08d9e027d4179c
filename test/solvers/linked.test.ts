// The solvers' loops in WebAssembly, against the TypeScript from which they are compiled.
import { afterEach, describe, expect, test, vi } from "vitest";
import { ContinuousAdjoint } from "../../src/math/solvers/continuous-adjoint.js";
import { DiscreteAdjoint } from "../../src/math/solvers/discrete-adjoint.js";
import { ExplicitIntegrator } from "../../src/math/solvers/explicit-integrator.js";
import { ImplicitIntegrator } from "../../src/math/solvers/implicit-integrator.js";
import { bind, compileForAnyData, computeGradient } from "../stan.js";
import { expectWithin } from "./support.js";

afterEach(() => vi.restoreAllMocks());

const spyOnJavaScriptLoops = () => [
  vi.spyOn(ExplicitIntegrator.prototype, "integrate"),
  vi.spyOn(DiscreteAdjoint.prototype, "computeGradient"),
  vi.spyOn(ImplicitIntegrator.prototype, "integrate"),
  vi.spyOn(ImplicitIntegrator.prototype, "backpropagate"),
];

/** The system is rational, so both forms of the program round it alike. */
const createSource = (solver: string) => `
functions {
  vector getRates(real t, vector y, real a, real b) {
    vector[rows(y)] rates;
    for (i in 1 : rows(y)) rates[i] = a * y[i % rows(y) + 1] - b * y[i] / (1 + y[i] * y[i]) - y[i];
    return rates;
  }
  vector getResidual(real t, vector y, vector derivative, real a, real b) { return derivative - getRates(t, y, a, b); }
}
data { int K; real end; }
transformed data { vector[K] start = linspaced_vector(K, 1, 2); }
parameters { real a; real b; vector[K] y0; real t0; real t1; }
transformed parameters { array[3] vector[K] y = ${solver}; }
model { for (n in 1 : 3) target += n * dot_self(y[n]); }`;

const SOLVERS = [
  ...["rk45", "ckrk", "bdf"].map((method) => `ode_${method}(getRates, y0, t0, {t1, 1.5, end}, a, b)`),
  "dae(getResidual, start, getRates(0, start, a, b), 0, {1, 1.5, end}, a, b)",
];
const createPoint = (K: number) => [0.7, 0.4, ...Array.from({ length: K }, (_, k) => 1 - 0.3 * k), -0.1, 0.5];

describe.each(SOLVERS)("%s", (solver) => {
  test("takes the same steps as JavaScript for any state size, and runs none of its loops", () => {
    const program = compileForAnyData(createSource(solver));
    for (const K of [1, 2, 5]) {
      const [q, data] = [createPoint(K), { K, end: 4 }];
      const javaScript = program.bind(data, { kernels: false });
      const [expectedRow, expected] = [javaScript.constrain(q), computeGradient(javaScript, q)];
      const [model, spies] = [program.bind(data), spyOnJavaScriptLoops()];
      expect(model.constrain(q)).toEqual(expectedRow);
      expectWithin(computeGradient(model, q).gradient, expected.gradient, 1e-12);
      for (const spy of spies) expect(spy).not.toHaveBeenCalled();
      vi.restoreAllMocks();
    }
  });
});

test("a system of constant size, whose pullback is repeated after one evaluation, has the same gradient", async () => {
  const source = createSource(SOLVERS[0]);
  const [q, data] = [createPoint(2), { K: 2, end: 4 }];
  const expected = computeGradient(await bind(source, data, { kernels: false }), q);
  const [model, spies] = [await bind(source, data), spyOnJavaScriptLoops()];
  const continuous = vi.spyOn(ContinuousAdjoint.prototype, "computeGradient");
  expectWithin(computeGradient(model, q).gradient, expected.gradient, 1e-12);
  for (const spy of [...spies, continuous]) expect(spy).not.toHaveBeenCalled();
});

test("a recording that overflows the first heap gives the same gradient, and then fits", async () => {
  const source = createSource("ode_rk45_tol(getRates, y0, t0, {t1, 1.5, end}, 1e-6, 1e-6, 1000000, a, b)");
  const [q, data] = [createPoint(3), { K: 3, end: 60_000 }];
  const expected = computeGradient(await bind(source, data, { kernels: false }), q);
  const [model, [integrate]] = [await bind(source, data), spyOnJavaScriptLoops()];
  expectWithin(computeGradient(model, q).gradient, expected.gradient, 1e-9);
  expect(integrate).toHaveBeenCalled();
  integrate.mockClear();
  expectWithin(computeGradient(model, q).gradient, expected.gradient, 1e-9);
  expect(integrate).not.toHaveBeenCalled();
});
