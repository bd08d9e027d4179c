// A CSV that a chain extends, and that a checkpoint can truncate: its draws, or its latent dynamics.
import { dirname } from "node:path";
import { AppendOnlyFile, runStorageAction } from "../../io/run/append-only-file.js";
import type { FilePrefix } from "../../io/run/checkpoint-schema.js";
import { ChainCsvBuffer } from "../../io/run/csv-buffer.js";
import { createDirectory } from "../../io/run/durable-files.js";
import { selectColumnsExcluding } from "../../runtime/column-names.js";

export interface CsvLayout {
  /** The text before the column names. */
  readonly comments: string;
  /** The names of a row's values. */
  readonly columns: readonly string[];
  readonly omittedVariables?: readonly string[];
  readonly significantDigits: number | undefined;
}

export class ResumableCsv extends ChainCsvBuffer {
  readonly file: AppendOnlyFile;

  /** Truncates the file to `prefix`. */
  constructor(
    private readonly path: string,
    prefix: FilePrefix | undefined,
    { comments, columns, omittedVariables = [], significantDigits }: CsvLayout,
  ) {
    super(
      comments,
      columns,
      selectColumnsExcluding(columns, omittedVariables),
      significantDigits,
      Boolean(prefix?.byteCount),
    );
    this.file = new AppendOnlyFile(path, prefix);
  }

  flush(): void {
    const { path, file } = this;
    const bytes = this.drainNew();
    if (!bytes) return;
    if (file.prefix.byteCount === 0) runStorageAction(path, () => createDirectory(dirname(path)));
    file.append(bytes);
  }
}
