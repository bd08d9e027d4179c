// A gradient as a sum of shards, which helper threads may compute. The compiler's `ShardPlan` and `shard-loops` define
// the shards.
//
// The shard count depends only on the program and its data, and shards are summed in order, so the result is
// bit-identical whichever threads compute them.
import type { Model } from "../../runtime/model.js";
import { OutOfMemoryError } from "../../runtime/wasm-backend.js";
import { StantsError } from "../../support/errors.js";

/** Each shard count with the maximum cost of all its shards over the unsharded cost, which one thread then pays. */
const SHARD_COUNTS = [
  [16, 1.02],
  [8, 1.025],
  [4, 1.03],
  [2, 1.08],
];
/** In operations: the microsecond that a call of a shard takes, and for each parameter the copies of its values. */
const CALL_COST = 12_000;
const COPY_COST = 20;
/** About 20 microseconds. Passing a smaller gradient's shard to another thread would gain little. */
const MIN_GRADIENT_COST = 200_000;
/** The shards' setups may copy the data. With more values than this, the copies could exceed the largest heap. */
const MAX_DATA_LENGTH = 2 ** 26;
/** The cost of one of this many shards, less its share of the total, estimates the work that every shard repeats. */
const PROBE_SHARD_COUNT = 256;
/** The shards are abandoned if they fail at this many points before they first agree with the unsharded gradient. */
const MAX_FAILED_COMPARISONS = 50;
/**
 * A helper spins on the next epoch for the time of one shard plus this, and then blocks. On a busy machine a longer spin
 * would take time from the chain's thread.
 */
const SPIN_TIME_MS = 0.03;
/** The chain's thread waits for a helper's shard for this multiple of the time of its own latest one. */
const TIMEOUT_FACTOR = 2;

/** Memory that a chain shares with its helpers. */
export interface SharedShardState {
  readonly count: number;
  /**
   * `epochs[0]` is the current epoch; `epochs[1 + k]` is the last epoch in which shard k was claimed;
   * `epochs[1 + count + k]` is the last in which it completed.
   */
  readonly epochs: Int32Array;
  /** The position, then each shard's gradient, then each shard's log density. */
  readonly values: Float64Array;
}

/** Starts a thread that runs `runShardWorker` on a copy of `model`. Returns a function that terminates it. */
export type StartHelper = (model: Model, shards: SharedShardState) => () => void;

function createShardState(
  dimension: number,
  count: number,
  Memory: new (bytes: number) => ArrayBufferLike,
): SharedShardState {
  const epochs = new Int32Array(new Memory(4 * (1 + 2 * count)));
  return { count, epochs, values: new Float64Array(new Memory(8 * (dimension + count * (dimension + 1)))) };
}

/** Rethrows `error` unless the program or its data caused it. The unsharded gradient reports those errors. */
function throwIfNotFromProgram(error: unknown): void {
  if (!(error instanceof StantsError) || error instanceof OutOfMemoryError) throw error;
}

class ShardExecutor {
  readonly point: Float64Array;
  private readonly gradients: Float64Array[];
  private readonly logDensities: Float64Array;
  /** Receives a shard that a helper has claimed, but has not completed in time. */
  private readonly localGradient: Float64Array;
  /** The time of the latest shard that this thread computed. */
  shardTimeMs = 0;

  constructor(
    private readonly model: Model,
    readonly shards: SharedShardState,
  ) {
    const { dimension } = model;
    const getVector = (index: number): Float64Array => shards.values.subarray(index * dimension).subarray(0, dimension);
    this.point = getVector(0);
    this.gradients = Array.from({ length: shards.count }, (_, shard) => getVector(1 + shard));
    this.logDensities = shards.values.subarray((1 + shards.count) * dimension);
    this.localGradient = new Float64Array(dimension);
  }

  /** Computes `shard`, unless another thread has claimed it in this epoch, or is still computing it for an earlier one. */
  claimShard(shard: number, epoch: number): void {
    const { epochs, count } = this.shards;
    const completedEpoch = Atomics.load(epochs, 1 + count + shard);
    if (((epoch - completedEpoch) | 0) <= 0) return;
    if (Atomics.compareExchange(epochs, 1 + shard, completedEpoch, epoch) !== completedEpoch) return;
    this.logDensities[shard] = this.computeShard(shard, this.gradients[shard]);
    Atomics.store(epochs, 1 + count + shard, epoch);
  }

  /** Only the chain's thread calls it. */
  sumShards(position: Float64Array, out: Float64Array): number {
    const { epochs, count } = this.shards;
    this.point.set(position);
    const epoch = (Atomics.add(epochs, 0, 1) + 1) | 0;
    Atomics.notify(epochs, 0);
    let logDensity = 0;
    out.fill(0);
    for (let shard = 0; shard < count; shard++) this.claimShard(shard, epoch);
    for (let shard = 0; shard < count; shard++) {
      const isComplete = this.waitForShard(shard, epoch);
      const gradient = isComplete ? this.gradients[shard] : this.localGradient;
      logDensity += isComplete ? this.logDensities[shard] : this.computeShard(shard, gradient);
      for (let k = 0; k < out.length; k++) out[k] += gradient[k];
    }
    return logDensity;
  }

  /** Returns false if the shard's helper is late, as when it has been preempted, is running a setup, or has exited. */
  private waitForShard(shard: number, epoch: number): boolean {
    const { epochs, count } = this.shards;
    for (let deadline; Atomics.load(epochs, 1 + count + shard) !== epoch;) {
      deadline ??= performance.now() + TIMEOUT_FACTOR * this.shardTimeMs;
      if (Atomics.load(epochs, 1 + shard) !== epoch || performance.now() > deadline) return false;
    }
    return true;
  }

  /** Returns the shard's log density, or NaN if the program fails. */
  private computeShard(shard: number, out: Float64Array): number {
    const { model, point } = this;
    const startTime = performance.now();
    try {
      const logDensity = model.runInShard!(shard, this.shards.count, () => model.gradient(point, out));
      this.shardTimeMs = performance.now() - startTime;
      return logDensity;
    } catch (error) {
      // NaN for want of memory would make the chain use the unsharded gradient, which rounds differently.
      throwIfNotFromProgram(error);
      return NaN;
    }
  }
}

/** A helper's main loop. It claims shards in descending order, and the chain's thread in ascending order. */
export function runShardWorker(model: Model, shards: SharedShardState): never {
  const executor = new ShardExecutor(model, shards);
  for (let epoch = 0; ;) {
    const deadline = performance.now() + executor.shardTimeMs + SPIN_TIME_MS;
    while (Atomics.load(shards.epochs, 0) === epoch && performance.now() < deadline);
    Atomics.wait(shards.epochs, 0, epoch);
    epoch = Atomics.load(shards.epochs, 0);
    for (let shard = shards.count - 1; shard >= 0; shard--) executor.claimShard(shard, epoch);
  }
}

/** Returns 1 if the gradient is not to be sharded. `position` runs the setups, and does not affect the result. */
function chooseShardCount(model: Model, position: Float64Array): number {
  const { dimension } = model;
  if (!model.isSharded || model.gradientCost < MIN_GRADIENT_COST) return 1;
  if (model.serialized.data.reduce((length, values) => length + values.length, 0) > MAX_DATA_LENGTH) return 1;
  const scratch = new Float64Array(dimension);
  const getCost = (): number => CALL_COST + COPY_COST * dimension + model.gradientCost;
  const gradientCost = getCost();
  const computeCost = (shard: number, count: number): number =>
    model.runInShard!(shard, count, () => (model.gradient(position, scratch), getCost()));
  try {
    const repeatedCost = computeCost(PROBE_SHARD_COUNT - 1, PROBE_SHARD_COUNT) - gradientCost / PROBE_SHARD_COUNT;
    for (const [count, maxRatio] of SHARD_COUNTS) {
      const maxCost = maxRatio * gradientCost;
      if (gradientCost + (count - 1) * repeatedCost > maxCost) continue;
      // Equal rows merge only within a shard. Each setup takes memory, so a trial ends once it is far over its budget.
      let [shard, cost] = [0, 0];
      while (shard < count && cost <= (1.25 * maxCost * shard) / count) cost += computeCost(shard++, count);
      if (shard === count && cost <= maxCost) return count;
    }
  } catch (error) {
    // A partial-sum function may fail on a slice, although it accepts the full range.
    throwIfNotFromProgram(error);
  }
  return 1;
}

/** Whether two log densities, each with its gradient, differ only as sums in different orders do. */
function areClose(actual: number, actualGradient: Float64Array, expected: number, gradient: Float64Array): boolean {
  const scale = gradient.reduce((max, x) => Math.max(max, Math.abs(x)), 1);
  return (
    Math.abs(actual - expected) <= 1e-10 * (1 + Math.abs(expected)) &&
    !gradient.some((x, k) => Math.abs(x - actualGradient[k]) > 1e-7 * scale)
  );
}

export class ShardedGradient {
  /** Undefined until the first finite gradient, and null if the gradient is not to be sharded. */
  private executor: ShardExecutor | null | undefined;
  /** Whether the sum of the shards has agreed with the unsharded gradient. */
  private isVerified = false;
  private failedComparisonCount = 0;
  private readonly helperStoppers: (() => void)[] = [];

  constructor(
    private readonly model: Model,
    private readonly helperCount: number,
    private readonly startHelper?: StartHelper,
  ) {}

  gradient(position: Float64Array, out: Float64Array): number {
    const logDensity = this.isVerified ? this.executor!.sumShards(position, out) : NaN;
    // A larger heap discards the unsharded setup, which `isSharded` and `gradientCost` come from.
    if (this.isVerified && !this.model.isSharded) this.model.gradient(position, new Float64Array(out.length));
    if (Number.isFinite(logDensity)) return logDensity;
    const unsharded = this.model.gradient(position, out);
    if (this.isVerified || this.executor === null || !Number.isFinite(unsharded)) return unsharded;
    return this.verifyShards(position, unsharded, out) ? this.gradient(position, out) : unsharded;
  }

  close(): void {
    for (const stopHelper of this.helperStoppers.splice(0)) stopHelper();
  }

  private createExecutor(position: Float64Array): ShardExecutor | null {
    const { model } = this;
    const count = chooseShardCount(model, position);
    const Memory = this.startHelper && this.helperCount > 0 ? SharedArrayBuffer : ArrayBuffer;
    return count > 1 ? new ShardExecutor(model, createShardState(model.dimension, count, Memory)) : null;
  }

  /**
   * Starts the helpers if the shards agree with the unsharded result. Stan requires the slices of a `reduce_sum` to sum to
   * the total. If they do not, its function gets the full range, as in CmdStan.
   */
  private verifyShards(position: Float64Array, unsharded: number, unshardedGradient: Float64Array): boolean {
    const { model, startHelper } = this;
    const executor = (this.executor ??= this.createExecutor(position));
    if (!executor) return false;
    const gradient = new Float64Array(model.dimension);
    const logDensity = executor.sumShards(position, gradient);
    this.isVerified = areClose(logDensity, gradient, unsharded, unshardedGradient);
    if (!this.isVerified) {
      // A shard gives NaN where a guard fails, which an initial point may cause.
      if (Number.isFinite(logDensity) || ++this.failedComparisonCount >= MAX_FAILED_COMPARISONS) this.executor = null;
      return false;
    }
    for (let k = 0; startHelper && k < Math.min(this.helperCount, executor.shards.count - 1); k++)
      this.helperStoppers.push(startHelper(model, executor.shards));
    return true;
  }
}
