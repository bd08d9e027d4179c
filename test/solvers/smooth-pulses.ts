// Systems with a narrow smooth input and their solutions in closed form. No output time is inside a pulse.
import type { SwitchedCase } from "./switched-systems.js";

/** A unit dose at about time p[1], of width p[2], that is eliminated at the rate p[3]. */
const GAUSSIAN = {
  exact: "[t < p[1] ? 0 : exp(-p[3] * (t - p[1]) + square(p[3] * p[2]) / 2)]'",
  p: [10, 0.02, 0.1],
  units: [0.02, 0.02],
};
/** The same without elimination, for a dose of p[3]. */
const DOSE = { exact: "[t < p[1] ? 0 : p[3]]'", p: [10, 0.02, 0.7], units: [0.02, 0.02] };

export const PULSE_CASES: SwitchedCase[] = [
  {
    name: "a Gaussian",
    system: "exp(-square((t - p[1]) / p[2]) / 2) / (p[2] * sqrt(2 * pi())) - p[3] * y",
    ...GAUSSIAN,
  },
  { name: "a normal density", system: "exp(normal_lpdf(t | p[1], p[2])) - p[3] * y", ...GAUSSIAN },
  {
    name: "a Gaussian of width 1e-5",
    system: "exp(-(t - p[1])^2 / 2e-10) / (1e-5 * sqrt(2 * pi())) - p[2] * y",
    exact: "[t < p[1] ? 0 : exp(-p[2] * (t - p[1]))]'",
    p: [10, 0.1],
    units: [1e-5],
  },
  { name: "a dose of zero", system: "[p[3] * exp(normal_lpdf(t | p[1], p[2]))]'", ...DOSE, p: [10, 0.02, 0] },
  {
    name: "a product of logistic functions",
    system: "[inv_logit((t - p[1]) / p[2]) * inv_logit((p[1] + p[3] - t) / p[2])]'",
    exact: "[t < p[1] ? 0 : -p[3] / expm1(-p[3] / p[2])]'",
    p: [10, 0.01, 0.1],
    units: [0.01, 0.01],
  },
  {
    name: "a difference of logistic functions that are written with exp",
    system: "[1 / (1 + exp((p[1] - t) * 20)) - 1 / (1 + exp((p[1] + p[2] - t) * 20))]'",
    exact: "[t < p[1] ? 0 : p[2]]'",
    p: [10, 0.1],
  },
  {
    name: "a gamma density that starts at an event",
    system: "[t > p[1] ? p[2] * 1e8 * (t - p[1]) * exp(-1e4 * (t - p[1])) : 0]'",
    exact: "[t < p[1] ? 0 : p[2]]'",
    times: "{1.0, 13, 24}",
    p: [10, 0.7],
    units: [1e-4],
  },
  {
    name: "a gamma density that is one exponential",
    system: "[p[1] * exp(9999 * log(p[2] * t) - p[2] * t - lgamma(10000)) * p[2]]'",
    exact: "[t < 1e4 / p[2] ? 0 : p[1]]'",
    p: [0.7, 1000],
  },
  { name: "a Laplace density", system: "[p[3] * exp(-abs(t - p[1]) / p[2]) / (2 * p[2])]'", ...DOSE },
  {
    name: "a pulse that multiplies the state",
    system: "-p[3] * y * exp(normal_lpdf(t | p[1], p[2]))",
    ...DOSE,
    y0: "[1]'",
    exact: "[t < p[1] ? 1 : exp(-p[3])]'",
  },
  {
    name: "pulses in a loop",
    system: "real rate = 0; for (j in 0:19) rate += exp(normal_lpdf(t | p[1] + j, p[2])); return [p[3] * rate]';",
    exact: "[p[3] * fmin(ceil(t - p[1]), 20)]'",
    p: [0.5, 0.02, 0.1],
    units: [0.02, 0.02],
  },
  {
    name: "pulses by a cosine",
    system: "[p[2] * exp(2000 * (cos(2 * pi() * (t - p[1])) - 1))]'",
    exact: "[p[2] * t * exp(log_modified_bessel_first_kind(0, 2000) - 2000)]'",
    p: [0.5, 3],
    units: [0.0036],
  },
  {
    name: "pulses by fmod",
    system: "[p[3] * exp(normal_lpdf(fmod(t, 4) | p[1], p[2]))]'",
    exact: "[p[3] * ceil((t - p[1]) / 4)]'",
    p: [2.5, 0.02, 0.3],
    units: [0.02, 0.02],
  },
  {
    name: "a pulse in a recursive function",
    functions: `real dose(real t, vector p, int depth) {
      return depth > 0 ? dose(t, p, depth - 1) : p[3] * exp(normal_lpdf(t | p[1], p[2]));
    }`,
    system: "[dose(t, p, 2)]'",
    ...DOSE,
  },
  {
    name: "a pulse in a branch that the state selects",
    system: "real rate = 0; if (y[1] > 5) rate = p[3] * exp(normal_lpdf(t | p[1], p[2])); return [1, rate]';",
    ...DOSE,
    y0: "[0, 0]'",
    exact: "[t, t < p[1] ? 0 : p[3]]'",
  },
];
