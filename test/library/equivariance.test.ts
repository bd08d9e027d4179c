// Changing the unit of measurement by a power of two, or its origin by an integer, rounds no argument. So the results
// at extreme scales and offsets follow exactly from those at moderate ones.
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { computeGradient, expectClose } from "../stan.js";

const SIZE = 6;
const declarations = `
  data { real<lower=0> unit; real origin; }
  transformed data {
    vector[${SIZE}] y_data = origin + unit * [2.5, 3, 4.25, 2, 5, 3.5]';
    array[3] vector[2] ys_data = {y_data[1:2], y_data[3:4], y_data[5:6]};
  }
  parameters { vector[${SIZE}] y; vector[2] mu; vector[${SIZE}] sigmas; real sigma; real rate; real shape; }
  transformed parameters {
    matrix[2, 2] L = [[sigma, 0], [0.5 * sigmas[1], sigmas[2]]];
    matrix[2, 2] M = [[4 * sigma, sigmas[3]], [0.5 * sigmas[1], sigmas[2]]];
  }`;

/** The power of the unit in each parameter. The first `LOCATION_COUNT` also move with the origin. */
const POWERS = [...Array(2 * SIZE + 3).fill(1), -1, 0];
const LOCATION_COUNT = SIZE + 2;

const createSixteenthsArbitrary = (min: number, max: number) =>
  fc.integer({ min: 16 * min, max: 16 * max }).map((k) => k / 16);
const repeatArbitrary = (count: number, min: number, max: number) =>
  Array(count).fill(createSixteenthsArbitrary(min, max));
const moderatePoint = fc.tuple(
  ...repeatArbitrary(SIZE, 2, 6),
  ...repeatArbitrary(2, 0.5, 1.5),
  ...repeatArbitrary(SIZE + 3, 0.5, 1.5),
);

interface Case {
  readonly expression: string;
  /** The value is multiplied by the unit to this power. */
  readonly power?: number;
  /** The number of variates of a density, each of which subtracts the logarithm of the unit. */
  readonly variateCount?: number;
  readonly hasLocation?: boolean;
  /** The maximum base-2 logarithm of the unit. It is lower where an argument or the value is a square. */
  readonly maxExponent?: number;
}

/** A distribution's density of data and of parameters, with a scalar and a vector scale, and its tails. */
function listForms(signature: string): Case[] {
  const [, name, args] = /(\w+)\((.*)\)/.exec(signature)!;
  const hasLocation = args.includes("mu") && name !== "pareto";
  const density = `${name}_lpdf(y_data | ${args}) + ${name}_lpdf(y | ${args.replace("sigma", "sigmas")})`;
  const tails = `${name}_lcdf(y | ${args}) + 2 * ${name}_lccdf(y_data | ${args})`;
  return [
    { expression: name === "loglogistic" ? density : `${density} + ${tails}`, variateCount: 2 * SIZE, hasLocation },
  ];
}

const cases: Case[] = [
  ...["normal", "cauchy", "logistic", "double_exponential", "gumbel"].map((name) => `${name}(mu[1], sigma)`),
  ...["weibull(shape, sigma)", "frechet(shape, sigma)", "loglogistic(sigma, shape)", "rayleigh(sigma)"],
  ...["exponential(rate)", "gamma(shape, rate)", "inv_gamma(shape, sigma)", "pareto(sigma, shape)"],
  ...["student_t(shape, mu[1], sigma)", "skew_normal(mu[1], sigma, shape)", "exp_mod_normal(mu[1], sigma, rate)"],
  ...["skew_double_exponential(mu[1], sigma, shape / 2)", "pareto_type_2(mu[1], sigma, shape)"],
].flatMap(listForms);

cases.push(
  {
    expression: "uniform_lpdf(y | mu[1], mu[2] + 16 * sigma) + uniform_lcdf(y | mu[1], mu[2] + 16 * sigma)",
    variateCount: SIZE,
    hasLocation: true,
  },
  { expression: "scaled_inv_chi_square_lpdf(y | shape, sqrt(sigma))", variateCount: SIZE, maxExponent: 600 },
  { expression: "normal_id_glm_lpdf(y_data | rep_matrix(0.5, 6, 2), sigmas[1], mu, sigma)", variateCount: SIZE },
  { expression: "multi_normal_cholesky_lpdf(ys_data | mu, L)", variateCount: SIZE, hasLocation: true },
  { expression: "multi_normal_cholesky_lpdf(y[1:2] | mu, L)", variateCount: 2, hasLocation: true },
  { expression: "multi_student_t_cholesky_lpdf(ys_data | shape, mu, L)", variateCount: SIZE, hasLocation: true },
  { expression: "multi_normal_lpdf(ys_data | mu, L * L')", variateCount: SIZE, hasLocation: true, maxExponent: 480 },
  { expression: "multi_normal_prec_lpdf(ys_data | mu, chol2inv(L))", variateCount: SIZE, maxExponent: 480 },
  { expression: "norm2(y) + norm1(y) + hypot(sigma, y[1]) + abs(to_complex(sigma, y[2]))", power: 1 },
  { expression: "distance(y[1:2], mu) + sd(y) + sd(append_row(y_data, mu))", power: 1, hasLocation: true },
  { expression: "variance(y) + variance(append_row(y_data, mu))", power: 2, hasLocation: true, maxExponent: 480 },
  { expression: "atan2(sigma, y[1]) + get_real(to_complex(sigma, y[1]) / to_complex(y[2], y[3]))" },
  { expression: "log_determinant(L) + log(norm2(mdivide_left_tri_low(L, mu)))", variateCount: -2 },
  { expression: "singular_values(M)[1] + eigenvalues_sym(M + M')[1] + qr_thin_R(M)[1, 2]", power: 1 },
  { expression: "svd_U(M)[1, 1] ^ 2 + svd_V(M)[1, 2] ^ 2 + eigenvectors_sym(M + M')[1, 1] ^ 2 + qr_thin_Q(M)[1, 2]" },
  { expression: "sigma * (inverse(M)[1, 2] + generalized_inverse(M)[2, 1])" },
  { expression: "sum(M \\ mu) + log_determinant(M)", variateCount: -2 },
  {
    expression:
      "wishart_cholesky_lpdf(L | 3 + shape, L + diag_matrix(mu)) + inv_wishart_cholesky_lpdf(L | 3, L + diag_matrix(mu))",
    variateCount: 6,
  },
  { expression: "multi_gp_cholesky_lpdf(M | L, [shape, 2]')", variateCount: 4 },
  ...["exp_quad", "exponential", "matern32", "matern52"].map((kernel) => ({
    expression: `sum(gp_${kernel}_cov(to_array_1d(y), shape, sigma)) + sum(gp_${kernel}_cov(ys_data, shape, {sigma, sigmas[1]}))`,
    hasLocation: true,
  })),
  { expression: "sum(gp_periodic_cov(to_array_1d(y_data), 2.0, shape, sigma))", hasLocation: true },
);

describe.each([false, true])("with optimise: %s", (optimise) => {
  test.each(cases)(
    "$expression",
    async ({ expression, power = 0, variateCount = 0, hasLocation, maxExponent = 960 }) => {
      const program = await compile(`${declarations} model { target += ${expression}; }`, { optimise });

      /** The value and gradient in the given coordinates, converted back to the original ones. */
      const evaluate = (point: number[], exponent: number, origin: number) => {
        const unit = 2 ** exponent;
        const q = point.map((x, k) => (k < LOCATION_COUNT ? origin : 0) + x * unit ** POWERS[k]);
        const { lp, gradient } = computeGradient(program.bind({ unit, origin }), q);
        const converted = gradient.map((partial, k) => (partial * unit ** POWERS[k]) / unit ** power);
        return [lp / unit ** power + variateCount * Math.log(unit), ...converted];
      };

      const property = fc.property(
        moderatePoint,
        fc.integer({ min: 0.6 * maxExponent, max: maxExponent }),
        (point, exponent) => {
          const expected = evaluate(point, 0, 0);
          expect(expected.every(Number.isFinite)).toBe(true);
          for (const signed of [exponent, -exponent])
            expectClose(evaluate(point, signed, 0), expected, 1e-10, `unit 2^${signed}`);
          if (hasLocation) expectClose(evaluate(point, 0, 2 ** 45), expected, 1e-10, "origin 2^45");
        },
      );
      await fc.assert(property, { seed: 1, numRuns: 3, endOnFailure: true });
    },
  );
});
