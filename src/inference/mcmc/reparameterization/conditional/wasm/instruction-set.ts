// The operations of a tape.
import type { u32 } from "../../../../../math/built-ins.js";

// These add to their target: coefficient * left * right, and coefficient * left.
export const ADD_PRODUCT: u32 = 0;
export const ADD_MULTIPLE: u32 = 1;
// These replace their target by a function of it.
export const INVERSE_SQRT: u32 = 2;
export const RECIPROCAL: u32 = 3;
export const EXP: u32 = 4;
/** Sets its target to the dot product of the slots from `left` and the weights from `right`. The coefficient is their count, which is even. */
export const DOT: u32 = 5;

export const INSTRUCTION_BYTES: u32 = 24;
