// Writes one chain's files while it runs: CmdStan's CSV, the unconstrained draws if variables are omitted from the CSV,
// any latent dynamics, and periodically a checkpoint. A checkpoint is written after the rows that it counts are synced,
// and has their checksums.
import type { Checkpoint, DrawSink } from "../../inference/mcmc/chain-output.js";
import { SAMPLE_OPTIONS } from "../../inference/mcmc/options.js";
import type { Settings } from "../../inference/mcmc/settings.js";
import {
  formatAdaptationComments,
  formatConfigurationComments,
  formatTimingComments,
  getMethodArguments,
  type MethodArguments,
} from "../../io/csv-format.js";
import { AppendOnlyFile, runStorageAction, startsWithPrefix } from "../../io/run/append-only-file.js";
import { loadChain, saveChain } from "../../io/run/checkpoint.js";
import { getCheckpointPath, getCsvPath, getLatentDynamicsPath, getPositionsPath } from "../../io/run/paths.js";
import { getMaxWarmupLength, hasFixedParameters } from "../../posterior/draws/chain-layout.js";
import type { ChainStatistics } from "../../posterior/draws/chain-statistics.js";
import { getDataSeed } from "../../posterior/draws/data-origin.js";
import { getLatentDynamicsColumns } from "../../posterior/draws/latent-dynamics.js";
import { getRowColumns } from "../../posterior/draws/output-rows.js";
import type { Model } from "../../runtime/model.js";
import { ResumableCsv } from "./resumable-csv.js";

/** The form that CmdStan's arguments give to the CSVs. */
export interface CsvFormat {
  /** The comments at the start of each chain's CSV. */
  readonly headers: readonly string[];
  readonly significantDigits: number;
}

export interface ChainFiles {
  readonly directory: string;
  readonly modelName: string;
  /** The variables that the CSVs leave out. */
  readonly omittedVariables: readonly string[];
  /** Whether the draws are held in memory as well. False for a resumed chain, which lacks its earlier draws. */
  readonly inMemory: boolean;
  readonly csvFormat?: CsvFormat;
}

const MIN_CHECKPOINT_INTERVAL_MS = 250;
/** The interval between checkpoints is at least this multiple of the time that the last one took. */
const CHECKPOINT_INTERVAL_FACTOR = 100;

/** Readers of CmdStan's CSVs need these to agree among chains, so an automatic warmup is given as its maximum. */
function getSamplerArguments(settings: Settings, isFixedParameter: boolean): MethodArguments {
  const { draws, thin, metric, stepSize = 1, saveWarmup, adaptation } = settings;
  // CmdStan writes num_warmup even with fixed parameters, and cmdstanpy does not accept 0.
  const warmup = getMaxWarmupLength(settings);
  const hasWarmup = warmup > 0 && !isFixedParameter;
  const methodArguments = {
    ...getMethodArguments(SAMPLE_OPTIONS, {
      ...settings,
      chains: 1,
      warmup,
      draws: draws * thin,
      metric: `${metric === "dense" || metric === "unit" ? metric : "diag"}_e`,
      stepSize,
      saveWarmup: hasWarmup && saveWarmup,
    }),
    "adapt engaged": hasWarmup && adaptation !== "none",
  };
  const unusedGroup = isFixedParameter ? "algorithm=hmc " : "algorithm=hmc engine=nuts ";
  if (!isFixedParameter && settings.engine === "nuts") return methodArguments;
  const entries = Object.entries(methodArguments).filter(([path]) => !path.startsWith(unusedGroup));
  return { ...Object.fromEntries(entries), ...(isFixedParameter && { algorithm: "fixed_param" }) };
}

export class ChainWriter implements DrawSink {
  readonly needsAllVariables: boolean;
  readonly isOnlyStorage: boolean;
  readonly checkpoint: Checkpoint | undefined;
  private readonly csv: ResumableCsv;
  /** It gets no text, and so has no file, without `saveLatentDynamics`. */
  private readonly dynamics: ResumableCsv;
  private readonly positions: AppendOnlyFile;
  private readonly checkpointPath: string;
  private readonly isFixedParameter: boolean;
  private pendingPositions: Buffer[] = [];
  private nextCheckpointTime = performance.now() + MIN_CHECKPOINT_INTERVAL_MS;

  constructor(
    { directory, modelName, omittedVariables, inMemory, csvFormat }: ChainFiles,
    model: Model,
    private readonly settings: Settings,
    chain: number,
  ) {
    const paths = {
      csv: getCsvPath(directory, chain),
      positions: getPositionsPath(directory, chain),
      dynamics: getLatentDynamicsPath(directory, chain),
    };
    this.checkpointPath = getCheckpointPath(directory, chain);
    const { seed } = settings;
    const loaded = inMemory ? undefined : loadChain(this.checkpointPath, { seed, chain, dimension: model.dimension });
    const names = ["csv", "positions", "dynamics"] as const;
    const saved = loaded && names.every((name) => startsWithPrefix(paths[name], loaded[name])) ? loaded : undefined;
    this.checkpoint = saved?.checkpoint;
    this.needsAllVariables = omittedVariables.length === 0;
    this.isOnlyStorage = !inMemory;
    this.isFixedParameter = hasFixedParameters(model, settings);

    const comments =
      csvFormat?.headers[chain - settings.chainId] ??
      formatConfigurationComments(modelName, {
        method: "sample",
        methodArguments: getSamplerArguments(settings, this.isFixedParameter),
        id: chain,
        seed,
        dataSeed: getDataSeed(model),
      });
    const format = { comments, significantDigits: csvFormat?.significantDigits };
    const columns = getRowColumns(model, settings);
    const dynamicsColumns = settings.saveLatentDynamics ? getLatentDynamicsColumns(model, settings) : [];
    this.csv = new ResumableCsv(paths.csv, saved?.csv, { ...format, columns, omittedVariables });
    this.dynamics = new ResumableCsv(paths.dynamics, saved?.dynamics, { ...format, columns: dynamicsColumns });
    this.positions = new AppendOnlyFile(paths.positions, saved?.positions);
  }

  private appendComments(text: string): void {
    this.csv.appendText(text);
    if (this.settings.saveLatentDynamics) this.dynamics.appendText(text);
  }

  begin(statistics: ChainStatistics): void {
    if (!this.isFixedParameter) this.appendComments(formatAdaptationComments(statistics));
  }

  write(row: Float64Array, position: Float64Array | undefined, dynamicsRow?: Float64Array): void {
    this.csv.appendRow(row);
    if (dynamicsRow) this.dynamics.appendRow(dynamicsRow);
    if (!this.needsAllVariables && position) this.pendingPositions.push(Buffer.copyBytesFrom(position));
  }

  flush(checkpoint: () => Checkpoint): void {
    const { csv, dynamics, positions } = this;
    // Unconstrained draws go first, so that every row of an interrupted CSV has its own.
    if (this.pendingPositions.length > 0) positions.append(Buffer.concat(this.pendingPositions));
    this.pendingPositions = [];
    csv.flush();
    dynamics.flush();

    const startTime = performance.now();
    if (startTime < this.nextCheckpointTime) return;
    for (const file of [positions, csv.file, dynamics.file]) file.sync();
    const prefixes = { csv: csv.file.prefix, positions: positions.prefix, dynamics: dynamics.file.prefix };
    const saved = { seed: this.settings.seed, checkpoint: checkpoint(), ...prefixes };
    runStorageAction(this.checkpointPath, () => saveChain(this.checkpointPath, saved));
    this.nextCheckpointTime =
      startTime + Math.max(MIN_CHECKPOINT_INTERVAL_MS, CHECKPOINT_INTERVAL_FACTOR * (performance.now() - startTime));
  }

  end(checkpoint: Checkpoint): void {
    this.appendComments(formatTimingComments(checkpoint.statistics));
    this.nextCheckpointTime = 0;
    this.flush(() => checkpoint);
  }
}
