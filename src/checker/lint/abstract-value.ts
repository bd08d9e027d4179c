// The abstract domain of the lint analysis, and the transfer functions of library calls. It prefers false negatives to
// false positives, because users ignore a warning that is often wrong.
import type { Expression, VariableSymbol } from "../typed-tree.js";

/** A density of `variate`, which is a function of the data variable `dataSymbol`. */
export interface RescaledDensity {
  readonly variate: Expression;
  readonly dataSymbol: VariableSymbol;
  readonly parameterMask: bigint;
}

export interface AbstractValue {
  /** Bit mask of the parameters that the value depends on. */
  readonly parameterMask: bigint;
  /** Whether the value's Jacobian varies with the parameters. */
  readonly isNonlinear: boolean;
  /** The first real variable of the data block that the value depends on. */
  readonly dataSymbol?: VariableSymbol;
  /** Whether the value is a transform of `dataSymbol` whose Jacobian is not 1. */
  readonly isRescaled: boolean;
  /** Whether the value depends on a container of the data block, of reals or ints, as observations and covariates are. */
  readonly readsDataContainer: boolean;
  /** Whether the value depends on the result of an `_rng` function. */
  readonly isRandom: boolean;
  /** Whether the value depends on a density or a cumulative probability. */
  readonly isProbability: boolean;
  /** A term of the value that is a density of transformed data with no Jacobian adjustment. */
  readonly unadjustedDensity?: RescaledDensity;
}

export const CONSTANT_VALUE: AbstractValue = {
  parameterMask: 0n,
  isNonlinear: false,
  isRescaled: false,
  readsDataContainer: false,
  isRandom: false,
  isProbability: false,
};

/** The least upper bound of `values`: it describes any one of them, or a container of them. */
export const joinValues = (values: readonly AbstractValue[]): AbstractValue =>
  values.reduce(
    (a, b) => ({
      parameterMask: a.parameterMask | b.parameterMask,
      isNonlinear: a.isNonlinear || b.isNonlinear,
      dataSymbol: a.dataSymbol ?? b.dataSymbol,
      isRescaled: a.dataSymbol ? a.isRescaled || (a.dataSymbol === b.dataSymbol && b.isRescaled) : b.isRescaled,
      readsDataContainer: a.readsDataContainer || b.readsDataContainer,
      isRandom: a.isRandom || b.isRandom,
      isProbability: a.isProbability || b.isProbability,
      unadjustedDensity: a.unadjustedDensity ?? b.unadjustedDensity,
    }),
    CONSTANT_VALUE,
  );

const parseNameSet = (text: string): Set<string> => new Set(text.split(/\s+/));

/** Functions that permute, copy, sum or reflect values, and so need no Jacobian adjustment. */
const VOLUME_PRESERVING_FUNCTIONS =
  parseNameSet(`minus plus transpose abs head tail segment col row block sub_col sub_row diagonal diag_matrix
  reverse sort_asc sort_desc cumulative_sum sum append_row append_col append_array rep_array rep_vector rep_row_vector
  rep_matrix to_vector to_row_vector to_matrix to_array_1d to_array_2d`);
const PRODUCTS = parseNameSet(`multiply elt_multiply dot_product rows_dot_product columns_dot_product diag_pre_multiply
  diag_post_multiply csr_matrix_times_vector mean`);
const QUOTIENTS = parseNameSet("divide elt_divide mdivide_right");
const MIXTURES = parseNameSet("log_mix log_sum_exp");

export const isProbabilityFunction = (name: string): boolean => /_(lp[dm]f|lc?cdf|cdf)$/.test(name);

export const dependsOnParameters = ({ parameterMask }: AbstractValue): boolean => parameterMask !== 0n;

function evaluateSum(name: string, left: AbstractValue, right: AbstractValue): AbstractValue {
  const joined = joinValues([left, right]);
  // A residual, such as y - f(theta) or x[t] - phi * x[t - 1], is a shift of its first term: its Jacobian is 1.
  const isObserved = (term: AbstractValue): boolean => term.dataSymbol !== undefined && !dependsOnParameters(term);
  const isResidual =
    name === "subtract" && (isObserved(left) || isObserved(right) || (dependsOnParameters(left) && !left.isNonlinear));
  const { dataSymbol, isRescaled } = isObserved(right) && dependsOnParameters(left) ? right : joined;
  const isAdjustment = (term: AbstractValue): boolean =>
    !term.isProbability &&
    (term.dataSymbol !== undefined || (term.parameterMask & (joined.unadjustedDensity?.parameterMask ?? 0n)) !== 0n);
  // The Jacobian cancels in a ratio of densities, such as a mixture's log responsibilities.
  const isDensityRatio = name === "subtract" && left.unadjustedDensity && right.unadjustedDensity;
  return {
    ...joined,
    dataSymbol,
    isRescaled: left.dataSymbol && !dependsOnParameters(left) ? left.isRescaled : isRescaled,
    isNonlinear: joined.isNonlinear && !isResidual,
    unadjustedDensity:
      isDensityRatio || isAdjustment(left) || isAdjustment(right) ? undefined : joined.unadjustedDensity,
  };
}

export function evaluateLibraryCall(name: string, args: readonly AbstractValue[]): AbstractValue {
  if (name === "add" || name === "subtract") return evaluateSum(name, args[0], args[1]);
  if (name === "fma") return evaluateSum("add", evaluateLibraryCall("multiply", args.slice(0, 2)), args[2]);
  const joined = joinValues(args);
  if (VOLUME_PRESERVING_FUNCTIONS.has(name)) return joined;
  const isLinear = PRODUCTS.has(name)
    ? args.filter(dependsOnParameters).length <= 1
    : QUOTIENTS.has(name) && !dependsOnParameters(args[1]);
  return {
    ...joined,
    isNonlinear: joined.isNonlinear || (dependsOnParameters(joined) && !isLinear),
    isRescaled: joined.dataSymbol !== undefined,
    unadjustedDensity: MIXTURES.has(name) || PRODUCTS.has(name) ? joined.unadjustedDensity : undefined,
  };
}
