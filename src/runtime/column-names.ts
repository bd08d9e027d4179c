// A column has two notations: "theta.1.2" in a CSV, and "theta[1,2]" for display. The components of a tuple or a
// complex number follow as in CmdStan: "pair:1", "z.real".
import { StantsError } from "../support/errors.js";

export const toDisplayName = (column: string): string =>
  column.replace(/(?:\.\d+)+(?=$|[.:])/g, (indices) => `[${indices.slice(1).replaceAll(".", ",")}]`);

/** Converts a name in either notation to CSV notation. */
export const toColumnName = (name: string): string => name.replace(/[\]\s]/g, "").replace(/[[,]/g, ".");

export const getVariableName = (column: string): string => column.replace(/[.:].*/, "");

/** Stan reserves names that end in two underscores for its algorithms. */
export const isSamplerColumn = (column: string): boolean => column.endsWith("__");

export function filterColumns(columns: readonly string[], predicate: (column: string) => boolean): Int32Array {
  return Int32Array.from(columns.keys()).filter((index) => predicate(columns[index]));
}

export function selectColumnsExcluding(columns: readonly string[], variables: readonly string[]): Int32Array {
  const excluded = new Set(variables);
  return filterColumns(columns, (column) => excluded.size === 0 || !excluded.has(getVariableName(column)));
}

/** Returns the indices of the columns of a variable, or of an element or component of one. */
export function selectColumns(columns: readonly string[], name: string): Int32Array {
  const prefix = toColumnName(name);
  const selected = filterColumns(
    columns,
    (column) => column.startsWith(prefix) && /^$|^[.:]/.test(column.slice(prefix.length)),
  );
  if (selected.length > 0) return selected;
  if (columns.some((column) => getVariableName(column) === getVariableName(prefix)))
    throw new StantsError(`There is no ${name}: ${describeElements(columns, getVariableName(prefix))}.`);
  const variables = [...new Set(columns.filter((column) => !isSamplerColumn(column)).map(getVariableName))];
  throw new StantsError(`There is no variable "${name}". The variables are: ${variables.join(", ") || "none"}.`);
}

export function describeElements(columns: readonly string[], name: string): string {
  const selected = selectColumns(columns, name);
  const [first, last] = [selected[0], selected[selected.length - 1]].map((index) => toDisplayName(columns[index]));
  return first === name ? `${name} is a single value` : `${name} runs from ${first} to ${last}`;
}
