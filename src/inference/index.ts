// Stan's algorithms other than sampling.
export type { Approximation } from "./common/approximation.js";
export { checkGradient, type GradientCheck } from "./gradient-check/check-gradient.js";
export type { GradientCheckOptions } from "./gradient-check/options.js";
export type { TabledFit } from "./common/draw-table.js";
export { generate, type GenerateOptions } from "./generate/generate.js";
export { laplace } from "./laplace/laplace.js";
export type { LaplaceFit } from "./laplace/laplace-fit.js";
export type { LaplaceOptions } from "./laplace/options.js";
export { logProb, type LogProbResult } from "./log-prob/log-prob.js";
export type { LogProbOptions } from "./log-prob/options.js";
export { optimize, type Optimum } from "./optimize/optimize.js";
export type { OptimizeOptions } from "./optimize/options.js";
export { pathfinder } from "./pathfinder/pathfinder.js";
export type { PathfinderFit } from "./pathfinder/pathfinder-fit.js";
export type { PathfinderOptions } from "./pathfinder/options.js";
export { variational, type VariationalFit } from "./advi/variational.js";
export type { VariationalOptions } from "./advi/options.js";
