// Signatures of the functions that take a function as their first argument.
import { appendSuffixes, repeatType } from "./notation.js";

export interface HigherOrderSignature {
  /** The pattern of the callback's leading parameters and return type. */
  readonly callback: string;
  /** The patterns of the call, excluding the callback argument. */
  readonly forms: readonly string[];
  /** Whether extra arguments are accepted and forwarded to the callback. */
  readonly isVariadic: boolean;
}

const TOLERANCE_PARAMETERS = "data real, data real, data int";
const DATA_ARRAY_PARAMETERS = "data real[], data int[]";
const ODE_SOLVER_NAMES = "ode_rk45 ode_ckrk ode_adams ode_bdf";
const QUADRATURE_NAMES = "integrate_1d_double_exponential integrate_1d_gauss_kronrod";
const ADJOINT_CONTROL_PARAMETERS = `${repeatType("data real, data vector", 2)}, data real, data real, ${repeatType("data int", 5)}`;

type Entry = readonly [names: string, HigherOrderSignature];

/** Also defines the `_tol` variant of each name. */
const defineVariadic = (names: string, callback: string, args: string, result: string): Entry[] => [
  [names, { callback, forms: [`${args} => ${result}`], isVariadic: true }],
  [
    appendSuffixes(names, "tol"),
    { callback, forms: [`${args}, ${TOLERANCE_PARAMETERS} => ${result}`], isVariadic: true },
  ],
];

const defineFixedArity = (names: string, callback: string, args: string, result: string, controls?: string): Entry => {
  const lists = controls ? [args, `${args}, ${controls}`] : [args];
  return [names, { callback, forms: lists.map((list) => `${list} => ${result}`), isVariadic: false }];
};

const defineArrayOde = (names: string, controls?: string): Entry =>
  defineFixedArity(
    names,
    `real, real[], real[], ${DATA_ARRAY_PARAMETERS} => real[]`,
    `real[], real, real[], real[], ${DATA_ARRAY_PARAMETERS}`,
    "real[][]",
    controls,
  );

const VECTOR_SYSTEM_PATTERN = `vector, vector, ${DATA_ARRAY_PARAMETERS} => vector`;
const SOLVER_CONTROL_PARAMETERS = repeatType("data real", 3);

const ENTRIES: readonly Entry[] = [
  ...defineVariadic(ODE_SOLVER_NAMES, "real, vector => vector", "vector, real, real[]", "vector[]"),
  ...defineVariadic("dae", "real, vector, vector => vector", "vector, vector, data real, data real[]", "vector[]"),
  ...defineVariadic("solve_newton solve_powell", "vector => vector", "vector", "vector"),
  ...defineVariadic(QUADRATURE_NAMES, "real, real => real", "real, real", "real"),
  [
    "ode_adjoint_tol_ctl",
    {
      callback: "real, vector => vector",
      forms: [`vector, real, real[], ${ADJOINT_CONTROL_PARAMETERS} => vector[]`],
      isVariadic: true,
    },
  ],
  // The slice is written as `real[]`, but may be any array type that the callback accepts.
  [
    "reduce_sum reduce_sum_static",
    { callback: "real[], int, int => real", forms: ["real[], int => real"], isVariadic: true },
  ],
  defineFixedArity(
    "integrate_1d",
    `real, real, real[], ${DATA_ARRAY_PARAMETERS} => real`,
    `real, real, real[], ${DATA_ARRAY_PARAMETERS}`,
    "real",
    "data real",
  ),
  defineArrayOde("integrate_ode"),
  defineArrayOde("integrate_ode_rk45 integrate_ode_adams integrate_ode_bdf", SOLVER_CONTROL_PARAMETERS),
  defineFixedArity(
    "algebra_solver algebra_solver_newton",
    VECTOR_SYSTEM_PATTERN,
    `vector, vector, ${DATA_ARRAY_PARAMETERS}`,
    "vector",
    SOLVER_CONTROL_PARAMETERS,
  ),
  defineFixedArity("map_rect", VECTOR_SYSTEM_PATTERN, "vector, vector[], data real[][], data int[][]", "vector"),
];

export const HIGHER_ORDER_SIGNATURES: ReadonlyMap<string, HigherOrderSignature> = new Map(
  ENTRIES.flatMap(([names, entry]) => names.split(" ").map((name) => [name, entry] as const)),
);

/** A member of the embedded Laplace family. */
export interface LaplaceSignature {
  /** The pattern of the built-in likelihood's parameters, if there is one, and of the return type. */
  readonly form: string;
  /** Whether the last argument is a tuple of control parameters. */
  readonly hasControls: boolean;
}

const LAPLACE_LIKELIHOODS = {
  bernoulli_logit: "int[], int[], vector",
  poisson_log: "int[], int[], vector",
  neg_binomial_2_log: "int[], int[], vector, vector",
};

export const LAPLACE_SIGNATURES: ReadonlyMap<string, LaplaceSignature> = new Map(
  ["", "_tol"].flatMap((tol) =>
    [
      [`laplace_marginal${tol}`, "=> real"],
      [`laplace_latent${tol}_rng`, "=> vector"],
      [`laplace_latent_solve${tol}`, "=> (vector, matrix)"],
      ...Object.entries(LAPLACE_LIKELIHOODS).flatMap(([likelihood, args]) => [
        [`laplace_marginal${tol}_${likelihood}_lpmf`, `${args} => real`],
        [`laplace_latent${tol}_${likelihood}_rng`, `${args} => vector`],
      ]),
    ].map(([name, form]) => [name, { form, hasControls: tol !== "" }] as const),
  ),
);
