import { describe, expect, test } from "vitest";
import { Rng } from "../../src/math/random/rng.js";
import { readColumns } from "../../src/runtime/column-values.js";
import { DataError } from "../../src/support/errors.js";
import { bind, computeGradient, expectClose } from "../stan.js";
import { EVERY_TYPE } from "./programs.js";

const createRandomPoint = (model, seed) => {
  const rng = new Rng(seed);
  return Float64Array.from({ length: model.dimension }, () => rng.normal());
};
const readValues = (model, row) =>
  Object.fromEntries(
    model.variables.map(({ name, firstColumn, shape }) => [name, readColumns(row, firstColumn, shape)]),
  );

describe("unconstrain", async () => {
  const everyTypeModel = await bind(EVERY_TYPE);

  test("inverts every constraint, from values by name and from a row", () => {
    for (const seed of [1, 2, 3]) {
      const q = createRandomPoint(everyTypeModel, seed);
      // The unit vector comes first, and its length is not kept.
      const length = Math.hypot(q[0], q[1], q[2]);
      for (const k of [0, 1, 2]) q[k] /= length;
      const row = everyTypeModel.constrain(q);
      expectClose(everyTypeModel.unconstrain(row), q, 1e-9);
      expectClose(everyTypeModel.unconstrain(readValues(everyTypeModel, row)), q, 1e-9);
    }
  });

  test("reads matrices by row, complex pairs and arrays of tuples", async () => {
    const model = await bind(`parameters {
      matrix[2, 3] m; complex z; array[2] tuple(real<lower=0>, vector[2]) t; vector[0] nothing; }`);
    const values = {
      m: [
        [1, 2, 3],
        [4, 5, 6],
      ],
      z: [7, 8],
      t: [
        { 1: 1, 2: [9, 10] },
        { 1: Math.E, 2: [11, 12] },
      ],
    };
    const q = model.unconstrain({ ...values, lp__: -3 });
    expect([...q]).toEqual([1, 4, 2, 5, 3, 6, 7, 8, 0, 9, 10, 1, 11, 12]);
    // WebAssembly's exp may be off by one in the last place.
    const t = [values.t[0], { 1: expect.closeTo(Math.E, 15), 2: [11, 12] }];
    expect(readValues(model, model.constrain(q))).toEqual({ ...values, t, nothing: [] });
  });

  test("takes omitted parameters, and the bounds that depend on them, from `from`", async () => {
    const model = await bind("parameters { real<lower=0> a; real<lower=a> b; vector<lower=a, upper=b>[2] c; }");
    const from = [Math.log(2), Math.log(3), 0.5, -0.5];
    expectClose(model.unconstrain({ b: 3 }, { from }), [from[0], 0, 0.5, -0.5], 1e-15);
    expectClose(model.unconstrain({ a: 1, c: [2.5, 2] }, { from }), [0, from[1], 0, -Math.LN2], 1e-15);
    expect(() => model.unconstrain({ b: 1 }, { from })).toThrow("b is 1, but must be above 2");
    expect(() => model.unconstrain({ a: 1, b: 3 })).toThrow("there is none for c");
  });

  test.each([
    [
      {
        positive: [
          [1, 2],
          [3, -4],
        ],
      },
      "positive[2, 2] is -4, but must be above 0",
    ],
    [
      {
        positive: [
          [1, 0],
          [3, 4],
        ],
      },
      "positive[1, 2] is 0, but must be above 0",
    ],
    [
      {
        positive: [
          [1, NaN],
          [3, 4],
        ],
      },
      "positive[1,2] is NaN, but must be finite",
    ],
    [{ positive: [[1, 2], [3]] }, /program: positive\[2\] is a list of 1/],
    [
      {
        shares: [
          [0.2, 0.3, 0.5],
          [0.5, 0.6, 0.1],
        ],
      },
      "shares[2] is not a simplex",
    ],
    [
      {
        shares: [
          [0, 0.5, 0.5],
          [0.2, 0.3, 0.5],
        ],
      },
      "shares[1] is on the edge of what a simplex allows",
    ],
    [{ rising: [1, 3, 2] }, "rising is not ordered: element 3"],
    [
      {
        covariance: [
          [1, 2],
          [2, 1],
        ],
      },
      /covariance.*positive definite/,
    ],
    [
      {
        pairs: [
          { 1: 0.5, 2: [0.5, 0.5] },
          { 1: 2, 2: [0.5, 0.5] },
        ],
      },
      "pairs.1[2] is 2, but must be below 1",
    ],
  ])("refuses %j", (values, message) => {
    const unconstrainValues = () => everyTypeModel.unconstrain(values, { from: createRandomPoint(everyTypeModel, 1) });
    expect(unconstrainValues).toThrow(message);
    expect(unconstrainValues).toThrow(DataError);
  });

  test("works when the heap has to be reallocated", async () => {
    const model = await bind("parameters { real a; real<lower=sum(sort_asc(rep_vector(a, 2200000)))> b; }");
    expect([...model.unconstrain({ a: 1, b: 2200001 })]).toEqual([1, 0]);
  });
});

test("the gradient omits every kind of Jacobian on request", async () => {
  const createSource = (jacobian) => `
    functions {
      real deep_jacobian(real x, int n) { ${jacobian("x")} return n == 0 ? exp(x) : deep_jacobian(x, n - 1); }
      real power(real x, int n) { return n == 0 ? 1 : x * power(x, n - 1); }
      vector decay(real t, vector y, real k) { return -power(k, 2) * y; }
    }
    parameters { real a; real b; real c; ${jacobian("") ? "real<lower=0> d" : "real free"}; }
    transformed parameters {
      real u = deep_jacobian(a, 1);
      real v = lower_bound_${jacobian("") ? "jacobian" : "constrain"}(b, 1);
      ${jacobian("sin(c)")}
      ${jacobian("") ? "" : "real d = exp(free);"}
    }
    model { u + v + c ~ normal(ode_rk45(decay, [1]', 0, {1}, d)[1, 1], d); }`;
  const withJacobian = await bind(createSource((term) => `jacobian += ${term};`));
  const withoutJacobian = await bind(createSource(() => ""));
  const q = [0.3, -0.2, 0.5, 0.1];
  const out = new Float64Array(4);
  const { lp, gradient } = computeGradient(withoutJacobian, q);
  expectClose([withJacobian.gradient(q, out, false), ...out], [lp, ...gradient], 1e-12);
  const terms = [2 * q[0] + q[1] + Math.sin(q[2]) + q[3], 2, 1, Math.cos(q[2]), 1];
  expectClose(
    [withJacobian.gradient(q, out), ...out],
    [lp, ...gradient].map((x, k) => x + terms[k]),
    1e-12,
  );
});
