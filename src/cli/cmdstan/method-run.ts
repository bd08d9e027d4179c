// One run of a method: its arguments, and the protocol's operations that every method needs.
import { closeSync, openSync } from "node:fs";
import { parse } from "node:path";
import { formatModelName } from "../../io/csv-format.js";
import { MAX_SIGNIFICANT_DIGITS } from "../../io/number-format.js";
import { writeCsvContents, type CsvContents } from "../../io/run/result-csv.js";
import type { Warning } from "../../posterior/diagnostics/warning.js";
import { getDataSeed } from "../../posterior/draws/data-origin.js";
import type { Model } from "../../runtime/model.js";
import { readInitOptions } from "../init.js";
import { loadModel, type LoadedModel } from "../load-model.js";
import { UsageError, type Options } from "../options.js";
import { printWarnings } from "../output.js";
import { createInvalidValueError, type ArgumentValues } from "./argument-values.js";
import { formatHeaderComments, type Provenance } from "./configuration.js";
import { joinLines } from "./exception.js";
import { listChainPaths, listInputPaths, type FileNaming } from "./file-names.js";
import { OutputFiles } from "./output-files.js";
import { reserveProfileFile } from "./profile-file.js";
import { SEED_COUNT, THREAD_COUNT, type ArgumentValue, type MethodName } from "./tree.js";

/** Resolves to true if the method succeeded. */
export type MethodHandler = (run: MethodRun) => Promise<boolean>;

/**
 * Of a run's output, cmdstanpy shows only the lines that start with "Er" or "Ex". cmdstanr shows those that start with
 * "Exception:" twice.
 */
const WARNING_PREFIX = "Extra warning from stants: ";
/** The number of distinct random streams for one seed, such that a stream's seed is a safe integer. */
const STREAM_COUNT = 2 ** 21;
/** C++'s default, which `sig_figs=-1` selects. */
const STREAM_PRECISION = 6;

/** Fills in the defaults that differ from run to run. The direct form writes every digit. */
function resolveDefaults(values: ArgumentValues, isDirect: boolean): ArgumentValues {
  const seed = Math.floor(Math.random() * 2 ** 31);
  const threads = values.isGiven("num_threads") ? undefined : process.env.STAN_NUM_THREADS;
  if (threads && !THREAD_COUNT.accepts(Number(threads)))
    throw createInvalidValueError("STAN_NUM_THREADS", threads, THREAD_COUNT.expected);
  return values
    .withValues({
      ...(values.getNumber("random seed") === -1 && { "random seed": seed }),
      ...(threads && { num_threads: Number(threads) }),
    })
    .withDefaults({ "random seed": seed, ...(isDirect && { "output sig_figs": MAX_SIGNIFICANT_DIGITS }) });
}

export class MethodRun {
  readonly files = new OutputFiles();
  readonly method: MethodName;
  /** By their paths from the root. */
  readonly globalArgs: ArgumentValues;
  /** By their paths from the method. */
  readonly args: ArgumentValues;
  /** True for "stants MODEL.stan ...", which adds our summary to CmdStan's log. */
  readonly isDirect: boolean;
  readonly id: number;
  readonly seed: number;
  /** The seed for an algorithm that has no chain numbers: runs that differ only in `id` need different streams. */
  readonly streamSeed: number;
  readonly refresh: number;
  readonly significantDigits: number;
  provenance: Provenance;
  private readonly options: Options;

  /** `flags` has the built model, or else the flags that the direct form takes beside CmdStan's arguments. */
  constructor(
    readonly programPath: string,
    values: ArgumentValues,
    readonly flags: Options,
  ) {
    const { builtModel } = flags;
    this.isDirect = builtModel === undefined;
    const globalArgs = (this.globalArgs = resolveDefaults(values, this.isDirect));
    this.method = globalArgs.getText("method") as MethodName;
    this.args = globalArgs.selectGroup(`method=${this.method}`);
    this.id = globalArgs.getNumber("id");
    this.seed = globalArgs.getNumber("random seed");
    this.streamSeed = this.seed + ((this.id + STREAM_COUNT - 1) % STREAM_COUNT) * SEED_COUNT;
    this.refresh = globalArgs.getNumber("output refresh");
    const digits = globalArgs.getNumber("output sig_figs");
    this.significantDigits = digits === -1 ? STREAM_PRECISION : Math.max(digits, 1);
    this.provenance = {
      modelName: builtModel?.name ?? formatModelName(parse(programPath).name),
      stancFlags: builtModel?.stancFlags ?? "",
      startTime: new Date(),
    };
    const data = globalArgs.isGiven("data file") ? [globalArgs.getText("data file")] : [];
    this.options = { ...flags, data };
    this.files.reserve([], [programPath, ...data]);
  }

  /** As `loadModel`, with the program's sources and data. */
  async loadProgram(dataSeed = this.seed): Promise<LoadedModel> {
    const loaded = await loadModel(this.programPath, this.options, dataSeed);
    this.provenance = { ...this.provenance, dataSeed: getDataSeed(loaded.model) };
    reserveProfileFile(this, loaded.model);
    return loaded;
  }

  /** `dataSeed` is the seed of `transformed data`. */
  async loadModel(dataSeed = this.seed): Promise<Model> {
    return (await this.loadProgram(dataSeed)).model;
  }

  /** Reads `init` for `count` chains or paths. */
  readInit(count = 1): ReturnType<typeof readInitOptions> {
    const text = this.globalArgs.getText("init");
    if (Number(text) < 0) throw new UsageError(`init must be a file, or a radius of at least 0, but is ${text}.`);
    return readInitOptions({ init: Number.isFinite(Number(text)) ? [text] : this.listInputPaths(text, count) });
  }

  listPaths(text: string, naming?: FileNaming): string[] {
    return listChainPaths(text, this.id, naming);
  }

  listOutputPaths(naming?: FileNaming): string[] {
    return this.listPaths(this.globalArgs.getText("output file"), naming);
  }

  /** One file for all of `count` chains, or one for each. The run may not write them. */
  listInputPaths(text: string, count: number): string[] {
    const paths = listInputPaths(text, this.id, count);
    this.files.reserve([], paths);
    return paths;
  }

  /** The comments at the start of a CSV. `overrides` has values by their paths from the root. */
  formatHeader(overrides: Readonly<Record<string, ArgumentValue>> = {}): string {
    return formatHeaderComments(this.globalArgs.withValues(overrides), this.provenance);
  }

  writeCsv(path: string, contents: CsvContents, header = this.formatHeader()): void {
    this.files.writeFile(path, (targetPath) => {
      const file = openSync(targetPath, "w");
      try {
        writeCsvContents(file, header, contents, this.significantDigits);
      } finally {
        closeSync(file);
      }
    });
  }

  log(text: string): void {
    console.log(text);
  }

  /** A built model warns on standard output, since brms hides standard error by default. */
  warn(warnings: readonly Pick<Warning, "message">[]): void {
    if (this.isDirect) printWarnings(warnings);
    else for (const { message } of warnings) this.log(WARNING_PREFIX + joinLines(message));
  }
}
