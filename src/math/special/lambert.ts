// The two real branches of Lambert's W, with starting points from Corless et al. (Adv. Comput. Math. 5, 1996).
import type { int } from "../intrinsics.js";

/** 1 / e, as the sum of two doubles. */
const INV_E = 0.36787944117144233;
const INV_E_LOW = -1.2428753672788363e-17;

/** `branch` is 0 or -1. */
export function lambertW(x: number, branch: int): number {
  if (!(x >= -INV_E) || (branch < 0 && x > 0)) return NaN;
  if (x === 0 || x === Infinity) return branch < 0 ? -Infinity : x;
  let w: number;
  if (x < -0.25) {
    const p = (branch < 0 ? -1 : 1) * Math.sqrt(2 * Math.E * Math.max(0, x + INV_E + INV_E_LOW));
    w = -1 + p * (1 - p * (1 / 3 - p * (11 / 72 - (43 / 540) * p)));
    if (Math.abs(p) < 1e-3) return w;
  } else w = branch < 0 ? Math.log(-x) - Math.log(-Math.log(-x)) : Math.log1p(x);
  // Newton's method on w + log(w / x), which cannot overflow.
  for (let i = 0; i < 6; i++) w += ((w < -700 ? Math.log(-x) - Math.log(-w) - w : Math.log(x / w) - w) * w) / (1 + w);
  return w;
}
