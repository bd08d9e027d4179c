import { describe, expect, test } from "vitest";
import { factorLu, getLuSize, solveLu, solveLuTransposed } from "../../src/math/linalg/lu.js";
import { Rng } from "../../src/math/random/rng.js";
import { AlgebraicSolver } from "../../src/math/solvers/index.js";
import { NEWTON_DEFAULTS, POWELL_DEFAULTS } from "../../src/support/numerics/solver-defaults.js";
import { createSystem, dot, expectWithin } from "./support.js";

function findRoot(system, method, guess, settings = {}) {
  const root = new Float64Array(guess.length);
  const defaults = method === "newton" ? NEWTON_DEFAULTS : POWELL_DEFAULTS;
  new AlgebraicSolver(system, method).solve(Float64Array.from(guess), { ...defaults, ...settings }, root);
  return root;
}

const createScalarSystem = (f, derivative) =>
  createSystem(
    1,
    1,
    [],
    ([y]) => [f(y)],
    ([y]) => [[derivative(y)]],
  );

describe.each(["newton", "powell"] as const)("%s", (method) => {
  test("finds a root of Rosenbrock's system, and its gradient", () => {
    const system = createSystem(
      2,
      2,
      [1.5, 2],
      ([x, y], [a, b]) => [10 * (y - b * x * x), a - x],
      ([x], [, b]) => [
        [-20 * b * x, 10, 0, -10 * x * x],
        [-1, 0, 1, 0],
      ],
    );
    const root = findRoot(system, method, [-1.2, 1]);
    expectWithin(root, [1.5, 4.5], 1e-14);
    new AlgebraicSolver(system, method).backpropagate(root, Float64Array.of(2, -1));
    expectWithin(system.parameterAdjoint, [2 - 6, -2.25], 1e-13);
  });

  test("solves Powell's badly scaled system", () => {
    const system = createSystem(
      2,
      2,
      [],
      ([x, y]) => [1e4 * x * y - 1, Math.exp(-x) + Math.exp(-y) - 1.0001],
      ([x, y]) => [
        [1e4 * y, 1e4 * x],
        [-Math.exp(-x), -Math.exp(-y)],
      ],
    );
    expectWithin(findRoot(system, method, [0, 1]), [1.098159e-5, 9.106146], 1e-6, 0);
  });

  test.each([
    [
      "where full steps diverge",
      createScalarSystem(
        (y) => Math.atan(y - 1),
        (y) => 1 / (1 + (y - 1) ** 2),
      ),
      30,
      1,
    ],
    ["where a full step leaves the domain", createScalarSystem(Math.log, (y) => 1 / y), 20, 1],
    [
      "of a function that is everywhere tiny",
      createScalarSystem(
        (y) => 1e-12 * (y * y - 4),
        (y) => 2e-12 * y,
      ),
      7,
      2,
    ],
    ["at zero", createScalarSystem(Math.expm1, Math.exp), 1, 0],
    [
      "that was the guess",
      createScalarSystem(
        (y) => y * y,
        (y) => 2 * y,
      ),
      0,
      0,
    ],
  ])("finds a root %s", (_name, system, guess, root) => expectWithin(findRoot(system, method, [guess]), [root], 1e-14));

  test.each([
    [[NaN], {}, "initial guess[1] is NaN"],
    [[1], { functionTolerance: -1 }, "function tolerance is -1"],
    [[1], { maxSteps: 0 }, "max_num_steps is 0"],
    [[1e6], { maxSteps: 3 }, "no root was found within max_num_steps"],
    [[0], {}, "the Jacobian is singular"],
    [[0.3], {}, /stalled|singular/],
    [[1e200], {}, "infinite at the initial guess"],
  ])("rejects y² + 1 from %j with %j", (guess, settings, message) => {
    expect(() =>
      findRoot(
        createScalarSystem(
          (y) => y * y + 1,
          (y) => 2 * y,
        ),
        method,
        guess,
        settings,
      ),
    ).toThrow(message);
  });
});

test("Powell's method converges from a singular Jacobian", () => {
  const system = createSystem(
    2,
    2,
    [],
    ([x, y]) => [x - 2, x * y - 6],
    ([x, y]) => [
      [1, 0],
      [y, x],
    ],
  );
  expectWithin(findRoot(system, "powell", [0, 0]), [2, 3], 1e-14);
});

test("LU solves a system and its transpose", () => {
  const rng = new Rng(1);
  for (let n = 1; n <= 8; n++) {
    const x = Array.from({ length: n }, () => rng.normal());
    const rows = x.map(() => x.map(() => rng.normal()));
    const lu = new Float64Array(getLuSize(n));
    lu.set(rows.flat());
    expect(factorLu(lu, n)).toBe(true);
    const b = Float64Array.from(rows, (row) => dot(row, x));
    const c = Float64Array.from(x, (_, j) =>
      dot(
        rows.map((row) => row[j]),
        x,
      ),
    );
    solveLu(lu, n, b);
    solveLuTransposed(lu, 0, n, c);
    expectWithin([...b, ...c], [...x, ...x], 1e-11);
  }
});
