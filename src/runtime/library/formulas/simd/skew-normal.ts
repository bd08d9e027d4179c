// The SIMD form of the skew normal's distribution function, as Phi(z) - 2 T(z, alpha). The scalar function takes over in
// the short tail, where that cancels. The relative error of the log probability is below 1e-10.
import { evaluateGaussian, scaledNormalTail } from "../../../../math/formulas/error-functions.js";
import { selectFastPath } from "../../../../math/intrinsics.js";
import { logSkewNormalCdf, owenSeries } from "../../../../math/special/index.js";

/** The series takes about 50 terms, plus half of its exponent. */
const MAX_OWEN_EXPONENT = 200;
/** A difference below this fraction of its terms has lost too many digits. */
const MIN_REMAINING_FRACTION = 1e-4;

/** Phi(-|z|) */
function computeNormalSmallTail(z: number): number {
  return evaluateGaussian(z) * scaledNormalTail(z);
}

/** T(h, a) for a >= 0, or NaN beyond the series' range. Above 1, it is found from T(a h, 1 / a). */
function computeOwenT(h: number, a: number): number {
  const slope = a < 1 ? a : 1 / a;
  const q = 0.5 * (h * h + a * h * (a * h));
  const scale = slope / (1 + slope * slope);
  const series = owenSeries(0, scale * slope, q < MAX_OWEN_EXPONENT ? q : NaN);
  const direct = (0.5 / Math.PI) * scale * Math.exp(-q) * series;
  const tail = computeNormalSmallTail(h);
  const steepTail = computeNormalSmallTail(a * h);
  return a < 1 ? direct : 0.5 * (tail + steepTail) - tail * steepTail - direct;
}

export function logSkewNormalCdf_simd(z: number, alpha: number): number {
  const normalTail = computeNormalSmallTail(z);
  // The probability beyond z, on its own side of zero.
  const tail = normalTail + (z > 0 ? 2 : -2) * (alpha < 0 ? -1 : 1) * computeOwenT(z, Math.abs(alpha));
  const isAccurate = tail > MIN_REMAINING_FRACTION * normalTail && tail < 1 - MIN_REMAINING_FRACTION;
  return selectFastPath(isAccurate, z > 0 ? Math.log1p(-tail) : Math.log(tail), logSkewNormalCdf(z, alpha));
}
