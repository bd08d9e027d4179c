// The text of the values in `print`, `reject` and `fatal_error`, which is that of a C++ output stream.

const SIGNIFICANT_DIGITS = 6;

/** The significand and exponent of `value` in scientific notation. Exact ties round to even, as in C. */
function roundToSignificantDigits(value: number): [significand: number, exponent: number] {
  // toExponential rounds a tie away from zero, so a tie after an even digit is truncated here.
  const evenTie = /^(-?\d\.\d{4}[02468])50*(e.*)$/.exec(value.toExponential(40));
  const text = evenTie ? evenTie[1] + evenTie[2] : value.toExponential(SIGNIFICANT_DIGITS - 1);
  const [significand, exponent] = text.split("e").map(Number);
  return [significand, exponent];
}

/** Formats `value` as C's `%g` does. */
function formatReal(value: number): string {
  if (Number.isNaN(value)) return "nan";
  if (!Number.isFinite(value)) return value > 0 ? "inf" : "-inf";
  if (Object.is(value, -0)) return "-0";
  const [significand, exponent] = roundToSignificantDigits(value);
  if (exponent >= -4 && exponent < SIGNIFICANT_DIGITS) return String(Number(`${significand}e${exponent}`));
  return `${significand}e${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;
}

/** Formats one segment of a message. A number is a real unless `type` is "int". */
export function formatSegment(segment: string | number, type?: "int"): string {
  return typeof segment === "string" || type === "int" ? String(segment) : formatReal(segment);
}
