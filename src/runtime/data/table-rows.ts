// A list of row objects, as d3.csv or a JSON API gives it, read as a table.
import { DataError } from "../../support/errors.js";
import { capitalize } from "../../support/format-text.js";
import type { Values } from "../model.js";
import { convertColumnsToVariables } from "./table-columns.js";
import {
  describeValue,
  getOwnProperty,
  isRecord,
  parseNumericKeyword,
  type FieldText,
  type LabelColumnFilter,
} from "./input-values.js";
import { checkColumnCount, checkValueCount } from "./limits.js";

const DECIMAL_PATTERN = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** CSV libraries return every field as a string. */
export function parseFieldValue(field: unknown): unknown {
  if (typeof field !== "string") return field;
  const text = field.trim();
  if (!DECIMAL_PATTERN.test(text)) return parseNumericKeyword(text) ?? text;
  const number = Number(text);
  return Number.isFinite(number) ? number : text;
}

export const isRowList = (data: unknown): data is readonly unknown[] => Array.isArray(data) && isRecord(data[0]);

function convertRowsToVariables(rows: readonly unknown[], source: string, isLabelColumn?: LabelColumnFilter): Values {
  const columns = new Map<string, unknown[]>();
  for (let k = 0; k < rows.length; k++) {
    const row = rows[k];
    if (!isRecord(row))
      throw new DataError(`Row ${k + 1} of ${source} is ${describeValue(row)}, but must be an object like the first.`);
    for (const name of Object.keys(row)) {
      let values = columns.get(name);
      if (!values) {
        checkColumnCount(columns.size + 1, source);
        checkValueCount((columns.size + 1) * rows.length, source);
        // Null, like a missing value, where a row lacks the key.
        columns.set(name, (values = new Array<unknown>(rows.length).fill(null)));
      }
      values[k] = parseFieldValue(row[name]);
    }
  }
  const getTexts = (name: string): (FieldText | undefined)[] =>
    rows.map((row) => {
      const field = getOwnProperty(row, name);
      return typeof field === "string" ? { text: field.trim(), isQuoted: true } : undefined;
    });
  const namedColumns = Array.from(columns, ([name, values], k) => ({
    name: name.trim(),
    columnNumber: k + 1,
    values,
    texts: isLabelColumn?.(name.trim()) ? getTexts(name) : undefined,
  }));
  return convertColumnsToVariables(namedColumns, rows.length, source, (row) => `row ${row + 1}`);
}

/** Accepts an object with a property for each variable, or a list of rows. `subject` names `data` in messages. */
export function toVariables(data: unknown, subject: string, isLabelColumn?: LabelColumnFilter): Values {
  if (isRowList(data)) return convertRowsToVariables(data, subject, isLabelColumn);
  if (isRecord(data) && !(data instanceof Promise)) return data;
  const advice = data instanceof Promise ? " Is an await missing?" : "";
  throw new DataError(
    `${capitalize(subject)} must be an object with a property for each variable, or a list of one object for each row.${advice}`,
  );
}
