// Numbers at a limited precision, as CmdStan writes them.

/** This many significant digits identify any double. */
export const MAX_SIGNIFICANT_DIGITS = 17;

/** Each is exactly representable as a double. */
export const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, k) => Number(`1e${k}`));

/** `value` as C's "%g" and C++'s streams format it with a precision of `digits`. */
export function formatGeneral(value: number, digits = 6): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
  const trimZeros = (text: string): string => (text.includes(".") ? text.replace(/\.?0+$/, "") : text);
  const [mantissa, exponentText] = value.toExponential(digits - 1).split("e");
  const exponent = Number(exponentText);
  if (exponent >= -4 && exponent < digits) return trimZeros(value.toFixed(digits - 1 - exponent));
  return `${trimZeros(mantissa)}e${exponentText[0]}${exponentText.slice(1).padStart(2, "0")}`;
}

/** The shortest text of `value` rounded to `digits`. An integer is not rounded. */
export function formatRounded(value: number, digits: number): string {
  if (!Number.isFinite(value)) return formatGeneral(value);
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(digits)));
}

const MINUS = 45;
const POINT = 46;
const ZERO = 48;
/** Up to this many digits fit a 32-bit integer. */
const MAX_INTEGER_DIGITS = 9;

/**
 * Writes the text of `formatRounded` at `start`, without creating a string, and returns the offset of its end. Returns -1
 * if the caller must use that function instead: for over nine digits, an exponent, or a value near a rounding tie.
 */
export function writeRounded(bytes: Uint8Array, start: number, value: number, digits: number): number {
  const magnitude = Math.abs(value);
  if (digits > MAX_INTEGER_DIGITS || !(magnitude < 1e9) || (magnitude < 1e-6 && magnitude > 0)) return -1;
  let significand = magnitude | 0;
  let decimals = 0;
  if (significand !== magnitude) {
    // This search for the decimal exponent is faster than Math.log10.
    decimals = digits + 5;
    for (let exponent = 1; magnitude * 1e6 >= POWERS_OF_TEN[exponent]; exponent++) decimals--;
    if (decimals < 0) return -1;
    const scaled = magnitude * POWERS_OF_TEN[decimals];
    significand = (scaled + 0.5) | 0;
    // The rounding error of `scaled` is below 1e-6.
    if (Math.abs(scaled - significand) > 0.49999) return -1;
    for (; decimals > 0 && significand % 10 === 0; decimals--) significand = (significand / 10) | 0;
  }
  let digitCount = decimals + 1;
  while (significand >= POWERS_OF_TEN[digitCount]) digitCount++;
  if (value < 0) bytes[start++] = MINUS;
  const end = start + digitCount + (decimals > 0 ? 1 : 0);
  const pointOffset = decimals > 0 ? end - 1 - decimals : -1;
  for (let offset = end - 1; offset >= start; offset--) {
    if (offset === pointOffset) bytes[offset--] = POINT;
    const quotient = (significand / 10) | 0;
    bytes[offset] = ZERO + significand - 10 * quotient;
    significand = quotient;
  }
  return end;
}
