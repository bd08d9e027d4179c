// Autocovariances of concatenated chains of equal length, each already centred on its own mean.
import { getFourierTransform } from "../../math/linalg/fft.js";

/**
 * Most chains need far fewer lags. Beyond this the FFT is cheaper, even counting the time that V8 takes to optimise it.
 */
const MAX_DIRECT_LAGS = 160;

export class Autocovariances {
  /** Sums of lagged products, for the lags below `computedLagCount`. */
  private products: Float64Array = new Float64Array(MAX_DIRECT_LAGS);
  private computedLagCount = 0;

  constructor(
    private readonly centered: Float64Array,
    private readonly chainLength: number,
  ) {}

  /** The mean over chains. `lag` must increase by at most 1 from call to call. */
  at(lag: number): number {
    if (lag >= this.computedLagCount) this.computeMoreLags();
    return this.products[lag] / this.centered.length;
  }

  private computeMoreLags(): void {
    const { centered, chainLength, computedLagCount } = this;
    if (computedLagCount >= MAX_DIRECT_LAGS) {
      this.products = computeLaggedProducts(centered, chainLength);
      this.computedLagCount = chainLength;
      return;
    }
    for (let start = 0; start < centered.length; start += chainLength)
      addFourLags(centered, start, start + chainLength, computedLagCount, this.products);
    this.computedLagCount += 4;
  }
}

/** Four independent accumulators are pipelined, so they cost little more than one. */
function addFourLags(x: Float64Array, start: number, end: number, lag: number, products: Float64Array): void {
  let sum0 = 0;
  let sum1 = 0;
  let sum2 = 0;
  let sum3 = 0;
  for (let i = start, back1 = 0, back2 = 0, back3 = 0; i + lag < end; i++) {
    const back0 = x[i];
    const later = x[i + lag];
    sum0 += later * back0;
    sum1 += later * back1;
    sum2 += later * back2;
    sum3 += later * back3;
    back3 = back2;
    back2 = back1;
    back1 = back0;
  }
  products[lag] += sum0;
  products[lag + 1] += sum1;
  products[lag + 2] += sum2;
  products[lag + 3] += sum3;
}

/** The real part of the autocovariance of a + ib is the sum of those of a and b, so one FFT serves two chains. */
function computeLaggedProducts(x: Float64Array, chainLength: number): Float64Array {
  const size = 2 ** Math.ceil(Math.log2(2 * chainLength));
  const real = new Float64Array(size);
  const imaginary = new Float64Array(size);
  const power = new Float64Array(size);
  const transform = getFourierTransform(size);
  for (let start = 0; start < x.length; start += 2 * chainLength) {
    real.fill(0).set(x.subarray(start, start + chainLength));
    imaginary.fill(0).set(x.subarray(start + chainLength, start + 2 * chainLength));
    transform(real, imaginary);
    for (let i = 0; i < size; i++) power[i] += (real[i] * real[i] + imaginary[i] * imaginary[i]) / size;
  }
  transform(power, imaginary.fill(0));
  return power;
}
