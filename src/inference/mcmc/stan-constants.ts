// The defaults of Stan's warmup, which `STAN_WARMUP_OPTIONS` describes.

export const STAN_CONSTANTS = { gamma: 0.05, kappa: 0.75, t0: 10, initBuffer: 75, termBuffer: 50, window: 25 };
