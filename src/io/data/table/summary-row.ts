// Finds a row that summarises the others, which must not be read as an observation.
import { isMissing } from "../../../runtime/data/input-values.js";
import type { Field } from "./column.js";

const SUMMARY_LABEL = /^((grand |sub)?totals?|sum|mean|average):?$/i;

/** The number of additions that must match: those of 5 values in one column, or of 3 in each of two. */
const MIN_ADDITION_COUNT = 4;
/** Relative. It allows for floating-point error, and for sums saved with 10 significant digits. */
const SUM_TOLERANCE = 1e-9;

export interface SummaryRow {
  readonly row: number;
  readonly reason: string;
}

type Fields = readonly Field[];

const isUniqueText = (fields: Fields, row: number): boolean =>
  typeof fields[row] === "string" && fields.indexOf(fields[row]) === fields.lastIndexOf(fields[row]);

/**
 * The number of additions by which the other fields sum to `fields[row]`, or 0 if they do not, or do so only by
 * cancellation.
 */
function countAdditions(fields: Fields, row: number): number {
  const total = fields[row] as number;
  let [sum, termCount] = [0, 0];
  for (let index = 0; index < fields.length; index++) {
    const field = fields[index];
    if (index === row || field === 0 || isMissing(field)) continue;
    if (typeof field !== "number" || Math.abs(field) >= Math.abs(total)) return 0;
    sum += field;
    termCount++;
  }
  return Math.abs(sum - total) < SUM_TOLERANCE * Math.abs(total) ? termCount - 1 : 0;
}

/**
 * A test that needs no keywords: `row` has a unique label, and in at least half of its numeric columns it is the sum of
 * the other rows.
 */
function isRowOfSums(columns: readonly Fields[], row: number): boolean {
  const counts = columns
    .filter((fields) => typeof fields[row] === "number")
    .map((fields) => countAdditions(fields, row));
  return (
    counts.reduce((sum, count) => sum + count, 0) >= MIN_ADDITION_COUNT &&
    2 * counts.filter((count) => count > 0).length >= counts.length &&
    columns.some((fields) => isUniqueText(fields, row))
  );
}

export function findSummaryRow(columns: readonly Fields[], rowCount: number): SummaryRow | undefined {
  if (rowCount < 2) return undefined;
  const last = rowCount - 1;
  const labeledColumn = columns.find(
    (fields) => SUMMARY_LABEL.test(String(fields[last])) && isUniqueText(fields, last),
  );
  if (labeledColumn)
    return {
      row: last,
      reason: `"${labeledColumn[last]}" marks a row that sums up the others. Delete it, or if it is data, rename it`,
    };
  const row = [last, 0].find((candidate) => isRowOfSums(columns, candidate));
  const reason =
    "this is a total row: its numbers are the sums of the other rows. Delete it, or if it is data, move it between two other rows";
  return row === undefined ? undefined : { row, reason };
}
