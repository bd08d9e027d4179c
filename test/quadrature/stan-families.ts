// Seeded families of Stan integrands with mixture components, bumps and steps, and their closed forms.
import { Phi } from "../../src/math/formulas/error-functions.js";
import type { Rng } from "../../src/math/random/rng.js";
import { lgamma } from "../../src/math/special/index.js";

export interface Family {
  /** Statements in terms of `x` and the array `p`. */
  body: string;
  /** A function whose difference at the limits is the integral. */
  antiderivative(x: number, p: number[]): number;
  /** Maps the random locations and width to `p`. The default is `[c, w, a, d]`. */
  getParameters?(shape: Shape): number[];
  /** The only limits at which `antiderivative` is valid. */
  limits?: [number, number];
  /** True if the compiler cannot see the features. */
  isOpaque?: boolean;
}

/** Two locations, a width and a weight between 0 and 1. */
interface Shape {
  c: number;
  d: number;
  w: number;
  a: number;
}

export const HELPERS = `
  real bump(real x, real c, real w) { return exp(-0.5 * square((x - c) / w)); }
  real component_lpdf(real x, real c, real w) { return normal_lpdf(x | c, w); }
  real recursive_bump(real x, real c, real w, int depth) {
    return depth == 0 ? bump(x, c, w) : recursive_bump(x, c, w, depth - 1);
  }
  real recursive_step(real x, real c, int depth) { return depth == 0 ? x > c : recursive_step(x, c, depth - 1); }`;

const ROOT_TWO_PI = Math.sqrt(2 * Math.PI);
const normalCdf = (x, mu = 0, sigma = 1) => Phi((x - mu) / sigma);
const normalPdf = (x, mu = 0, sigma = 1) => Math.exp(-0.5 * ((x - mu) / sigma) ** 2) / (sigma * ROOT_TWO_PI);
const cauchyCdf = (x, mu = 0, sigma = 1) => 0.5 + Math.atan((x - mu) / sigma) / Math.PI;
const laplaceCdf = (x, mu, s) => (x < mu ? 0.5 * Math.exp((x - mu) / s) : 1 - 0.5 * Math.exp((mu - x) / s));
const logisticCdf = (x, mu, s) => 1 / (1 + Math.exp((mu - x) / s));
const clamp = (x, low, high) => Math.min(Math.max(x, low), high);

const createMixture = (body, cdf = normalCdf as (x, mu, sigma) => number): Family => ({
  body,
  antiderivative: (x, [c, w, a]) => a * normalCdf(x) + (1 - a) * cdf(x, c, w),
});
const createThreeComponentMixture = (body): Family => ({
  body,
  antiderivative: (x, [c, w, a, d]) => a * normalCdf(x) + 0.5 * (1 - a) * (normalCdf(x, c, w) + normalCdf(x, d, 2 * w)),
});
const COMPONENTS = `vector[3] mu = [0, p[1], p[4]]'; vector[3] s = [1, p[2], 2 * p[2]]';
  vector[3] weight = [p[3], (1 - p[3]) / 2, (1 - p[3]) / 2]'; vector[3] lp;`;
/** The standard normal density, times 1 + 20 a bump. */
const createNormalWithPeak = (body, isOpaque = false): Family => ({
  body,
  isOpaque,
  antiderivative(x, [c, w, a]) {
    const t = Math.hypot(1, w);
    return normalCdf(x) + 20 * a * w * ROOT_TWO_PI * normalPdf(c, 0, t) * normalCdf(x, c / t ** 2, w / t);
  },
});
/** The standard normal density, times 1 + 4 a within w of c. */
const createNormalWithBox = (body, isOpaque = false): Family => ({
  body,
  isOpaque,
  antiderivative: (x, [c, w, a]) => normalCdf(x) + 4 * a * normalCdf(clamp(x, c - w, c + w)),
});
const createNormalWithStep = (body, isOpaque = false): Family => ({
  body,
  isOpaque,
  antiderivative: (x, [c, , a]) => normalCdf(x) + 4 * a * normalCdf(Math.max(x, c)),
});
const NORMAL = "exp(std_normal_lpdf(x))";

export const FAMILIES: Record<string, Family> = {
  log_mix: createMixture("return exp(log_mix(p[3], normal_lpdf(x | 0, 1), normal_lpdf(x | p[1], p[2])));"),
  "log_sum_exp of a user density": createMixture(
    "return exp(log_sum_exp(log(p[3]) + component_lpdf(x | 0, 1), log1m(p[3]) + component_lpdf(x | p[1], p[2])));",
  ),
  "sum of densities": createMixture(`return p[3] * ${NORMAL} + (1 - p[3]) * exp(normal_lpdf(x | p[1], p[2]));`),
  "unsquared product in the exponent": createMixture(
    `return p[3] * ${NORMAL} + (1 - p[3]) * exp(-0.5 * (x - p[1]) * (x - p[1]) / p[2]^2) / (p[2] * sqrt(2 * pi()));`,
  ),
  "Cauchy component": createMixture(
    "return exp(log_mix(p[3], std_normal_lpdf(x), cauchy_lpdf(x | p[1], p[2])));",
    cauchyCdf,
  ),
  "rational component": createMixture(
    `return p[3] * ${NORMAL} + (1 - p[3]) * p[2] / (pi() * (square(p[2]) + square(x - p[1])));`,
    cauchyCdf,
  ),
  "Laplace component": createMixture(
    "return exp(log_mix(p[3], std_normal_lpdf(x), double_exponential_lpdf(x | p[1], p[2])));",
    laplaceCdf,
  ),
  "logistic component": createMixture(
    "return exp(log_mix(p[3], std_normal_lpdf(x), logistic_lpdf(x | p[1], p[2])));",
    logisticCdf,
  ),
  "uniform component": createMixture(
    "return exp(log_mix(p[3], std_normal_lpdf(x), uniform_lpdf(x | p[1], p[1] + p[2])));",
    (x, c, w) => clamp((x - c) / w, 0, 1),
  ),
  "triangular component": createMixture(
    `return p[3] * ${NORMAL} + (1 - p[3]) * fmax(0, 1 - abs(x - p[1]) / p[2]) / p[2];`,
    (x, c, w, z = clamp((x - c) / w, -1, 1)) => 0.5 + z - 0.5 * z * Math.abs(z),
  ),
  "parabolic component": createMixture(
    `return p[3] * ${NORMAL} + (1 - p[3]) * 0.75 * fdim(1, square((x - p[1]) / p[2])) / p[2];`,
    (x, c, w, z = clamp((x - c) / w, -1, 1)) => 0.5 + 0.75 * z - 0.25 * z ** 3,
  ),
  "component that is zero at its centre": createMixture(
    `return p[3] * ${NORMAL} + (1 - p[3]) * square((x - p[1]) / p[2]) * exp(normal_lpdf(x | p[1], p[2]));`,
    (x, c, w, z = clamp((x - c) / w, -50, 50)) => normalCdf(z) - z * normalPdf(z),
  ),
  "difference of sigmoids": createMixture(
    `return p[3] * ${NORMAL} + (1 - p[3]) * (Phi((x - p[1]) / p[2]) - Phi((x - p[1]) / p[2] - 1)) / p[2];`,
    (x, c, w, z = clamp((x - c) / w, -50, 50)) =>
      z * normalCdf(z) + normalPdf(z) - (z - 1) * normalCdf(z - 1) - normalPdf(z - 1),
  ),
  "log_sum_exp of a vector": createThreeComponentMixture(
    `${COMPONENTS} for (k in 1 : 3) lp[k] = log(weight[k]) + normal_lpdf(x | mu[k], s[k]); return exp(log_sum_exp(lp));`,
  ),
  "log_mix of vectors": createThreeComponentMixture(
    `${COMPONENTS} for (k in 1 : 3) lp[k] = normal_lpdf(x | mu[k], s[k]); return exp(log_mix(weight, lp));`,
  ),
  "vectorised sum": createThreeComponentMixture(
    `${COMPONENTS} return dot_product(weight ./ s, exp(-0.5 * square((x - mu) ./ s))) / sqrt(2 * pi());`,
  ),
  "while loop over components": createThreeComponentMixture(
    `${COMPONENTS} real total = 0; int k = 0;
    while (k < 3) { k += 1; total += weight[k] * exp(normal_lpdf(x | mu[k], s[k])); } return total;`,
  ),
  "loop over 40 components": {
    body: "real total = 0; for (k in 1 : 40) total += exp(normal_lpdf(x | p[1] + 0.1 * k * p[4], p[2])); return total;",
    antiderivative: (x, [c, w, , d]) =>
      Array.from({ length: 40 }, (_, k) => normalCdf(x, c + 0.1 * (k + 1) * d, w)).reduce((a, b) => a + b),
  },
  "log_sum_exp of 20 narrow components": {
    body: "vector[20] lp; for (k in 1 : 20) lp[k] = normal_lpdf(x | p[1] + 0.01 * k ^ 2 * p[4], p[2]); return exp(log_sum_exp(lp));",
    antiderivative: (x, [c, w, , d]) =>
      Array.from({ length: 20 }, (_, k) => normalCdf(x, c + 0.01 * (k + 1) ** 2 * d, w)).reduce((a, b) => a + b),
  },
  "distant component": {
    ...createMixture("return exp(log_mix(p[3], normal_lpdf(x | 0, 1), normal_lpdf(x | p[1], p[2])));"),
    getParameters: ({ c, w, a, d }) => [c * 10 ** (3 * Math.abs(d)), w * 10 ** (3 * Math.abs(d)), a, 0],
  },
  "lognormal component": {
    body: "return exp(log_mix(p[3], exponential_lpdf(x | 1), lognormal_lpdf(x | p[1], p[2])));",
    antiderivative: (x, [c, w, a]) => -a * Math.exp(-x) + (1 - a) * normalCdf(Math.log(x), c, w),
    limits: [0, Infinity],
  },
  "gamma component": {
    body: "return exp(log_sum_exp(log(p[3]) - x, gamma_lpdf(x | 1 + 1 / p[2], exp(p[1]) / p[2])));",
    antiderivative: (x, [, , a]) => (x > 0 ? 1 + a : 0),
    limits: [0, Infinity],
  },
  "product of powers": {
    body: "return p[3] + x ^ p[1] * (1 - x) ^ p[2] * exp(-lbeta(p[1] + 1, p[2] + 1));",
    getParameters: ({ c, d, a }) => [100 * Math.abs(c) + 1, 100 * Math.abs(d) + 1, a, 0],
    antiderivative: (x, [, , a]) => x * (1 + a),
    limits: [0, 1],
  },
  "bump inside log1p": createNormalWithPeak("return exp(std_normal_lpdf(x) + log1p(20 * p[3] * bump(x, p[1], p[2])));"),
  "bump in a factor": createNormalWithPeak(`return ${NORMAL} * (1 + 20 * p[3] * bump(x, p[1], p[2]));`),
  "bump inside a branch": createNormalWithPeak(
    `if (x < p[1] - 9 * p[2]) return ${NORMAL}; return ${NORMAL} * (1 + 20 * p[3] * bump(x, p[1], p[2]));`,
  ),
  "box by ternary": createNormalWithBox(`return ${NORMAL} * (x > p[1] - p[2] && x < p[1] + p[2] ? 1 + 4 * p[3] : 1);`),
  "box by abs": createNormalWithBox("return exp(std_normal_lpdf(x) + (abs(x - p[1]) <= p[2] ? log1p(4 * p[3]) : 0));"),
  "box by square": createNormalWithBox(`return ${NORMAL} * (1 + 4 * p[3] * (square(x - p[1]) < square(p[2])));`),
  "box by step": createNormalWithBox(
    `return ${NORMAL} * (1 + 4 * p[3] * (step(x - p[1] + p[2]) - step(x - p[1] - p[2])));`,
  ),
  "box by nested if": createNormalWithBox(
    `if (x > p[1] - p[2]) { if (exp(x) < exp(p[1] + p[2])) return (1 + 4 * p[3]) * ${NORMAL}; } return ${NORMAL};`,
  ),
  "box by a bump's level set": createNormalWithBox(
    `return ${NORMAL} * (bump(x, p[1], p[2]) > exp(-0.5) ? 1 + 4 * p[3] : 1);`,
  ),
  "box by floor": createNormalWithBox(
    `return ${NORMAL} * (floor((x - p[1] + p[2]) / (2 * p[2])) == 0 ? 1 + 4 * p[3] : 1);`,
  ),
  "step by if": createNormalWithStep(`real h = 1; if (x >= p[1]) h += 4 * p[3]; return h * ${NORMAL};`),
  "step by a quotient": createNormalWithStep(`return ${NORMAL} * (1 + 2 * p[3] * (1 + (x - p[1]) / abs(x - p[1])));`),
  "step of a cubic": createNormalWithStep(`return ${NORMAL} * (1 + 4 * p[3] * int_step(x ^ 3 + x - p[1] ^ 3 - p[1]));`),
  "search loop with break": {
    body: `array[3] real knots = {p[1], p[1] + p[2], p[1] + p[2] + 1}; int segment = 4;
      for (k in 1 : 3) if (x < knots[k]) { segment = k; break; }
      return ${NORMAL} * {1, 9 * p[3], 2, 0}[segment];`,
    antiderivative: (x, [c, w, a]) =>
      normalCdf(Math.min(x, c)) + 9 * a * normalCdf(clamp(x, c, c + w)) + 2 * normalCdf(clamp(x, c + w, c + w + 1)),
  },
  staircase: {
    body: "return exp(-floor(x / (p[3] + 0.2)));",
    antiderivative: (x, [, , a]) => (x > 0 ? (a + 0.2) / (1 - Math.exp(-1)) : 0),
    limits: [0, Infinity],
  },
  "clamp by fmin and fmax": {
    body: `return ${NORMAL} * (1 + fmin(fmax(x - p[1], 0), p[2]) / p[2]);`,
    antiderivative(x, [c, w]) {
      const t = clamp(x, c, c + w);
      return normalCdf(x) - (normalPdf(t) + c * normalCdf(t)) / w + normalCdf(Math.max(x, c + w));
    },
  },
  "gamma kernel beside an exponential": {
    body: "return p[3] * exp(-x / 50) + x ^ p[1] * exp(-p[2] * x);",
    getParameters: ({ c, d, a }) => [10 + 10 * Math.abs(c), (10 + 10 * Math.abs(c)) / (2.5 + 0.01 * d), a, 0],
    antiderivative: (x, [k, b, a]) => (x > 0 ? 50 * a + Math.exp(lgamma(k + 1) - (k + 1) * Math.log(b)) : 0),
    limits: [0, Infinity],
  },
  "bump in a recursive function": createNormalWithPeak(
    `return ${NORMAL} * (1 + 20 * p[3] * recursive_bump(x, p[1], p[2], 1));`,
    true,
  ),
  "step in a recursive function": createNormalWithStep(
    `return ${NORMAL} * (1 + 4 * p[3] * recursive_step(x, p[1], 1));`,
    true,
  ),
  "box in a recursive function": createNormalWithBox(
    `return ${NORMAL} * (1 + 4 * p[3] * (recursive_step(x, p[1] - p[2], 1) - recursive_step(x, p[1] + p[2], 1)));`,
    true,
  ),
};

/** Returns random parameters and limits. Widths are log-uniform from `minWidth` to 1. */
export function drawCase(family: Family, rng: Rng, minWidth: number) {
  const drawUniform = (low, high) => low + (high - low) * rng.uniform();
  const [c, d, w, a] = [drawUniform(-3, 3), drawUniform(-3, 3), minWidth ** rng.uniform(), drawUniform(0.05, 0.95)];
  const lower = rng.uniform() < 0.5 ? -Infinity : Math.min(c, 1) - 30 ** drawUniform(-1, 1);
  const upper = rng.uniform() < 0.5 ? Infinity : Math.max(c, 1) + 30 ** drawUniform(-1, 1);
  return { p: family.getParameters?.({ c, d, w, a }) ?? [c, w, a, d], limits: family.limits ?? [lower, upper] };
}

export const computeIntegral = ({ antiderivative }: Family, p: number[], [lower, upper]: number[]) =>
  antiderivative(upper, p) - antiderivative(lower, p);
