// Runs Stan text in tests.
import { expect } from "vitest";
import { ABI_VERSION } from "../src/abi/version.js";
import { analyzeSource } from "../src/checker/index.js";
import { emitOptimizedForm, emitReferenceForm } from "../src/compiler/generate-code.js";
import { describeDataBlock } from "../src/lower/data-block.js";
import { lowerProgram, lowerReadableProgram } from "../src/lower/program.js";
import { defineProgram } from "../src/runtime/define-program.js";
import { loadJavaScript } from "../src/runtime/load-code.js";
import { compile } from "../src/platform/node/compile.js";
import type { Model } from "../src/runtime/model.js";

export async function bind(source: string, data = {}, options: { kernels?: boolean; optimise?: boolean } = {}) {
  return (await compile(source, options)).bind(data, { seed: 1, ...options });
}

/** Compiles as `stants compile` does, without the specialization on data that `compile` applies. */
export function compileForAnyData(source: string) {
  const program = analyzeSource(source).program!;
  const lowered = lowerProgram(program);
  const { text, wasmText } = emitOptimizedForm(lowered);
  const code = loadJavaScript({ code: text, referenceCode: emitReferenceForm(lowerReadableProgram(program)).text });
  return defineProgram({
    ...(code as any),
    abiVersion: ABI_VERSION,
    wasmText,
    dataBlock: describeDataBlock(program),
  });
}

/** Every output by its column name. */
export function computeOutputs(model: Model, q: ArrayLike<number> = new Float64Array(model.dimension), seed = 1) {
  const row = model.constrain(q, { seed });
  return Object.fromEntries(model.columns.map((name, k) => [name, row[k]]));
}

export function computeGradient(model: Model, q: ArrayLike<number>) {
  const gradient = new Float64Array(model.dimension);
  return { lp: model.gradient(q, gradient), gradient: [...gradient] };
}

/** Central differences of fourth order, good to about 1e-9 on smooth densities. */
export function computeFiniteDifferences(model: Model, q: ArrayLike<number>, step = 1e-3) {
  return Array.from(q, (_, k) => {
    const evaluateShifted = (shift: number) =>
      model.logDensity(Array.from(q, (x, j) => (j === k ? x + shift * step : x)));
    return (8 * (evaluateShifted(1) - evaluateShifted(-1)) - (evaluateShifted(2) - evaluateShifted(-2))) / (12 * step);
  });
}

/** Each is within `tolerance` * (1 + |expected|), or is the same NaN or infinity. */
export function expectClose(actual: ArrayLike<number>, expected: ArrayLike<number>, tolerance: number, label = "") {
  expect(actual.length, label).toBe(expected.length);
  Array.from(expected).forEach((expectedValue, k) => {
    const isClose =
      Object.is(actual[k], expectedValue) ||
      Math.abs(actual[k] - expectedValue) <= tolerance * (1 + Math.abs(expectedValue));
    expect(
      isClose && (Number.isFinite(expectedValue) || !Number.isFinite(actual[k])),
      `${label} [${k}]: ${actual[k]}, expected ${expectedValue}`,
    ).toBe(true);
  });
}

/** Checks that WebAssembly, JavaScript, unoptimised code and finite differences agree at `q`, and returns the model. */
export async function expectConsistent(source: string, data: object, q: number[]) {
  const program = await compile(source);
  const model = program.bind(data as never, { seed: 1 });
  const { lp, gradient } = computeGradient(model, q);
  expect(Number.isFinite(lp)).toBe(true);
  expectClose([model.logDensity(q)], [lp], 1e-12, "log density");
  const moduleModel = compileForAnyData(source).bind(data as never, { seed: 1 });
  for (const other of [
    program.bind(data as never, { seed: 1, kernels: false }),
    moduleModel,
    moduleModel.bindReference!()!,
    await bind(source, data, { optimise: false }),
  ]) {
    const actual = computeGradient(other, q);
    expectClose([actual.lp, ...actual.gradient], [lp, ...gradient], 1e-11, "density and gradient");
    expectClose(other.constrain(q, { seed: 2 }), model.constrain(q, { seed: 2 }), 1e-11, "outputs");
  }
  expectClose(gradient, computeFiniteDifferences(model, q), 1e-6, "finite differences");
  return model;
}
