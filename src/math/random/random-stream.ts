// The source of all randomness: xoshiro128** (Blackman and Vigna 2021), which needs only 32-bit arithmetic.
import type { i32 } from "../portable.js";

function rotateLeft(x: i32, bitCount: i32): i32 {
  return (x << bitCount) | (x >>> (32 - bitCount));
}

/** Returns the word that the generator outputs when its second state word is `b`. */
function scrambleWord(b: i32): i32 {
  return (rotateLeft((b * 5) | 0, 7) * 9) | 0;
}

// Marsaglia and Tsang's ziggurat (2000): 256 layers of equal area cover the half-normal density. Layer i has width
// LAYER_WIDTHS[i], and lies between the density's values at LAYER_WIDTHS[i] and LAYER_WIDTHS[i + 1]. The lowest layer
// is widened by the area of the tail.
const LAYER_COUNT = 256;
const TAIL_START = 3.654152885361009;
const LAYER_AREA = 0.004928673233974655;

function evaluateGaussian(x: number): number {
  return Math.exp(-0.5 * x * x);
}

export const LAYER_WIDTHS = new Float64Array(LAYER_COUNT + 1);
LAYER_WIDTHS[0] = LAYER_AREA / evaluateGaussian(TAIL_START);
LAYER_WIDTHS[1] = TAIL_START;
for (let i = 1; i < LAYER_COUNT - 1; i++)
  LAYER_WIDTHS[i + 1] = Math.sqrt(-2 * Math.log(evaluateGaussian(LAYER_WIDTHS[i]) + LAYER_AREA / LAYER_WIDTHS[i]));

const TWO_TO_23: number = 0x800000;
const TWO_TO_26: number = 0x4000000;
const TWO_TO_28: number = 0x10000000;

export class RandomStream {
  // Four fields are faster than a typed array.
  a: i32 = 0;
  b: i32 = 0;
  c: i32 = 0;
  d: i32 = 0;

  /**
   * Advances the state twice, since every draw takes two words. Returns `b` after the first step.
   * @inline
   */
  private advanceTwice(): i32 {
    const c0 = this.c ^ this.a;
    const d0 = this.d ^ this.b;
    const a = this.a ^ d0;
    const b = this.b ^ c0;
    const c = c0 ^ (this.b << 9) ^ a;
    const d = rotateLeft(d0, 11) ^ b;
    this.a = a ^ d;
    this.b = b ^ c;
    this.c = c ^ (b << 9);
    this.d = rotateLeft(d, 11);
    return b;
  }

  /** Draws from the uniform distribution on the open interval (0, 1), with 52 random bits. */
  uniform(): number {
    const high: number = scrambleWord(this.b) >>> 6;
    const low: number = scrambleWord(this.advanceTwice()) >>> 6;
    return (high * TWO_TO_26 + low + 0.5) / (TWO_TO_26 * TWO_TO_26);
  }

  /** Draws from the standard normal distribution. The layer and the position within it use separate bits. */
  normal(): number {
    const word = scrambleWord(this.b);
    const layer = word & (LAYER_COUNT - 1);
    const high: number = word >> 8;
    const low: number = scrambleWord(this.advanceTwice()) >>> 4;
    const x = ((high + (low + 0.5) / TWO_TO_28) / TWO_TO_23) * LAYER_WIDTHS[layer];
    return Math.abs(x) < LAYER_WIDTHS[layer + 1] ? x : this.drawNormalNearEdge(x, layer);
  }

  /** Accepts or rejects the one proposal in 70 that may lie above the density. */
  private drawNormalNearEdge(x: number, layer: i32): number {
    if (layer > 0) {
      const bottom = evaluateGaussian(LAYER_WIDTHS[layer]);
      return bottom + this.uniform() * (evaluateGaussian(LAYER_WIDTHS[layer + 1]) - bottom) < evaluateGaussian(x)
        ? x
        : this.normal();
    }
    let excess: number;
    do excess = -Math.log(this.uniform()) / TAIL_START;
    while (-2 * Math.log(this.uniform()) <= excess * excess);
    return Math.sign(x) * (TAIL_START + excess);
  }
}
