// The 15-point Gauss-Kronrod rule on [0, 1], with the two edges as extra points that serve only the error estimate.
// An open rule alone cannot detect a step or kink between its last node and the edge.

const HALF_NODES = [
  0.991455371120812639206854697526329, 0.949107912342758524526189684047851, 0.864864423359769072789712788640926,
  0.741531185599394439863864773280788, 0.58608723546769113029414483825873, 0.405845151377397166906606412076961,
  0.207784955007898467600689403773245,
];
const HALF_WEIGHTS = [
  0.02293532201052922496373200805897, 0.063092092629978553290700663189204, 0.104790010322250183839876322541518,
  0.140653259715525918745189590510238, 0.16900472663926790282658342659855, 0.190350578064785409913256402421014,
  0.204432940075298892414161999234649,
];
const CENTER_WEIGHT = 0.209482141084727828012999174891714;

export const POINT_COUNT = 17;
export const CENTER_INDEX = 8;
export const LAST_INDEX = 16;

export const NODES = Float64Array.of(-1, ...HALF_NODES.map((t) => -t), 0, ...HALF_NODES.toReversed(), 1).map(
  (t) => (1 + t) / 2,
);
export const WEIGHTS = Float64Array.of(0, ...HALF_WEIGHTS, CENTER_WEIGHT, ...HALF_WEIGHTS.toReversed(), 0).map(
  (weight) => weight / 2,
);

/** Applied to samples, each of these gives the coefficient of one orthonormal polynomial in their interpolant. */
const [DEGREE_13, DEGREE_14] = [13, 14].map((degree) =>
  evaluateOrthonormalPolynomial(degree).map((value, j) => value * WEIGHTS[j]),
);

/** Applied to samples, this gives their interpolant at the low edge minus the sample there. */
const LOW_RESIDUAL_RULE = NODES.map((node, j) => {
  if (j === 0 || j === LAST_INDEX) return j === 0 ? -1 : 0;
  return NODES.subarray(1, LAST_INDEX).reduce(
    (basis, other) => (other === node ? basis : (basis * other) / (other - node)),
    1,
  );
});

/** The weights of the barycentric formula for the interpolant of the nodes between the edges. */
const BARYCENTRIC_WEIGHTS = NODES.map((node) =>
  NODES.subarray(1, LAST_INDEX).reduce((weight, other) => (other === node ? weight : weight / (node - other)), 1),
);

/** Returns the interpolant of the samples between the edges, at t. */
export function interpolateSamples(samples: Float64Array, t: number): number {
  let numerator = 0;
  let denominator = 0;
  for (let j = 1; j < LAST_INDEX; j++) {
    if (t === NODES[j]) return samples[j];
    const weight = BARYCENTRIC_WEIGHTS[j] / (t - NODES[j]);
    numerator += weight * samples[j];
    denominator += weight;
  }
  return numerator / denominator;
}

/** For each point up to the center: its weights in the rule, the two coefficients, and the even and odd residuals. */
export const FOLDED_RULES = Float64Array.from(
  Array.from({ length: CENTER_INDEX + 1 }, (_, j) => {
    const [near, far] = [LOW_RESIDUAL_RULE[j], LOW_RESIDUAL_RULE[LAST_INDEX - j]];
    const row = [WEIGHTS[j], DEGREE_13[j], DEGREE_14[j], (near + far) / 2, (near - far) / 2];
    return j === CENTER_INDEX ? row.map((weight) => weight / 2) : row;
  }).flat(),
);

/** Returns its values at the nodes, by the three-term recurrence under the rule's own weights. */
function evaluateOrthonormalPolynomial(degree: number): Float64Array {
  let previous = new Float64Array(POINT_COUNT);
  let current = new Float64Array(POINT_COUNT).fill(1);
  for (let k = 0, norm = 0; k < degree; k++) {
    const next = current.map((value, j) => (NODES[j] - 0.5) * value - norm * previous[j]);
    norm = Math.sqrt(next.reduce((total, value, j) => total + WEIGHTS[j] * value * value, 0));
    previous = current;
    current = next.map((value) => value / norm);
  }
  return current;
}
