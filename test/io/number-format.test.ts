import { expect, test } from "vitest";
import { formatGeneral, formatRounded } from "../../src/io/number-format.js";
import { CsvBuffer } from "../../src/io/run/csv-buffer.js";
import { Rng } from "../../src/math/random/rng.js";

test.each([
  [0, "0"],
  [100000, "100000"],
  [999999.7, "1e+06"],
  [2 * Math.PI, "6.28319"],
  [-0.0001, "-0.0001"],
  [1.25e-5, "1.25e-05"],
  [1e-300, "1e-300"],
  [-Infinity, "-inf"],
])("formatGeneral(%d) is %s", (value, text) => expect(formatGeneral(value)).toBe(text));

test("formatRounded leaves integers exact", () =>
  expect([123456789, 1234.5, 1.26e-9, NaN].map((value) => formatRounded(value, 2))).toEqual([
    "123456789",
    "1200",
    "1.3e-9",
    "nan",
  ]));

test.each([1, 2, 6, 8, 9, 12, 16])(
  "a CSV's rows have the text of formatRounded at %i digits, near ties and powers of ten too",
  (digits) => {
    const rng = new Rng(digits);
    const values = [
      0,
      -0,
      NaN,
      -Infinity,
      1e9,
      999999999,
      999999999.7,
      2 ** 53,
      -Number.MAX_VALUE,
      -1.2345678901234567e-6,
    ];
    for (let trial = 0; trial < 5000; trial++) {
      const scale = Number(`1e${Math.floor(22 * rng.uniform() - 10)}`);
      const random = (2 * rng.uniform() - 1) * scale;
      const tie = Number(random.toExponential(digits - 1).replace("e", digits === 1 ? ".5e" : "5e"));
      values.push(random, Math.round(random), tie, scale, scale * (1 - 2 ** -53), scale * (1 + 2 ** -52));
    }
    const buffer = new CsvBuffer(digits);
    buffer.appendText("# é\n");
    buffer.appendRow(Float64Array.from(values));
    const [comment, row, end] = String(buffer.drain()).split("\n");
    expect([comment, end]).toEqual(["# é", ""]);
    expect(row.split(",")).toEqual(values.map((value) => formatRounded(value, digits)));
  },
);
