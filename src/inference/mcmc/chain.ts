// One chain, from its initial point to its last draw. It runs in time slices, between which the caller can report
// progress, checkpoint it or stop it. The slice boundaries have no effect on the draws.
import { getMaxWarmupLength, hasFixedParameters } from "../../posterior/draws/chain-layout.js";
import type { ChainStatistics } from "../../posterior/draws/chain-statistics.js";
import {
  getRowColumns,
  getSamplerColumns,
  RowBuilder,
  selectRecomputedVariables,
  STEP_SIZE_COLUMN,
} from "../../posterior/draws/output-rows.js";
import { allocateDrawTable, gatherColumns } from "../../posterior/draws/row-major.js";
import { selectColumnsExcluding } from "../../runtime/column-names.js";
import type { Model } from "../../runtime/model.js";
import type { GradientSource } from "../density/log-density.js";
import type { Adaptation } from "./adaptation.js";
import type { ChainResult, Checkpoint, DrawSink } from "./chain-output.js";
import { DynamicsRecorder } from "./dynamics-recorder.js";
import { checkPropriety } from "./improper-posterior.js";
import type { Reparameterization } from "./reparameterization/reparameterization.js";
import { TransformedDensity } from "./reparameterization/transformed-density.js";
import type { Progress, Settings } from "./settings.js";
import type { TransitionKernel } from "./transition-kernel.js";
import { exportMetric, getStepSizeRatio } from "./tuning/reported-tuning.js";

export type ChainProgress = Omit<Progress, "thread">;

export interface Sampler {
  readonly kernel: TransitionKernel;
  readonly adaptation: Adaptation;
  readonly modeSearch?: ChainStatistics["modeSearch"];
  readonly reparameterization?: Reparameterization;
}

/** Returns a sampler at the chain's initial point, or in the state that `checkpoint` records. */
export type SamplerFactory = (
  density: TransformedDensity,
  settings: Settings,
  chainNumber: number,
  checkpoint: Checkpoint | undefined,
) => Sampler;

const SLICE_DURATION_MS = 20;

export class Chain {
  private iteration = 0;
  private isFinished = false;
  private readonly isFixed: boolean;
  private readonly density: TransformedDensity;
  private readonly kernel: TransitionKernel;
  private readonly adaptation: Adaptation;
  private readonly modeSearch: ChainStatistics["modeSearch"];
  private readonly reparameterization: Reparameterization | undefined;
  private readonly rows: RowBuilder;
  private readonly storedColumns: Int32Array;
  private readonly stored: Float64Array<ArrayBuffer>;
  private readonly storedWarmup: Float64Array<ArrayBuffer>;
  private readonly positions: Float64Array<ArrayBuffer>;
  private readonly dynamics: DynamicsRecorder | undefined;
  private warmupRejections: ChainStatistics["warmupRejections"] | undefined;
  /** After a resumption it is moved back by the time that the checkpoint records. */
  private startTime = performance.now();
  private warmupSeconds = NaN;
  private middleDraw: Float64Array | undefined;

  constructor(
    createSampler: SamplerFactory,
    model: Model,
    private readonly settings: Settings,
    private readonly chainNumber: number,
    private readonly sink?: DrawSink,
    source?: GradientSource,
  ) {
    const recomputed = selectRecomputedVariables(model, settings);
    this.isFixed = hasFixedParameters(model, settings);
    const omitted = sink?.needsAllVariables ? [] : recomputed;
    this.rows = new RowBuilder(model, settings.seed, chainNumber, omitted, getSamplerColumns(settings).length);
    this.storedColumns = sink?.isOnlyStorage
      ? new Int32Array(0)
      : selectColumnsExcluding(getRowColumns(model, settings), recomputed);
    const savedWarmupCount =
      settings.saveWarmup && !this.isFixed ? Math.ceil(getMaxWarmupLength(settings) / settings.thin) : 0;
    this.stored = allocateDrawTable(settings.draws, this.storedColumns.length);
    this.storedWarmup = allocateDrawTable(savedWarmupCount, this.storedColumns.length);
    this.positions = allocateDrawTable(
      settings.draws,
      recomputed.length > 0 && !sink?.isOnlyStorage ? model.dimension : 0,
    );
    if (settings.saveLatentDynamics)
      this.dynamics = new DynamicsRecorder(model.dimension, settings, sink ? 0 : savedWarmupCount + settings.draws);

    const checkpoint = sink?.checkpoint;
    this.density = new TransformedDensity(model, { source });
    const sampler = createSampler(this.density, settings, chainNumber, checkpoint);
    ({ kernel: this.kernel, adaptation: this.adaptation, modeSearch: this.modeSearch } = sampler);
    this.reparameterization = sampler.reparameterization;
    if (checkpoint) this.restoreCounters(checkpoint);
  }

  private restoreCounters({ iteration, adaptation, statistics }: Checkpoint): void {
    const { density } = this;
    this.iteration = iteration;
    density.gradientCount = statistics.gradientEvaluations;
    this.startTime -= 1000 * (statistics.warmupSeconds + statistics.samplingSeconds);
    // Only `sink.end` receives a checkpoint of the last iteration.
    this.isFinished = iteration === this.progress.iterations;
    if (iteration > adaptation.length || this.isFinished)
      ({ warmupSeconds: this.warmupSeconds, warmupRejections: this.warmupRejections } = statistics);
    for (const count of this.warmupRejections ? statistics.samplingRejections : statistics.warmupRejections)
      density.rejections.add(count);
    for (const count of statistics.generatedFailures) this.rows.failures.add(count);
  }

  private get warmupLength(): number {
    return this.adaptation.state.length;
  }

  get progress(): ChainProgress {
    const { chainNumber, iteration, warmupLength, settings } = this;
    const iterations = warmupLength + Math.max(0, (settings.draws - 1) * settings.thin + 1);
    return { chain: chainNumber, iteration, iterations, warmup: warmupLength };
  }

  /** Returns true if the chain has finished. */
  runSlice(): boolean {
    const { sink } = this;
    const deadline = performance.now() + SLICE_DURATION_MS;
    const getRemainingCount = (): number => this.progress.iterations - this.iteration;
    if (this.isFinished) return true;
    // `performance.now()` can cost as much as an iteration, so `batchSize` doubles while a batch takes under 0.5 ms.
    for (let batchSize = 1, now = performance.now(); now < deadline;) {
      if (this.iteration < this.warmupLength) this.runWarmupIterations(batchSize);
      else this.runSamplingIterations(Math.min(batchSize, getRemainingCount()));
      if (getRemainingCount() === 0) {
        // With no draws, warmup has only just ended.
        if (!this.warmupRejections) this.beginSampling();
        else if (!this.isFixed) checkPropriety(this.kernel);
        sink?.end(this.createCheckpoint());
        return (this.isFinished = true);
      }
      const batchStart = now;
      now = performance.now();
      batchSize = now - batchStart < 0.5 ? 2 * batchSize : 1;
    }
    sink?.flush(() => this.createCheckpoint());
    return false;
  }

  private runWarmupIterations(count: number): void {
    const { kernel, adaptation, settings } = this;
    for (; count > 0 && this.iteration < this.warmupLength; count--, this.iteration++) {
      kernel.transition(adaptation.state);
      if (settings.saveWarmup && this.iteration % settings.thin === 0)
        this.storeWarmupDraw(this.iteration / settings.thin);
      adaptation.adapt();
    }
  }

  private runSamplingIterations(count: number): void {
    const { kernel } = this;
    const { thin, stepSizeJitter, maxTreedepth } = this.settings;
    const { stepSize, trajectory } = this.adaptation.state;
    const tuning = { stepSize, maxDepth: maxTreedepth, trajectory };
    if (this.iteration === this.warmupLength) this.beginSampling();
    for (; count > 0; count--) {
      if (!this.isFixed) kernel.transition(tuning, stepSizeJitter);
      const index = this.iteration++ - this.warmupLength;
      if (index % thin === 0) this.storeDraw(index / thin);
    }
  }

  private beginSampling(): void {
    if (!this.isFixed) checkPropriety(this.kernel);
    this.warmupSeconds = (performance.now() - this.startTime) / 1000;
    this.warmupRejections = this.density.rejections.drain();
    // Failures of generated quantities in saved warmup are not reported.
    this.rows.failures.drain();
    this.sink?.begin(this.createStatisticsWithMetric());
  }

  private computeRow(draw: number): Float64Array {
    const { kernel } = this;
    const row = this.rows.fillRow(kernel.current.position, draw);
    if (this.isFixed) return row;
    row.set(kernel.columns);
    row[STEP_SIZE_COLUMN] *= getStepSizeRatio(kernel.metric, this.settings);
    return row;
  }

  private storeDraw(draw: number): void {
    const { position } = this.kernel.current;
    const row = this.computeRow(draw);
    gatherColumns(row, 0, this.storedColumns, this.stored, draw * this.storedColumns.length);
    if (this.positions.length > 0) this.positions.set(position, draw * position.length);
    if (draw === this.settings.draws >> 1) this.middleDraw = position.slice();
    this.writeRow(row, position);
  }

  private storeWarmupDraw(index: number): void {
    const row = this.computeRow(-1 - index);
    gatherColumns(row, 0, this.storedColumns, this.storedWarmup, index * this.storedColumns.length);
    this.writeRow(row, undefined);
  }

  private writeRow(row: Float64Array, position: Float64Array | undefined): void {
    const dynamicsRow = this.dynamics?.record(this.kernel, row);
    this.sink?.write(row, position, dynamicsRow);
  }

  private createStatistics(): ChainStatistics {
    const { density, adaptation, warmupRejections } = this;
    const { metric } = this.kernel;
    const seconds = (performance.now() - this.startTime) / 1000;
    const warmupSeconds = warmupRejections ? this.warmupSeconds : seconds;
    return {
      chain: this.chainNumber,
      gradientEvaluations: density.gradientCount,
      warmupIterations: adaptation.state.iteration,
      stepSize: adaptation.state.stepSize * getStepSizeRatio(metric, this.settings),
      metric: this.settings.metric === "unit" ? "unit" : metric.kind,
      rank: metric.directions.length,
      warmupSeconds,
      samplingSeconds: seconds - warmupSeconds,
      warmupRejections: warmupRejections ?? density.rejections.getCounts(),
      samplingRejections: warmupRejections ? density.rejections.getCounts() : [],
      generatedFailures: this.rows.failures.getCounts(),
      ...(adaptation.state.trajectory && { trajectory: adaptation.state.trajectory }),
      ...(this.modeSearch && { modeSearch: this.modeSearch }),
      ...(density.maps.length > 0 && { reparameterized: this.reparameterization!.variables }),
    };
  }

  private createStatisticsWithMetric(): ChainStatistics {
    return { ...this.createStatistics(), ...exportMetric(this.kernel.metric, this.settings) };
  }

  private createCheckpoint(): Checkpoint {
    const { iteration, kernel, adaptation } = this;
    return {
      iteration,
      kernel: kernel.getState(),
      adaptation: adaptation.state,
      reparameterization: this.reparameterization?.state,
      statistics: this.createStatistics(),
    };
  }

  /** Returns the unconstrained middle draw, unless it preceded a resumption, and the latest draw. */
  getValidationPoints(): Float64Array[] {
    return [this.middleDraw ?? [], this.kernel.current.position.slice()].flat();
  }

  /** Returns the draws made so far. */
  getResult(): ChainResult {
    const { iteration, adaptation, storedColumns } = this;
    const countKeptDraws = (iterations: number): number => Math.ceil(Math.max(0, iterations) / this.settings.thin);
    const draws = countKeptDraws(iteration - this.warmupLength);
    return {
      stored: this.stored.subarray(0, draws * storedColumns.length),
      storedWarmup: this.storedWarmup.subarray(0, countKeptDraws(adaptation.state.iteration) * storedColumns.length),
      positions: this.positions.subarray(0, draws * this.density.model.dimension),
      dynamics: this.sink ? undefined : this.dynamics?.getStoredRows(),
      statistics: this.createStatisticsWithMetric(),
      isFinished: this.isFinished,
    };
  }
}
