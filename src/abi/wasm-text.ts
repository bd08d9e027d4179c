// The text encoding of the WebAssembly in a compiled module.
//
// Byte b is the character 35 + b % 92, preceded by a space if 92 <= b < 184, or by `!` if b >= 184. Equal byte
// sequences therefore have equal text at any alignment, so gzip finds their repeats, as it cannot in base 64.
export const FIRST_CARRY = 32;
export const FIRST_DIGIT = 35;
export const BASE = 92;

/**
 * The value 256 + k, encoded like a byte, denotes the first byte of pair k, or the second if the engine has relaxed
 * SIMD. One text therefore has both `a b f64x2.mul c f64x2.add` and `a b nop nop nop c f64x2.relaxed_madd`.
 */
export const FIRST_ALTERNATIVE = 256;
export const ALTERNATIVE_BYTES = [
  [0xfd, 0x01],
  [0xf2, 0x01],
  [0xed, 0x01],
  [0xf0, 0x87],
  [0xf0, 0x88],
  [0x01, 0x02],
  [0xd2, 0x8c],
  [0x00, 0x02],
] as const;
