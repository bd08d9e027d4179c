// The skew normal's distribution function and Owen's T. The usual Phi(z) - 2 T(z, alpha) cancels in the short tail,
// so that tail is integrated directly, and the other cases are derived from it.
import { INV_SQRT_TWO_PI } from "../formulas/constants.js";
import { erfc, inverseMills, logPhi, scaledNormalTail } from "../formulas/error-functions.js";
import { log1m_exp, log_diff_exp } from "../formulas/log-scale.js";
import { computeDecayLength, getLegendreNodes } from "./legendre.js";
import { erf } from "./normal.js";

/** log P(Z < -h) for h, alpha >= 0 */
function integrateShortTail(h: number, alpha: number): number {
  // Lengths are multiplied by `root`, so that alpha is never squared.
  const root = Math.hypot(1, alpha);
  const delta = alpha / root;
  const start = root * h;
  if (start === Infinity) return -Infinity;
  const curvature = 1 - (1 - 2 / Math.PI) * delta * delta;
  const length = computeDecayLength(h / root + delta * inverseMills(-alpha * h), curvature);
  let mass = 0;
  for (const { abscissa, weight } of getLegendreNodes()) {
    const u = length * abscissa;
    mass += weight * Math.exp(-u * (start + 0.5 * u)) * scaledNormalTail(delta * (start + u));
  }
  return Math.log(2 * INV_SQRT_TWO_PI * mass * length) - Math.log(root) - 0.5 * start * start;
}

export function logSkewNormalCdf(z: number, alpha: number): number {
  if (!Number.isFinite(z)) return Math.min(z, 0);
  if (z > 0) {
    const logComplement = logSkewNormalCdf(-z, -alpha);
    if (logComplement < -Math.LN2) return log1m_exp(logComplement);
    return Math.log(erf(z * Math.SQRT1_2) + Math.exp(integrateShortTail(z, alpha)));
  }
  const logShortTail = integrateShortTail(-z, Math.abs(alpha));
  return alpha >= 0 ? logShortTail : log_diff_exp(Math.LN2 + logPhi(z), logShortTail);
}

export function owens_t(h: number, a: number): number {
  if (a < 0) return -owens_t(h, -a);
  h = Math.abs(h);
  if (h > 40) return 0 * Math.sign(a);
  if (a > 1) return 0.25 * erfc(h * Math.SQRT1_2) - (a > 1e17 ? 0 : 0.5 * Math.exp(integrateShortTail(h, a)));
  const length = Math.min(a, computeDecayLength(0, h * h));
  let mass = 0;
  for (const { abscissa, weight } of getLegendreNodes()) {
    const square = (length * abscissa) ** 2;
    mass += (weight * Math.exp(-0.5 * h * h * square)) / (1 + square);
  }
  return (Math.exp(-0.5 * h * h) * mass * length) / (2 * Math.PI);
}
