// Set STANTS_PROGRAMS to "first..last" to try more programs than these few.
import { expect, test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { wasmFallbacks } from "../../src/runtime/instance.js";
import { findMismatch } from "../../src/inference/validation/compare.js";
import { compileForAnyData, expectClose, computeGradient } from "../stan.js";
import { createRandomLikelihood } from "./random-likelihood.js";
import { createRandomProgram } from "./random-program.js";

const [first, last] = (process.env.STANTS_PROGRAMS ?? "1..40").split("..").map(Number);
const STEP = 1e-5;

/** Returns how many of its points were smooth enough to check against finite differences. */
async function checkProgram(seed: number) {
  const { source, data, interpret, drawPoint } = createRandomProgram(seed);
  const [optimized, unoptimized] = [compileForAnyData(source), await compile(source, { optimise: false })];
  const models = [optimized, unoptimized].flatMap((program) =>
    [true, false].map((kernels) => program.bind(data, { kernels })),
  );
  models.unshift(models[0].bindReference!()!);
  let checkedCount = 0;
  for (const q of [drawPoint(), drawPoint()]) {
    const { target, decisions, maxMagnitude } = interpret(q);
    // Large values lose their digits in a sine, in any arithmetic.
    if (!(maxMagnitude < 200)) continue;
    const reference = computeGradient(models.at(-1)!, q);
    const gradientScale = Math.max(1, ...reference.gradient.map(Math.abs));
    const normalize = (xs: number[]) => xs.map((x) => x / gradientScale);
    for (const [k, model] of models.entries()) {
      const { lp, gradient } = computeGradient(model, q);
      expectClose([model.logDensity(q, { propto: false })], [target], 1e-11 * gradientScale, `density of model ${k}`);
      expectClose([lp, model.logDensity(q)], [reference.lp, reference.lp], 1e-11 * gradientScale, `lp__ of model ${k}`);
      expectClose(normalize(gradient), normalize(reference.gradient), 1e-11 * gradientScale, `gradient of model ${k}`);
    }
    const perturbed = q.map((_, k) => [-2, -1, 1, 2].map((shift) => interpret(q.with(k, q[k] + shift * STEP))));
    if (gradientScale > 300 || perturbed.flat().some((result) => result.decisions !== decisions)) continue;
    // With `target()` in the program, the constants that `~` drops would change the gradient too.
    if (source.includes("target()") && source.includes("~")) continue;
    const differences = perturbed.map(
      ([a, b, c, d]) => (8 * (c.target - b.target) - (d.target - a.target)) / (12 * STEP),
    );
    expectClose(normalize(reference.gradient), normalize(differences), 1e-6, "finite differences");
    checkedCount++;
  }
  return checkedCount;
}

async function checkLikelihood(seed: number) {
  const { source, data, drawPoint } = createRandomLikelihood(seed);
  const [program, referenceModel] = [
    await compile(source),
    (await compile(source, { optimise: false })).bind(data, { kernels: false }),
  ];
  const models = [{}, { kernels: false }, { collapse: false }].map((options) => program.bind(data, options));
  const q = drawPoint();
  const { lp, gradient } = computeGradient(referenceModel, q);
  if (!Number.isFinite(lp)) return 0;
  const gradientScale = Math.max(1, ...gradient.map(Math.abs));
  const normalize = (xs: number[]) => xs.map((x) => x / gradientScale);
  for (const [k, model] of models.entries()) {
    const actual = computeGradient(model, q);
    expectClose([actual.lp, model.logDensity(q)], [lp, lp], 1e-11, `lp__ of model ${k}`);
    const flags = { propto: false, jacobian: false };
    expectClose([model.logDensity(q, flags)], [referenceModel.logDensity(q, flags)], 1e-11, `density of model ${k}`);
    expectClose(normalize(actual.gradient), normalize(gradient), 1e-11, `gradient of model ${k}`);
    expectClose(model.constrain(q), referenceModel.constrain(q), 1e-11, `outputs of model ${k}`);
  }
  const evaluateShifted = (shift: number) => referenceModel.logDensity(q.map((x) => x + shift * STEP * x));
  const directionalDerivative =
    (8 * (evaluateShifted(1) - evaluateShifted(-1)) - (evaluateShifted(2) - evaluateShifted(-2))) / (12 * STEP);
  expectClose(
    normalize([directionalDerivative]),
    normalize([gradient.reduce((sum, g, k) => sum + g * q[k], 0)]),
    1e-6,
    "finite differences",
  );
  return 1;
}

/** Translation validation allows for the program's conditioning, which these data make poor. */
async function checkAdversarialLikelihood(seed: number) {
  const { source, data, drawPoint } = createRandomLikelihood(seed, true);
  const program = seed % 4 ? await compile(source) : compileForAnyData(source);
  const models = [{}, { kernels: false }].map((options) => program.bind(data, options));
  const reference = models[0].bindReference!()!;
  const points = [drawPoint(), drawPoint()].map((q) => Float64Array.from(q));
  for (const q of points)
    for (const model of models) {
      const mismatch = findMismatch(model, reference, q, { logDensity: { propto: false } });
      expect(mismatch, mismatch).toBeUndefined();
    }
  const isFinite = (q: Float64Array) => Promise.try(() => Number.isFinite(reference.logDensity(q))).catch(() => false);
  return (await Promise.all(points.map(isFinite))).filter(Boolean).length;
}

/** `check` returns how many points it could check, which must average more than `minPointsPerSeed`. */
async function checkSeeds(check: (seed: number) => Promise<number>, minPointsPerSeed: number) {
  let checkedCount = 0;
  const failures: string[] = [];
  for (let seed = first; seed <= last; seed++) {
    checkedCount += await check(seed).catch(
      (error) => (failures.push(`seed ${seed}: ${error.message.split("\n")[0]}`), 0),
    );
    if (wasmFallbacks.count > 0) failures.push(`seed ${seed}: WebAssembly failed where JavaScript succeeded`);
    wasmFallbacks.count = 0;
  }
  expect(failures).toEqual([]);
  expect(checkedCount).toBeGreaterThan(minPointsPerSeed * (last - first));
}

test(
  "optimised and unoptimised code, with and without WebAssembly, agrees with an interpreter",
  () => checkSeeds(checkProgram, 1),
  0,
);

test(
  "index-set splitting, row compression and SIMD preserve random likelihoods",
  () => checkSeeds(checkLikelihood, 0.9),
  0,
);

test("the passes preserve likelihoods with adversarial data", () => checkSeeds(checkAdversarialLikelihood, 1.5), 0);
