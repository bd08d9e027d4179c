// The special functions that generated code may call.
export { computeCosine, computeSine, divideBy1pLargeSquare, fmod, log1pLargeSquare } from "./elementary.js";
export {
  gammaFunction,
  lgamma,
  lmgamma,
  logBeta,
  logChoose,
  logGammaRatio,
  multivariateDigamma,
  computeRisingProduct,
  computeRisingProductDerivative,
} from "./gamma.js";
export { logGammaDensity, logGammaDensityPartial } from "./gamma-density.js";
export { betaLogitQuantile, logBetaTail, logBetaTailPartial } from "./incomplete-beta.js";
export { logGammaTail, logGammaTailPartial } from "./incomplete-gamma.js";
export { erf, normalLogQuantile, normalQuantile, normalShortfall, normalShortfallDerivative } from "./normal.js";
export { digamma, digammaDifference, tetragamma, trigamma } from "./polygamma.js";
export { integerBesselJ, integerBesselY } from "./bessel.js";
export { logBetaOrder, logBetaOrderPartial } from "./beta-order.js";
export { besselSeries } from "./kernels/bessel.js";
export { betaFraction } from "./kernels/beta.js";
export { gammaFraction, gammaSeries } from "./kernels/gamma.js";
export { owenSeries } from "./kernels/owen.js";
export { lambertW } from "./lambert.js";
export { integerBesselI, integerBesselK, logBesselI, logBesselIPartial } from "./modified-bessel.js";
export { logSkewNormalCdf, owens_t } from "./skew-normal.js";
export { logVonMisesCdf, logVonMisesCdfPartial } from "./von-mises.js";
export { gaussHypergeometric, gaussHypergeometricPartial } from "./hypergeometric.js";
export { logWiener, logWienerPartial } from "./wiener.js";
