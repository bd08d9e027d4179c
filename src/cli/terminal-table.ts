// Truncates a summary for a terminal, where a long log_lik would scroll the parameters off the screen.
import { formatSummaryRow, type Summary } from "../posterior/summary.js";
import { getVariableName, toColumnName } from "../runtime/column-names.js";
import { formatTable } from "../support/format-text.js";

const MAX_ROW_COUNT = 50;
const RETAINED_ROW_COUNT = 3;

/**
 * Truncates the longest variables to `RETAINED_ROW_COUNT` rows each, until the table has at most `MAX_ROW_COUNT`.
 * Undefined if no variable is truncated.
 */
export function formatTruncatedTable({ heading, rows }: Summary): string | undefined {
  const variables = rows.map(({ name }) => getVariableName(toColumnName(name)));
  const counts = new Map<string, number>();
  for (const variable of variables) counts.set(variable, (counts.get(variable) ?? 0) + 1);
  const visitedCounts = new Map<string, number>();
  let rowCount = rows.length;
  for (const [variable, count] of [...counts].sort((a, b) => b[1] - a[1])) {
    if (rowCount <= MAX_ROW_COUNT || count <= 3 * RETAINED_ROW_COUNT) break;
    visitedCounts.set(variable, 0);
    rowCount -= count - RETAINED_ROW_COUNT - 1;
  }
  if (visitedCounts.size === 0) return undefined;
  const tableRows = rows.flatMap((row, k) => {
    const visitedCount = visitedCounts.get(variables[k]);
    if (visitedCount !== undefined) visitedCounts.set(variables[k], visitedCount + 1);
    if (visitedCount === undefined || visitedCount < RETAINED_ROW_COUNT) return [formatSummaryRow(row)];
    return visitedCount > RETAINED_ROW_COUNT
      ? []
      : [heading.map((_, column) => (column > 0 ? "" : `... ${counts.get(variables[k])! - visitedCount} more`))];
  });
  return formatTable([heading, ...tableRows]);
}
