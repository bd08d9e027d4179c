// The functions that the compiler treats specially when it inlines a formula. See docs/library.md.
import { Rejection } from "../support/errors.js";

/** Marks a parameter or result that Stan types as `int`. Arithmetic in a formula is always in doubles. */
export type int = number;

/** Rejects with "`name` is `value`, but must be `requirement`" unless `condition` is true. */
export function checkDomain(condition: boolean, name: string, value: number, requirement: string): void {
  if (!condition)
    throw new Rejection(`${name} is ${value}, but must be ${requirement}`, `${name} must be ${requirement}`);
}

/** One summand of a density, which `~` keeps exactly when one of `keptBy` is a parameter. */
export function summand(value: number, ..._keptBy: number[]): number {
  return value;
}

/**
 * Returns `value` if `condition` is true. `fallback` must be a call of a special function, which compiled code makes
 * only if `condition` is false.
 */
export function selectFastPath(condition: boolean, value: number, fallback: number): number {
  return condition ? value : fallback;
}

/**
 * Returns `stable` if `isUnstable` is true, and otherwise `direct`, which is mathematically equal. As the result of a
 * density, `direct` has the summands, and `~` uses `stable` only if one of `keptBy` is a parameter.
 */
export function selectStableForm(isUnstable: boolean, stable: number, direct: number, ..._keptBy: number[]): number {
  return isUnstable ? stable : direct;
}
