// Seeded data for the programs in models/.
import { Rng } from "../src/math/random/rng.js";

const rng = new Rng(0);
export const createList = <T>(length: number, createElement: (k: number) => T): T[] =>
  Array.from({ length }, (_, k) => createElement(k));
const roundValue = (x: number): number => Number(x.toPrecision(6));
export const drawNormal = (): number => roundValue(rng.normal());
const drawUniform = (): number => roundValue(rng.uniform());
const drawPositive = (): number => roundValue(Math.exp(0.5 * rng.normal()));
export const createIndexGenerator = (count: number) => (): number => 1 + Math.floor(rng.uniform() * count);
export const createBernoulliGenerator = (p: number) => (): number => Number(rng.uniform() < p);
const drawCount = (): number => Math.floor(Math.exp(1 + 0.8 * rng.normal()));
export const createMatrix = <T>(rows: number, columns: number, createElement: () => T): T[][] =>
  createList(rows, () => createList(columns, createElement));
const createDesign = (N: number, K: number) => ({ N, K, X: createMatrix(N, K, drawNormal) });

/** `N` is 200 or 10,000, and `J`, a number of groups, 14 or 100. */
const generators: Record<string, (N: number, J: number) => object> = {
  "brms-bernoulli-crossed": (N, J) => ({
    ...{ ...createDesign(N, 5), Y: createList(N, createBernoulliGenerator(0.4)), prior_only: 0 },
    ...{
      N_1: J,
      J_1: createList(N, createIndexGenerator(J)),
      Z_1_1: createList(N, () => 1),
      N_2: 20,
      J_2: createList(N, createIndexGenerator(20)),
      Z_2_1: createList(N, () => 1),
    },
  }),
  "brms-distributional": (N) => ({
    ...createDesign(N, 3),
    Y: createList(N, drawNormal),
    knots: 8,
    Zs: createMatrix(N, 8, drawNormal),
  }),
  "brms-hurdle-gamma": (N) => ({
    ...createDesign(N, 4),
    Y: createList(N, () => createBernoulliGenerator(0.7)() * drawPositive()),
  }),
  "brms-monotonic-poisson": (N) => ({
    ...createDesign(N, 3),
    Y: createList(N, drawCount),
    offsets: createList(N, drawUniform),
    levels: 4,
    Xmo: createList(N, () => createIndexGenerator(5)() - 1),
  }),
  "ordered-logistic-raters": (N, J) => ({
    ...createDesign(N, 4),
    C: 5,
    y: createList(N, createIndexGenerator(5)),
    J,
    rater: createList(N, createIndexGenerator(J)),
  }),
  "loops-emax": (N, J) => ({
    N,
    J,
    subject: createList(N, createIndexGenerator(J)),
    dose: createList(N, drawPositive),
    y: createList(N, drawNormal),
  }),
  "loops-football": (N, J) => ({
    N,
    J,
    home: createList(N, createIndexGenerator(J)),
    away: createList(N, createIndexGenerator(J)),
    home_goals: createList(N, drawCount),
    away_goals: createList(N, drawCount),
  }),
  "loops-learning": (N) => ({
    J: N / 50,
    T: 50,
    choice: createMatrix(N / 50, 50, createIndexGenerator(2)),
    reward: createMatrix(N / 50, 50, createBernoulliGenerator(0.5)),
  }),
  "loops-latent-class": (N) => ({ N, I: 15, C: 3, y: createMatrix(N, 15, createBernoulliGenerator(0.4)) }),
  "recapture-individual": (N) => ({
    N,
    T: 9,
    seen: createMatrix(N, 9, createBernoulliGenerator(0.3)),
    weight: createList(N, drawNormal),
  }),
  "recapture-multistate": (N) => ({ N, T: 14, y: createMatrix(N, 14, createIndexGenerator(3)) }),
  "recapture-occupancy": (N) => ({
    N,
    T: 4,
    y: createMatrix(N, 4, createBernoulliGenerator(0.2)),
    habitat: createList(N, drawNormal),
    wind: createMatrix(N, 4, drawNormal),
  }),
  "survival-cox": (N) => ({ ...createDesign(N, 6), event: createList(N, createBernoulliGenerator(0.6)) }),
  "survival-frailty": (N, J) => ({
    ...{
      ...createDesign(N, 3),
      event: createList(N, createBernoulliGenerator(0.6)),
      J,
      clinic: createList(N, createIndexGenerator(J)),
    },
    ...{ entry: createList(N, drawUniform), time: createList(N, () => 1 + drawPositive()) },
  }),
  "survival-piecewise": (N) => ({
    N,
    T: 16,
    treated: createList(N, createBernoulliGenerator(0.5)),
    event: createList(N, createBernoulliGenerator(0.6)),
    reached: createList(N, createIndexGenerator(16)),
    part: createList(N, drawUniform),
  }),
  "state-smoothing": (N) => ({ T: N, period: 12, y: createList(N, drawNormal) }),
  "state-switching": (N) => ({ T: N, C: 3, y: createList(N, drawNormal) }),
  "state-population": (N) => ({ T: N, count: createList(N, drawCount) }),
  // A covariance matrix has the square of these sizes.
  "gp-classifier": (_, J) => ({
    N: 2 * J,
    x: createMatrix(2 * J, 2, drawNormal),
    y: createList(2 * J, createBernoulliGenerator(0.5)),
  }),
  "gp-periodic": (_, J) => ({ N: 2 * J, x: createList(2 * J, (k) => k / 7), y: createList(2 * J, drawNormal) }),
};

export const MODEL_NAMES = Object.keys(generators);

export function generateData(name: string, size: "small" | "large"): object {
  rng.reseed(1);
  return size === "small" ? generators[name](200, 14) : generators[name](10_000, 100);
}
