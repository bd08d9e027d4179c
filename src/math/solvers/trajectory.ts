// The recording of an explicit solve: the three controls, then for each step its start time, its size, its number of
// coefficients, and a polynomial for each component.
import type { i32 } from "../portable.js";

export const HEADER_LENGTH = 3;
export const STEP_HEADER_LENGTH = 3;

/** Writes the n components of the solution at time t to `target[start]`, from the step at `recording[stepOffset]`. */
export function interpolateStep(
  recording: Float64Array,
  stepOffset: i32,
  coefficientCount: i32,
  t: number,
  target: Float64Array,
  start: i32,
  n: i32,
): void {
  const s = (t - recording[stepOffset]) / recording[stepOffset + 1];
  const degree = (recording[stepOffset + 2] | 0) - 1;
  for (let i = 0, first = stepOffset + STEP_HEADER_LENGTH; i < n; i++, first += coefficientCount) {
    let value = recording[first + degree];
    for (let m = degree - 1; m >= 0; m--) value = value * s + recording[first + m];
    target[start + i] = value;
  }
}
