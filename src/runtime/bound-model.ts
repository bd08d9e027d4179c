// The implementation of `Model`. It evaluates generated code on a heap, and repeats an evaluation on a larger heap after
// an overflow, or in the reference form after a failed guard.
import type { EntryName } from "../abi/entries.js";
import { DataError, EvaluationError, StantsError } from "../support/errors.js";
import { bindHierarchy, type BoundHierarchy } from "./bound-hierarchy.js";
import type { FastGradient } from "./fast-gradient.js";
import type { HeapOverflow } from "./heap.js";
import { bindNewHeap, type DataReader, type HeapBinding } from "./heap-binding.js";
import { getInitialHeapSize, getNextHeapSize, INITIAL_HEAP_SIZE } from "./heap-growth.js";
import type { Hierarchy } from "./hierarchy.js";
import type { Instance } from "./instance.js";
import { LinePrinter, runSilently } from "./line-printer.js";
import type {
  BindOptions,
  ConstrainOptions,
  Evaluation,
  EvaluationObserver,
  Model,
  OutputVariable,
  SerializedModel,
  UnconstrainOptions,
  Values,
} from "./model.js";
import { getReferenceCode, type ModelCode } from "./model-code.js";
import { createParameterError, createParameterRow } from "./parameter-row.js";
import { InstrumentedModel } from "./profile/instrumented-model.js";
import { copyVector } from "./vector-copy.js";

export function throwIfDisposed(model: Model): void {
  if (model.isDisposed)
    throw new StantsError("The model has been disposed. Call program.bind(data) to create a new one.");
}

/** Binds `code` to the `data` that an earlier model read. The output of `transformed data` is not printed again. */
export function rebindModel<Name extends string>(
  code: ModelCode,
  data: readonly Float64Array[],
  options: BindOptions,
): BoundModel<Name> {
  const readData: DataReader = (_path, _isInt, readIndex) => data[readIndex];
  return runSilently(() => new BoundModel<Name>(code, readData, options, getInitialHeapSize(data)));
}

export class BoundModel<Name extends string> implements Model<Name> {
  readonly dimension: number;
  readonly columns: readonly string[];
  readonly variables: readonly OutputVariable[];
  readonly print: BindOptions["print"];
  readonly hasRandomData: boolean;
  readonly seed: number;
  observer: EvaluationObserver | undefined = undefined;
  private readonly collapse: boolean;
  /** The result of each read, cached so that later changes to the caller's data do not affect the model. */
  private readonly data: Float64Array[] = [];
  /** Undefined after `dispose`. */
  private currentBinding: HeapBinding | undefined;
  /** For the current binding and the whole gradient. Undefined until the slow path has prepared that. */
  private fastGradient: FastGradient | undefined = undefined;
  /** Bound on first use, if the code has `loadDensityCode`. */
  private densityModel: BoundModel<Name> | undefined;
  /** Bound when a guard of the optimised form first fails. */
  private referenceModel: Model | undefined;
  private instrumentedModel: InstrumentedModel | undefined;
  /** Null if there is none. */
  private hierarchy: BoundHierarchy | null | undefined;
  private readonly printer: LinePrinter;
  private shardIndex = 0;
  private shardCount = 1;

  constructor(
    private readonly code: ModelCode,
    private readData: DataReader,
    { seed = 0, collapse = true, print }: BindOptions,
    heapSize = INITIAL_HEAP_SIZE,
  ) {
    this.seed = seed;
    this.collapse = collapse;
    this.print = print;
    this.printer = new LinePrinter(print);
    try {
      this.replaceHeap(heapSize, heapSize);
    } catch (error) {
      throw error instanceof EvaluationError
        ? new DataError(`The data do not match the program: ${error.message}`)
        : error;
    }
    // Releases the caller's data.
    this.readData = (_path, _isInt, readIndex) => this.data[readIndex];
    this.hasRandomData = this.binding.hasRandomData;
    ({ dimension: this.dimension, variables: this.variables } = this.instance.host);
    this.columns = this.instance.host.createColumnNames();
  }

  private get binding(): HeapBinding {
    if (this.currentBinding === undefined) throwIfDisposed(this);
    return this.currentBinding!;
  }

  private get instance(): Instance {
    return this.binding.instance;
  }

  get isDisposed(): boolean {
    return this.currentBinding === undefined;
  }

  dispose(): void {
    this.currentBinding = this.fastGradient = undefined;
    this.densityModel?.dispose();
    this.referenceModel?.dispose();
    this.instrumentedModel?.dispose();
    this.hierarchy?.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  clone({ seed = this.seed }: BindOptions = {}): Model<Name> {
    return this.bindCode(this.code, seed);
  }

  bindReference(): Model<Name> | undefined {
    throwIfDisposed(this);
    const code = getReferenceCode(this.code);
    return code && this.bindCode(code);
  }

  getInstrumentedModel(entry: EntryName): InstrumentedModel | undefined {
    const { code } = this;
    if (!code.instrumentedForm) return undefined;
    throwIfDisposed(this);
    if (entry === "logDensity" && code.loadDensityCode) return this.getDensityModel().getInstrumentedModel(entry);
    return (this.instrumentedModel ??= new InstrumentedModel(code, (instrumentedCode) =>
      this.bindCode(instrumentedCode),
    ));
  }

  getHierarchy(): Hierarchy | undefined {
    throwIfDisposed(this);
    if (this.hierarchy === undefined) this.hierarchy = bindHierarchy(this.code, this.data, this.seed) ?? null;
    return this.hierarchy ?? undefined;
  }

  private getDensityModel(): BoundModel<Name> {
    return (this.densityModel ??= this.bindCode(this.code.loadDensityCode!()));
  }

  private bindCode(code: ModelCode, seed = this.seed): BoundModel<Name> {
    return rebindModel(code, this.data, { seed, collapse: this.collapse, print: this.print });
  }

  get serialized(): SerializedModel {
    throwIfDisposed(this);
    const { code, referenceCode, instrumentedForm, loadHierarchyCode, wasm } = this.code;
    return {
      code,
      referenceCode,
      instrumentedForm,
      // A getter, so that reading another property generates no code. Structured cloning calls it.
      get hierarchyForm() {
        return loadHierarchyCode?.()?.form;
      },
      wasmText: wasm?.text,
      data: this.data,
      seed: this.seed,
      collapse: this.collapse,
    };
  }

  get gradientCost(): number {
    return this.instance.gradient?.cost || this.dimension;
  }

  get isSharded(): boolean {
    return this.instance.gradient?.isSharded === true;
  }

  runInShard<T>(shardIndex: number, shardCount: number, callback: () => T): T {
    this.shardIndex = shardIndex;
    this.shardCount = shardCount;
    this.fastGradient = undefined;
    this.instance.selectShard(shardIndex, shardCount);
    try {
      return callback();
    } finally {
      this.instance.selectShard((this.shardIndex = 0), (this.shardCount = 1));
    }
  }

  logDensity(q: ArrayLike<number>, { propto = true, jacobian = true } = {}): number {
    if (this.observer) return this.evaluateObserved({ entry: "logDensity", q, propto, jacobian });
    if (this.code.loadDensityCode && !this.isDisposed)
      return this.getDensityModel().logDensity(q, { propto, jacobian });
    const density = this.evaluate("logDensity", q, propto, jacobian, undefined, true);
    if (!this.instance.hasFailedGuard) return density;
    return this.evaluateInReference((reference) => reference.logDensity(q, { propto, jacobian }));
  }

  gradient(q: ArrayLike<number>, out: Float64Array, jacobian = true): number {
    const { fastGradient } = this;
    if (fastGradient !== undefined && this.observer === undefined && fastGradient.evaluate(q, out, jacobian))
      return fastGradient.logDensity;
    return this.computeGradientSlowPath(q, out, jacobian);
  }

  /** Handles what `FastGradient` does not: the first evaluation, shards, observers, errors, failed guards and NaN. */
  private computeGradientSlowPath(q: ArrayLike<number>, out: Float64Array, jacobian: boolean): number {
    if (this.observer !== undefined)
      return this.evaluateObserved({ entry: "gradient", q, propto: true, jacobian }, out);
    if (out.length !== this.dimension)
      throw new StantsError(`The gradient has ${this.dimension} elements, but \`out\` has length ${out.length}.`);
    const density = this.evaluate("gradient", q, true, jacobian, undefined, true);
    const { instance, point, gradient } = this.binding;
    if (this.shardCount === 1) this.fastGradient ??= instance.createFastGradient(point, gradient);
    if (instance.hasFailedGuard) return this.evaluateInReference((reference) => reference.gradient(q, out, jacobian));
    // WebAssembly may give NaN for a zero adjoint times an infinite partial, where the JavaScript gives zero.
    out.set(gradient);
    if (!out.includes(NaN) || !Number.isFinite(density) || !instance.hasWasmEntry("gradient")) return density;
    runSilently(() => this.evaluate("gradient", q, true, jacobian, undefined, false));
    out.set(this.binding.gradient);
    return density;
  }

  /**
   * Repeats an evaluation whose guard failed. It prints nothing, since the optimised form has printed the same lines.
   * A shard gives NaN, since the reference form does not divide its loops.
   */
  private evaluateInReference(evaluate: (reference: Model) => number): number {
    if (this.shardCount > 1) return NaN;
    const reference = (this.referenceModel ??= this.bindReference()!);
    return runSilently(() => evaluate(reference));
  }

  constrain(q: ArrayLike<number>, { seed = 0, generated = true, out, onFailure }: ConstrainOptions = {}): Float64Array {
    const length = (generated ? this.binding.fullRow : this.binding.rowBeforeGenerated).length;
    const runsGenerate = generated && this.instance.hasEntry("generate");
    out ??= new Float64Array(length);
    try {
      if (this.observer)
        this.evaluateObserved({
          entry: runsGenerate ? "generate" : "constrain",
          q,
          propto: false,
          jacobian: false,
          seed,
        });
      else if (runsGenerate) this.evaluate("generate", q, false, false, seed, true);
      else this.evaluate("constrain", q, false, false, undefined, true);
    } catch (error) {
      if (!onFailure || !runsGenerate || !(error instanceof EvaluationError)) throw error;
      this.constrain(q, { generated: false, out });
      onFailure(error);
      return out.fill(NaN, this.binding.rowBeforeGenerated.length, length);
    }
    out.set(generated ? this.binding.fullRow : this.binding.rowBeforeGenerated);
    return out;
  }

  unconstrain(values: Values | Float64Array, { from, repair = false }: UnconstrainOptions = {}): Float64Array {
    const row = createParameterRow(this, values, from !== undefined);
    // An evaluation that replaces the heap loses `row`, so it is repeated.
    for (;;) {
      const { host } = this.instance;
      host.heap.reals.set(row, host.rowAddress);
      try {
        this.evaluate("unconstrain", from ?? new Float64Array(this.dimension), repair, false, undefined, false);
      } catch (error) {
        if (host === this.instance.host || !(error instanceof EvaluationError))
          throw error instanceof EvaluationError ? createParameterError(error.message) : error;
      }
      if (host === this.instance.host)
        return host.heap.reals.slice(host.pointAddress, host.pointAddress + this.dimension);
    }
  }

  hasEntry(entry: EntryName): boolean {
    return this.instance.hasEntry(entry);
  }

  /** Evaluates this form alone: a failed guard does not make it use the reference form. */
  evaluateEntry({ entry, q, propto, jacobian, seed }: Evaluation): number {
    return this.evaluate(entry, q, propto, jacobian, seed, true);
  }

  /** `out` receives the gradient. */
  private evaluateObserved(evaluation: Evaluation, out?: Float64Array): number {
    const { entry, q } = evaluation;
    return this.observer!.observeEvaluation(evaluation, () => {
      if (entry === "gradient") return this.gradient(q, out!, evaluation.jacobian);
      return entry === "logDensity" ? this.logDensity(q, evaluation) : this.evaluateEntry(evaluation);
    });
  }

  private evaluate(
    name: EntryName,
    q: ArrayLike<number>,
    propto: boolean,
    jacobian: boolean,
    seed: number | undefined,
    useWasm: boolean,
  ): number {
    const { dimension } = this;
    if (q.length !== dimension)
      throw new StantsError(`The model has ${dimension} unconstrained parameters, but was given ${q.length}.`);
    for (this.printer.beginEvaluation(); ; this.printer.beginRetry()) {
      const { instance, point } = this.binding;
      copyVector(q, point);
      try {
        return instance.evaluate(name, propto, jacobian, seed, useWasm);
      } catch (error) {
        this.growHeap(error);
      }
    }
  }

  /** Rethrows `error` unless it is a `HeapOverflow`. */
  private growHeap(error: unknown): void {
    const size = getNextHeapSize(error, this.instance.host.heap);
    runSilently(() => this.replaceHeap(size, (error as HeapOverflow).requiredSize));
  }

  private replaceHeap(size: number, minSize: number): void {
    const { code, data, printer, collapse, seed } = this;
    const readOnce: DataReader = (path, isInt, readIndex) =>
      (data[readIndex] ??= this.readData(path, isInt, readIndex));
    this.fastGradient = undefined;
    this.currentBinding = bindNewHeap({ code, readData: readOnce, seed, collapse, printer }, size, minSize);
    this.instance.selectShard(this.shardIndex, this.shardCount);
  }
}
