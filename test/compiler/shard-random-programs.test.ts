// Forces random programs into shards. Set STANTS_PROGRAMS to "first..last" to try more programs than these few.
import { expect, test } from "vitest";
import { Rng } from "../../src/math/random/rng.js";
import { compile } from "../../src/platform/node/compile.js";
import { compileForAnyData, expectClose } from "../stan.js";
import { sumShards, tryGradient } from "./forced-shards.js";
import { createRandomLikelihood } from "./random-likelihood.js";

const [first, last] = (process.env.STANTS_PROGRAMS ?? "1..20").split("..").map(Number);

/** Statements that keep to one row of the arrays, and use the sums `t` and `r` affinely. `$E` is a row's value. */
const ROW_STATEMENTS = [
  "for (i in 1 : N) p[i] += $E;",
  "for (i in 1 : N) h[i] = $E;",
  "for (i in 1 : M) if (y[i]) h[i] = $E;",
  "p += X * b;",
  "h = tanh(p) .* h + v[g];",
  "for (i in 1 : N) Z[i, g[i]] += $E;",
  "Z += X * (b * b') / 3;",
  "Z = sin(Z + X * a);",
  "for (i in 1 : N) for (k in 1 : K) W[i, k] += b[k] * $E;",
  "for (i in 1 : N) { target += $E; c += g[i]; }",
  "for (i in 1 : N) t += $E;",
  "for (i in 1 : N) { r += $E; p[i] = $E; }",
  "for (i in 1 : N) g[i] ~ categorical_logit(W[i]);",
  "x ~ logistic(p, exp(h / 9));",
  "x[rows] ~ logistic(h[rows], 2);",
  "t = a * t - r / 3 + 1;",
  "if (a > 0) { $S } else { $S }",
  "if (flag) { $S $S }",
  "for (j$J in 1 : flag + 1) { $S }",
];
/** Each of these makes some rows depend on others. */
const COUPLING_STATEMENTS = [
  "for (i in 2 : N) p[i] += sin(p[i - 1]);",
  "for (i in 1 : N) h[i] += sin(h[g[i]]);",
  "for (i in 1 : N) { t += $E; h[i] += sin(t); }",
  "for (i in 1 : N) { c = (c + y[i]) % 5; target += $E; }",
  "for (i in 1 : N) W[g[i], 1] += $E / N;",
  "for (i in 1 : N) if (i < N) target += sin(Z[i + 1, 2] + W[i + 1, 1]);",
  "p -= mean(p);",
  "h[rows] = p[rows];",
  "h = reverse(h);",
  "target += sin(Z[2] * W[3]);",
  "target += sin(r);",
  "r = t * r / N;",
  'for (i in 1 : N) if (p[i] > 2.5) reject("row ", i);',
];
const ROW_VALUES = ["p[i]", "h[i]", "a * x[i]", "v[g[i]]", "Z[i] * b", "W[i, g[i]]", "Z[i, 2]", "c * a", "i * a"];

function createRowProgram(seed: number) {
  const rng = new Rng(seed);
  const pick = <T>(items: T[]) => items[Math.floor(rng.uniform() * items.length)];
  const createList = <T>(length: number, createElement: () => T) => Array.from({ length }, createElement);
  let loopCount = 0;
  const createStatement = (): string =>
    pick(rng.uniform() < 0.12 ? COUPLING_STATEMENTS : ROW_STATEMENTS).replace(/\$(\w)/g, (_, kind) =>
      kind === "S"
        ? createStatement()
        : kind === "J"
          ? `${loopCount++}`
          : `sin(${pick(ROW_VALUES)} + ${pick(ROW_VALUES)})`,
    );
  const source = `data { int N, M, K, R, flag; array[N] int y, g; array[R] int rows; vector[N] x; matrix[N, K] X; }
parameters { real a; vector[K] b; vector[3] v; }
model {
  vector[N] p = a * x, h = rep_vector(a, N); matrix[N, K] Z = X; array[N] vector[K] W = rep_array(b, N);
  real t = a, r = 0; int c = 0;
  ${createList(pick([2, 4, 6]), createStatement).join("\n")}
  for (i in 1 : N) target += sin(${pick(ROW_VALUES)} + ${pick(ROW_VALUES)});
  target += t / 2 - a * r + a * c;
}`;
  const [N, K] = [pick([3, 14, 37, 130]), pick([3, 14])];
  const drawNumber = () => 2 * rng.uniform() - 1;
  const data = {
    ...{ N, M: pick([N, N, N, N - 1]), K, R: 15, flag: pick([0, 1, 1]), x: createList(N, drawNumber) },
    ...{ y: createList(N, () => pick([0, 1])), g: createList(N, () => pick([1, 2, 3])) },
    rows: createList(15, () => 1 + Math.floor(rng.uniform() * N)),
    X: createList(N, () => createList(K, () => drawNumber() / K)),
  };
  return { source, data, drawPoint: () => createList(K + 4, drawNumber) };
}

/** Returns whether shards were compared. A shard may fail where the program does not, but never the reverse. */
async function checkProgram({ source, data, drawPoint }, seed: number) {
  const model = (seed % 2 ? await compile(source) : compileForAnyData(source)).bind(data);
  const q = drawPoint();
  const [expected, unsharded] = [tryGradient(model.bindReference!()!, q), tryGradient(model, q)];
  const sums = model.isSharded ? [2, 8].map((count) => sumShards(model, q, count)) : [];
  const scale = Math.max(1, ...(expected ?? []).map(Math.abs));
  const normalize = (xs: number[]) => xs.map((x) => x / scale);
  expect(unsharded === undefined).toBe(expected === undefined);
  for (const actual of [unsharded, ...sums].filter((result) => result !== undefined)) {
    expect(expected, "the program fails, but no shard does").toBeDefined();
    expectClose(normalize(actual), normalize(expected!), 1e-9);
  }
  return sums.some(Boolean);
}

test.each([
  ["programs with arrays of rows", createRowProgram],
  ["likelihoods", (seed: number) => createRandomLikelihood(seed)],
])(
  "the shards of random %s sum to the gradient",
  async (_, createProgram) => {
    let comparedCount = 0;
    const failures: string[] = [];
    for (let seed = first; seed <= last; seed++)
      comparedCount += await checkProgram(createProgram(seed), seed).then(
        Number,
        (error) => (failures.push(`seed ${seed}: ${error.message.split("\n")[0]}`), 0),
      );
    expect(failures).toEqual([]);
    expect(comparedCount).toBeGreaterThan(0.3 * (last - first));
  },
  0,
);
