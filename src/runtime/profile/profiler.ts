// Estimates the timings of a run's `profile` blocks, without changing the code that gives its results.
//
// Every evaluation is timed as a whole. A sample of them is repeated in the instrumented form, which gives each block's
// fraction of the time and its number of executions. These apply to all the evaluations since the previous sample.
// The sample depends only on the number of evaluations, never on the clock.
import type { EntryName } from "../../abi/entries.js";
import { EvaluationError, StantsError } from "../../support/errors.js";
import type { Evaluation, EvaluationObserver, Model } from "../model.js";
import { ReentrantProfileError, throwIfReentered, type InstrumentedModel } from "./instrumented-model.js";
import type { Recording } from "./recorder.js";
import { scaleTiming, sumTimings, type ProfileTiming } from "./timing.js";

/** The interval between samples is this fraction of the evaluations so far: 126 samples in 20,000. */
const SAMPLE_INTERVAL_FRACTION = 1 / 16;
/** A shorter recording is distorted by cold caches, so it only serves as a warm-up. */
const MIN_COLD_SECONDS = 1e-3;
/**
 * A browser's clock is coarse, so the repetitions of later samples double until it advances this often in one. Stopping
 * at a tick instead would start the following evaluations at the beginning of a tick, and understate their time.
 */
const MIN_TICK_COUNT = 8;
const MAX_REPEAT_COUNT = 256;

/** The evaluations of one entry that succeeded, or those that failed, which end early and take longer. */
class Stratum {
  private evaluationCount = 0;
  private nextSampleCount = 1;
  private repeatCount = 1;
  /** The evaluations that are not yet in `totals`. */
  private pendingCount = 0;
  private pendingSeconds = 0;
  private totals: readonly ProfileTiming[] = [];
  /** From the latest sample: the executions in one evaluation. */
  private calls: readonly ProfileTiming[] = [];
  /** From the latest sample that took measurable time: the times in one second of evaluation. */
  private fractions: readonly ProfileTiming[] = [];

  /** Returns true if this evaluation is in the sample. */
  addEvaluation(seconds: number): boolean {
    this.pendingCount++;
    this.pendingSeconds += seconds;
    return ++this.evaluationCount >= this.nextSampleCount;
  }

  /** `evaluation` is the latest one. */
  addSample(instrumented: InstrumentedModel, evaluation: Evaluation): void {
    const recordings = this.recordRepetitions(instrumented, evaluation);
    const seconds = recordings.reduce((sum, recording) => sum + recording.seconds, 0);
    // The first evaluation also compiles its code and runs its setup, which belong to no block.
    if (this.evaluationCount === 1) this.pendingSeconds = Math.min(this.pendingSeconds, seconds / recordings.length);
    this.calls = recordings[0].timings.map((timing) => scaleTiming(timing, 0, 1));
    if (seconds > 0)
      this.fractions = sumTimings(recordings.flatMap(({ timings }) => timings)).map((timing) =>
        scaleTiming(timing, 1 / seconds, 0),
      );
    this.totals = this.computeTimings();
    this.pendingCount = 0;
    if (this.fractions.length > 0 || seconds > 0) this.pendingSeconds = 0;
    this.nextSampleCount += 1 + Math.floor(this.evaluationCount * SAMPLE_INTERVAL_FRACTION);
  }

  computeTimings(): ProfileTiming[] {
    const pending = [...this.calls, ...this.fractions].map((timing) =>
      scaleTiming(timing, this.pendingSeconds, this.pendingCount),
    );
    return sumTimings([...this.totals, ...pending]);
  }

  private recordRepetitions(instrumented: InstrumentedModel, evaluation: Evaluation): Recording[] {
    const cold = instrumented.recordEvaluation(evaluation);
    throwIfReentered(cold);
    if (this.evaluationCount > 1 && cold.seconds >= MIN_COLD_SECONDS && cold.tickCount >= MIN_TICK_COUNT) return [cold];
    const recordings = Array.from({ length: this.repeatCount }, () => instrumented.recordEvaluation(evaluation));
    if (recordings.reduce((sum, { tickCount }) => sum + tickCount, 0) < MIN_TICK_COUNT)
      this.repeatCount = Math.min(2 * this.repeatCount, MAX_REPEAT_COUNT);
    return recordings;
  }
}

export class Profiler implements EvaluationObserver {
  /** Undefined for an entry that reaches no block. */
  private readonly strata = new Map<EntryName, readonly [succeeded: Stratum, failed: Stratum] | undefined>();
  private bindTimings: readonly ProfileTiming[] = [];
  private isEnabled = true;

  /** `includesBind` adds the blocks of `transformed data`, which only one of a run's profilers should report. */
  private constructor(
    private readonly model: Model,
    includesBind: boolean,
  ) {
    this.tryInstrumented(() => {
      const { bindRecording } = model.getInstrumentedModel!("gradient")!;
      throwIfReentered(bindRecording);
      if (includesBind) this.bindTimings = bindRecording.timings;
    });
  }

  /** Returns undefined if the program has no `profile` block. */
  static create(model: Model, includesBind = true): Profiler | undefined {
    return model.getInstrumentedModel && model.serialized.instrumentedForm && new Profiler(model, includesBind);
  }

  /** Profiles the model's evaluations during the synchronous `callback`, so concurrent runs can share a model. */
  profileCallback<T>(callback: () => T): T {
    const { observer } = this.model;
    this.model.observer = this;
    try {
      return callback();
    } finally {
      this.model.observer = observer;
    }
  }

  observeEvaluation<T>(evaluation: Evaluation, evaluate: () => T): T {
    const { observer } = this.model;
    this.model.observer = undefined;
    const startTime = performance.now();
    let result: T;
    try {
      result = evaluate();
    } catch (error) {
      if (error instanceof EvaluationError) this.addEvaluation(evaluation, startTime, true);
      throw error;
    } finally {
      this.model.observer = observer;
    }
    this.addEvaluation(evaluation, startTime, false);
    return result;
  }

  /** One for each name whose blocks were entered in a sample. */
  computeTimings(): ProfileTiming[] {
    if (!this.isEnabled) return [];
    const strata = [...this.strata.values()].flatMap((pair) => pair ?? []);
    return sumTimings([...this.bindTimings, ...strata.flatMap((stratum) => stratum.computeTimings())]);
  }

  private addEvaluation(evaluation: Evaluation, startTime: number, hasFailed: boolean): void {
    const seconds = (performance.now() - startTime) / 1000;
    if (!this.strata.has(evaluation.entry)) this.createStrata(evaluation.entry);
    const stratum = this.strata.get(evaluation.entry)?.[Number(hasFailed)];
    if (stratum?.addEvaluation(seconds)) this.addSample(stratum, evaluation);
  }

  private addSample(stratum: Stratum, evaluation: Evaluation): void {
    this.tryInstrumented(() => stratum.addSample(this.model.getInstrumentedModel!(evaluation.entry)!, evaluation));
  }

  private createStrata(entry: EntryName): void {
    const hasBlocks = this.tryInstrumented(() => this.model.getInstrumentedModel!(entry)!.hasEntry(entry));
    this.strata.set(entry, hasBlocks ? [new Stratum(), new Stratum()] : undefined);
  }

  /** If the instrumented form exceeds a limit on memory or recursion, the run continues and has no timings. */
  private tryInstrumented<T>(callback: () => T): T | undefined {
    try {
      return this.isEnabled ? callback() : undefined;
    } catch (error) {
      if (!(error instanceof StantsError) || error instanceof ReentrantProfileError) throw error;
      this.isEnabled = false;
      return undefined;
    }
  }
}
