import { describe, expect, test } from "vitest";
import { logProb } from "../../src/inference/index.js";
import { getUnconstrainedNames } from "../../src/runtime/unconstrained-names.js";
import { Rejection } from "../../src/support/errors.js";
import { bind, compileForAnyData, expectClose } from "../stan.js";
import { EVERY_TYPE, GAMMA } from "./programs.js";

describe("logProb", async () => {
  const gamma = await bind(GAMMA);
  const flattenRows = ({ rows }) => rows.flatMap(({ lp, gradient }) => [lp, ...gradient]);

  test("drops constants, and includes the Jacobian unless told not to", async () => {
    const expected = [5 * Math.log(3) - 6, -1];
    expectClose(flattenRows(await logProb(gamma, { constrainedParams: { x: 3 } })), expected, 1e-14);
    expectClose(flattenRows(await logProb(gamma, { unconstrainedParams: [Math.log(3)] })), expected, 1e-14);
    const unadjusted = await logProb(gamma, { constrainedParams: { x: 3 }, jacobian: false });
    expectClose(flattenRows(unadjusted), [4 * Math.log(3) - 6, -2], 1e-14);
  });

  test("takes lists of points", async () => {
    const expected = [-2, 3, 5 - 2 * Math.E, 5 - 2 * Math.E];
    expectClose(flattenRows(await logProb(gamma, { unconstrainedParams: [[0], Float64Array.of(1)] })), expected, 1e-14);
    const constrainedParams = [{ x: 1 }, Float64Array.of(Math.E)];
    expectClose(flattenRows(await logProb(gamma, { constrainedParams })), expected, 1e-14);
  });

  test("allows for rounding, and for no more", async () => {
    const model = await bind("parameters { simplex[3] s; } model { s ~ dirichlet([2, 2, 2]'); }");
    const { rows } = await logProb(model, { constrainedParams: { s: Array(3).fill(0.333333) }, jacobian: false });
    expectClose([rows[0].lp], [-3 * Math.log(3)], 1e-12);
    await expect(logProb(model, { constrainedParams: { s: [0.3, 0.3, 0.3] } })).rejects.toThrow("sum");
  });

  test("gives a density of zero as -Infinity, and names a rejected point", async () => {
    const model = await bind("parameters { real x; } model { x ~ uniform(-5, 5); 1 ~ normal(0, x); }");
    expect((await logProb(model, { unconstrainedParams: [6] })).rows[0].lp).toBe(-Infinity);
    const error = await logProb(model, { unconstrainedParams: [[1], [-1]] }).catch((error) => error);
    expect([error instanceof Rejection, error.message]).toEqual([true, expect.stringMatching(/^Point 2 of 2: normal/)]);
  });

  test("runs no generated quantities", async () => {
    const model = await bind("parameters { real x; } generated quantities { while (1) { } }");
    expect((await logProb(model, { unconstrainedParams: [0] })).rows[0].lp).toBe(0);
  });

  test.each([
    [{}, "either constrainedParams or unconstrainedParams"],
    [{ constrainedParams: { x: 1 }, unconstrainedParams: [0] }, "either constrainedParams or unconstrainedParams"],
    [{ unconstrainedParams: [1, 2] }, "has 2 values, but the model has 1 unconstrained parameter"],
    [
      { unconstrainedParams: [[1], ["2"]] },
      'Point 2 of 2: Unconstrained parameter 1 must be a finite number, but is "2"',
    ],
    [{ unconstrainedParams: [NaN] }, "must be a finite number, but is NaN"],
    [{ constrainedParams: [] }, "no point"],
    [{ constrainedParams: { y: 1 } }, "none for x"],
    [{ constrainedParams: { x: -1 } }, "x is -1"],
  ])("refuses %j", async (options, message) => {
    await expect(logProb(gamma, options as any)).rejects.toThrow(message);
  });
});

describe("the names of the unconstrained coordinates", () => {
  test("are CmdStan's for each structure", async () => {
    const model = await bind(`parameters {
      simplex[3] s; cov_matrix[2] c; sum_to_zero_matrix[3, 2] z; row_stochastic_matrix[2, 2] r;
      column_stochastic_matrix[2, 2] k; array[2] tuple(real, simplex[2]) t; vector[0] empty; complex w;
    }`);
    expect(getUnconstrainedNames(model).join(" ")).toBe(
      "s.1 s.2 c.1 c.2 c.3 z.1.1 z.2.1 r.1.1 r.2.1 k.1.1 k.1.2 t.1:1 t.1:2.1 t.2:1 t.2:2.1 w.real w.imag",
    );
  });

  test("are those of the elements that they set", async () => {
    const model = await bind(`parameters {
      array[2, 3] real a; array[2] matrix[2, 3] m; matrix[3, 2] n; array[2] complex_vector[2] z;
      array[2, 2] tuple(real, array[2] vector[2]) t;
    }`);
    const row = model.constrain(Array.from({ length: model.dimension }, (_, k) => k));
    const names = getUnconstrainedNames(model);
    expect([...row].map((coordinate) => names[coordinate])).toEqual(model.columns);
  });

  test("are distinct for every type, also in a compiled module", async () => {
    const model = await bind(EVERY_TYPE);
    const names = getUnconstrainedNames(model);
    expect([names.length, new Set(names).size]).toEqual([model.dimension, model.dimension]);
    expect(getUnconstrainedNames(compileForAnyData(EVERY_TYPE).bind({}))).toEqual(names);
  });
});
