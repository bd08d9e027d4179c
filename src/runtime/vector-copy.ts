// Copies between a caller's arrays and the heap.

/** Below this length a loop copies faster than a call of `set`. */
export const MIN_BULK_LENGTH = 24;

export function copyVector(source: ArrayLike<number>, target: Float64Array, length = target.length): void {
  if (length >= MIN_BULK_LENGTH) target.set(source);
  else for (let k = 0; k < length; k++) target[k] = source[k];
}
