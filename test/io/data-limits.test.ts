import { expect, test } from "vitest";
import { checkDelimiterCount } from "../../src/io/data/delimiter-count.js";
import { parseData } from "../../src/io/data/parse.js";

const EXCESSIVE_COUNT = 50_000_100;

test.each([
  ["JSON", "d.json", () => new TextEncoder().encode(`{"y": [${"1,".repeat(EXCESSIVE_COUNT)}1]}`)],
  ["an R dump", "d.R", () => `y <- c(${"1,".repeat(EXCESSIVE_COUNT)}1)`],
  ["a table lined up with spaces", "d.txt", () => `x  y\n${"1  2\n".repeat(EXCESSIVE_COUNT / 2)}`],
  ["a table with the rows of its matrix", "d.csv", () => `X.1,X.2\n${"1,2\n".repeat(2e7)}`],
])("too many values in %s are an error", (_, source, contents) =>
  expect(parseData(contents(), { source })).rejects.toThrow("more than 50 million values"),
);

test("delimiters are counted exactly, and a run of spaces as one", () => {
  const text = `é€${"1,2   3\n".repeat(7_000_001)}`;
  expect(checkDelimiterCount(text, ",\n", "d")).toBe(2 * 7_000_001);
  expect(checkDelimiterCount(new TextEncoder().encode(text), ",", "d")).toBe(7_000_001);
  expect(checkDelimiterCount(text, " \n", "d")).toBe(2 * 7_000_001);
});

test("too many columns are an error", () =>
  expect(parseData(`${"x,".repeat(250_000)}y\n1`, { format: "csv" })).rejects.toThrow("more than 250000 columns"));

test("a long table aligned with spaces keeps its quoted fields", async () => {
  const data = await parseData(`x   k note\n${'  1  2 "a  b"\n 20 2  "c  \nd"  \n'.repeat(20_000)}`, {
    source: "d.txt",
  });
  expect(data.x).toHaveLength(40_000);
  expect([new Set(data.x as number[]), new Set(data.note as string[])]).toEqual([
    new Set([1, 20]),
    new Set(["a  b", "c \nd"]),
  ]);
});
