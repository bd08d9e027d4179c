// Long lists that the command reads into flat arrays.
import { expect, test } from "vitest";
import { formatData } from "../../src/io/data/format.js";
import { parseData } from "../../src/io/data/parse.js";
import { compile } from "../../src/platform/node/compile.js";
import { DenseArray } from "../../src/runtime/data/input-values.js";

const N = 12_000;
const formatRows = (formatRow: (k: number) => string) => `[${Array.from({ length: N }, (_, k) => formatRow(k))}]`;
const program = await compile("data { int N; int K; matrix[N, K] X; array[N] int<upper=5> y; }");
const X = formatRows((k) => `[${k / 7}, -Inf]`);
const y = formatRows((k) => (k ? String(k % 3) : "-0"));

test("long rectangular lists are packed", async () => {
  const data = await parseData(`{"X": ${X}, "short": [1, 2]}`, { packed: true });
  expect(data.X).toBeInstanceOf(DenseArray);
  expect(data.short).toEqual([1, 2]);
});

test.each([
  ["clean data", X, y, /"K": 2/],
  ["a ragged matrix", formatRows((k) => (k === 9000 ? "[1]" : "[1, 2]")), y, /X\[9001\]/],
  ["a number among rows", formatRows((k) => (k === 9000 ? "1" : "[1, 2]")), y, /X\[9001\]/],
  ["a list among numbers", X, formatRows((k) => (k === 9000 ? "[1]" : "1")), /y\[9001\]/],
  ["a fraction for an int", X, formatRows((k) => (k === 9000 ? "1.5" : "1")), /y\[9001\] is 1.5/],
  ["a value out of bounds", X, formatRows((k) => (k === 9000 ? "6" : "1")), /y\[9001\] is 6/],
  ["the wrong rank", X, X, /y has shape/],
  ["a missing bracket", X, y.slice(0, -1), /data:1:/],
])("%s reads as it does unpacked", async (_, X, y, expected) => {
  const parseText = (packed: boolean) =>
    parseData(`{"X": ${X}, "y": ${y}}`, { packed })
      .then((data) => formatData(program, data))
      .catch((error) => error.message);
  expect(await parseText(true)).toBe(await parseText(false));
  expect(await parseText(true)).toMatch(expected);
});
