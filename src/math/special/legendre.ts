// A fixed quadrature rule, for smooth integrands whose shape is known in advance.

export interface QuadratureNode {
  readonly abscissa: number;
  readonly weight: number;
}

/** The Gauss-Legendre rule on [0, 1], by Newton's method on the Legendre polynomial. */
function computeLegendreRule(nodeCount: number): QuadratureNode[] {
  return Array.from({ length: nodeCount }, (_, i) => {
    let x = Math.cos((Math.PI * (i + 0.75)) / (nodeCount + 0.5));
    let derivative = 0;
    for (let step = 0; step < 6; step++) {
      let p = 1;
      let previous = 0;
      for (let k = 1; k <= nodeCount; k++) [p, previous] = [((2 * k - 1) * x * p - (k - 1) * previous) / k, p];
      derivative = (nodeCount * (previous - x * p)) / ((1 - x) * (1 + x));
      x -= p / derivative;
    }
    return { abscissa: 0.5 * (1 - x), weight: 1 / ((1 - x) * (1 + x) * derivative * derivative) };
  });
}

const ruleCache: QuadratureNode[][] = [];

/** 32 nodes give double precision for an exponential or half a Gaussian, over the range from `computeDecayLength`. */
export function getLegendreNodes(nodeCount = 32): QuadratureNode[] {
  return (ruleCache[nodeCount] ??= computeLegendreRule(nodeCount));
}

/** Returns the u at which exp(-slope u - curvature u² / 2) is exp(-45). */
export function computeDecayLength(slope: number, curvature: number): number {
  return 90 / (slope + Math.hypot(slope, Math.sqrt(90) * Math.sqrt(curvature)));
}
