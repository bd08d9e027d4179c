// A random stream that is seeded by a list of keys.
import { RandomStream } from "./random-stream.js";

/** MurmurHash3's finalizer: a bijection in which each input bit affects every output bit. */
function mixBits(x: number): number {
  x = Math.imul(x ^ (x >>> 16), 0x85ebca6b);
  x = Math.imul(x ^ (x >>> 13), 0xc2b2ae35);
  return x ^ (x >>> 16);
}

const GOLDEN_RATIO_BITS = 0x9e3779b9;

const hashKey = (hash: number, low: number, high: number): number =>
  mixBits((mixBits(hash ^ low) + high + 0x7f4a7c15) | 0);

export class Rng extends RandomStream {
  /** Each list of safe integers, such as a seed and a chain number, starts its own stream. */
  constructor(...keys: number[]) {
    super();
    this.reseed(...keys);
  }

  reseed(...keys: number[]): void {
    this.a = Math.imul(1, GOLDEN_RATIO_BITS);
    this.b = Math.imul(2, GOLDEN_RATIO_BITS);
    this.c = Math.imul(3, GOLDEN_RATIO_BITS);
    this.d = Math.imul(4, GOLDEN_RATIO_BITS);
    for (let k = 0; k < keys.length; k++) this.addKey(keys[k]);
  }

  /**
   * Starts the stream whose keys are those of `parent` followed by `key`. Nothing may have been drawn from `parent`.
   */
  branchFrom(parent: Rng, key: number): this {
    this.a = parent.a;
    this.b = parent.b;
    this.c = parent.c;
    this.d = parent.d;
    this.addKey(key);
    return this;
  }

  private addKey(key: number): void {
    const low = key | 0;
    const high = Math.floor(key / 2 ** 32) | 0;
    this.a = hashKey(this.a, low, high);
    this.b = hashKey(this.b, low, high);
    this.c = hashKey(this.c, low, high);
    this.d = hashKey(this.d, low, high);
  }

  writeState(words: Int32Array, start: number): void {
    words[start] = this.a;
    words[start + 1] = this.b;
    words[start + 2] = this.c;
    words[start + 3] = this.d;
  }

  /** Setting this to an earlier value repeats the stream from there. */
  get state(): readonly number[] {
    return [this.a, this.b, this.c, this.d];
  }

  set state(words: readonly number[]) {
    [this.a, this.b, this.c, this.d] = words;
  }
}
