// Selects each declared variable's value from the input.
import type { Values } from "../model.js";
import type { DataBlock, DataDeclaration } from "../../abi/data-block.js";
import { areValuesEqual, getOwnProperty, isList, getValueOrigin, valueOrigins, inferShape } from "./input-values.js";

/** Ignores case and separators in a header: "Sepal.Length" and "Sepal length" both match `sepal_length`. */
export const normalizeColumnName = (name: string): string => name.toLowerCase().replace(/[\s._-]+/g, "_");

/** Reads a variable that has no row dimension from a table whose rows all have the same value for it. */
function collapseRepeatedRows(value: unknown, { sizes, element }: DataDeclaration): unknown {
  const origin = getValueOrigin(value);
  const { locate } = origin ?? {};
  if (!origin || !locate || !isList(value) || value.length === 0) return value;
  if (inferShape(value).length !== sizes.length + Number(element === "complex") + 1) return value;
  // A single column y.1 is ambiguous: it could hold all of y.
  if (value.length > 1 && isList(value[0]) && value[0].length === 1) return value;
  if (!Array.prototype.every.call(value, (row) => areValuesEqual(row, value[0]))) return value;
  const row = isList(value[0]) ? Array.from(value[0]) : [value[0]];
  valueOrigins.set(row, { ...origin, locate: (indices) => locate([0, ...indices]) });
  return row;
}

export interface SelectedValues {
  readonly values: ReadonlyMap<string, unknown>;
  /** The input names that match no declaration. */
  readonly unusedNames: readonly string[];
}

export function selectValues(block: DataBlock, data: Values): SelectedValues {
  const unusedNames = new Set(Object.keys(data));
  for (const { name } of block) unusedNames.delete(name);
  const values = new Map<string, unknown>();
  for (const declaration of block) {
    const { name } = declaration;
    let value = getOwnProperty(data, name);
    // A single-letter name is case-sensitive: n is not N.
    if (value === undefined && name.length > 1) {
      const columns = [...unusedNames].filter(
        (key) => getValueOrigin(data[key])?.locate && normalizeColumnName(key) === normalizeColumnName(name),
      );
      const homonyms = block.filter((other) => normalizeColumnName(other.name) === normalizeColumnName(name));
      if (columns.length === 1 && homonyms.length === 1 && unusedNames.delete(columns[0])) value = data[columns[0]];
    }
    values.set(name, collapseRepeatedRows(value, declaration));
  }
  return { values, unusedNames: [...unusedNames] };
}
