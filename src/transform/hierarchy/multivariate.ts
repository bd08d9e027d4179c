// The normal approximations of the multivariate families.
import type { Expression, Statement, Type, VariableSymbol } from "../../checker/typed-tree.js";
import { INT_TYPE, isScalar, REAL_TYPE } from "../../checker/types.js";
import type { Span } from "../../parser/diagnostic.js";
import {
  add,
  createCall,
  createIndexed,
  createInt,
  createReference,
  divide,
  log,
  matchLibraryCall,
  square,
  subtract,
  type Operand,
} from "./expressions.js";
import { createRecording, type Density } from "./site.js";

const MATRIX_TYPE: Type = { kind: "matrix" };

export const scaleMatrix = (factor: Expression, matrix: Expression): Expression =>
  createCall("multiply", MATRIX_TYPE, factor, matrix);

/** Inverts a covariance, or that of a Cholesky factor. A scalar factor stays outside, so a data matrix is inverted once. */
function invertCovariance(matrix: Expression, isCholesky: boolean): Expression {
  const [name, operands] = matchLibraryCall(matrix);
  const scalarIndex = name === "multiply" ? operands.findIndex(({ type }) => isScalar(type)) : -1;
  if (scalarIndex < 0) return createCall(isCholesky ? "chol2inv" : "inverse_spd", MATRIX_TYPE, matrix);
  const variance = isCholesky ? square(operands[scalarIndex]) : operands[scalarIndex];
  return scaleMatrix(divide(1, variance), invertCovariance(operands[1 - scalarIndex], isCholesky));
}

export function describeBlocks(
  variate: Expression,
  args: readonly Expression[],
  location: Operand,
  precision: Expression,
  span: Span,
): Density {
  return {
    variate,
    args,
    locationOperands: [location],
    scaleOperands: [precision],
    isLocationScale: true,
    buildRecording: (siteIndex) => createRecording("record_blocks", siteIndex, [variate, location, precision], span),
  };
}

export function describeElliptical(
  family: string,
  variate: Expression,
  args: readonly Expression[],
  span: Span,
): Density {
  const [location, matrix] = args.slice(-2);
  let precision = family.endsWith("_prec") ? matrix : invertCovariance(matrix, family.endsWith("_cholesky"));
  if (family.startsWith("multi_student_t")) {
    const total = add(args[0], createCall("rows", INT_TYPE, matrix));
    precision = scaleMatrix(divide(total, add(total, 2)), precision);
  }
  return describeBlocks(variate, args, location, precision, span);
}

/** The residual is log(x / alpha), less its mean with weights alpha, which removes the simplex's normalization. */
export function describeDirichlet(variate: Expression, alpha: Expression, span: Span): Density {
  const buildRecording = (siteIndex: number): Statement => {
    const symbol: VariableSymbol = { name: "k", type: INT_TYPE, block: "model", span };
    const [x, weights] = [variate, alpha].map((vectors) =>
      vectors.type.kind === "array"
        ? createIndexed(vectors, [{ kind: "single", index: createReference(symbol, span) }])
        : vectors,
    );
    const logRatio = subtract(log(x), log(weights));
    const mean = divide(createCall("dot_product", REAL_TYPE, weights, logRatio), createCall("sum", REAL_TYPE, weights));
    const body = createRecording("record_prior", siteIndex, [logRatio, mean, weights], span);
    const array = [variate, alpha].find(({ type }) => type.kind === "array");
    return array
      ? { kind: "for", symbol, from: createInt(1, span), to: createCall("size", INT_TYPE, array), body, span }
      : body;
  };
  return {
    variate,
    args: [alpha],
    locationOperands: [alpha],
    scaleOperands: [alpha],
    isLocationScale: false,
    buildRecording,
  };
}
