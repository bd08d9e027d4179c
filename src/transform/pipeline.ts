// The transforms from typed tree to typed tree, which run between checking and lowering.
// To add one, write a function in its own file, and give it a row in `TRANSFORMS` and a field in `TransformOptions`.
import type { TypedProgram, VariableSymbol } from "../checker/typed-tree.js";
import { instrumentFiniteChecks } from "./finite-checks.js";
import { specializeOnData } from "./specialize-on-data.js";

export interface TransformOptions {
  /** Int variables of the data block to replace with constants. The result is valid only for data with these values. */
  readonly specializedValues?: ReadonlyMap<VariableSymbol, number>;
  /** Whether to reject at the first statement of the model block after which the target is not finite. */
  readonly hasFiniteChecks?: boolean;
}

/**
 * A transform must not mutate `program`, which other variants share. Its result must satisfy the invariants of
 * typed-tree.ts, and each new node must have the span of the source construct that an error in it should point to.
 */
export interface Transform {
  readonly name: string;
  isEnabled(options: TransformOptions): boolean;
  apply(program: TypedProgram, options: TransformOptions): TypedProgram;
}

/** In order of application. */
export const TRANSFORMS: readonly Transform[] = [
  // First, so that later transforms see constant sizes.
  {
    name: "specialize-on-data",
    isEnabled: ({ specializedValues }) => Boolean(specializedValues?.size),
    apply: (program, { specializedValues }) => specializeOnData(program, specializedValues!),
  },
  // Last, so that it also checks the target increments that other transforms add.
  {
    name: "finite-checks",
    isEnabled: ({ hasFiniteChecks = false }) => hasFiniteChecks,
    apply: instrumentFiniteChecks,
  },
];

/** Applies the transforms that `options` enable. If there are none, returns `program` itself. */
export const applyTransforms = (program: TypedProgram, options: TransformOptions): TypedProgram =>
  TRANSFORMS.reduce(
    (result, transform) => (transform.isEnabled(options) ? transform.apply(result, options) : result),
    program,
  );
