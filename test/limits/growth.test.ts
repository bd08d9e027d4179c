import { expect, test } from "vitest";
import { bind, computeGradient } from "../stan.js";
import { createDoublingCalls, createRepeatedCalls } from "./program-generators.js";

test("calls that would double at each of 60 levels", async () => {
  expect(computeGradient(await bind(createDoublingCalls(60)), [0.5])).toEqual({
    lp: Math.sin(0.5),
    gradient: [Math.cos(0.5)],
  });
});

test("a function stops being inlined when the budget is used", async () => {
  const [fewer, more] = await Promise.all([100, 400].map((calls) => bind(createRepeatedCalls(calls))));
  expect(more.serialized.code.length).toBeLessThan(1.5 * fewer.serialized.code.length);
  const f = (x: number) => Array.from({ length: 200 }).reduce((y: number) => Math.sin(y) + x, x);
  const expected = Array.from({ length: 400 }, (_, i) => f(1.5 + i)).reduce((a, b) => a + b);
  expect(more.logDensity([0.5])).toBeCloseTo(expected, 7);
});

test.each(["parameters", "generated quantities"])(
  "a draw of too many %s fails before its column names are generated",
  (block) =>
    expect(bind(`data { int N; } ${block} { vector[N] x; }`, { N: 1e8 })).rejects.toThrow(
      "With x, a draw would have 100000000 values, but the limit is 10000000.",
    ),
);

test("a draw's variables count together, and the error has no empty location", () =>
  expect(bind("generated quantities { vector[9000000] g; vector[2000000] h; }")).rejects.toThrow(
    /With h, a draw would have 11000000 values, but the limit is 10000000\.$/,
  ));

test("an empty variable has no columns to name, whatever its other sizes", async () => {
  expect((await bind("generated quantities { array[2000000000, 0] real x; }")).columns).toEqual([]);
});
