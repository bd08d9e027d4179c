// Reads the label of each field in a column of categories. Two labels are never merged by a lossy conversion.
import {
  describeValue,
  ENCODING_ADVICE,
  getValueOrigin,
  isMissing,
  isUndecodable,
  type FieldText,
} from "../../runtime/data/input-values.js";
import { DataError } from "../../support/errors.js";

export type Label = string | number;

export interface LabelColumn {
  readonly name: string;
  readonly values: ArrayLike<unknown>;
}

/** Removes invisible differences: Unicode normal form, typographic quotes and dashes, and white space. */
export const normalizeLabel = (text: string): string =>
  text
    .normalize()
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[\u2010-\u2015−]/g, "-")
    .replace(/[\0\u200B\uFEFF]/g, "")
    .replace(/\s+/g, " ")
    .trim();

export function formatFieldLocation({ values }: LabelColumn, row: number): string {
  const origin = getValueOrigin(values);
  return origin ? ` (${origin.source}${origin.locate ? `, ${origin.locate([row])}` : ""})` : "";
}

const getFieldText = ({ values }: LabelColumn, row: number): FieldText =>
  getValueOrigin(values)?.texts?.[row] ?? { text: String(values[row]), isQuoted: false };

/** Equal for texts that are certainly one label, such as 2 and 2.0, or TRUE and true. */
const canonicalizeLabelText = (text: string): string =>
  normalizeLabel(text)
    .toLowerCase()
    .replace(/[.,]0*$/, "");

/** The texts in the columns that parse to one number. */
interface NumberTexts {
  readonly texts: Set<string>;
  isAlwaysQuoted: boolean;
}

/** For columns that share one numbering. */
export class LabelReader {
  /** The value of each text label that was read as a number, by which it is sorted. */
  readonly numericValues = new Map<Label, number>();
  private readonly textsByNumber = new Map<number, NumberTexts>();
  /** True if a quoted field, such as "1.10" or "007", is not the canonical text of its number. Then labels are text. */
  private isTextual = false;
  private readonly normalizedTexts = new Map<string, string>();

  constructor(
    columns: readonly LabelColumn[],
    private readonly explicitLabels: ReadonlySet<unknown> | undefined,
  ) {
    for (const column of columns)
      for (let row = 0; row < column.values.length; row++) {
        const value = column.values[row];
        if (typeof value !== "number" || Number.isNaN(value)) continue;
        const { text, isQuoted } = getFieldText(column, row);
        const numberTexts = this.textsByNumber.getOrInsertComputed(value, () => ({
          texts: new Set(),
          isAlwaysQuoted: true,
        }));
        numberTexts.texts.add(text);
        numberTexts.isAlwaysQuoted &&= isQuoted;
        this.isTextual ||= isQuoted && (text !== String(value) || Math.abs(value) > Number.MAX_SAFE_INTEGER);
      }
  }

  /** Undefined for a missing value, which `bind` reports if the program uses it. */
  read(column: LabelColumn, row: number): Label | undefined {
    const value = column.values[row];
    if (isUndecodable(value))
      throw new DataError(
        `${column.name}[${row + 1}] is ${describeValue(value)}${formatFieldLocation(column, row)}, so it cannot be distinguished from other labels. ${ENCODING_ADVICE}`,
      );
    if (typeof value === "number") return this.readNumber(value, column, row);
    // An explicit label is a category even if it looks like a missing value, as "NA" does for North America.
    if (this.explicitLabels?.has(value)) return value as Label;
    if (isMissing(value)) return undefined;
    if (typeof value === "string") return this.normalizedTexts.getOrInsertComputed(value, normalizeLabel);
    if (typeof value === "boolean") return Number(value);
    throw new DataError(`Cannot number the categories of ${column.name}: it holds ${describeValue(value)}.`);
  }

  private readNumber(value: number, column: LabelColumn, row: number): Label | undefined {
    const { text, isQuoted } = getFieldText(column, row);
    if (this.explicitLabels?.has(text)) return text;
    if (Number.isNaN(value)) return undefined;
    const { texts, isAlwaysQuoted } = this.textsByNumber.get(value)!;
    if (!isQuoted && Math.abs(value) > Number.MAX_SAFE_INTEGER)
      throw new DataError(
        `Cannot number the categories of ${column.name}: it holds ${value}, which is too large to be distinguished from adjacent integers. Put the labels in quotes.`,
      );
    if (this.explicitLabels) return isAlwaysQuoted && texts.size > 1 ? text : value;

    const [firstText] = texts;
    if (!isAlwaysQuoted && text !== firstText && canonicalizeLabelText(text) !== canonicalizeLabelText(firstText))
      throw new DataError(
        `${column.name}[${row + 1}] is ${text}${formatFieldLocation(column, row)}, and an earlier label is ${firstText}. As numbers they are one category, and as text two. Spell them alike, put the labels in quotes, or list all the labels.`,
      );
    if (!this.isTextual) return value;
    const label = isAlwaysQuoted ? text : firstText;
    this.numericValues.set(label, value);
    return label;
  }
}
