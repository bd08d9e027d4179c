// A module without an ABI version imports library functions by name. If one is missing, linking fails before
// `defineProgram` can tell the user to compile again. So the built `stants/library` exports such a name as `undefined`.
import { appendFileSync } from "node:fs";

/** Every name that such a module can import. This list never changes. */
export const UNVERSIONED_IMPORTS = `
  bernoulli_logit_rng bernoulli_rng betaLogitQuantile beta_binomial_rng beta_neg_binomial_rng beta_proportion_rng
  beta_rng binomial_rng cauchy_rng chain chi_square_rng collapseRows complexEigen complexEigenAdjoint complexSchur
  complexSchurAdjoint complexSvd complexSvdAdjoint computePower dampHugeSquare digamma digammaDifference
  discrete_range_rng double_exponential_rng drawBetaLogit drawLogGamma erf exp_mod_normal_rng exponential_rng fmod
  fourier fourierAdjoint frechet_rng gammaFunction gamma_rng gaussHypergeometric gaussHypergeometricPartial
  generalisedInverse gumbel_rng hermitianEigen hermitianEigenAdjoint hypergeometric hypergeometricAdjoint
  hypergeometric_rng integerBesselI integerBesselJ integerBesselK integerBesselY integrate1d integrate1dAdjoint
  inv_chi_square_rng inv_gamma_rng lambertW lgamma lmgamma log1pHugeSquare logBesselI logBesselIPartial logBeta
  logBetaOrder logBetaOrderPartial logBetaTail logBetaTailPartial logChoose logGammaRatio logGammaTail
  logGammaTailPartial logSkewNormalCdf logVonMisesCdf logVonMisesCdfPartial logWiener logWienerPartial logistic_rng
  loglogistic_rng lognormal_rng multivariateDigamma neg_binomial_2_log_rng neg_binomial_2_rng neg_binomial_rng
  normalLogQuantile normalQuantile normalShortfall normalShortfallDerivative normal_rng owens_t pareto_rng
  pareto_type_2_rng poisson_log_rng poisson_rng qrDecomposition qrDecompositionAdjoint rayleigh_rng realEigen
  realEigenAdjoint risingProduct risingProductSlope scaled_inv_chi_square_rng singularValueDecomposition
  skew_double_exponential_rng skew_normal_rng solveAlgebraic solveAlgebraicAdjoint solveDifferential
  solveDifferentialAdjoint sortPositions std_normal_rng student_t_rng symmetricEigen tetragamma trigamma uniform_rng
  von_mises_rng weibull_rng yule_simon_rng`.match(/\w+/g)!;

/** `exportNames` are those that the ES module at `path` has already. */
export function appendMissingExports(path: string, exportNames: readonly string[]): void {
  const missingNames = UNVERSIONED_IMPORTS.filter((name) => !exportNames.includes(name));
  const specifiers = missingNames.map((name) => `removedExport as ${name}`);
  appendFileSync(path, `const removedExport = undefined;\nexport { ${specifiers.join(", ")} };\n`);
}
