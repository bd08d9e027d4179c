// Stan's default controls for its solvers and its quadrature.
export const RUNGE_KUTTA_DEFAULTS = { relativeTolerance: 1e-6, absoluteTolerance: 1e-6, maxSteps: 1e6 };
export const MULTISTEP_DEFAULTS = { relativeTolerance: 1e-10, absoluteTolerance: 1e-10, maxSteps: 1e8 };
export const NEWTON_DEFAULTS = { stepTolerance: 1e-3, functionTolerance: 1e-6, maxSteps: 200 };
export const POWELL_DEFAULTS = { stepTolerance: 1e-10, functionTolerance: 1e-6, maxSteps: 200 };

/** Of `integrate_1d`: the square root of the machine epsilon. */
export const DEFAULT_RELATIVE_TOLERANCE = 2 ** -26;

/** The rounding error of the error estimate of quadrature. A smaller relative tolerance is raised to it. */
export const MIN_QUADRATURE_TOLERANCE = 1e-13;
