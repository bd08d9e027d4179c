// The signatures of the primitives: the functions of `stants/library` that operate on the heap.
//
// Lowering (`callPrimitive`) and the runtime (`implementPrimitive`) both take a primitive's arguments by name,
// with types derived from this table. Between them, generated code passes the heap and then one number for each field
// of each parameter, in the order of declaration. An adjoint takes the same numbers, then the address of the tape if
// the primitive has one, then a mask whose bit k is set if the k-th input or output has adjoints.

const MATRIX_FIELDS = ["address", "rowCount", "columnCount"] as const;

/** The parameter kinds that are passed as several numbers, and the order of those numbers. */
export const COMPOSITE_FIELDS = {
  /** Like `input` and `output`, with sizes. A vector has one column. */
  inputMatrix: MATRIX_FIELDS,
  outputMatrix: MATRIX_FIELDS,
  /** The indices in `Heap.callbacks` of a generated procedure and of its pullback. Each is `NO_PROCEDURE` if absent. */
  procedure: ["forward", "reverse"],
  /**
   * A procedure with the arguments of the user's function that it wraps. It must be the last parameter. `table` is an
   * address that only the procedure interprets, and `parameters` is the address of all arguments that are not data.
   */
  callback: ["forward", "reverse", "table", "parameters", "parameterCount", "inputLength", "outputLength"],
} as const;

export const NO_PROCEDURE = -1;

export type CompositeKind = keyof typeof COMPOSITE_FIELDS;
export type CompositeArgument<Kind extends CompositeKind> = Readonly<
  Record<(typeof COMPOSITE_FIELDS)[Kind][number], number>
>;

/**
 * A scalar has no derivative. An `input` or an `output` is the address of a tensor's elements in `Heap.reals` or
 * `Heap.ints`, in column-major order. A complex tensor is its real part followed by its imaginary part.
 */
export type ParameterKind = "int" | "real" | "bool" | "input" | "output" | CompositeKind;

export interface PrimitiveSignature {
  readonly parameters: Readonly<Record<string, ParameterKind>>;
  /** The export that adds to the adjoints of the inputs. Without one, reverse mode must not reach a call. */
  readonly adjoint?: string;
  /** True if the primitive returns the heap address of values that it saves for its adjoint. */
  readonly hasTape?: boolean;
}

/** The `method` arguments of the solvers are indices into these lists. */
export const DIFFERENTIAL_METHODS = ["rk45", "ckrk", "adams", "bdf", "dae"] as const;
export const ALGEBRAIC_METHODS = ["newton", "powell"] as const;
export type DifferentialMethod = (typeof DIFFERENTIAL_METHODS)[number];
export type AlgebraicMethod = (typeof ALGEBRAIC_METHODS)[number];

/**
 * The functions of a solver that WebAssembly may have for a system, exported as the index of its callback, a dot, and
 * one of these names. scripts/assemblyscript/system.as has their arguments.
 */
export type LinkedSolverFunction = "integrate" | "backpropagate";

// In a complex decomposition, a matrix of vectors has 0 rows if neither the program nor an adjoint needs it.
const EIGEN_PARAMETERS = { a: "inputMatrix", vectors: "outputMatrix", values: "outputMatrix" } as const;

const DIFFERENTIAL_PARAMETERS = {
  states: "output",
  initialState: "input",
  initialTime: "input",
  times: "input",
  /** Read only by the `dae` method. */
  initialDerivative: "input",
  timeCount: "int",
  method: "int",
  relativeTolerance: "real",
  absoluteTolerance: "real",
  maxSteps: "real",
  /** True if the adjoint may be called. */
  isDifferentiated: "bool",
  /** True if either of the Stan call's first two arguments has a derivative. */
  isInitialValueActive: "bool",
  /** Outputs the system's signals, if it has a switching function. It takes the `table` of `system`. */
  tracer: "procedure",
  /** The same for its input signals, if a smooth function of the time may be a narrow pulse. */
  inputTracer: "procedure",
  system: "callback",
} as const;

/**
 * `result` is a factor and an exponent that stand for factor * exp(exponent). `integrand` has room for some number of
 * points. Its input is their x, their xc, and with room for several, how many to evaluate. Its output is their factors, and their exponents.
 */
const INTEGRAL_PARAMETERS = {
  result: "output",
  lower: "input",
  upper: "input",
  relativeTolerance: "real",
  absoluteTolerance: "real",
  /** An `IntegrandForm`. */
  form: "int",
  /** Outputs the integrand's signals. It takes the `table` of `integrand`. */
  tracer: "procedure",
  integrand: "callback",
} as const;

export const PRIMITIVES = {
  /** `order` receives the zero-based indices of `values` in sorted order. `direction` is 1 for ascending, or -1. */
  sortIndices: {
    parameters: { length: "int", direction: "int", values: "input", order: "output" },
  },
  /** pFq. `operands` holds the upper parameters, the lower parameters and z, all finite. */
  evaluateHypergeometric: {
    parameters: { upperCount: "int", lowerCount: "int", operands: "input", result: "output" },
    adjoint: "evaluateHypergeometricAdjoint",
    hasTape: true,
  },
  /** The discrete Fourier transform of a complex matrix along both axes. */
  computeFourierTransform: {
    parameters: { rowCount: "int", columnCount: "int", isInverse: "bool", signal: "input", result: "output" },
    adjoint: "computeFourierTransformAdjoint",
  },

  // The adjoints of the next three are emitted as IR, so that their matrix products use SIMD.
  decomposeSymmetricEigen: {
    parameters: { a: "input", values: "output", vectors: "output", size: "int", needsVectors: "bool" },
  },
  decomposeSvd: {
    parameters: {
      a: "input",
      u: "output",
      values: "output",
      v: "output",
      rowCount: "int",
      columnCount: "int",
      needsVectors: "bool",
    },
  },
  computeGeneralizedInverse: {
    parameters: { a: "input", inverse: "output", rowCount: "int", columnCount: "int" },
  },
  /** `qColumnCount` or `rRowCount` is 0 if the program does not use that factor. */
  decomposeQr: {
    parameters: {
      a: "input",
      q: "output",
      r: "output",
      rowCount: "int",
      columnCount: "int",
      qColumnCount: "int",
      rRowCount: "int",
    },
    adjoint: "decomposeQrAdjoint",
    hasTape: true,
  },

  decomposeRealEigen: { parameters: EIGEN_PARAMETERS, adjoint: "decomposeRealEigenAdjoint" },
  decomposeComplexEigen: { parameters: EIGEN_PARAMETERS, adjoint: "decomposeComplexEigenAdjoint" },
  decomposeHermitianEigen: { parameters: EIGEN_PARAMETERS, adjoint: "decomposeHermitianEigenAdjoint" },
  decomposeComplexSchur: {
    parameters: { a: "inputMatrix", u: "outputMatrix", t: "outputMatrix" },
    adjoint: "decomposeComplexSchurAdjoint",
  },
  decomposeComplexSvd: {
    parameters: { a: "inputMatrix", u: "outputMatrix", values: "outputMatrix", v: "outputMatrix" },
    adjoint: "decomposeComplexSvdAdjoint",
  },

  integrate1d: { parameters: INTEGRAL_PARAMETERS, adjoint: "integrate1dAdjoint", hasTape: true },
  /** The same for an integrand that has no `tracer` and is not opaque. With it alone, a bundle omits the search for steps. */
  integrateSmooth: { parameters: INTEGRAL_PARAMETERS, adjoint: "integrateSmoothAdjoint", hasTape: true },
  solveDifferential: {
    parameters: DIFFERENTIAL_PARAMETERS,
    adjoint: "solveDifferentialAdjoint",
    hasTape: true,
  },
  /** The same for a Runge-Kutta method without a `tracer`. With it alone, a bundle omits the other solvers. */
  solveRungeKutta: { parameters: DIFFERENTIAL_PARAMETERS, adjoint: "solveRungeKuttaAdjoint", hasTape: true },
  solveAlgebraic: {
    parameters: {
      root: "output",
      guess: "input",
      method: "int",
      stepTolerance: "real",
      functionTolerance: "real",
      maxSteps: "real",
      system: "callback",
    },
    adjoint: "solveAlgebraicAdjoint",
  },

  /**
   * Replaces the rows of a likelihood's data by fewer, weighted rows. Each output is one int. If compression saves too
   * little, `compressedRowCount` is `rowCount`, `compressedMatrix` is `matrix`, and the other outputs are undefined.
   */
  compressRows: {
    parameters: {
      rowCount: "int",
      /** `keyCount` key columns, then `momentCount` moment columns. It must be the latest allocation, and is freed. */
      table: "input",
      keyCount: "int",
      momentCount: "int",
      /** The covariance of this many last moments, and of the matrix if `isMatrixPooled`, may move between groups. */
      pooledCount: "int",
      /** The address of `matrixColumnCount` further columns: keys if `isMatrixKey`, and otherwise moments. */
      matrix: "int",
      matrixColumnCount: "int",
      isMatrixKey: "bool",
      isMatrixPooled: "bool",
      compressedRowCount: "output",
      // These receive the addresses of arrays that have `compressedRowCount` rows.
      sourceIndices: "output",
      weights: "output",
      moments: "output",
      compressedMatrix: "output",
    },
  },
} as const satisfies Record<string, PrimitiveSignature>;

export type PrimitiveName = keyof typeof PRIMITIVES;
export type DifferentiablePrimitiveName = {
  [Name in PrimitiveName]: (typeof PRIMITIVES)[Name] extends { adjoint: string } ? Name : never;
}[PrimitiveName];

type DeclaredParameters<Name extends PrimitiveName> = (typeof PRIMITIVES)[Name]["parameters"];

/** The named arguments of a primitive. `Types` gives the type that represents each kind of parameter. */
export type PrimitiveArguments<Name extends PrimitiveName, Types extends Record<ParameterKind, unknown>> = {
  readonly [Parameter in keyof DeclaredParameters<Name>]: Types[DeclaredParameters<Name>[Parameter] & ParameterKind];
};
