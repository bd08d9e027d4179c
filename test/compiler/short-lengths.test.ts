// Loops whose rows have local vectors of a length that the data decide.
import { expect, test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { computeGradient, expectClose } from "../stan.js";

const createSource = (length: string) => `data { int N; array[8] int steps; array[N] int item; array[N] int y; }
transformed data { int most = max(steps); }
parameters { vector[N] ability; vector[8] difficulty; }
model {
  for (n in 1:N) {
    vector[${length} + 1] logits = append_row(0, cumulative_sum(ability[n] - head(difficulty, ${length})));
    target += categorical_lpmf(y[n] + 1 | softmax(logits));
  }
}`;
const N = 41;
const item = Array.from({ length: N }, (_, n) => 1 + ((5 * n) % 8));
const q = Array.from({ length: N + 8 }, (_, k) => Math.sin(k * k));
const createData = (steps: number[]) => ({ steps, item, y: item.map((k, n) => n % (steps[k - 1] + 1)) });
const STEP_COUNTS = [[0, 1, 2, 3, 4, 5, 6, 7], [1, 1, 2, 2, 4, 4, 3, 3], ...[0, 1, 4, 5].map((k) => Array(8).fill(k))];

test.each(["steps[item[n]]", "most"])("the length %s gives the reference form's gradient", async (length) => {
  const programs = [await compile(createSource(length)), await compile(createSource(length), { optimise: false })];
  for (const steps of STEP_COUNTS) {
    const [actual, expected] = programs.map((program) => computeGradient(program.bind(createData(steps)), q));
    expectClose([actual.lp, ...actual.gradient], [expected.lp, ...expected.gradient], 1e-12, steps.join());
  }
});

test("an invalid row is reported, whatever its length", async () => {
  const program = await compile(createSource("steps[item[n]]"));
  const data = createData(STEP_COUNTS[1]);
  const evaluate = (changes: object) => () => computeGradient(program.bind({ ...data, ...changes }), q);
  for (const index of [0, 9, 2 ** 30]) expect(evaluate({ item: item.with(7, index) })).toThrow(`index ${index} is out`);
  expect(evaluate({ y: data.y.with(7, 6) })).toThrow(/variate is 7/);
  expect(evaluate({ steps: data.steps.with(2, 9) })).toThrow(/head/);
});
