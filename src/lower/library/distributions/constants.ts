// Correctly rounded constants of the multivariate densities.
export const LOG_PI = 1.1447298858494002;
export const HALF_LOG_TWO_PI = 0.9189385332046728;
