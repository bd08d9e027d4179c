// Systems with discontinuities, and their solutions in closed form. Each has the parameter vector p.

export interface SwitchedCase {
  name: string;
  /** Helper functions. */
  functions?: string;
  /** The body of `f(t, y, p)`, or the expression that it returns. */
  system: string;
  /** The same for `exact(t, p)`. */
  exact: string;
  y0?: string;
  times?: string;
  p: number[];
  /** True if the derivative has an infinite partial, so that it cannot be an algebraic variable of a DAE. */
  hasCusp?: boolean;
  /** The relative width of a range around p in which `exact` holds. */
  spread?: number;
  /** The gradient is compared per this much of each element of p, by default 1. A pulse's time has its width as unit. */
  units?: number[];
}

/** The response of y' = -k y to a unit input from time a to time b, and the time spent in that interval. */
export const SHARED_FUNCTIONS = `
  real infuse(real t, real a, real b, real k) {
    return t <= a ? 0 : (exp(-k * (t - fmin(t, b))) - exp(-k * (t - a))) / k;
  }
  real overlap(real t, real a, real b) { return t <= a ? 0 : fmin(t, b) - a; }
  real infuse_daily(real t, real lag, real period, real duration, real k) {
    real total = 0;
    for (j in -1:40) total += infuse(t, fmax(lag + j * period, 0), fmax(lag + j * period + duration, 0), k);
    return total;
  }`;

const PULSE = { exact: "[infuse(t, p[1], p[1] + p[2], p[3]) / p[2]]'", p: [10, 0.5, 0.1] };
const PERIODIC = { exact: "[infuse_daily(t, p[1], p[2], p[3], 0.1)]'", p: [0.7, 2.3, 0.05] };
const TRIANGLE = { exact: "[t, t > p[1] ? p[2] : 0]'", y0: "[0, 0]'", p: [10, 0.2] };

export const TIME_CASES: SwitchedCase[] = [
  {
    name: "an infusion that ends at a parameter",
    system: "[(t < p[1] ? 1.0 : 0.0) - p[2] * y[1]]'",
    exact: "[infuse(t, 0, p[1], p[2])]'",
    p: [2, 0.1],
  },
  { name: "a pulse by comparisons", system: "[(t > p[1] && t < p[1] + p[2]) / p[2] - p[3] * y[1]]'", ...PULSE },
  { name: "a pulse by step", system: "[(step(t - p[1]) - step(t - p[1] - p[2])) / p[2] - p[3] * y[1]]'", ...PULSE },
  { name: "a pulse by abs", system: "[(abs(t - p[1] - p[2] / 2) <= p[2] / 2) / p[2] - p[3] * y[1]]'", ...PULSE },
  { name: "a pulse by a product", system: "[((t - p[1]) * (t - p[1] - p[2]) < 0) / p[2] - p[3] * y[1]]'", ...PULSE },
  { name: "a pulse by floor", system: "[(floor((t - p[1]) / p[2]) == 0) / p[2] - p[3] * y[1]]'", ...PULSE },
  { name: "a pulse by round", system: "[(round((t - p[1]) / p[2] - 0.5) == 0) / p[2] - p[3] * y[1]]'", ...PULSE },
  { name: "a pulse by a density", system: "[exp(uniform_lpdf(t | p[1], p[1] + p[2])) - p[3] * y[1]]'", ...PULSE },
  {
    name: "a pulse by the signs of differences",
    system: "[((t - p[1]) / abs(t - p[1]) - (t - p[1] - p[2]) / abs(t - p[1] - p[2])) / (2 * p[2]) - p[3] * y[1]]'",
    ...PULSE,
  },
  {
    name: "a pulse where a narrow Gaussian exceeds a level",
    system: "[(exp(-square(2 * (t - p[1]) / p[2] - 1)) > exp(-1)) / p[2] - p[3] * y[1]]'",
    ...PULSE,
    p: [10, 0.01, 0.1],
  },
  {
    name: "a pulse by an expanded cubic",
    system: `real a = p[1]; real b = p[1] + p[2];
      return [(t^3 + (1 - a - b) * t^2 + (a * b - a - b) * t + a * b < 0) / p[2] - p[3] * y[1]]';`,
    ...PULSE,
  },
  {
    name: "a pulse of width 1e-5",
    system: "[1e5 * (t > p[1] && t < p[1] + 1e-5) - p[2] * y[1]]'",
    exact: "[1e5 * infuse(t, p[1], p[1] + 1e-5, p[2])]'",
    p: [10, 0.1],
  },
  {
    name: "a narrow Gaussian whose range is bounded",
    system: "[1, abs(t - p[1]) < 7 * p[2] ? p[2] * exp(normal_lpdf(t | p[1], p[2])) : 0]'",
    ...TRIANGLE,
    p: [10, 0.02],
  },
  { name: "a triangle by fmax", system: "[1, fmax(0, 1 - abs(t - p[1]) / p[2])]'", ...TRIANGLE },
  { name: "a triangle by fmin", system: "[1, fdim(fmin(t - p[1], p[1] - t) / p[2], -1)]'", ...TRIANGLE },
  { name: "doses by fmod", system: "[(fmod(t - p[1] + p[2], p[2]) < p[3]) - 0.1 * y[1]]'", ...PERIODIC },
  {
    name: "doses by fmod of a large operand",
    system: "[(fmod(t - p[1] + 1000 * p[2], p[2]) < p[3]) - 0.1 * y[1]]'",
    ...PERIODIC,
  },
  {
    name: "doses by floor",
    system: "[(t - p[1] - p[2] * floor((t - p[1]) / p[2]) <= p[3]) - 0.1 * y[1]]'",
    ...PERIODIC,
  },
  {
    name: "doses by a cosine",
    system: "[(cos(2 * pi() * (t - p[1] - p[3] / 2) / p[2]) > cos(pi() * p[3] / p[2])) - 0.1 * y[1]]'",
    ...PERIODIC,
  },
  {
    name: "doses in a loop",
    system: `real rate = 0;
      for (j in 0:29) if (t >= p[1] + j * p[2] && t < p[1] + j * p[2] + p[3]) rate += 1;
      return [rate - 0.1 * y[1]]';`,
    ...PERIODIC,
  },
  {
    name: "doses found by a while loop",
    system: `int j = -1;
      while (t >= p[1] + (j + 1) * p[2]) j += 1;
      return [(t < p[1] + j * p[2] + p[3]) - 0.1 * y[1]]';`,
    ...PERIODIC,
  },
  {
    name: "doses found by recursion",
    functions: `real dose(real t, real period, real duration) {
      if (t >= period) return dose(t - period, period, duration);
      return t >= 0 && t < duration;
    }`,
    system: "[dose(t - p[1], p[2], p[3]) - 0.1 * y[1]]'",
    ...PERIODIC,
  },
  {
    name: "a pulse inside an algebraic equation",
    functions: "vector balance(vector z, real t, vector p) { return p[2] * z - (t > p[1] && t < p[1] + p[2]); }",
    system: "solve_newton(balance, [0]', t, p) - p[3] * y",
    ...PULSE,
  },
  {
    name: "a table whose last interval ends at the last time",
    system: "int j = 1; while (t > 8 * j) j += 1; return [p[j]]';",
    exact: "[p[1] * overlap(t, 0, 8) + p[2] * overlap(t, 8, 16) + p[3] * overlap(t, 16, 25)]'",
    p: [1, -2, 3],
  },
  {
    name: "switches that coincide and move with different parameters",
    system: "[(t < p[1]) + 2 * (t > p[2]) + 4 * (t > 3) - 0.1 * y[1]]'",
    exact: "[infuse(t, 0, p[1], 0.1) + 2 * infuse(t, p[2], 99, 0.1) + 4 * infuse(t, 3, 99, 0.1)]'",
    p: [3, 3],
  },
  {
    name: "an output at a switch that moves with it",
    system: "[(t < p[1]) - 0.1 * y[1]]'",
    exact: "[(1 - exp(-0.1 * p[1])) * exp(-0.1 * (t - p[1])) / 0.1]'",
    times: "{p[1], p[1], 9}",
    p: [3],
  },
  {
    name: "a last output at a switch that moves with it",
    system: "[(t < p[1]) - 0.1 * y[1]]'",
    exact: "[(1 - exp(-0.1 * t)) / 0.1]'",
    times: "{1, p[1]}",
    p: [3],
  },
];

export const STATE_CASES: SwitchedCase[] = [
  {
    name: "a rate that changes at a threshold",
    system: "[-(y[1] > p[1] ? p[2] : p[3]) * y[1]]'",
    y0: "[p[4]]'",
    exact: "real s = log(p[4] / p[1]) / p[2]; return [t < s ? p[4] * exp(-p[2] * t) : p[1] * exp(-p[3] * (t - s))]';",
    p: [2, 0.2, 0.05, 7],
  },
  {
    name: "the time above a threshold",
    system: "[-p[2] * y[1], y[1] > p[1]]'",
    y0: "[p[3], 0]'",
    exact: "[p[3] * exp(-p[2] * t), fmin(t, log(p[3] / p[1]) / p[2])]'",
    p: [2, 0.2, 7],
  },
  {
    name: "a pulse on a clock in the state",
    system: "[p[3], y[1] > p[1] && y[1] < p[1] + p[2]]'",
    y0: "[0, 0]'",
    exact: "[p[3] * t, overlap(t, p[1] / p[3], (p[1] + p[2]) / p[3])]'",
    p: [10, 0.05, 0.9],
  },
  { name: "a triangle on a clock in the state", system: "[1, fmax(0, 1 - abs(y[1] - p[1]) / p[2])]'", ...TRIANGLE },
  {
    name: "a parabolic bump on a clock in the state",
    system: "[1, 0.75 * fmax(0, 1 - square((y[1] - p[1]) / p[2]))]'",
    ...TRIANGLE,
  },
  {
    name: "a peak that exceeds a threshold briefly",
    system: "[p[2] - t, y[1] > p[1]]'",
    y0: "[0, 0]'",
    exact: "real w = sqrt(p[2]^2 - 2 * p[1]); return [p[2] * t - t^2 / 2, overlap(t, p[2] - w, p[2] + w)]';",
    p: [49.98, 10],
    // Nearer to tangency, an error of one tolerance in y[1] changes the gradient by more than the tests allow.
    spread: 1e-4,
  },
  {
    name: "a threshold that moves in time",
    system: "[y[1] > p[1] * t ? -1 : -2]'",
    y0: "[p[2]]'",
    exact: "real s = p[2] / (1 + p[1]); return [p[2] - t - fdim(t, s)]';",
    p: [0.5, 9],
  },
  {
    name: "a relay oscillator",
    system: "[y[2], y[1] > 0 ? -p[1] : p[1]]'",
    y0: "[0, p[2]]'",
    exact: `real half = 2 * p[2] / p[1]; real j = floor(t / half); real s = t - j * half;
      return cos(pi() * j) * [p[2] * s - p[1] * s^2 / 2, p[2] - p[1] * s]';`,
    p: [0.9, 1.3],
  },
  {
    name: "an elimination that stops at zero",
    system: "[y[1] > 0 ? -p[1] : 0, y[1]]'",
    y0: "[p[2], 0]'",
    exact: "real s = fmin(t, p[2] / p[1]); return [p[2] - p[1] * s, p[2] * s - p[1] * s^2 / 2]';",
    p: [0.7, 5],
  },
  {
    name: "a kink",
    system: "[-p[2] * fmin(y[1], p[1])]'",
    y0: "[p[3]]'",
    exact: `real s = (p[3] - p[1]) / (p[1] * p[2]);
      return [t < s ? p[3] - p[1] * p[2] * t : p[1] * exp(-p[2] * (t - s))]';`,
    p: [2, 0.2, 5],
  },
  {
    name: "a kink at which the state settles",
    system: "[-p[1] * fmax(y[1], 0) - p[2] * fmin(y[1], 0), y[1]]'",
    y0: "[1, 0]'",
    exact: "[exp(-p[1] * t), -expm1(-p[1] * t) / p[1]]'",
    p: [30, 20],
  },
  {
    name: "a kink at a parameter, which the state approaches",
    system: "[p[1] * fdim(p[2], y[1]), y[1]]'",
    y0: "[0, 0]'",
    exact: "p[2] * [-expm1(-p[1] * t), t + expm1(-p[1] * t) / p[1]]'",
    p: [30, 1],
  },
  {
    name: "a tank that drains by a square root",
    system: "[y[1] > 0 ? -p[1] * sqrt(y[1]) : 0, y[1]]'",
    y0: "[p[2]^2, 0]'",
    exact: "real root = fdim(p[2], p[1] * t / 2); return [root^2, 2 * (p[2]^3 - root^3) / (3 * p[1])]';",
    p: [0.5, 2],
    hasCusp: true,
  },
  {
    name: "a time switch inside a state switch",
    system: "[p[1], y[1] > 1 && t > p[2] && t < p[2] + 0.1]'",
    y0: "[0, 0]'",
    exact: "[p[1] * t, overlap(t, 1 / p[1], p[2] + 0.1)]'",
    p: [0.1, 9.95],
    spread: 4e-3,
  },
];

export const SLIDING_CASES: SwitchedCase[] = [
  {
    name: "a thermostat",
    system: "[(y[1] < p[1] ? p[2] : 0) - p[3] * y[1], y[1] < p[1]]'",
    y0: "[0, 0]'",
    exact: `real s = fmin(t, -log1m(p[1] * p[3] / p[2]) / p[3]);
      return [-p[2] * expm1(-p[3] * s) / p[3], s + (t - s) * p[1] * p[3] / p[2]]';`,
    p: [4, 1, 0.1],
  },
  {
    name: "an empty tank whose inflow grows beyond its drain",
    system: "[p[1] * t - (y[1] > 0 ? p[2] : 0)]'",
    exact: "[p[1] * fdim(t, p[2] / p[1])^2 / 2]'",
    p: [0.1, 0.8],
  },
  {
    name: "an empty tank that a pulse refills",
    system: "[0.2 + 9 * (t > p[1] && t < p[1] + p[2]) - (y[1] > 0) * p[3], (y[1] <= 0) * p[3]]'",
    y0: "[0, 0]'",
    exact: `real level = fdim(9 * overlap(t, p[1], p[1] + p[2]), (p[3] - 0.2) * fdim(t, p[1]));
      return [level, p[3] * t - (0.2 * t + 9 * overlap(t, p[1], p[1] + p[2]) - level)]';`,
    p: [10, 0.5, 1],
  },
  {
    name: "a set point that jumps",
    system: "[y[1] < (t < p[3] ? p[1] : p[2]) ? 1 : -2]'",
    exact: "[t < p[3] ? fmin(t, p[1]) : fmin(p[1] + t - p[3], p[2])]'",
    p: [2, 7, 11],
  },
  {
    name: "a controller that is switched off",
    system: "[t < p[2] && y[1] > p[1] ? -1 : 1]'",
    exact: "[fmin(t, p[1]) + fdim(t, p[2])]'",
    p: [2, 11],
  },
  {
    name: "a circle",
    system: "return (dot_self(y) < p[1]^2 ? 0.3 : -0.5) * y + p[2] * [-y[2], y[1]]';",
    y0: "[p[3], 0]'",
    exact: "fmin(p[3] * exp(0.3 * t), p[1]) * [cos(p[2] * t), sin(p[2] * t)]'",
    p: [2, 0.2, 1],
  },
  {
    name: "three tanks that empty at once",
    system: "vector[3] d; for (i in 1:3) d[i] = 0.1 - (y[i] > 0) * p[i]; return append_row(d, sum(y[1:3]));",
    y0: "[p[4], p[4], p[4], 0]'",
    exact: `vector[3] rate = p[1:3] - 0.1; vector[3] s = fmin(t, p[4] ./ rate);
      return append_row(p[4] - rate .* s, sum(p[4] * s - rate .* s^2 / 2));`,
    p: [0.5, 0.5, 0.5, 3],
  },
  {
    name: "a reaction whose limiting reactant changes",
    system: "real rate = y[1] > 0 && y[2] > 0; return [p[1] - rate, p[2] - rate]';",
    y0: "[0, p[3]]'",
    exact: "real s = p[3] / (p[1] - p[2]); return (p[1] - p[2]) * [fdim(t, s), fdim(s, t)]';",
    p: [0.5, 0.3, 2],
  },
  {
    name: "two empty tanks in series",
    system: "[p[1] - (y[1] > 0) * p[2], (y[1] > 0) * p[2] - (y[2] > 0) * p[3], (y[2] > 0) * p[3]]'",
    y0: "[0, 0, 0]'",
    exact: "[0, 0, p[1] * t]'",
    p: [0.3, 1, 0.6],
  },
];
