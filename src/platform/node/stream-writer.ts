// Writes one chain's CSV as CmdStan does: sequentially, so that the path may be a pipe, and with no checkpoints or syncs.
// After each slice the file ends with a complete row.
import { closeSync, openSync, writeFileSync } from "node:fs";
import type { Checkpoint, DrawSink } from "../../inference/mcmc/chain-output.js";
import type { Settings } from "../../inference/mcmc/settings.js";
import { formatAdaptationComments, formatTimingComments } from "../../io/csv-format.js";
import { runStorageAction } from "../../io/run/append-only-file.js";
import { ChainCsvBuffer } from "../../io/run/csv-buffer.js";
import type { ChainStatistics } from "../../posterior/draws/chain-statistics.js";
import { getLatentDynamicsColumns } from "../../posterior/draws/latent-dynamics.js";
import { getRowColumns } from "../../posterior/draws/output-rows.js";
import { isSamplerColumn } from "../../runtime/column-names.js";
import { runSilently } from "../../runtime/line-printer.js";
import type { Model } from "../../runtime/model.js";
import type { CsvFormat } from "./chain-writer.js";

export interface StreamFiles {
  /** Each chain's CSV. */
  readonly paths: readonly string[];
  /** With `saveLatentDynamics`, each chain's second CSV. */
  readonly dynamicsPaths: readonly string[];
  readonly csvFormat: CsvFormat;
  /** Whether the draws are held in memory as well. */
  readonly inMemory: boolean;
  /** How many of the draws are written as warmup rows. A program without parameters has no other warmup to save. */
  readonly warmupDrawCount: number;
}

/** The sampler's columns that `algorithm=fixed_param` has: lp__ and accept_stat__. */
const FIXED_PARAMETER_COLUMN_COUNT = 2;

class CsvStream extends ChainCsvBuffer {
  private file: number | undefined;

  /** `columns` names the values of a row. */
  constructor(
    private readonly path: string,
    comments: string,
    significantDigits: number,
    columns: readonly string[],
    isFixedParameter: boolean,
  ) {
    const isWritten = (index: number): boolean =>
      !isFixedParameter || index < FIXED_PARAMETER_COLUMN_COUNT || !isSamplerColumn(columns[index]);
    super(comments, columns, Int32Array.from(columns.keys().filter(isWritten)), significantDigits);
  }

  flush(): void {
    const bytes = this.drainNew();
    if (bytes) runStorageAction(this.path, () => writeFileSync((this.file ??= openSync(this.path, "w")), bytes));
  }

  close(trailer: string): void {
    this.appendText(trailer);
    this.flush();
    runStorageAction(this.path, () => closeSync(this.file!));
  }
}

export class StreamWriter implements DrawSink {
  readonly needsAllVariables = true;
  readonly isOnlyStorage: boolean;
  readonly checkpoint = undefined;
  /** The draws, and then any latent dynamics. */
  private readonly csvs: CsvStream[];
  private adaptationComments = "";
  /** The target of a program without parameters. CmdStan reports it as lp__, except with `fixed_param`. */
  private constantTarget: number | undefined;
  private remainingWarmupDrawCount: number;

  constructor(
    { paths, dynamicsPaths, csvFormat, inMemory, warmupDrawCount }: StreamFiles,
    private readonly model: Model,
    private readonly settings: Settings,
    chain: number,
  ) {
    const index = chain - settings.chainId;
    const createStream = (path: string, columns: readonly string[]): CsvStream =>
      new CsvStream(path, csvFormat.headers[index], csvFormat.significantDigits, columns, settings.fixedParam);
    this.csvs = [createStream(paths[index], getRowColumns(model, settings))];
    if (settings.saveLatentDynamics)
      this.csvs.push(createStream(dynamicsPaths[index], getLatentDynamicsColumns(model, settings)));
    this.isOnlyStorage = !inMemory;
    this.remainingWarmupDrawCount = warmupDrawCount;
  }

  private endWarmup(): void {
    for (const csv of this.csvs) csv.appendText(this.adaptationComments);
  }

  begin(statistics: ChainStatistics): void {
    if (this.settings.fixedParam) return;
    const hasParameters = this.model.dimension > 0;
    if (!hasParameters) this.constantTarget = runSilently(() => this.model.gradient([], new Float64Array(0)));
    this.adaptationComments = formatAdaptationComments(hasParameters ? statistics : { ...statistics, stepSize: NaN });
    if (this.remainingWarmupDrawCount === 0) this.endWarmup();
  }

  write(row: Float64Array, _position: Float64Array | undefined, dynamicsRow?: Float64Array): void {
    this.csvs[0].appendRow(this.constantTarget === undefined ? row : row.with(0, this.constantTarget));
    if (dynamicsRow) this.csvs[1].appendRow(dynamicsRow);
    if (this.remainingWarmupDrawCount > 0 && --this.remainingWarmupDrawCount === 0) this.endWarmup();
  }

  flush(): void {
    for (const csv of this.csvs) csv.flush();
  }

  end({ statistics }: Checkpoint): void {
    for (const csv of this.csvs) csv.close(formatTimingComments(statistics));
  }
}
