// The statistics that the sampler records for each chain, in addition to its draws.
import type { FailureCount } from "./failure-counter.js";

/** A mode other than the one in which a chain started. */
export interface AlternativeMode {
  /** "lp__" or an element of a parameter, whose range in this mode does not overlap its range in the chain's. */
  readonly variable: string;
  readonly lower: number;
  readonly upper: number;
  /** The estimated log of its mass over that of the chain's mode. */
  readonly logMassRatio: number;
}

/** The result of the multi-start search for a chain's initial point. */
export interface ModeSearchReport {
  /** The number of local modes to which L-BFGS converged. Those of equal log density count as one. */
  readonly modeCount: number;
  /** The number of its runs that converged, and of those that ended at the mode with the most mass. */
  readonly convergedRunCount: number;
  readonly bestModeRunCount: number;
  /** Those with at least 1% of the mass of the chain's mode. */
  readonly alternativeModes: readonly AlternativeMode[];
}

/**
 * The correlations of a metric whose diagonal is given separately. They are those of the matrix that has the Cholesky
 * factor `cholesky`, or else the eigenvalues `variances` along `directions` and 1 in all other directions.
 */
export type MetricCorrelations = {
  /** The step size for the diagonal alone, over that for the metric with these correlations. */
  readonly stepSizeRatio: number;
} & (
  | { readonly cholesky: readonly (readonly number[])[] }
  | { readonly directions: readonly (readonly number[])[]; readonly variances: readonly number[] }
);

/** A parameter that the chain sampled in other coordinates than the program's. */
export interface ReparameterizedVariable {
  readonly variable: string;
  /** "conditional" standardises it given `hyperparameters`. "marginal" changes the shape of each element's own tails. */
  readonly kind: "conditional" | "marginal";
  readonly hyperparameters: readonly string[];
}

/** How the default warmup has set NUTS's trajectories to differ from Stan's. */
export interface TrajectoryTuning {
  /** A step is halved until the energy varies by at most this along it. */
  readonly energyTolerance: number;
  /** No U-turn ends a trajectory before this depth. */
  readonly minTreedepth: number;
  /** A power of 2: the length of a step before any halving, over the adapted step size. */
  readonly stepMultiplier: number;
}

/** A chain's counts, timings, tuning and failures. The API exports it as `ChainReport`, and run.json stores its fields. */
export interface ChainStatistics {
  readonly chain: number;
  readonly gradientEvaluations: number;
  readonly warmupIterations: number;
  /** The adapted step size, expressed for `inverseMetric` without `correlations`. It is 0 with fixed parameters. */
  readonly stepSize: number;
  readonly metric: "unit" | "diagonal" | "low-rank" | "dense";
  /** The number of directions of a low-rank metric. */
  readonly rank: number;
  /** The rows if a dense metric was requested, or else the diagonal. run.json omits it, and `correlations`. */
  readonly inverseMetric?: readonly number[] | readonly (readonly number[])[];
  /** Present if `inverseMetric` is the diagonal of a metric that is not diagonal. */
  readonly correlations?: MetricCorrelations;
  /** Present for NUTS with the default warmup. */
  readonly trajectory?: TrajectoryTuning;
  readonly warmupSeconds: number;
  readonly samplingSeconds: number;
  readonly warmupRejections: readonly FailureCount[];
  readonly samplingRejections: readonly FailureCount[];
  readonly generatedFailures: readonly FailureCount[];
  /** Only for random initial values, with the default warmup or a given metric. */
  readonly modeSearch?: ModeSearchReport;
  /** Present if warmup kept a reparameterisation. */
  readonly reparameterized?: readonly ReparameterizedVariable[];
}
