// The compiled library against arbitrary precision, at arguments from 1e-200 to 1e200.
import { describe, expect, test } from "vitest";
import { expectClose } from "../stan.js";
import { evaluateRows } from "./evaluate.js";
import { computeErrorScale, readFixture, type Row } from "./table.js";

const TOLERANCE = 1e-11;
/** A smaller change of the value is lost to underflow. */
const MIN_MAGNITUDE = 1e-280;

describe.each([false, true])("with optimise: %s", (optimise) => {
  test.each(Object.entries<Row[]>(readFixture("extremes.json")))("%s", async (name, rows) => {
    const results = await evaluateRows(name, rows, { optimise });
    rows.forEach((row, i) => {
      const [args, value, partials] = row;
      // A log density or lchoose is a sum of terms, so its error is absolute even where the sum is near zero.
      const size = computeErrorScale(name, row) + (/_lp[dm]f$|^lchoose$/.test(name) ? 1 : MIN_MAGNITUDE);
      const compare = (label: string, actual: number, expected: number, floor: number) =>
        expect
          .soft(Math.abs(actual - expected), `${label} of ${name}(${args}) is ${actual}, not ${expected}`)
          .toBeLessThanOrEqual(TOLERANCE * (Math.abs(expected) + floor + MIN_MAGNITUDE));
      compare("the value", results[i][1], value, size);
      partials.forEach((partial, j) => {
        if (partial !== null) compare(`partial ${j + 1}`, results[i][2][j]!, partial, size / (Math.abs(args[j]) || 1));
      });
    });
  });
});

test("the skew normal of a huge shape is the half-normal, with a lower tail of 1 / (pi shape) at the location", async () => {
  const mass = 0.6826894921370859;
  const hazard = Math.sqrt(2 / Math.PI / Math.E) / mass;
  const rows: Row[] = [
    [[1, 0, 1, 1e200], Math.log(mass), [hazard, -hazard, -hazard, 0]],
    [[0, 0, 1, 1e200], -Math.log(Math.PI * 1e200), [1e200, -1e200, 0, 0].map((x) => x * Math.sqrt(Math.PI / 2))],
  ];
  const results = await evaluateRows("skew_normal_lcdf", rows);
  expectClose(results.flat(2) as number[], rows.flat(2) as number[], 1e-12);
});
