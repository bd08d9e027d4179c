// Finds a table's header row, below any title, comments or names of column groups.
import { DataError } from "../../../support/errors.js";
import { isNumeral } from "./column.js";
import { isBlank, type TableRecord } from "./records.js";

export interface Header extends TableRecord {
  /** The number of fields in the first row of data. */
  readonly rowWidth: number;
}

const countNonBlankFields = ({ fields }: TableRecord): number => fields.filter((field) => !isBlank(field)).length;

/** A comment, or the fence around a table that was copied from Markdown. */
export const isCommentRecord = (fields: readonly string[], width: number): boolean =>
  (fields.length !== width || width === 1) && /^(#(\s|$)|```)/.test(fields[0]);

/**
 * No row below the header is skipped as a title, so a wrong choice of header causes an error about missing variables.
 */
export function findHeader(sample: readonly TableRecord[], source: string): Header {
  const width = sample.findLast(({ fields }) => !isCommentRecord(fields, 1))?.fields.length ?? 1;
  const records = sample.filter(({ fields }) => !isCommentRecord(fields, width));
  if (records.length === 0) throw new DataError(`${source} holds no table.`);
  const maxFieldCount = Math.max(...records.map(countNonBlankFields));
  const firstDataIndex = records.findIndex(
    (record) => 2 * countNonBlankFields(record) > maxFieldCount && record.fields.some(isNumeral),
  );
  // Names may be numbers too, such as years, so the first row that has a number may be the header.
  const leadingRecords = firstDataIndex < 0 ? records : records.slice(0, firstDataIndex);
  const isTitle = (record: TableRecord): boolean => countNonBlankFields(record) === 1 && maxFieldCount > 2;
  const candidates = leadingRecords.every(isTitle) && firstDataIndex >= 0 ? [records[firstDataIndex]] : leadingRecords;

  // Prefers the record with the most non-blank fields; among equals, one after a blank line or a comment, and otherwise
  // the first.
  const scoreRecord = (record: TableRecord, k: number): number =>
    4 * countNonBlankFields(record) -
    2 * Number(record.fields[0].startsWith("#")) +
    Number(k > 0 && record.line > candidates[k - 1].line + 1);
  const scores = candidates.map(scoreRecord);
  const header = candidates[scores.indexOf(Math.max(...scores))];
  if (header.fields.every((field) => isBlank(field) || isNumeral(field)))
    throw new DataError(
      `${source}, line ${header.line}: the table starts with numbers. Add a first row that names each column, such as x,y.`,
    );
  const [first, ...rest] = header.fields.map((field) => field.trim());
  const rowWidth = (records[records.indexOf(header) + 1] ?? header).fields.length;
  // NumPy writes its header as a comment.
  return { fields: [first.replace(/^#\s+/, ""), ...rest], line: header.line, rowWidth };
}
