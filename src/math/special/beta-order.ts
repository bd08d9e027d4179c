// P(X < Y) for X ~ beta(a, b) and Y ~ beta(c, d), on the log scale. The tails of the beta-binomial and of the beta
// negative binomial are both of this form, with c a count.
import { LOWER, UPPER } from "../formulas/constants.js";
import { inv_logit, log_inv_logit } from "../formulas/log-scale.js";
import { computeStirlingRemainder } from "../formulas/stirling.js";
import type { int } from "../intrinsics.js";
import { CachedEvaluation } from "./evaluation.js";
import { logGammaRatio, MIN_STIRLING_ARGUMENT } from "./gamma.js";
import { evaluateBetaTail } from "./incomplete-beta.js";
import { computeLogDeviance, computeLogGammaKernel } from "./incomplete-gamma.js";
import { computeDigammaDeficit, digammaDifference, trigamma } from "./polygamma.js";

/** At or above this c, quadrature is faster than summing c terms. */
const MAX_SUM_LENGTH = 20000;

const orderResult = /* @__PURE__ */ new CachedEvaluation();

/** Above this, two log gamma ratios of the same step would cancel to an error of more than about 1e-12. */
const MAX_DIRECT_STEP = 100;

/** log(B(a, b + d) / B(a, b)), which is symmetric in a and d, and its partial in b. */
function computeLogBetaRatio(a: number, b: number, d: number): [value: number, partialB: number] {
  // The two ratios cancel least when their step is the smaller of a and d.
  const [step, larger] = [Math.min(a, d), Math.max(a, d)];
  if (step <= MAX_DIRECT_STEP || b < MIN_STIRLING_ARGUMENT)
    return [
      logGammaRatio(b, step) - logGammaRatio(b + larger, step),
      digammaDifference(b, step) - digammaDifference(b + larger, step),
    ];
  // Stirling's series of the four lgamma terms, with their logarithms combined.
  const computeSecondDifference = (f: (x: number) => number): number => f(b + a) - f(b) - (f(b + a + d) - f(b + d));
  const logCrossRatio = Math.log1p((step / b) * (larger / (b + a + d)));
  const powers = (b - 0.5) * logCrossRatio - a * Math.log1p(d / (b + a)) - d * Math.log1p(a / (b + d));
  return [
    powers + computeSecondDifference(computeStirlingRemainder),
    logCrossRatio - computeSecondDifference(computeDigammaDeficit),
  ];
}

/** The sum over k < c of (d)_k / k! B(a + k, b + d) / B(a, b). */
function sumOrderSeries(a: number, b: number, c: int, d: number): void {
  const [logFirstTerm, firstPartialB] = computeLogBetaRatio(a, b, d);
  let logScale = logFirstTerm;
  let sum = 1;
  // The sum's partials through the rising factorials of a, d and a + b + d.
  let partialA = 0;
  let partialD = 0;
  let partialAll = 0;
  for (let k = 0, term = 1, harmonicA = 0, harmonicD = 0, harmonicAll = 0; k < c - 1; k++) {
    const reciprocalAll = 1 / (a + b + d + k);
    term *= ((a + k) * reciprocalAll * (d + k)) / (k + 1);
    sum += term;
    partialA += term * (harmonicA += 1 / (a + k));
    partialD += term * (harmonicD += 1 / (d + k));
    partialAll += term * (harmonicAll += reciprocalAll);
    if (sum < 1e100) continue;
    logScale += Math.log(sum);
    [term, partialA, partialD, partialAll, sum] = [term / sum, partialA / sum, partialD / sum, partialAll / sum, 1];
  }
  const commonPartial = digammaDifference(a + b, d) + partialAll / sum;
  const logPartialD = (partialD - partialAll) / sum - digammaDifference(b + d, a);
  const logPartialB = firstPartialB - partialAll / sum;
  orderResult.set(logScale + Math.log(sum), partialA / sum - commonPartial, logPartialB, 0, logPartialD);
}

/**
 * The beta(c, d) distribution of Y, in terms of the offset of logit(Y) from log(c / d). Unlike the logit, the offset
 * resolves the distribution's width at any shapes.
 */
class CenteredBeta {
  readonly center: number;
  /** Y over its mean, minus 1, at the latest offset. */
  excess = NaN;
  /** log(r) - (r - 1) at the latest offset, where r is Y over its mean, or 1 - Y over its mean. */
  devianceC = NaN;
  devianceD = NaN;

  constructor(
    private readonly c: number,
    private readonly d: number,
  ) {
    this.center = Math.log(c) - Math.log(d);
  }

  /** Sets the fields, and returns the log density at `offset` minus that at 0. */
  evaluate(offset: number): number {
    const logRatioC = computeLogRatio(this.center, offset);
    this.excess = Math.expm1(logRatioC);
    this.devianceC = computeDeviance(logRatioC);
    this.devianceD = computeDeviance(computeLogRatio(-this.center, -offset));
    return this.c * this.devianceC + this.d * this.devianceD;
  }
}

/** log(inv_logit(t + offset) / inv_logit(t)) */
function computeLogRatio(t: number, offset: number): number {
  if (Math.abs(offset) < 1) return -Math.log1p(inv_logit(-t) * Math.expm1(-offset));
  return log_inv_logit(t + offset) - log_inv_logit(t);
}

function computeDeviance(logRatio: number): number {
  return computeLogDeviance(1, Math.expm1(logRatio), logRatio);
}

/** The width in the logit t of a beta density whose shapes add to `total`. */
function estimateWidth(total: number, t: number): number {
  return 1 / Math.sqrt(1 + total * inv_logit(t) * inv_logit(-t));
}

/** Returns the root of the decreasing function `computeDerivative`, to 1e-12 of the larger of itself and `width`. */
function findMode(computeDerivative: (offset: number) => number, width: number): number {
  let u = 0;
  for (let step = 20 - 0.5 * Math.log(width); step > 1e-12; step /= 2)
    u += computeDerivative(width * Math.sinh(u)) > 0 ? step : -step;
  return width * Math.sinh(u);
}

/**
 * Averages X's tail over Y by the trapezoid rule, after a sinh transformation centered at the mode of the integrand,
 * which is log-concave. The partials in c and d are means of Y's scores. The part of each score that is linear in Y
 * would cancel at large shapes, so it is integrated by parts, which gives the mean derivative of X's log tail.
 */
function averageTail(a: number, b: number, c: number, d: number, side: int): void {
  const y = new CenteredBeta(c, d);
  const evaluateTail = (offset: number): CachedEvaluation => evaluateBetaTail(a, b, y.center + offset, side);
  const computeDerivative = (offset: number): number => {
    y.evaluate(offset);
    return evaluateTail(offset).partials[2] - c * y.excess;
  };
  const mode = findMode(computeDerivative, estimateWidth(c + d, y.center));
  const scale = estimateWidth(a + b + c + d, y.center + mode);
  const logModeHeight = y.evaluate(mode) + evaluateTail(mode).value;
  let [mass, partialA, partialB, partialT, devianceC, devianceD] = [0, 0, 0, 0, 0, 0];
  const addNode = (u: number): boolean => {
    const offset = mode + scale * Math.sinh(u);
    const { value, partials } = evaluateTail(offset);
    // Only rounding error can make a node higher than the mode.
    const height = Math.cosh(u) * Math.exp(Math.min(y.evaluate(offset) + value - logModeHeight, 0));
    if (!(height > 1e-19)) return false;
    mass += height;
    partialA += height * partials[0];
    partialB += height * partials[1];
    partialT += height * partials[2];
    devianceC += height * y.devianceC;
    devianceD += height * y.devianceD;
    return true;
  };
  const addNodes = (first: number, stride: number): void => {
    for (let u = first; addNode(u);) u += stride;
    for (let u = first - stride; addNode(u);) u -= stride;
  };
  let step = 0.25;
  addNodes(0, step);
  // Each halving about squares the error.
  for (let coarseMass = 0; step > 1e-3 && Math.abs(mass - 2 * coarseMass) > 1e-10 * mass; step /= 2) {
    coarseMass = mass;
    addNodes(step / 2, step);
  }
  const totalDeficit = computeDigammaDeficit(c + d);
  const partialC = (partialT / c + devianceC) / mass + (computeDigammaDeficit(c) - totalDeficit);
  const partialD = (devianceD - partialT / d) / mass + (computeDigammaDeficit(d) - totalDeficit);
  const logCenterDensity =
    computeLogGammaKernel(c, c) + (computeLogGammaKernel(d, d) - computeLogGammaKernel(c + d, c + d));
  const value = logCenterDensity + logModeHeight + Math.log(mass * step * scale);
  orderResult.set(value, partialA / mass, partialB / mass, partialC, partialD);
}

/** Averages over the variable whose logit has the smaller variance, across which the other's tail is smooth. */
function integrateOrder(a: number, b: number, c: number, d: number, side: int): void {
  if (trigamma(c) + trigamma(d) < trigamma(a) + trigamma(b)) return averageTail(a, b, c, d, side);
  averageTail(c, d, a, b, -side);
  const [partialC, partialD, partialA, partialB] = orderResult.partials;
  orderResult.set(orderResult.value, partialA, partialB, partialC, partialD);
}

function evaluateOrder(a: number, b: number, c: int, d: number, side: int): CachedEvaluation {
  if (orderResult.checkCache(a, b, c, d, side)) return orderResult;
  if (!(Math.min(a, b, c, d) > 0 && a + b + c + d < Infinity)) return orderResult.set(NaN, NaN, NaN, NaN, NaN);
  if (c < MAX_SUM_LENGTH) sumOrderSeries(a, b, c, d);
  else integrateOrder(a, b, c, d, LOWER);
  // The probability is near 1, so only the opposite tail can be computed to full relative precision.
  const computedSide = orderResult.value > -0.01 ? UPPER : LOWER;
  if (computedSide === UPPER) integrateOrder(a, b, c, d, UPPER);
  return computedSide === side ? orderResult : orderResult.complement();
}

/** log P(X < Y) on the lower side, and log P(X > Y) on the upper. */
export function logBetaOrder(a: number, b: number, c: int, d: number, side: int): number {
  return evaluateOrder(a, b, c, d, side).value;
}

export function logBetaOrderPartial(index: int, a: number, b: number, c: int, d: number, side: int): number {
  return evaluateOrder(a, b, c, d, side).partials[index];
}
