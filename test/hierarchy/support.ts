import { Rng } from "../../src/math/random/rng.js";
import type { Hierarchy } from "../../src/runtime/hierarchy.js";

export const [FIRST_SEED, LAST_SEED] = (process.env.STANTS_PROGRAMS ?? "1..39").split("..").map(Number);

export const drawVector = (rng: Rng, length: number, scale = 1) =>
  Float64Array.from({ length }, () => scale * rng.normal());

export const computeDot = (a: Float64Array, b: Float64Array) => a.reduce((sum, x, k) => sum + x * b[k], 0);

/** The fourth-order central difference of `evaluate` at `point`, along `direction`. */
export function differentiate(evaluate: (point: Float64Array) => number, point: Float64Array, direction: Float64Array) {
  const step = 1e-4;
  const [a, b, c, d] = [-2, -1, 1, 2].map((shift) => evaluate(point.map((x, k) => x + shift * step * direction[k])));
  return (8 * (c - b) - (d - a)) / (12 * step);
}

export function computeSiteOutputs(hierarchy: Hierarchy, q: ArrayLike<number>) {
  const outputs = new Float64Array(hierarchy.outputCount);
  if (!hierarchy.evaluate(Float64Array.from(q), outputs)) throw new Error("The hierarchy failed.");
  return outputs;
}

/** Each site that has a term, as "kind variables | hyperparameters: the number of its values". */
export function describeSites(hierarchy: Hierarchy | undefined) {
  return (hierarchy?.sites ?? []).flatMap(({ kind, variables, hyperparameters }, index) => {
    const terms = hierarchy!.terms.filter(({ siteIndex }) => siteIndex === index);
    const valueCount = terms.reduce((sum, { blockCount, blockSize }) => sum + blockCount * blockSize, 0);
    return valueCount > 0 ? `${kind} ${variables} | ${hyperparameters}: ${valueCount}` : [];
  });
}
