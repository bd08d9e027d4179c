// Encodes a column's categories as integers from 1. It is done only on request, because their order, and which columns
// share them, cannot be inferred.
import {
  AmbiguousValue,
  describeValue,
  ENCODING_ADVICE,
  getValueOrigin,
  isList,
  isUndecodable,
  valueOrigins,
  type LabelColumnFilter,
} from "../../runtime/data/input-values.js";
import { normalizeColumnName } from "../../runtime/data/select.js";
import { parseFieldValue } from "../../runtime/data/table-rows.js";
import type { Values } from "../../runtime/model.js";
import { DataError } from "../../support/errors.js";
import { formatList } from "../../support/format-text.js";
import { suggestName } from "../../support/suggest-name.js";
import { formatFieldLocation, LabelReader, normalizeLabel, type Label } from "./labels.js";

export type { Label };

/** By column: the label of 1, of 2, and so on. */
export type Labels = Readonly<Record<string, readonly Label[]>>;

/** A column's name, or columns that share one numbering. Without `labels`, those that occur are numbered in sorted order. */
export type Category = string | { readonly columns: readonly string[]; readonly labels?: readonly Label[] };

type CategoryGroup = Exclude<Category, string>;

const toGroup = (category: Category): CategoryGroup =>
  typeof category === "string" ? { columns: [category] } : category;

export function selectLabelColumns(categories: readonly Category[] = []): LabelColumnFilter {
  const names = new Set(categories.flatMap((category) => toGroup(category).columns.map(normalizeColumnName)));
  return (name) => names.size > 0 && names.has(normalizeColumnName(name));
}

function findColumn(data: Values, name: string): [key: string, values: ArrayLike<unknown>] {
  const keys = Object.hasOwn(data, name)
    ? [name]
    : Object.keys(data).filter((key) => normalizeColumnName(key) === normalizeColumnName(name));
  const throwColumnError = (reason: string): never => {
    throw new DataError(`Cannot number the categories of ${name}: ${reason}`);
  };
  if (keys.length !== 1) {
    if (Object.keys(data).some(isUndecodable)) throwColumnError(`the data have no such column. ${ENCODING_ADVICE}`);
    const suggestion = keys[0] ?? suggestName(name, Object.keys(data));
    throwColumnError(
      `the data have no such column.${suggestion ? ` They do have ${JSON.stringify(suggestion)}.` : ""}`,
    );
  }
  const values = data[keys[0]];
  if (values instanceof AmbiguousValue) throwColumnError(`it ${values.reason}`);
  return [keys[0], isList(values) ? values : throwColumnError("it is not a column.")];
}

/** Sorts numeric labels by value, followed by text labels in natural order (G2 before G10). */
function sortLabels(labels: ReadonlySet<Label | undefined>, numericValues: ReadonlyMap<Label, number>): Label[] {
  const getValue = (label: Label): number | undefined => (typeof label === "number" ? label : numericValues.get(label));
  const definedLabels = [...labels].filter((label) => label !== undefined).sort();
  const numerals = definedLabels.filter((label) => getValue(label) !== undefined);
  const texts = definedLabels.filter((label) => getValue(label) === undefined).map(String);
  return [
    ...numerals.sort((a, b) => getValue(a)! - getValue(b)!),
    ...texts.sort(new Intl.Collator("en", { numeric: true }).compare),
  ];
}

/**
 * Throws if two labels differ only in case. That is ambiguous: "Elm" and "elm" may be one school, but "AA" and "Aa" two
 * genotypes.
 */
function checkCaseCollisions(labels: readonly Label[], columns: readonly string[]): void {
  const labelsByLowerCase = new Map<string, Label>();
  for (const label of labels.filter((label) => typeof label === "string")) {
    const collidingLabel = labelsByLowerCase.get(label.toLowerCase());
    if (collidingLabel !== undefined)
      throw new DataError(
        `The labels ${JSON.stringify(collidingLabel)} and ${JSON.stringify(label)} of ${formatList(columns)} differ only in case. Spell them alike, or if they are two categories, list all the labels.`,
      );
    labelsByLowerCase.set(label.toLowerCase(), label);
  }
}

/** The code of each label. An explicit label "2" also matches the number 2, unless "2.0" is a label too. */
function assignCodes(
  labels: readonly Label[],
  { columns, labels: explicitLabels }: CategoryGroup,
): Map<unknown, number> {
  const throwRepeated = (label: Label): never => {
    throw new DataError(`The labels of ${formatList(columns)} have ${JSON.stringify(label)} twice.`);
  };
  const codes = new Map<unknown, number>();
  labels.forEach((label, k) => (codes.has(label) ? throwRepeated(label) : codes.set(label, k + 1)));
  const texts = explicitLabels?.filter((label) => typeof label === "string") ?? [];
  for (const [form, group] of Map.groupBy(texts, (label) => parseFieldValue(normalizeLabel(label)))) {
    if (typeof form === "number" && group.length > 1) continue;
    if (group.length > 1 || (form !== group[0] && codes.has(form))) throwRepeated(group.at(-1)!);
    codes.set(form, codes.get(group[0])!);
  }
  return codes;
}

function encodeColumns(data: Record<string, unknown>, category: CategoryGroup): void {
  const columns = category.columns.map((name) => {
    const [key, values] = findColumn(data, name);
    return { name, key, values };
  });
  const reader = new LabelReader(columns, category.labels && new Set(category.labels));
  const columnLabels = columns.map((column) => Array.from(column.values, (_, row) => reader.read(column, row)));
  const labels = category.labels ?? sortLabels(new Set(columnLabels.flat()), reader.numericValues);
  if (!category.labels) checkCaseCollisions(labels, category.columns);
  const codes = assignCodes(labels, category);
  for (const [index, column] of columns.entries()) {
    const { name, key, values } = column;
    const origin = getValueOrigin(values);
    const encoded = columnLabels[index].map((label, row) => {
      if (label === undefined || codes.has(label)) return codes.get(label) ?? values[row];
      const location = formatFieldLocation(column, row);
      throw new DataError(`${name}[${row + 1}] is ${describeValue(label)}${location}, which is not among its labels.`);
    });
    if (origin) valueOrigins.set(encoded, { ...origin, texts: undefined });
    delete data[key];
    data[name] = Object.assign(encoded, { labels });
  }
}

/**
 * Each encoded column is renamed as `categories` spells it, and has the property `labels`, in the order of their codes.
 */
export function encodeCategories(data: Values, categories: readonly Category[] = []): Values {
  if (categories.length === 0) return data;
  const groups = categories.map(toGroup);
  const keys = groups.flatMap(({ columns }) => columns.map((name) => findColumn(data, name)[0]));
  const duplicate = keys.find((key, k) => keys.indexOf(key) < k);
  if (duplicate !== undefined) throw new DataError(`The categories of ${duplicate} are asked for twice.`);
  const encoded: Record<string, unknown> = Object.assign(Object.create(null), data);
  for (const group of groups) encodeColumns(encoded, group);
  return { ...encoded };
}
