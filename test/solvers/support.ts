import { expect } from "vitest";
import { ExplicitSolver, ImplicitSolver } from "../../src/math/solvers/index.js";

/**
 * A system from `f(input, theta)` and `jacobian(input, theta)`, whose rows have a column for each input and then each
 * parameter. It enforces the `System` contract: one pullback at most per evaluation, which clears the seed.
 */
export function createSystem(inputs: number, outputs: number, theta: number[], f, jacobian) {
  let hasEvaluated = false;
  const system = {
    input: new Float64Array(inputs),
    output: new Float64Array(outputs),
    inputAdjoint: new Float64Array(inputs),
    outputAdjoint: new Float64Array(outputs),
    parameterAdjoint: new Float64Array(theta.length),
    evaluations: 0,
    evaluate() {
      system.evaluations++;
      system.output.set(f(system.input, theta));
      hasEvaluated = true;
    },
    pullback() {
      if (!hasEvaluated) throw new Error("a pullback without its evaluation");
      hasEvaluated = false;
      system.inputAdjoint.fill(0);
      system.parameterAdjoint.fill(0);
      jacobian(system.input, theta).forEach((row, i) =>
        row.forEach((partial, j) => {
          if (j < inputs) system.inputAdjoint[j] += system.outputAdjoint[i] * partial;
          else system.parameterAdjoint[j - inputs] += system.outputAdjoint[i] * partial;
        }),
      );
      system.outputAdjoint.fill(0);
    },
  };
  return system;
}

export const createSolver = (system, method) =>
  method === "bdf" ? new ImplicitSolver(system) : new ExplicitSolver(system, method);

export const createControls = (tolerance, absoluteTolerance = tolerance, maxSteps = 1e6) => ({
  relativeTolerance: tolerance,
  absoluteTolerance,
  maxSteps,
});

export function solve(solver, y0, t0, times, settings) {
  const states = new Float64Array(y0.length * times.length);
  solver.solve(Float64Array.from(y0), t0, Float64Array.from(times), settings, states);
  return states;
}

/** The states, and the gradient of their sum weighted by `seeds`. */
export function solveWithGradient(solver, y0, t0, times, settings, seeds) {
  const states = new Float64Array(seeds.length);
  const timeArray = Float64Array.from(times);
  const recording = solver.solveAndRecord(Float64Array.from(y0), t0, timeArray, settings, states);
  const adjoints = { y0: new Float64Array(y0.length), t0: new Float64Array(1), times: new Float64Array(times.length) };
  solver.backpropagate(recording, timeArray, Float64Array.from(seeds), adjoints);
  return { states, ...adjoints, theta: solver.system.parameterAdjoint.slice() };
}

/** Fourth-order central differences. */
export function computeNumericGradient(f, point: number[], h = 1e-3) {
  return point.map((x, j) => {
    const evaluateAt = (k) => f(point.with(j, x + k * h));
    return (8 * (evaluateAt(1) - evaluateAt(-1)) - evaluateAt(2) + evaluateAt(-2)) / (12 * h);
  });
}

export function expectWithin(actual, expected, relative, absolute = relative) {
  expect(actual).toHaveLength(expected.length);
  [...actual].forEach((value, i) =>
    expect(Math.abs(value - expected[i]), `[${i}]: ${value} for ${expected[i]}`).toBeLessThanOrEqual(
      absolute + relative * Math.abs(expected[i]),
    ),
  );
}

export const dot = (a, b) => [...a].reduce((sum, x, i) => sum + x * b[i], 0);
