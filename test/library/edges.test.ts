import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Rng } from "../../src/math/random/rng.js";
import { Rejection } from "../../src/support/errors.js";
import { library, references, stanNames } from "./table.js";
import * as special from "../../src/math/special/index.js";

const I = Infinity;

// prettier-ignore
const exact: [string, number[], number][] = [
  ["not_a_number", [], NaN], ["positive_infinity", [], I], ["negative_infinity", [], -I],
  ["is_nan", [NaN], 1], ["is_nan", [I], 0], ["is_inf", [-I], 1], ["is_inf", [NaN], 0], ["step", [0], 1], ["int_step", [0], 0],
  ["round", [0.5], 1], ["round", [-2.5], -3], ["round", [0.49999999999999994], 0], ["round", [2 ** 52 + 1], 2 ** 52 + 1],
  ["fmax", [NaN, 1], 1], ["fmax", [1, NaN], 1], ["fmin", [NaN, 1], 1], ["fmin", [1, NaN], 1], ["fdim", [NaN, 1], NaN],
  ["tanh", [-I], -1], ["tanh", [NaN], NaN], ["expm1", [I], I], ["expm1", [-I], -1],
  ["ldexp", [2 ** -100, 1100], 2 ** 1000], ["log1p", [NaN], NaN], ["log1m", [1], -I], ["lmultiply", [0, 0], 0],
  ["inv_logit", [I], 1], ["inv_logit", [-I], 0], ["inv_logit", [NaN], NaN], ["logit", [0], -I], ["logit", [1], I],
  ["logit", [0.5], 0], ["logit", [2], NaN], ["log1p_exp", [I], I], ["log1p_exp", [-I], 0], ["log1m_exp", [0], -I],
  ["log1m_exp", [1], NaN], ["log_sum_exp", [-I, -I], -I], ["log_sum_exp", [I, I], I], ["log_sum_exp", [-I, 2], 2],
  ["log_sum_exp", [1, NaN], NaN], ["log_diff_exp", [2, 2], -I], ["log_diff_exp", [2, -I], 2],
  ["log_diff_exp", [-I, -I], -I], ["log_diff_exp", [I, I], NaN], ["log_diff_exp", [1, 2], NaN],
  ["log_mix", [0, 0, -2000], -2000], ["log_mix", [1, -2000, 0], -2000], ["log_mix", [0.3, -I, -I], -I],
  ["lgamma", [0], I], ["lgamma", [1], 0], ["lgamma", [2], 0], ["lgamma", [-3], I], ["lgamma", [I], I], ["tgamma", [6], 120],
  ["digamma", [0], NaN], ["lbeta", [0, 1], I], ["lchoose", [5, 6], -I], ["lchoose", [5, -1], -I], ["lchoose", [-1, 0], 0],
  ["choose", [33, 16], 1166803110], ["choose", [2147483647, 1], 2147483647], ["rising_factorial", [-400, 1000], 0],
  ["falling_factorial", [5, 3], 60], ["falling_factorial", [400, 1000], 0], ["rising_factorial", [-400.5, 1000], -I],
  ["Phi", [0], 0.5], ["Phi", [I], 1], ["Phi", [-I], 0], ["erfc", [0], 1], ["erfc", [-I], 2], ["erf", [I], 1],
  ["inv_Phi", [0], -I], ["inv_Phi", [1], I], ["inv_Phi", [0.5], 0], ["std_normal_log_qf", [0], I],
  ["std_normal_log_qf", [-I], -I], ["student_t_qf", [0, 3, 0, 1], -I], ["student_t_qf", [1, 3, 0, 1], I],
  ["gamma_p", [2, 0], 0], ["gamma_q", [2, I], 0], ["inc_beta", [2, 3, 1], 1], ["inv_inc_beta", [2, 3, 0], 0],
  ["inv_inc_beta", [2, 3, 1], 1], ["lambert_w0", [-1 / Math.E], -1], ["lambert_wm1", [0], -I],
  ["log_modified_bessel_first_kind", [0, 0], 0], ["bessel_first_kind", [0, 0], 1], ["hypergeometric_2F1", [-2, 3, 1, 2], 13],
  ["normal_lpdf", [I, 0, 1], -I], ["gumbel_lpdf", [-I, 0, 1], -I], ["skew_normal_lpdf", [I, 0, 1, 0], -I],
  ["exp_mod_normal_lpdf", [I, 0, 1, 1], -I], ["exp_mod_normal_lpdf", [-I, 0, 1, 1], -I], ["lognormal_lpdf", [0, 0, 1], -I],
  ["uniform_lpdf", [3, 0, 1], -I], ["uniform_lpdf", [1, 0, 1], 0], ["beta_lpdf", [0, 1, 1], 0], ["beta_lpdf", [1, 2, 2], -I],
  ["chi_square_lpdf", [0, 2], -Math.LN2], ["chi_square_lpdf", [I, 3], -I], ["inv_gamma_lpdf", [0, 2, 1], -I], ["inv_chi_square_lpdf", [-1, 2], -I],
  ["scaled_inv_chi_square_lpdf", [-1, 2, 1], -I], ["weibull_lpdf", [-1, 0.5, 1], -I], ["weibull_lpdf", [0, 1, 1], 0],
  ["pareto_lpdf", [-1, 2, 1], -I], ["bernoulli_lpmf", [1, 0], -I], ["bernoulli_logit_lpmf", [1, I], 0],
  ["binomial_lpmf", [0, 5, 0], 0], ["binomial_lpmf", [5, 5, 1], 0], ["poisson_lpmf", [0, 0], 0], ["poisson_lpmf", [1, 0], -I],
  ["poisson_lpmf", [1, I], -I], ["poisson_log_lpmf", [0, -I], 0], ["poisson_log_lpmf", [1, I], -I],
  ["beta_binomial_lpmf", [6, 5, 1, 1], -I], ["discrete_range_lpmf", [6, 1, 5], -I], ["wiener_lpdf", [1, 1, 0.2, 0, 1], -I],
];

test.each(exact)("%s(%j) is exact", (name, args, value) => {
  expect(library[name](...args) + 0).toBe(value);
});

// prettier-ignore
const rejected: [string, number[]][] = [
  ["log1p", [-2]], ["log1m", [2]], ["acosh", [0.5]], ["atanh", [1.5]], ["tgamma", [-2]], ["inv_Phi", [1.5]], ["lbeta", [-1, 1]],
  ["lchoose", [5, 7]], ["choose", [100, 50]], ["log_mix", [1.5, 0, 0]], ["lambert_w0", [-1]], ["hypergeometric_2F1", [1, 1, 2, 1]],
  ["hypergeometric_2F1", [1, 1, -2, 0.5]], ["hypergeometric_2F1", [-80, 90, 1.5, 0.6]], ["bessel_first_kind", [2e9, 1]],
  ["normal_lpdf", [0, I, 1]], ["normal_lpdf", [0, 0, 0]], ["gamma_lpdf", [0, 1, 1]], ["exponential_lpdf", [-1, 1]],
  ["uniform_lpdf", [1, 1, 1]], ["beta_lpdf", [1.5, 1, 1]], ["pareto_type_2_lpdf", [0, 1, 1, 1]], ["von_mises_lcdf", [4, 0, 1]],
  ["bernoulli_lpmf", [2, 0.5]], ["binomial_lpmf", [6, 5, 0.5]], ["poisson_lpmf", [-1, 1]], ["hypergeometric_lpmf", [0, 5, 7, 3]],
  ["wiener_lpdf", [0.2, 1, 0.2, 0.5, 1]], ["wiener_lpdf$8", [1, 1, 0.2, 0.2, 1, 0, 0.5, 0]],
];

test.each(rejected)("%s(%j) is rejected", (name, args) => {
  expect(() => library[name](...args)).toThrow(Rejection);
});

const distributionForms = stanNames.filter((name) => /_(lpdf|lpmf|lcdf|lccdf)/.test(name));

test("every distribution rejects NaN in each real argument", () => {
  for (const name of distributionForms.filter((name) => !name.includes("$"))) {
    const [args, , partials] = references[name][0];
    for (let i = 0; i < args.length; i++) {
      if (partials[i] !== null) expect(() => library[name](...args.with(i, NaN)), `${name}, ${i}`).toThrow(Rejection);
    }
  }
});

/** The result, or undefined if the arguments are rejected. */
function tryCall(name: string, args: unknown[]): number | undefined {
  try {
    return library[name](...args);
  } catch (error) {
    if (error instanceof Rejection) return undefined;
    throw error;
  }
}

const namesWithBothTails = stanNames.filter((name) => name.endsWith("_lccdf")).map((name) => name.slice(0, -6));

test.each(namesWithBothTails)("%s's tails are 0 and 1 at both ends of its support", (name) => {
  const [[, ...args], , [partial]] = references[`${name}_lcdf`][0];
  const limit = name === "von_mises" ? Math.PI : name === "beta" || name === "beta_proportion" ? 1 : I;
  const evaluateTails = (y: number) =>
    [tryCall(`${name}_lcdf`, [y, ...args]), tryCall(`${name}_lccdf`, [y, ...args])].map((x) => x! + 0);
  const lowerLimit = (partial === null ? [-100] : [-I, -Math.PI, args[0] < 0 ? args[0] : 0]).find(
    (y) => !Number.isNaN(evaluateTails(y)[0]),
  );
  if (name !== "frechet") expect(evaluateTails(lowerLimit!)).toEqual([-I, 0]);
  if (partial !== null) expect(evaluateTails(limit)).toEqual([0, -I]);
});

const createMagnitudeArbitrary = (digits: number) =>
  fc.integer({ min: -100 * digits, max: 100 * digits }).map((e) => 10 ** (e / 100));
const real = fc.oneof(
  createMagnitudeArbitrary(1),
  createMagnitudeArbitrary(1),
  createMagnitudeArbitrary(9),
  createMagnitudeArbitrary(4).map((x) => -x),
);
const count = fc.oneof(fc.integer({ min: -1, max: 30 }), createMagnitudeArbitrary(9).map(Math.round));
const createArgumentsArbitrary = (name: string) =>
  fc.tuple(...references[name][0][2].map((partial) => (partial === null ? count : real)));

describe("over many orders of magnitude", () => {
  test.each(namesWithBothTails)("%s's tails add up to one", (name) => {
    const sumsToOne = (args: number[]) => {
      const lower = tryCall(`${name}_lcdf`, args);
      if (lower === undefined) return;
      const upper = library[`${name}_lccdf`](...args);
      expect(Math.max(lower, upper)).toBeLessThanOrEqual(0);
      expect(Math.exp(lower) + Math.exp(upper)).toBeCloseTo(1, 12);
    };
    return fc.assert(fc.property(createArgumentsArbitrary(`${name}_lcdf`), sumsToOne), {
      seed: 1,
      numRuns: 300,
      endOnFailure: true,
    });
  });

  test.each(distributionForms.filter((name) => /_lp/.test(name)))("%s is a number", (name) => {
    return fc.assert(
      fc.property(createArgumentsArbitrary(name), (args) => !Number.isNaN(tryCall(name, args))),
      { seed: 1, numRuns: 300, endOnFailure: true },
    );
  });
});

const extremeReal = fc.constantFrom(
  NaN,
  I,
  -I,
  0,
  1,
  -1,
  0.5,
  -2.5,
  7,
  1e-100,
  1e-300,
  1e-17,
  1e17,
  1e300,
  -1e300,
  1e100,
  2147483647,
  -2147483648,
);

// The excluded functions take a number of terms, or the index of a result, as an argument.
const boundedTimeFunctions = Object.keys(special).filter(
  (name) => !/^(lmgamma|multivariateDigamma|computeRisingProduct)|(Partial|Series|Fraction)$/.test(name),
);

test.each(boundedTimeFunctions)("special function %s terminates on any input", (name) => {
  const args = fc.array(extremeReal, { minLength: library[name].length, maxLength: library[name].length });
  return fc.assert(
    fc.property(args, (x) => typeof library[name](...x) === "number"),
    { seed: 1, numRuns: 200 },
  );
});

test.each(stanNames.filter((name) => name.endsWith("_rng")))("%s returns a draw or throws a Rejection", (name) => {
  const rng = new Rng(1);
  const size = library[name].length - 1;
  const form = references[name.replace("_rng", "_lpmf")]?.[0][2].slice(1);
  const args = fc.tuple(...Array.from({ length: size }, (_, i) => (form?.[i] === null ? count : extremeReal)));
  return fc.assert(
    fc.property(args, (x) => !Number.isNaN(tryCall(name, [rng, ...x]))),
    { seed: 1, numRuns: 500, endOnFailure: true },
  );
});
