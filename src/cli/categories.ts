// Parses --categories, and prints the integer code of each category.
import type { Category, Label, Labels } from "../io/data/categories.js";
import { formatExcerpt, getLabels } from "../runtime/data/input-values.js";
import type { Values } from "../runtime/model.js";
import { formatList } from "../support/format-text.js";
import { UsageError } from "./options.js";

const MAX_PRINTED_LABELS = 20;

const splitList = (list: string): string[] => list.split(",").map((item) => item.trim());

function parseLabels(list: string): Label[] | undefined {
  if (!list.startsWith("[")) return splitList(list);
  try {
    const labels: unknown[] = JSON.parse(list);
    return labels.every((label) => typeof label === "string" || typeof label === "number") ? labels : undefined;
  } catch {
    return undefined;
  }
}

/** Parses `a,b`, `a=low,high` or `a=["low","high"]`. */
export function parseCategory(argument: string): Category {
  const [, names, list] = /^([^=]*)(?:=(.*))?$/s.exec(argument)!;
  const [columns, labels] = [splitList(names), list === undefined ? undefined : parseLabels(list)];
  if (columns.includes("") || (list !== undefined && (!labels || labels.includes(""))))
    throw new UsageError(`--categories takes COLUMN, A,B, A=low,high or A=["low","high"], but is given ${argument}.`);
  return { columns, labels };
}

export const collectColumnLabels = (data: Values): Labels =>
  Object.fromEntries(
    Object.entries(data).flatMap(([name, value]) => (getLabels(value) ? [[name, getLabels(value) as Label[]]] : [])),
  );

export function printLabels(labels: Labels): void {
  for (const list of new Set(Object.values(labels))) {
    const names = Object.keys(labels).filter((name) => labels[name] === list);
    const entries = list.map((label, k) => `${k + 1} = "${formatExcerpt(String(label))}"`);
    console.error(`The categories of ${formatList(names)} are ${formatList(entries, MAX_PRINTED_LABELS)}.\n`);
  }
}
