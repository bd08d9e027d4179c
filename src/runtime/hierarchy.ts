// A model's latent structure, from which warmup builds a reparameterisation. It only guides that choice: the sampler's
// target is correct whatever these functions return, provided that `evaluate` is a function of `q` alone.
import type { HierarchySite } from "../abi/hierarchy.js";

/**
 * One execution of a site. It has `blockCount` blocks of `blockSize` consecutive outputs, from `firstValue`.
 *
 * A prior's block is a residual r, and its log density is about -r'Mr / 2. The precision M of block k is the
 * `blockSize` by `blockSize` matrix of outputs from `firstPrecision + k * precisionStride`. The stride is 0 if the
 * blocks share it. An effect has blocks of size 1, and no precision.
 */
export interface HierarchyTerm {
  readonly siteIndex: number;
  readonly firstValue: number;
  readonly blockCount: number;
  readonly blockSize: number;
  readonly firstPrecision: number;
  readonly precisionStride: number;
}

/**
 * `q` is a point in the model's unconstrained coordinates. A method returns false if the program fails there.
 * Library functions do not check their domains, so outside the model's support the results may be NaN or meaningless.
 */
export interface Hierarchy {
  /** The priors come first. A site has no term if these data do not reach it, or give it too many values. */
  readonly sites: readonly HierarchySite[];
  /** The same at every `q`. */
  readonly terms: readonly HierarchyTerm[];
  readonly outputCount: number;
  /** The estimated operation count of one `evaluate` and one `addGradient`, in the units of `Model.gradientCost`. */
  readonly cost: number;
  evaluate(q: Float64Array, outputs: Float64Array): boolean;
  /** Adds the gradient of dot(`adjoints`, outputs) to `gradient`, in `coordinates` only. */
  addGradient(q: Float64Array, adjoints: Float64Array, gradient: Float64Array, coordinates: Int32Array): boolean;
  /** Writes the gradient of the exact log densities of the priors at `siteIndices`, plus that of the log Jacobian. */
  computePriorGradient(q: Float64Array, siteIndices: readonly number[], gradient: Float64Array): boolean;
}
