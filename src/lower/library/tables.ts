// The lowerers of all library functions, by name.
import type { LowererTable } from "./call.js";
import { complexDecompositions, unsymmetricDecompositions } from "./complex/decompositions.js";
import { complexDivision } from "./complex/division.js";
import { complexElementwise } from "./complex/elementwise.js";
import { complexFourier } from "./complex/fourier.js";
import { complexProducts } from "./complex/products.js";
import { constructors } from "./constructors.js";
import { distributions } from "./distributions/index.js";
import { dotProducts } from "./dot-products.js";
import { hypergeometricFunctions } from "./hypergeometric.js";
import { integers } from "./integers.js";
import { covariances } from "./linear-algebra/covariance.js";
import { decompositions } from "./linear-algebra/decompositions.js";
import { linearAlgebra } from "./linear-algebra/index.js";
import { sparseMatrices } from "./linear-algebra/sparse.js";
import { operators } from "./operators.js";
import { parallel } from "./parallel.js";
import { quadrature } from "./quadrature.js";
import { reductions } from "./reductions.js";
import { reshaping } from "./reshaping.js";
import { sizes } from "./sizes.js";
import { slicing } from "./slicing.js";
import { exponentialSums } from "./softmax.js";
import { solvers } from "./solvers.js";
import { sorting } from "./sorting.js";
import { transforms } from "./transforms.js";

/** These are tried first, for calls that have a complex argument or result. */
export const COMPLEX_LOWERERS: LowererTable = {
  ...complexDecompositions,
  ...complexDivision,
  ...complexElementwise,
  ...complexFourier,
  ...complexProducts,
};

export const GENERAL_LOWERERS: LowererTable = {
  ...constructors,
  ...covariances,
  ...decompositions,
  ...distributions,
  ...dotProducts,
  ...exponentialSums,
  ...hypergeometricFunctions,
  ...integers,
  ...linearAlgebra,
  ...operators,
  ...parallel,
  ...quadrature,
  ...reductions,
  ...reshaping,
  ...sizes,
  ...slicing,
  ...solvers,
  ...sorting,
  ...sparseMatrices,
  ...transforms,
  ...unsymmetricDecompositions,
};
