// Random integrals with closed forms.
import { logPhi } from "../../src/math/formulas/error-functions.js";
import type { Rng } from "../../src/math/random/rng.js";
import { lgamma } from "../../src/math/special/index.js";

export const createLinearIntegrand = (f) => (x, xc, output) => {
  output[0] = f(x, xc);
  output[1] = 0;
};
export const createLogIntegrand = (f) => (x, xc, output) => {
  output[0] = 1;
  output[1] = f(x, xc);
};

export const normalLogDensity = (x, mu, sigma) =>
  -0.5 * ((x - mu) / sigma) ** 2 - Math.log(sigma * Math.sqrt(2 * Math.PI));
const logSumExp = (a, b) => Math.max(a, b) + Math.log1p(Math.exp(-Math.abs(a - b)));

/** The log of the standard normal's mass between a and b. */
function computeLogMass(a, b) {
  if (a + b > 0) return computeLogMass(-b, -a);
  if (a === -Infinity) return b === Infinity ? 0 : logPhi(b);
  return logPhi(b) + Math.log(-Math.expm1(logPhi(a) - logPhi(b)));
}

/** Each gives an integrand, its limits and the log of its integral. */
export function createFamilies(rng: Rng) {
  const drawUniform = (a, b) => a + (b - a) * rng.uniform();
  const drawLogUniform = (a, b) => a * (b / a) ** rng.uniform();
  const drawSign = () => (rng.uniform() < 0.5 ? -1 : 1);
  const createExponentiatedIntegrand = (f) => createLinearIntegrand((x, xc) => Math.exp(f(x, xc)));
  const all = [-Infinity, Infinity];
  const createMixture = (form, limits, mu, nu, sigma, tau) => [
    form((x) => logSumExp(normalLogDensity(x, mu, sigma), normalLogDensity(x, nu, tau))),
    ...limits,
    Math.LN2,
  ];
  const beta = (form) => {
    const [a, b] = [drawLogUniform(0.06, 300), drawLogUniform(0.06, 300)];
    const density = (x, xc) => (a - 1) * Math.log(x) + (b - 1) * Math.log(x > 0.5 ? xc : 1 - x);
    return [form(density), 0, 1, lgamma(a) + lgamma(b) - lgamma(a + b)];
  };
  return {
    "a marginal likelihood"(s0 = drawLogUniform(2, 20), sigma = drawLogUniform(0.02, 5)) {
      const [mu0, y] = [drawUniform(-5, 5), drawUniform(-12, 12)];
      const t = Math.hypot(s0, sigma);
      const [m, u] = [mu0 + ((y - mu0) * s0 * s0) / (t * t), (s0 * sigma) / t];
      const [a, b] = [mu0 - 6 * s0, mu0 + 6 * s0];
      const exact = normalLogDensity(y, mu0, t) + computeLogMass((a - m) / u, (b - m) / u);
      return [createLogIntegrand((x) => normalLogDensity(x, mu0, s0) + normalLogDensity(y, x, sigma)), a, b, exact];
    },
    "a normal between any limits"() {
      const [mu, sigma, edge] = [
        drawSign() * drawLogUniform(0.01, 100),
        drawLogUniform(0.01, 100),
        drawSign() * drawLogUniform(0.01, 100),
      ];
      const [a, b] = [
        rng.uniform() < 0.4 ? -Infinity : edge,
        rng.uniform() < 0.4 ? Infinity : edge + drawLogUniform(0.1, 500),
      ];
      return [
        createLogIntegrand((x) => normalLogDensity(x, mu, sigma)),
        a,
        b,
        computeLogMass((a - mu) / sigma, (b - mu) / sigma),
      ];
    },
    "a far, narrow normal"() {
      const mu = drawSign() * drawLogUniform(1e-12, 1e15);
      const sigma = Math.abs(mu) * drawLogUniform(1e-5, 1);
      return [createLogIntegrand((x) => normalLogDensity(x, mu, sigma)), ...all, 0];
    },
    "a far normal on the linear scale"() {
      const mu = drawSign() * drawLogUniform(1e-8, 1e8);
      const sigma = Math.abs(mu) * drawLogUniform(1e-3, 1);
      return [createExponentiatedIntegrand((x) => normalLogDensity(x, mu, sigma)), ...all, 0];
    },
    "a narrow normal on the linear scale"() {
      const [mu, sigma] = [drawUniform(-50, 50), drawLogUniform(1e-3, 1)];
      return [createExponentiatedIntegrand((x) => normalLogDensity(x, mu, sigma)), -60, 60, 0];
    },
    "two peaks in a finite range"(sigma = drawLogUniform(1e-3, 1)) {
      return createMixture(
        createLogIntegrand,
        [-60, 60],
        drawUniform(-40, 40),
        drawUniform(-40, 40),
        sigma,
        sigma * drawLogUniform(0.5, 2),
      );
    },
    "two peaks on the line"(sigma = drawLogUniform(0.05, 3)) {
      return createMixture(
        createLogIntegrand,
        all,
        drawUniform(-5, 5),
        drawSign() * drawLogUniform(1, 1000),
        sigma,
        sigma * drawLogUniform(0.5, 2),
      );
    },
    "two peaks on the linear scale"() {
      return createMixture(
        createExponentiatedIntegrand,
        [-60, 60],
        drawUniform(-40, 40),
        drawUniform(-40, 40),
        drawLogUniform(0.05, 0.1),
        drawLogUniform(0.05, 0.1),
      );
    },
    "two narrow Cauchy peaks"() {
      const [mu, nu, s] = [drawUniform(-50, 50), drawUniform(-50, 50), drawLogUniform(1e-3, 1)];
      return [
        createLinearIntegrand((x) => s / (s * s + (x - mu) ** 2) + s / (s * s + (x - nu) ** 2)),
        ...all,
        Math.log(2 * Math.PI),
      ];
    },
    "a Laplace peak"() {
      const [mu, s] = [drawSign() * drawLogUniform(0.01, 100), drawLogUniform(1e-3, 10)];
      return [createLogIntegrand((x) => -Math.abs(x - mu) / s), ...all, Math.log(2 * s)];
    },
    "a log-gamma density"() {
      const [a, b] = [drawLogUniform(0.05, 1000), drawLogUniform(1e-3, 1e3)];
      return [createLogIntegrand((x) => a * x - b * Math.exp(x)), ...all, lgamma(a) - a * Math.log(b)];
    },
    "a gamma density"() {
      const [a, b] = [drawLogUniform(0.06, 1000), drawLogUniform(1e-6, 1e6)];
      return [createLogIntegrand((x) => (a - 1) * Math.log(x) - b * x), 0, Infinity, lgamma(a) - a * Math.log(b)];
    },
    "a gamma density that overflows"() {
      const a = drawLogUniform(0.1, 80);
      return [createLinearIntegrand((x) => x ** (a - 1) * Math.exp(-x)), 0, Infinity, lgamma(a)];
    },
    "a beta density": () => beta(createLogIntegrand),
    "a beta density on the linear scale": () => beta(createExponentiatedIntegrand),
    "a power-law tail"() {
      const [p, a] = [drawLogUniform(0.06, 20), drawLogUniform(1e-3, 1e3)];
      return [createLogIntegrand((x) => -(1 + p) * Math.log(-x)), -Infinity, -a, -p * Math.log(a) - Math.log(p)];
    },
    "a step"() {
      const [c, h] = [drawUniform(0, 2), drawLogUniform(1e-3, 1e3)];
      const exact = Math.expm1(c) + h * (Math.exp(2) - Math.exp(c));
      return [createLinearIntegrand((x) => (x < c ? 1 : h) * Math.exp(x)), 0, 2, Math.log(exact)];
    },
    "a kink or cusp"() {
      const [c, p] = [drawUniform(1, 2), rng.uniform() < 0.5 ? 1 : drawUniform(-0.1, 3)];
      return [
        createLinearIntegrand((x) => Math.abs(x - c) ** p),
        1,
        2,
        Math.log(((c - 1) ** (p + 1) + (2 - c) ** (p + 1)) / (p + 1)),
      ];
    },
    "a damped oscillation"() {
      const w = drawLogUniform(0.1, 30);
      return [
        createLinearIntegrand((x) => Math.exp(-x) * (1 + Math.cos(w * x))),
        0,
        Infinity,
        Math.log(1 + 1 / (1 + w * w)),
      ];
    },
  };
}
