export const LOG_PI = 1.1447298858494002;
export const LOG_TWO_PI = 1.8378770664093456;
export const HALF_LOG_TWO_PI = 0.9189385332046728;
export const INV_SQRT_TWO_PI = 0.3989422804014327;
export const TWO_OVER_SQRT_PI = 1.1283791670955126;

// The `side` of a tail function: P(Y <= y) or P(Y > y). They are signs, so that a reflection is a product.
export const LOWER = 1;
export const UPPER = -1;

/** The Bessel functions J and Y take time in proportion to their order. */
export const MAX_BESSEL_ORDER = 1000000;

/** As the `side` of a Wiener function, selects the density. */
export const DENSITY = 0;
