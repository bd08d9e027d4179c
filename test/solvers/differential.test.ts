import { describe, expect, test } from "vitest";
import { ImplicitSolver } from "../../src/math/solvers/index.js";
import { Rejection } from "../../src/support/errors.js";
import {
  computeNumericGradient,
  createControls,
  createSolver,
  createSystem,
  dot,
  expectWithin,
  solve,
  solveWithGradient,
} from "./support.js";

/** y' = f(t, y, k), with its partials in y and k. */
const createScalarSystem = (k, f, partials) =>
  createSystem(
    2,
    1,
    [k],
    ([t, y]) => [f(t, y, k)],
    ([t, y]) => [[0, ...partials(t, y, k)]],
  );

const createSpiralSystem = (theta) =>
  createSystem(
    3,
    2,
    theta,
    ([t, u, v], [a, w]) => [-a * t * u - w * v, w * u - a * t * v],
    ([t, u, v], [a, w]) => [
      [-a * u, -a * t, -w, -t * u, -v],
      [-a * v, w, -a * t, -t * v, u],
    ],
  );

function computeExactSpiral([a, w, u, v, t0, ...times]) {
  return times.flatMap((t) => {
    const [radius, cos, sin] = [Math.exp((-a * (t * t - t0 * t0)) / 2), Math.cos(w * (t - t0)), Math.sin(w * (t - t0))];
    return [radius * (u * cos - v * sin), radius * (u * sin + v * cos)];
  });
}

describe.each(["rk45", "ckrk", "adams", "bdf"])("%s", (method) => {
  test.each([1e-4, 1e-7, 1e-11])("gives a spiral and all its derivatives at %d", (tolerance) => {
    const point = [0.1, 2, 1, -0.5, 0.3, 0.4, 1.7, 1.7, 1.71, 4];
    const seeds = [1, -2, 0, 0, 0.5, 1, 2, 0, -1, 1];
    const problem = [point.slice(2, 4), point[4], point.slice(5), createControls(tolerance)] as const;
    const solver = createSolver(createSpiralSystem(point.slice(0, 2)), method);
    // A tolerance bounds each step's error, and BDF takes the most steps. At 1e-11, CmdStan's ends 54 tolerances off.
    const maxError = (method === "bdf" && tolerance === 1e-11 ? 100 : 30) * tolerance;
    expectWithin(solve(solver, ...problem), computeExactSpiral(point), maxError);
    const { states, theta, y0, t0, times } = solveWithGradient(solver, ...problem, seeds);
    expectWithin(states, computeExactSpiral(point), maxError);
    const exact = computeNumericGradient((x) => dot(computeExactSpiral(x), seeds), point, 2e-4);
    expectWithin([...theta, ...y0, ...t0, ...times], exact, 100 * tolerance);
  });

  test("has the correct gradient when it starts at equilibrium", () => {
    const system = createScalarSystem(
      2,
      (t, y, k) => 3 * (k - y) + (k - 2) * Math.cos(9 * t),
      (t) => [-3, 3 + Math.cos(9 * t)],
    );
    const { states, theta, y0 } = solveWithGradient(
      createSolver(system, method),
      [2],
      0,
      [2],
      createControls(1e-8),
      [1],
    );
    const decay = Math.exp(-6);
    const forced = (3 * Math.cos(18) + 9 * Math.sin(18) - 3 * decay) / 90;
    expectWithin([...states, ...theta, ...y0], [2, 1 - decay + forced, decay], 1e-6);
  });

  test.each([0, 1e5])("resolves a discontinuous dose, starting at time %d", (t0) => {
    const system = createScalarSystem(
      1e4,
      (t, y, k) => (t < t0 + 1.25 ? k : 0) - y,
      (t) => [-1, +(t < t0 + 1.25)],
    );
    const { states, theta } = solveWithGradient(
      createSolver(system, method),
      [0],
      t0,
      [t0 + 3],
      createControls(1e-10),
      [1],
    );
    const exact = Math.exp(-1.75) - Math.exp(-3);
    expectWithin([...states, ...theta], [1e4 * exact, exact], 1e-7);
  });

  test("keeps recordings independent, and propagates zero and NaN adjoints", () => {
    const solver = createSolver(
      createScalarSystem(
        0.5,
        (t, y, k) => -k * y,
        (t, y, k) => [-k, -y],
      ),
      method,
    );
    const times = [1, 3].map((t) => Float64Array.of(t));
    const recordings = times.map((outputTimes) =>
      solver.solveAndRecord(Float64Array.of(1), 0, outputTimes, createControls(1e-9), new Float64Array(1)).slice(),
    );
    const computePartial = (k, seed) => {
      solver.backpropagate(recordings[k], times[k], Float64Array.of(seed), {});
      return solver.system.parameterAdjoint[0];
    };
    expectWithin([computePartial(0, 1), computePartial(1, 1e-20) * 1e20], [-Math.exp(-0.5), -3 * Math.exp(-1.5)], 1e-7);
    expect([computePartial(0, 0), computePartial(0, NaN)]).toEqual([0, NaN]);
    expectWithin([computePartial(0, 1)], [-Math.exp(-0.5)], 1e-7);
  });

  test("retries a step that leaves the system's domain", () => {
    const system = createScalarSystem(
      1,
      (t, y) => -Math.sqrt(y) * Math.sqrt(y),
      () => [-1, 0],
    );
    expectWithin(solve(createSolver(system, method), [1], 0, [30], createControls(1e-6)), [Math.exp(-30)], 1e-6);
  });

  test.each([
    [[NaN], 0, [1], createControls(1e-6), "initial state[1] is NaN, but must be finite"],
    [[1], Infinity, [1], createControls(1e-6), "initial time is Infinity"],
    [[1], 0, [], createControls(1e-6), "times has size 0"],
    [[1], 0, [0.2, 0.1], createControls(1e-6), "times[2] is 0.1, but must be at least the time before it"],
    [[1], 0, [0], createControls(1e-6), "initial time is 0, but must be less than"],
    [[1], 0, [0.5], createControls(0), "relative tolerance is 0"],
    [[1], 0, [0.5], createControls(1e-6, -1), "absolute tolerance is -1"],
    [[1], 0, [0.5], createControls(1e-6, 1e-6, 0), "max_num_steps is 0"],
    [[1], 0, [0.9], createControls(1e-9, 1e-9, 5), "output time 0.9 within max_num_steps, 5"],
    [[1], 0, [2], createControls(1e-6), /too fast to follow|NaN or infinite/],
    [[1e200], 0, [1], createControls(1e-6), "NaN or infinite at time 0"],
  ])("rejects y' = y² from %j at %d to %j", (y0, t0, times, settings, message) => {
    const solver = createSolver(
      createScalarSystem(
        1,
        (t, y) => y * y,
        (t, y) => [2 * y, 0],
      ),
      method,
    );
    expect(() => solve(solver, y0, t0, times, settings)).toThrow(Rejection);
    expect(() => solve(solver, y0, t0, times, settings)).toThrow(message);
    expectWithin(solve(solver, [1], 0, [0.5], createControls(1e-9)), [2], 1e-6);
  });
});

const computeRobertsonDerivatives = ([, x, y, z], [a, b, c]) => [
  -a * x + b * y * z,
  a * x - b * y * z - c * y * y,
  c * y * y,
];
const computeRobertsonJacobian = ([, x, y, z], [a, b, c]) => [
  [0, -a, b * z, b * y, -x, y * z, 0],
  [0, a, -b * z - 2 * c * y, -b * y, x, -y * z, -y * y],
  [0, 0, 2 * c * y, 0, 0, 0, y * y],
];
const RATES = [0.04, 1e4, 3e7];
const createRobertsonSystem = (rates) =>
  createSystem(4, 3, rates, computeRobertsonDerivatives, computeRobertsonJacobian);

describe("stiff problems", () => {
  // The reference values are from Mazzia and Magherini's test set for initial value problem solvers.
  test("Robertson's reaction to 1e11", () => {
    const system = createRobertsonSystem(RATES);
    const states = solve(new ImplicitSolver(system), [1, 0, 0], 0, [1e11], createControls(1e-9, 1e-20));
    expectWithin(states, [0.2083340149701255e-7, 0.8333360770334713e-13, 0.999999979166505], 1e-6, 0);
    expect(system.evaluations).toBeLessThan(8000);
  });

  test("van der Pol's oscillator with mu = 1000", () => {
    const system = createSystem(
      3,
      2,
      [],
      ([, x, v]) => [v, 1e6 * ((1 - x * x) * v - x)],
      ([, x, v]) => [
        [0, 0, 1],
        [0, -1e6 * (2 * x * v + 1), 1e6 * (1 - x * x)],
      ],
    );
    const states = solve(new ImplicitSolver(system), [2, 0], 0, [2], createControls(1e-9));
    expectWithin(states, [1.706167732170483, -0.8928097010247975], 1e-6, 0);
    expect(system.evaluations).toBeLessThan(15000);
  });

  test("the gradient of Robertson's reaction, as an ODE and as a DAE", () => {
    const times = [0.4, 40, 4000];
    const seeds = [1, 1e4, 0, 0, -1e4, 1, 2, 0, -1];
    const objective = (logs) =>
      dot(
        solve(
          new ImplicitSolver(createRobertsonSystem(logs.map(Math.exp))),
          [1, 0, 0],
          0,
          times,
          createControls(1e-13, 1e-18),
        ),
        seeds,
      );
    const exact = computeNumericGradient(objective, RATES.map(Math.log), 0.01).map((partial, j) => partial / RATES[j]);
    const ode = solveWithGradient(
      new ImplicitSolver(createRobertsonSystem(RATES)),
      [1, 0, 0],
      0,
      times,
      createControls(1e-10),
      seeds,
    );
    expectWithin(ode.theta, exact, 1e-6, 0);

    const system = createSystem(
      7,
      3,
      RATES,
      (u, rates) => [...[0, 1].map((i) => computeRobertsonDerivatives(u, rates)[i] - u[4 + i]), u[1] + u[2] + u[3] - 1],
      (u, rates) => [
        computeRobertsonJacobian(u, rates)[0].toSpliced(4, 0, -1, 0, 0),
        computeRobertsonJacobian(u, rates)[1].toSpliced(4, 0, 0, -1, 0),
        [0, 1, 1, 1, 0, 0, 0, 0, 0, 0],
      ],
    );
    const solver = new ImplicitSolver(system);
    solver.initialDerivative.set([-0.04, 0.04, 0]);
    const dae = solveWithGradient(solver, [1, 0, 0], 0, times, createControls(1e-10), seeds);
    expectWithin(dae.states, ode.states, 1e-8);
    expectWithin(dae.theta, exact, 1e-6, 0);
  });
});

describe("a DAE whose constraint has a parameter", () => {
  // x' = -z and z = k x², so that x = x0 / (1 + k x0 t).
  const createDaeSolver = (k) =>
    new ImplicitSolver(
      createSystem(
        5,
        2,
        [k],
        ([, x, z, dx]) => [dx + z, dx + 2 * z - k * x * x],
        ([, x]) => [
          [0, 0, 1, 1, 0, 0],
          [0, -2 * k * x, 2, 1, 0, -x * x],
        ],
      ),
    );
  const times = [0.5, 3];
  const exact = ([k, x0]) => times.flatMap((t) => [x0 / (1 + k * x0 * t), k * (x0 / (1 + k * x0 * t)) ** 2]);

  test("has the derivatives of its closed form", () => {
    const solver = createDaeSolver(0.5);
    solver.initialDerivative.set([-2, -4]);
    const seeds = [1, 2, -1, 3];
    const { states, theta, y0 } = solveWithGradient(solver, [2, 2], 0, times, createControls(1e-10), seeds);
    expectWithin(states, exact([0.5, 2]), 1e-8);
    expectWithin([...theta, ...y0], [...computeNumericGradient((x) => dot(exact(x), seeds), [0.5, 2]), 0], 1e-7);
  });

  test("is rejected if its initial values violate the constraint", () => {
    expect(() => solve(createDaeSolver(0.5), [2, 5], 0, times, createControls(1e-8))).toThrow(
      "initial values are inconsistent",
    );
  });
});
