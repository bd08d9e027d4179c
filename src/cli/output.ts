// Results go to standard output, and all else to standard error, so that a pipe gets the result alone.
import type { Summary } from "../posterior/summary.js";
import { formatList } from "../support/format-text.js";
import { formatTruncatedTable } from "./terminal-table.js";

/** JSON has no NaN, which becomes null, and no infinities, which become strings. */
function toJsonValue(_name: string, value: unknown): unknown {
  if (value instanceof Float64Array) return [...value];
  return value === Infinity || value === -Infinity ? String(value) : value;
}

export const formatJson = (value: unknown, indent?: number): string => JSON.stringify(value, toJsonValue, indent);

export function printJson(value: unknown): void {
  console.log(formatJson(value, 2));
}

export function printNotes(notes: readonly string[]): void {
  for (const note of notes) console.error(`\n${note}`);
}

export function printWarnings(warnings: readonly { readonly message: string }[]): void {
  for (const { message } of warnings) console.error(`\nWarning: ${message}`);
}

/** `runFields` are added to the JSON output. `canTruncate` is true if the user named no variables. */
export function printSummary(
  summary: Summary,
  json: boolean | undefined,
  runFields: object,
  canTruncate = false,
): void {
  const { rows, leftOut, notes, warnings } = summary;
  const truncatedTable = canTruncate && !json && process.stdout.isTTY ? formatTruncatedTable(summary) : undefined;
  if (json) printJson({ ...runFields, rows, leftOut, notes, warnings });
  else console.log(truncatedTable ?? summary.table);
  if (truncatedTable) console.error("\nName a variable with --variable to see all of its rows.");
  if (leftOut.length > 0)
    console.error(
      `\nLeft out of the summary as too large, unless named by --variable: ${formatList(leftOut, Infinity)}.`,
    );
  printNotes(notes);
  printWarnings(warnings);
}
