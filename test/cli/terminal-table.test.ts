import { expect, test } from "vitest";
import { formatTruncatedTable } from "../../src/cli/terminal-table.js";
import type { SummaryRow } from "../../src/posterior/statistics/summary-row.js";
import { Summary } from "../../src/posterior/summary.js";

const STATISTICS = { mean: 0, mcse: 0.1, sd: 1, quantiles: { "50%": 0 }, essBulk: 9, essTail: 9, rhat: 1 };
const listElements = (name: string, count: number) => Array.from({ length: count }, (_, k) => `${name}[${k + 1}]`);
const getPrintedNames = (names: string[]) =>
  formatTruncatedTable(
    new Summary(
      names.map((name) => ({ name, ...STATISTICS }) as SummaryRow),
      [],
      [],
    ),
  )
    ?.split("\n")
    .slice(1)
    .map((line) => line.split("  ")[0]);

test("the longest variables are truncated only until the table is within its limit", () => {
  const kept = ["mu", ...listElements("a", 30)];
  expect(getPrintedNames([...kept, ...listElements("log_lik", 120), "z"])).toEqual([
    ...kept,
    ...listElements("log_lik", 3),
    "... 117 more",
    "z",
  ]);
  expect(getPrintedNames(listElements("a", 50))).toBeUndefined();
  expect(getPrintedNames(Array.from({ length: 80 }, (_, k) => `x${k}`))).toBeUndefined();
});
