// What the compiler finds of a program's latent structure.

/**
 * A prior, such as `theta ~ normal(mu, tau)`, or an effect, which is a latent variable times a factor that depends on
 * other parameters, such as `tau * z`.
 */
export interface HierarchySite {
  readonly kind: "prior" | "effect";
  /** The parameters that the prior's variate, or the effect's latent operand, depends on. */
  readonly variables: readonly string[];
  /** The parameters that the prior's other arguments, or the effect's factor, depend on. */
  readonly hyperparameters: readonly string[];
  /** Those of `hyperparameters` that set the spread of the prior or the effect, and not only its location. */
  readonly scales: readonly string[];
}

/** The generated code that evaluates a program's sites. */
export interface HierarchyForm {
  readonly sites: readonly HierarchySite[];
  /** The source of its `build` function. */
  readonly code: string;
  readonly wasmText?: string;
}
