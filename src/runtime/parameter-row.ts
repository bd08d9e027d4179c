// Converts a user's parameter values to the row of columns that generated code unconstrains.
import { DataError } from "../support/errors.js";
import { toDisplayName } from "./column-names.js";
import type { Model, Values } from "./model.js";
import { writeColumns } from "./column-values.js";

export const countParameterColumns = ({ variables, columns }: Model): number =>
  variables.find(({ block }) => block !== "parameters")?.firstColumn ?? columns.length;

export const createParameterError = (message: string): DataError =>
  new DataError(`The parameter values do not match the program: ${message}`);

/** With `isPartial`, the columns of a parameter that has no value are NaN. All others are finite. */
export function createParameterRow(model: Model, values: Values | Float64Array, isPartial: boolean): Float64Array {
  const row = new Float64Array(countParameterColumns(model)).fill(NaN);
  if (typeof values !== "object" || values === null || Array.isArray(values))
    throw createParameterError("they must be an object, with a property for each parameter.");
  const isRow = values instanceof Float64Array;
  if (isRow && values.length < row.length)
    throw createParameterError(`there are ${values.length}, but it needs ${row.length}.`);
  if (isRow) row.set(values.subarray(0, row.length));
  for (const { name, block, shape, firstColumn, columnCount } of model.variables) {
    if (block !== "parameters") break;
    if (!isRow) {
      if (!Object.hasOwn(values, name) || values[name] === undefined) {
        if (isPartial || columnCount === 0) continue;
        throw createParameterError(`there is none for ${name}.`);
      }
      try {
        writeColumns(values, [name], shape, row, [firstColumn]);
      } catch (error) {
        throw error instanceof DataError ? createParameterError(error.message.replace(/^In the data, /, "")) : error;
      }
    }
    for (let k = firstColumn; k < firstColumn + columnCount; k++)
      if (!Number.isFinite(row[k]))
        throw createParameterError(`${toDisplayName(model.columns[k])} is ${row[k]}, but must be finite.`);
  }
  return row;
}
