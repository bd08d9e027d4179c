// A bijection q = T(z), from the coordinates z in which a kernel works towards the model's unconstrained coordinates q.
// The kernel's log density is that of q plus the log Jacobian of T, so every T gives the same posterior.

export interface CoordinateMap {
  /** The estimated operation count of one `apply` and one `pullBack`, in the units of `Model.gradientCost`. */
  readonly cost: number;
  /** Replaces z by q, and returns the log Jacobian. */
  apply(position: Float64Array): number;
  /**
   * Replaces the gradient in q by the gradient in z, with that of the log Jacobian added. It may follow each `apply`
   * once, and refers to its point.
   */
  pullBack(gradient: Float64Array): void;
  /** Replaces q by z. */
  invert(position: Float64Array): void;
}
