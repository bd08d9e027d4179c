// Two families of increasing bijections of the real line, from a kernel's coordinate to a posterior's. Both have two
// continuous derivatives and are asymptotically linear, with the slopes `left` and `right`, so neither overflows.

/** sinh(asinh(t) + log(right)), a hyperbola. `left` must be 1 / `right`. */
export const SKEWED = 0;
/**
 * c asinh(sinh(t) / c), where c is `left` or `right` by the sign of t. It is sinh(t), which turns a polynomial tail into
 * an exponential one, until its slope approaches c.
 */
export const HEAVY_TAILED = 1;
export type Shape = typeof SKEWED | typeof HEAVY_TAILED;

/** The limit for `left` and `right`. A Cauchy distribution has a mass of 4e-5 beyond so many scales. */
export const MAX_SLOPE = 2 ** 14;
/** Beyond this argument, HEAVY_TAILED is linear to double precision. */
const LINEAR_THRESHOLD = 40;
/** Below this argument the series of sinh and asinh are exact to double precision, and the closed forms lose digits. */
const SERIES_THRESHOLD = 2e-3;

// These are several times faster than Math.sinh and Math.asinh.

function computeSinh(t: number): number {
  if (Math.abs(t) < SERIES_THRESHOLD) return t * (1 + t * t * (1 / 6 + (t * t) / 120));
  const exponential = Math.exp(t);
  return 0.5 * (exponential - 1 / exponential);
}

/** `root` is sqrt(1 + t^2). */
const computeAsinh = (t: number, root: number): number =>
  Math.abs(t) < SERIES_THRESHOLD
    ? t * (1 - t * t * (1 / 6 - 0.075 * t * t))
    : Math.sign(t) * Math.log(Math.abs(t) + root);

/** Holds the results of its latest evaluation, so that none is allocated. */
export class ShapeEvaluator {
  value = NaN;
  slope = NaN;
  /** The derivative of log(`slope`). */
  logSlopeDerivative = NaN;

  evaluate(shape: Shape, t: number, left: number, right: number): void {
    if (shape === SKEWED) return this.evaluateHyperbola(t, left, right);
    const limit = t < 0 ? left : right;
    this.evaluateScaledSinh(t, 1 / limit);
    this.value *= limit;
    this.slope *= limit;
  }

  evaluateInverse(shape: Shape, t: number, left: number, right: number): void {
    if (shape === SKEWED) return this.evaluateHyperbola(t, right, left);
    const limit = t < 0 ? left : right;
    const inverseLimit = 1 / limit;
    this.evaluateScaledSinh(t * inverseLimit, limit);
    this.slope *= inverseLimit;
    this.logSlopeDerivative *= inverseLimit;
  }

  private evaluateHyperbola(t: number, left: number, right: number): void {
    const evenWeight = 0.5 * (right - left);
    const oddWeight = 0.5 * (right + left);
    const root = Math.abs(t) < 1e100 ? Math.sqrt(1 + t * t) : Math.abs(t);
    const inverseRoot = 1 / root;
    this.value = oddWeight * t + evenWeight * root;
    this.slope = oddWeight + evenWeight * t * inverseRoot;
    this.logSlopeDerivative = (evenWeight * inverseRoot * inverseRoot * inverseRoot) / this.slope;
  }

  /** Evaluates asinh(factor * sinh(t)). */
  private evaluateScaledSinh(t: number, factor: number): void {
    const clamped = Math.max(-LINEAR_THRESHOLD, Math.min(t, LINEAR_THRESHOLD));
    const sinh = computeSinh(clamped);
    const cosh = Math.sqrt(1 + sinh * sinh);
    const root = Math.sqrt(1 + factor * sinh * factor * sinh);
    this.value = computeAsinh(factor * sinh, root) + (t - clamped);
    this.slope = (factor * cosh) / root;
    this.logSlopeDerivative = ((1 - factor * factor) * sinh) / (cosh * root * root);
  }
}
