// The von Mises distribution function, from -pi. It integrates exp(kappa (cos - 1)) on both sides of the variate,
// so that both tails are accurate, and no Bessel function is needed.
import { inv_logit, log_inv_logit, log_sum_exp } from "../formulas/log-scale.js";
import type { int } from "../intrinsics.js";
import { CachedEvaluation } from "./evaluation.js";
import { getLegendreNodes } from "./legendre.js";

interface Arc {
  logMass: number;
  /** The mean of 1 - cos over the arc. */
  meanVersine: number;
}

const cdf = /* @__PURE__ */ new CachedEvaluation();

/** 1 - cos(angle) */
function versine(angle: number): number {
  return 2 * Math.sin(0.5 * angle) ** 2;
}

/** Integrates over an arc on which the density decreases. `start` is its angle from the mode. */
function integrateMonotoneArc(start: number, width: number, kappa: number): Arc {
  const negligibleAngle = 2 * Math.asin(Math.sqrt(Math.min(1, 0.5 * (versine(start) + 45 / kappa))));
  const panelWidth = 0.5 * Math.min(width, Math.max(negligibleAngle - start, 45 / kappa));
  let mass = 0;
  let moment = 0;
  for (const { abscissa, weight } of getLegendreNodes()) {
    for (let panel = 0; panel < 2; panel++) {
      const u = panelWidth * (panel + abscissa);
      const versineIncrease = 2 * Math.sin(start + 0.5 * u) * Math.sin(0.5 * u);
      const height = weight * Math.exp(-kappa * versineIncrease);
      mass += height;
      moment += height * versineIncrease;
    }
  }
  return { logMass: Math.log(mass * panelWidth) - kappa * versine(start), meanVersine: versine(start) + moment / mass };
}

/** Integrates from the angle `from` to `to`, measured from the mode, in pieces between modes and antimodes. */
function integrateArc(from: number, to: number, kappa: number): Arc {
  const arc = { logMass: -Infinity, meanVersine: 0 };
  for (let k = -2; k < 2; k++) {
    const start = Math.max(from, k * Math.PI);
    const end = Math.min(to, (k + 1) * Math.PI);
    if (!(end > start)) continue;
    const modeDistance = k % 2 === 0 ? start - k * Math.PI : (k + 1) * Math.PI - end;
    const piece = integrateMonotoneArc(modeDistance, end - start, kappa);
    arc.logMass = log_sum_exp(arc.logMass, piece.logMass);
    arc.meanVersine += Math.exp(piece.logMass - arc.logMass) * (piece.meanVersine - arc.meanVersine);
  }
  return arc;
}

function evaluateVonMises(y: number, mu: number, kappa: number): CachedEvaluation {
  if (cdf.checkCache(y, mu, kappa)) return cdf;
  if (!(Math.abs(y) <= Math.PI && kappa >= 0 && Number.isFinite(mu + kappa))) return cdf.set(NaN, NaN, NaN, NaN);
  const mode = Math.abs(mu) <= Math.PI ? mu : Math.atan2(Math.sin(mu), Math.cos(mu));
  const below = integrateArc(-Math.PI - mode, y - mode, kappa);
  const above = integrateArc(y - mode, Math.PI - mode, kappa);
  const logOdds = below.logMass - above.logMass;
  const atEnd = Math.exp(-kappa * versine(y - mode) - below.logMass);
  const atStart = Math.exp(-kappa * versine(Math.PI + mode) - below.logMass);
  const partialKappa = inv_logit(-logOdds) * (above.meanVersine - below.meanVersine);
  return cdf.set(log_inv_logit(logOdds), atEnd, atStart - atEnd, partialKappa);
}

export function logVonMisesCdf(y: number, mu: number, kappa: number): number {
  return evaluateVonMises(y, mu, kappa).value;
}

export function logVonMisesCdfPartial(index: int, y: number, mu: number, kappa: number): number {
  return evaluateVonMises(y, mu, kappa).partials[index];
}
