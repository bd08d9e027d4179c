/** The rejection that `hasFiniteChecks` adds. It has its own module, so that matching it loads no transform. */
export const NON_FINITE_TARGET_MESSAGE = "the target is not finite";
