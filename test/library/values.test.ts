import { describe, expect, test } from "vitest";
import { computeValueError, library, references, stanNames } from "./table.js";

describe("values agree with arbitrary precision", () => {
  test.each(Object.keys(references))("%s", (name) => {
    for (const row of references[name]) {
      const actual = library[name](...row[0]);
      expect
        .soft(computeValueError(name, actual, row), `${name}(${row[0]}) is ${actual}, not ${row[1]}`)
        .toBeLessThan(2e-14);
    }
  });
});

test("every function has a reference", () => {
  const exact = ["not_a_number", "positive_infinity", "negative_infinity", "is_nan", "is_inf"];
  expect(stanNames.filter((name) => !name.endsWith("_rng") && !(name in references)).sort()).toEqual(exact.sort());
});
