// Checks each map that warmup selects for random hierarchical programs. Set STANTS_PROGRAMS to "first..last" for more.
import { expect, test } from "vitest";
import { createPoint } from "../../src/inference/density/point.js";
import type { CoordinateMap } from "../../src/inference/mcmc/reparameterization/coordinate-map.js";
import { selectMaps, type FittedMap } from "../../src/inference/mcmc/reparameterization/select-maps.js";
import { TransformedDensity } from "../../src/inference/mcmc/reparameterization/transformed-density.js";
import { INVERSE_SQRT } from "../../src/inference/mcmc/reparameterization/conditional/wasm/instruction-set.js";
import { Rng } from "../../src/math/random/rng.js";
import { compile } from "../../src/platform/node/compile.js";
import { sample } from "../../src/platform/node/sample.js";
import type { Model } from "../../src/runtime/model.js";
import { getUnconstrainedRanges } from "../../src/runtime/unconstrained-names.js";
import { expectClose } from "../stan.js";
import { createRandomHierarchy } from "./random-hierarchy.js";
import { computeDot, differentiate, drawVector, FIRST_SEED, LAST_SEED } from "./support.js";

const DRAW_COUNT = 150;

/** By Gaussian elimination with partial pivoting, which overwrites `rows`. */
function computeLogAbsDeterminant(rows: Float64Array[]) {
  let total = 0;
  for (let k = 0; rows.length > 0; k++) {
    const [pivot, ...rest] = rows.sort((a, b) => Math.abs(b[k]) - Math.abs(a[k]));
    total += Math.log(Math.abs(pivot[k]));
    rows = rest.map((row) => row.map((x, j) => x - (row[k] / pivot[k]) * pivot[j]));
  }
  return total;
}

function applyMap(map: CoordinateMap, z: Float64Array) {
  const q = z.slice();
  return { q, logJacobian: map.apply(q) };
}

/** Returns the preimage of `q`. */
function checkMap(map: CoordinateMap, q: Float64Array, rng: Rng, kind: string) {
  const z = q.slice();
  map.invert(z);
  const image = applyMap(map, z);
  expectClose(image.q, q, 1e-8, `${kind}: inverse`);

  const step = 1e-5;
  const columns = Array.from(z, (value, k) => {
    const [below, above] = [-step, step].map((shift) => applyMap(map, z.with(k, value + shift)).q);
    return above.map((x, i) => (x - below[i]) / (2 * step));
  });
  expectClose([image.logJacobian], [computeLogAbsDeterminant(columns)], 1e-5, `${kind}: log Jacobian`);

  const [weights, direction] = [drawVector(rng, z.length), drawVector(rng, z.length, 0.1)];
  const evaluate = (point: Float64Array) => {
    const { q, logJacobian } = applyMap(map, point);
    return computeDot(q, weights) + logJacobian;
  };
  const gradient = weights.slice();
  evaluate(z);
  map.pullBack(gradient);
  expectClose([computeDot(gradient, direction)], [differentiate(evaluate, z, direction)], 1e-6, `${kind}: pullBack`);
  return z;
}

/** The map's kind, and the optional features that it has. */
function describeMap(model: Model, { kind, spec }: FittedMap) {
  if (kind !== "conditional") return kind;
  const scaleCount = spec.program.instructions.filter((word, k) => k % 4 === 3 && word === INVERSE_SQRT).length;
  const hasUpdate = scaleCount > spec.coordinates.length;
  const hasLocation = spec.coordinates.includes(getUnconstrainedRanges(model).get("mu1")!.start);
  return `${kind}${hasUpdate ? ", rank-one update" : ""}${hasLocation ? ", location" : ""}`;
}

/** Returns the kinds of the maps. */
async function checkProgram(seed: number, { source, data } = createRandomHierarchy(seed)) {
  const model = (await compile(source)).bind(data);
  const fit = await sample(model, { chains: 1, draws: DRAW_COUNT, seed, threads: 1 });
  const columns = model.columns.map((name) => fit.draws(name)[0]);
  const density = new TransformedDensity(model);
  const evaluateAt = (position: Float64Array) => {
    const point = { ...createPoint(model.dimension), position };
    expect(density.evaluate(point)).toBe(true);
    return point;
  };
  const draws = Array.from({ length: DRAW_COUNT }, (_, iteration) => ({
    ...evaluateAt(model.unconstrain(Float64Array.from(columns, (column) => column[iteration]))),
    iteration,
  }));
  const kinds = selectMaps(density, draws).fittedMaps.map((fittedMap) => describeMap(model, fittedMap));
  const rng = new Rng(seed);
  for (const { position } of draws.slice(0, 3)) {
    const z = density.maps.reduce((q, map, k) => checkMap(map, q, rng, kinds[k]), position);
    const direction = drawVector(rng, z.length, 0.1);
    const expected = differentiate((point) => evaluateAt(point).logDensity, z, direction);
    expectClose([computeDot(evaluateAt(z).gradient, direction)], [expected], 1e-6, "the transformed density");
  }
  return kinds;
}

test("each map has a correct inverse, log Jacobian and pullback", async () => {
  const [kinds, failures]: string[][] = [[], []];
  for (let seed = FIRST_SEED; seed <= LAST_SEED; seed++)
    kinds.push(
      ...(await checkProgram(seed).catch(
        (error) => (failures.push(`seed ${seed}: ${error.message.split("\n")[0]}`), []),
      )),
    );
  expect(failures).toEqual([]);
  for (const feature of ["marginal", "rank-one update", "location"]) expect(kinds.join()).toContain(feature);
  expect(kinds.filter((kind) => kind.startsWith("conditional")).length).toBeGreaterThan((LAST_SEED - FIRST_SEED) / 3);
}, 0);

test.each(["b ~ normal(mu1, tau); y ~ normal(X * b, 0.2);", "b ~ std_normal(); y ~ normal(mu1 + X * (tau * b), 0.2);"])(
  "so does the rotation for a dense likelihood: %s",
  async (statements) => {
    const source = `
      transformed data {
        matrix[20, 14] X;
        vector[20] y;
        for (n in 1 : 20) {
          X[n] = to_row_vector(normal_rng(rep_vector(normal_rng(0, 1), 14), 1));
          y[n] = normal_rng(0.3 * X[n, 1], 0.2);
        }
      }
      parameters { real mu1; real<lower=0> tau; vector[14] b; }
      model { mu1 ~ normal(0, 1); tau ~ normal(0, 1); ${statements} }`;
    expect((await checkProgram(1, { source, data: {} })).join()).toContain("conditional");
  },
);
