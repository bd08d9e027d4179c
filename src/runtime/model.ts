// A Stan program bound to its data: the interface that the inference algorithms use.
/// <reference lib="esnext.disposable" preserve="true" />
import type { OutputShape } from "../abi/output-shape.js";
import type { UnconstrainedShape } from "../abi/unconstrained-shape.js";
import type { DataBlock } from "../abi/data-block.js";
import type { EntryName } from "../abi/entries.js";
import type { HierarchyForm } from "../abi/hierarchy.js";
import type { InstrumentedForm } from "../abi/profile.js";
import type { EvaluationError } from "../support/errors.js";
import type { Hierarchy } from "./hierarchy.js";
import type { InstrumentedModel } from "./profile/instrumented-model.js";

/** Values by variable name, shaped like CmdStan's JSON. */
export type Values = Readonly<Record<string, unknown>>;

export interface BindOptions {
  /** Seeds the random numbers of `transformed data`. */
  readonly seed?: number;
  /** False runs the generated TypeScript alone, without its WebAssembly. */
  readonly kernels?: boolean;
  /** False disables row compression, which evaluates a likelihood on fewer rows that give the same sum. */
  readonly collapse?: boolean;
  /** False runs the general code, which is not specialized on the data's small sizes and flags. */
  readonly specialize?: boolean;
  /** Receives each line that `print` writes. The default is `console.log`. */
  readonly print?: (line: string) => void;
}

/** A variable that the program outputs, and its contiguous range of `columns`. */
export interface OutputVariable {
  readonly name: string;
  readonly block: "parameters" | "transformed parameters" | "generated quantities";
  readonly shape: OutputShape;
  /** Set on a parameter whose unconstrained coordinates differ from its columns in number or order. */
  readonly unconstrainedShape?: UnconstrainedShape;
  readonly firstColumn: number;
  readonly columnCount: number;
}

export interface ConstrainOptions {
  /** Any safe integer. The same point and seed give the same generated quantities. */
  readonly seed?: number;
  /** False skips the generated quantities, and leaves their columns out. */
  readonly generated?: boolean;
  /** Filled and returned, instead of a new array. */
  readonly out?: Float64Array;
  /** If set, an error in the generated quantities is passed to it instead of thrown, and they are all NaN. */
  readonly onFailure?: (error: EvaluationError) => void;
}

export interface UnconstrainOptions {
  /** An unconstrained point that supplies the parameters that `values` omits. Without it, omitting one is an error. */
  readonly from?: ArrayLike<number>;
  /**
   * True projects a value that violates its constraint to a valid one, at any distance, instead of throwing. It is
   * meant for rounded values. A value on a bound then has an infinite unconstrained coordinate.
   */
  readonly repair?: boolean;
}

/** The source of the functions that build a program's optimised form and its reference form. */
export interface CodeText {
  readonly code: string;
  readonly referenceCode?: string;
  /** Defined if the program has `profile` blocks. */
  readonly instrumentedForm?: InstrumentedForm;
}

/** The arguments of one evaluation of an entry. */
export interface Evaluation {
  readonly entry: EntryName;
  readonly q: ArrayLike<number>;
  readonly propto: boolean;
  readonly jacobian: boolean;
  readonly seed?: number;
}

export interface EvaluationObserver {
  /** Must return the result of one call of `evaluate`, during which the model has no observer. */
  observeEvaluation<T>(evaluation: Evaluation, evaluate: () => T): T;
}

/** The structured-cloneable code and data from which `deserializeModel` binds a model on another thread. */
export interface SerializedModel extends CodeText {
  readonly wasmText: string | undefined;
  /** Undefined if the program has no site. */
  readonly hierarchyForm?: HierarchyForm;
  /** The numbers that `bind` read, in the order in which it read them. */
  readonly data: readonly Float64Array[];
  readonly seed: number;
  readonly collapse?: boolean;
}

/**
 * Evaluations throw a `Rejection` or a `ProgramError`, and leave the model usable.
 * `Name` is the names of the program's variables and their elements, by which a fit can be asked for draws.
 */
export interface Model<Name extends string = string> {
  /** Never set: it only carries `Name` to the type of the fit. */
  readonly nameType?: Name;
  /** The number of unconstrained parameters, in CmdStan's order and transforms. */
  readonly dimension: number;
  /** CmdStan's CSV names, such as "theta.1.2", without the sampler's own columns. */
  readonly columns: readonly string[];
  /** In the order of `columns`: parameters, transformed parameters, then generated quantities. */
  readonly variables: readonly OutputVariable[];
  /** The estimated operation count of a gradient, independent of the machine. Valid after the first gradient. */
  readonly gradientCost: number;
  /** Whether the gradient can be computed in shards. Valid after the first gradient. */
  readonly isSharded?: boolean;
  /** While `callback` runs, `gradient` and `gradientCost` are those of one shard. `shardCount` is a power of two. */
  runInShard?<T>(shardIndex: number, shardCount: number, callback: () => T): T;
  /**
   * Returns the source location of the first statement that leaves the target non-finite at `q`. It is slow, and
   * compiled modules lack it.
   */
  locateNonFiniteTarget?(q: ArrayLike<number>): string | undefined;
  /** Whether `transformed data` drew random numbers, so that the posterior depends on the seed given to `bind`. */
  readonly hasRandomData?: boolean;
  /** The seed that `bind` was given. */
  readonly seed: number;
  readonly serialized: SerializedModel;
  /** The `print` that `bind` was given, which also receives the lines printed on other threads. */
  readonly print?: BindOptions["print"];
  /** By default with the Jacobian and without constants, as `lp__` is. */
  logDensity(q: ArrayLike<number>, options?: { readonly propto?: boolean; readonly jacobian?: boolean }): number;
  /** Fills `out` with the gradient of `lp__`, and returns `lp__`. With `jacobian` false, both leave the Jacobian out. */
  gradient(q: ArrayLike<number>, out: Float64Array, jacobian?: boolean): number;
  /** One value for each column. */
  constrain(q: ArrayLike<number>, options?: ConstrainOptions): Float64Array;
  /**
   * The unconstrained point of parameters given by name, shaped like CmdStan's JSON, or as a row that `constrain` gave.
   * Other variables are ignored. Throws a `DataError` for a value that its declaration does not allow.
   */
  unconstrain(values: Values | Float64Array, options?: UnconstrainOptions): Float64Array;
  /** Releases all of the model's heaps. Evaluating or sampling it then throws a `StantsError`. */
  dispose(): void;
  [Symbol.dispose](): void;
  readonly isDisposed: boolean;
  /**
   * Binds the same code and data on a new heap, also after `dispose`. The output of `transformed data` is not printed
   * again.
   */
  clone(options?: Pick<BindOptions, "seed">): Model<Name>;
  /** Binds the program's reference form to the same data. Undefined if this model is that form. */
  bindReference?(): Model<Name> | undefined;
  /**
   * Returns the instrumented form that has the code of `entry`, which is bound once and disposed with this model.
   * Undefined if the program has no `profile` block.
   */
  getInstrumentedModel?(entry: EntryName): InstrumentedModel | undefined;
  /** Returns the latent structure, which is bound once and disposed with this model. Undefined if there is none. */
  getHierarchy?(): Hierarchy | undefined;
  /** While it is set, `gradient`, `logDensity` and `constrain` evaluate through it. */
  observer?: EvaluationObserver;
  /** Set on a reference form that replaces the optimised form: a description of how the two differed. */
  mismatch?: string;
}

export interface Program<Data = Values, Name extends string = string> {
  /** What the program declares in its data block. */
  readonly dataBlock: DataBlock;
  bind(data: Data, options?: BindOptions): Model<Name>;
}
