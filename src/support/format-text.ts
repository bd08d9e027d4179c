// Formats tables, numbers and lists for messages and terminal output.

/** The first column is aligned left, and the others right. */
export function formatTable(rows: readonly (readonly string[])[]): string {
  const widths = rows[0].map((_, column) => rows.reduce((maxWidth, row) => Math.max(maxWidth, row[column].length), 0));
  const padField = (field: string, column: number): string =>
    column === 0 ? field.padEnd(widths[0]) : field.padStart(widths[column]);
  return rows.map((row) => row.map(padField).join("  ").trimEnd()).join("\n");
}

/** Formats `value` with `decimals` decimal places, or in exponent form if that would be long. NaN is a dash. */
export function formatNumber(value: number, decimals: number): string {
  if (Number.isNaN(value)) return "-";
  if (value === 0 && decimals > 8) return "0";
  if (decimals <= 8 && Math.abs(value) < 1e10) return value.toFixed(Math.max(decimals, 0)).replace(/^-(?=[0.]*$)/, "");
  const digits = Math.floor(Math.log10(Math.abs(value))) + decimals;
  return value.toExponential(Math.min(Math.max(digits, 0), 15));
}

/** The decimal places that show `digits` significant digits of `scale`. */
export const getDecimalCount = (scale: number, digits: number): number =>
  Number.isFinite(scale) && scale !== 0 ? digits - 1 - Math.floor(Math.log10(Math.abs(scale))) : 0;

export const formatCount = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Such as "a, b, c and 5 more". */
export function formatList(names: readonly (string | number)[], maxCount = 3): string {
  const items = names.length > maxCount + 1 ? [...names.slice(0, maxCount), `${names.length - maxCount} more`] : names;
  return items.length > 1 ? `${items.slice(0, -1).join(", ")} and ${items.at(-1)}` : items.join("");
}

/** Such as "3 of 4000 draws (0.075%)". */
export const formatProportion = (count: number, total: number, noun: string): string =>
  `${count} of ${formatCount(total, noun)} (${roundSignificant((100 * count) / total, count > 0.9 * total ? 4 : 2)}%)`;

/** Such as "chain 2" or "chains 1 and 3". `chainIndices` index `chainNumbers`. */
export function formatChainList(chainIndices: readonly number[], chainNumbers: readonly number[]): string {
  const selected = chainIndices.map((chain) => chainNumbers[chain]).sort((a, b) => a - b);
  return `${selected.length > 1 ? "chains" : "chain"} ${formatList(selected, 8)}`;
}

export const capitalize = (text: string): string => text[0].toUpperCase() + text.slice(1);

/** To significant digits, with no trailing zeros. */
export const roundSignificant = (value: number, digits = 2): number => Number(value.toPrecision(digits));
