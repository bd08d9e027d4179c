// Holds each family's normal approximation against its density, by quadrature over the unconstrained coordinate.
import { expect, test } from "vitest";
import { FAMILIES } from "../../src/transform/hierarchy/families.js";
import { bind, computeGradient } from "../stan.js";
import { computeSiteOutputs } from "./support.js";

const POSITIVE = "<lower=0>";
const UNIT = "<lower=0, upper=1>";

/** `s` is 1.5. The last field is set if the precision only approximates the Fisher information. */
const CASES: [constraint: string, distribution: string, isApproximate?: true][] = [
  ["", "normal(2, s)"],
  ["", "student_t(4, 2, s)"],
  ["", "cauchy(2, s)"],
  ["", "logistic(2, s)"],
  ["", "double_exponential(2, s)"],
  ["", "gumbel(2, s)"],
  ["", "skew_normal(2, s, 1)", true],
  ["", "skew_double_exponential(2, s, 0.3)"],
  ["", "exp_mod_normal(2, s, 1)", true],
  [POSITIVE, "normal(0, s)"],
  [POSITIVE, "student_t(4, 0, s)"],
  [POSITIVE, "cauchy(0, s)"],
  [POSITIVE, "logistic(0, s)"],
  [POSITIVE, "double_exponential(0, s)"],
  [POSITIVE, "normal(9, s)", true],
  [POSITIVE, "normal(-3, s)", true],
  [POSITIVE, "lognormal(2, s)"],
  [POSITIVE, "loglogistic(5, s)"],
  [POSITIVE, "exponential(9 * s)"],
  [POSITIVE, "weibull(s, 5)"],
  [POSITIVE, "frechet(s, 5)"],
  [POSITIVE, "rayleigh(s)"],
  ["<lower=2>", "pareto(2, 3 * s)"],
  ["<lower=2>", "pareto_type_2(2, 9, 3 * s)"],
  [POSITIVE, "gamma(4, 9 * s)"],
  [POSITIVE, "inv_gamma(4, 9 * s)"],
  [POSITIVE, "chi_square(4 * s)"],
  [POSITIVE, "inv_chi_square(4 * s)"],
  [POSITIVE, "scaled_inv_chi_square(7, 3 * s)"],
  [UNIT, "beta(3, 9 * s)", true],
  [UNIT, "beta_proportion(0.2, 9 * s)", true],
];

test("every family with an argument has a case", () => {
  const names = new Set(CASES.map(([, distribution]) => distribution.split("(")[0]));
  expect(Object.keys(FAMILIES).filter((name) => !names.has(name))).toEqual(["std_normal"]);
});

test.each(CASES)("real%s ~ %s", async (constraint, distribution, isApproximate) => {
  const model = await bind(`parameters { real s; real${constraint} x; } model { x ~ ${distribution}; }`);
  const hierarchy = model.getHierarchy!()!;
  const [residual, precision] = computeSiteOutputs(hierarchy, [1.5, 0]);
  expect(computeSiteOutputs(hierarchy, [1.5, 1])[0] - residual).toBeCloseTo(1, 12);

  // The substitution u = center + sinh(t) reaches the tails of a Cauchy distribution.
  const maxT = constraint ? 3.9 : 12;
  let [mass, information, massBelow] = [0, 0, 0];
  for (let t = -maxT + 0.0005; t < maxT; t += 0.001) {
    const { lp, gradient } = computeGradient(model, [1.5, Math.sinh(t) - residual]);
    const weight = Math.exp(lp) * Math.cosh(t);
    if (weight === 0) continue;
    mass += weight;
    information += weight * gradient[1] ** 2;
    if (t < 0) massBelow += weight;
  }
  expect(Math.abs(Math.log((precision * mass) / information))).toBeLessThan(isApproximate ? 0.25 : 0.001);
  expect(Math.abs(massBelow / mass - 0.5)).toBeLessThan(0.3);
});
