// Parses decimal numbers directly from bytes. A run can hold a hundred million, and creating a string of each for
// Number would take longer than the whole analysis. The result is the correctly rounded double, or a failure.
import { POWERS_OF_TEN } from "./number-format.js";

/** The rounding error of a * b, by Dekker's splitting. */
function computeProductError(a: number, b: number): number {
  const aHigh = 134217729 * a - (134217729 * a - a);
  const bHigh = 134217729 * b - (134217729 * b - b);
  return aHigh * bHigh - a * b + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh);
}

/** (head * shift + tail) / divisor, in double-double precision. NaN if it is too near a rounding tie to be decided. */
function computeExtendedQuotient(head: number, shift: number, tail: number, divisor: number): number {
  const high = head * shift;
  const quotient = high / divisor;
  const remainder =
    high - quotient * divisor - computeProductError(quotient, divisor) + (computeProductError(head, shift) + tail);
  const correction = remainder / divisor;
  const margin = quotient * 1e-26;
  const value = quotient + (correction + margin);
  return value === quotient + (correction - margin) ? value : NaN;
}

/**
 * Stores the number that starts at `bytes[start]` in `out[index]`, and returns the offset of its end. Returns -1 if the
 * caller must use Number instead: for no digits, over 18 significant digits, or a large exponent.
 */
export function readDecimal(bytes: Uint8Array, start: number, out: Float64Array, index: number): number {
  const isNegative = bytes[start] === 45;
  const first = isNegative ? start + 1 : start;
  let offset = first;
  // `head` accumulates digits while it stays exact, and `tail` the remaining ones.
  let head = 0;
  let tail = 0;
  let shift = 1;
  let pointOffset = -1;
  for (; ; offset++) {
    const digit = bytes[offset] - 48;
    if (digit >= 0 && digit <= 9) {
      if (head < 1e14) head = 10 * head + digit;
      else {
        tail = 10 * tail + digit;
        shift *= 10;
      }
    } else if (digit === -2 && pointOffset < 0) pointOffset = offset;
    else break;
  }
  if (offset === (pointOffset < 0 ? first : first + 1) || shift > 1000) return -1;
  let fractionDigitCount = pointOffset < 0 ? 0 : offset - pointOffset - 1;
  if ((bytes[offset] | 32) === 101) {
    const sign = bytes[++offset] === 45 ? -1 : 1;
    if (bytes[offset] === 45 || bytes[offset] === 43) offset++;
    let exponent = 0;
    const exponentStart = offset;
    while (bytes[offset] >= 48 && bytes[offset] <= 57 && offset < exponentStart + 3)
      exponent = 10 * exponent + bytes[offset++] - 48;
    if (offset === exponentStart) return -1;
    fractionDigitCount -= sign * exponent;
  }
  if (fractionDigitCount > 22 || fractionDigitCount < (shift === 1 ? -22 : 0)) return -1;
  let value: number;
  if (shift > 1) value = computeExtendedQuotient(head, shift, tail, POWERS_OF_TEN[fractionDigitCount]);
  else
    value =
      fractionDigitCount < 0 ? head * POWERS_OF_TEN[-fractionDigitCount] : head / POWERS_OF_TEN[fractionDigitCount];
  out[index] = isNegative ? -value : value;
  return value === value ? offset : -1;
}
