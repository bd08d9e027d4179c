// Converts named columns to variables. Columns X.1, X.2, ... or X[1], X[2], ... also form a matrix X, with one row for
// each row of the table.
import { formatList } from "../../support/format-text.js";
import type { Values } from "../model.js";
import { AmbiguousValue, valueOrigins, formatExcerpt, type ValueOrigin } from "./input-values.js";
import { checkValueCount, countNestedLists } from "./limits.js";
import { countElements } from "./read-dense.js";

export interface NamedColumn {
  readonly name: string;
  /** One-based. */
  readonly columnNumber: number;
  readonly values: readonly unknown[] | AmbiguousValue;
  readonly texts?: ValueOrigin["texts"];
}

interface IndexedColumn extends NamedColumn {
  readonly indices: readonly number[];
}

const INDEXED_NAME_PATTERN = /^([a-z]\w*)((?:\.\d+){1,8}|\[ *\d+ *(?:, *\d+ *){0,7}\])$/i;

function groupByVariable(columns: readonly NamedColumn[]): Map<string, IndexedColumn[]> {
  const groups = new Map<string, IndexedColumn[]>();
  const addToGroup = (name: string, indexedColumn: IndexedColumn): unknown =>
    groups.get(name)?.push(indexedColumn) ?? groups.set(name, [indexedColumn]);
  for (const column of columns) {
    if (column.name !== "") addToGroup(column.name, { ...column, indices: [] });
    const [, variableName, indices] = INDEXED_NAME_PATTERN.exec(column.name) ?? [];
    if (variableName) addToGroup(variableName, { ...column, indices: indices.match(/\d+/g)!.map(Number) });
  }
  return groups;
}

const computeOffset = (indices: readonly number[], sizes: readonly number[]): number =>
  sizes.reduce((offset, size, axis) => offset * size + (indices[axis] ?? 0), 0);

/**
 * Returns `group` ordered with the last index varying fastest, or undefined unless each element has exactly one column.
 */
function orderByIndices(group: readonly IndexedColumn[], sizes: readonly number[]): IndexedColumn[] | undefined {
  if (countElements(sizes) !== group.length) return undefined;
  const ordered = new Array<IndexedColumn>(group.length);
  for (const indexedColumn of group) {
    const offset = computeOffset(
      indexedColumn.indices.map((index) => index - 1),
      sizes,
    );
    if (indexedColumn.indices.length !== sizes.length || indexedColumn.indices.includes(0) || ordered[offset])
      return undefined;
    ordered[offset] = indexedColumn;
  }
  return ordered;
}

function buildRows(columns: readonly (readonly unknown[])[], sizes: readonly number[]): unknown[] {
  const buildList = (row: number, axis: number, offset: number): unknown[] => {
    const list = new Array<unknown>(sizes[axis]);
    const start = offset * list.length;
    if (axis === sizes.length - 1) for (let k = 0; k < list.length; k++) list[k] = columns[start + k][row];
    else for (let k = 0; k < list.length; k++) list[k] = buildList(row, axis + 1, start + k);
    return list;
  };
  return columns[0].map((_, row) => buildList(row, 0, 0));
}

/** `formatLocation` formats a field's location from its zero-based row index and its one-based column number. */
export function convertColumnsToVariables(
  columns: readonly NamedColumn[],
  rowCount: number,
  source: string,
  formatLocation: (row: number, column: number) => string,
): Values {
  let listCount = 0;
  const convertGroup = (group: readonly IndexedColumn[]): unknown => {
    const sizes = group[0].indices.map((_, axis) =>
      group.reduce((max, { indices }) => Math.max(max, indices[axis] ?? 0), 0),
    );
    const ordered = orderByIndices(group, sizes);
    if (!ordered) {
      const names = group.map(({ name, columnNumber }) => `${formatExcerpt(name)} (column ${columnNumber})`);
      const rule = "Keep one column of that name, or number a matrix's columns from 1, each once and with no gap.";
      return new AmbiguousValue(`is ambiguous in ${source}, which has ${formatList(names, 5)}. ${rule}`);
    }
    const columnValues = ordered.map((indexedColumn) => indexedColumn.values);
    const ambiguous = columnValues.find((column) => column instanceof AmbiguousValue);
    if (ambiguous) return ambiguous;
    checkValueCount((listCount += countNestedLists([rowCount, ...sizes])) + rowCount * columns.length, source);
    const value = sizes.length === 0 ? columnValues[0] : buildRows(columnValues as unknown[][], sizes);
    const columnNumbers = ordered.map(({ columnNumber }) => columnNumber);
    const locate = ([row = 0, ...indices]: readonly number[]): string =>
      formatLocation(row, columnNumbers[computeOffset(indices, sizes)]);
    valueOrigins.set(value, { source, locate, texts: sizes.length === 0 ? ordered[0].texts : undefined });
    return value;
  };
  return Object.fromEntries(Array.from(groupByVariable(columns), ([name, group]) => [name, convertGroup(group)]));
}
