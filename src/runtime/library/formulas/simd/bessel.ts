// The SIMD form of log I(v, z), the modified Bessel function. Its series has positive terms, and its error is 1e-14 of
// the largest term of the logarithm.
import { selectFastPath, type int } from "../../../../math/intrinsics.js";
import { besselSeries, digamma, lgamma, logBesselI, logBesselIPartial } from "../../../../math/special/index.js";

/** Above this argument, the scalar function's quadrature is faster than the series. */
const MAX_SERIES_ARGUMENT = 300;

/** A tiny order would be lost in v + 1. */
function isInBesselRange(v: number, z: number): boolean {
  return (v === 0 || (v >= 0.1 && v < 1e6)) && z > 1e-100 && z < MAX_SERIES_ARGUMENT;
}

function sumBesselSeries(index: int, v: number, z: number): number {
  return besselSeries(index, v, isInBesselRange(v, z) ? z : NaN);
}

export function logBesselI_simd(v: number, z: number): number {
  const logFirstTerm = v === 0 ? 0 : v * Math.log(0.5 * z) - lgamma(v + 1);
  return selectFastPath(isInBesselRange(v, z), logFirstTerm + Math.log1p(sumBesselSeries(0, v, z)), logBesselI(v, z));
}

export function logBesselIPartial_simd(index: int, v: number, z: number): number {
  const sum = 1 + sumBesselSeries(0, v, z);
  const partial =
    index === 0
      ? Math.log(0.5 * z) - digamma(v + 2) - sumBesselSeries(2, v, z) / sum
      : (v + (2 * sumBesselSeries(1, v, z)) / sum) / z;
  return selectFastPath(isInBesselRange(v, z), partial, logBesselIPartial(index, v, z));
}
