// Score tests of one coordinate's normality, which cost a few operations a draw and no transcendental function. Each
// takes positions and gradients with mean 0 and variance 1, and the product of their original standard deviations.
import { dot, norm, scaleVector } from "../../../../math/linalg/vector.js";
import { subtractMean } from "../moments.js";
import type { StandardizedSample } from "../standardized-sample.js";

/**
 * Returns the sum of squares of the residual r = x + g that a cubic map explains, to first order. In the scale of the
 * nearest normal, z = x + c p(x) changes r by c (p - p' g - p''). Those changes are `a` for p = x^2 and `b` for p = x^3.
 */
function testCubicMap(positions: Float64Array, gradients: Float64Array, scaleRatio: number): number {
  const count = positions.length;
  const curvatureWeight = 6 / scaleRatio;
  let [sumA, sumB, ra, rb, aa, bb, ab] = [0, 0, 0, 0, 0, 0, 0];
  for (let k = 0; k < count; k++) {
    const x = positions[k];
    const g = gradients[k];
    const a = x * (x - 2 * g);
    // The last term makes it orthogonal to r, on average, as a change of scale would.
    const b = x * (x * (x - 3 * g) - curvatureWeight) - 3 * (x - g);
    sumA += a;
    sumB += b;
    ra += (x + g) * a;
    rb += (x + g) * b;
    aa += a * a;
    bb += b * b;
    ab += a * b;
  }
  aa -= (sumA * sumA) / count;
  bb -= (sumB * sumB) / count;
  ab -= (sumA * sumB) / count;
  return (ra * ra * bb - 2 * ra * rb * ab + rb * rb * aa) / (aa * bb - ab * ab);
}

/** Returns the squared correlation of the gradient with a Cauchy density's, which no polynomial approximates. */
function testCauchyGradient(positions: Float64Array, gradients: Float64Array, scaleRatio: number): number {
  const count = positions.length;
  // The gradient is large only near the mode, so this weighted mean ignores the tails.
  let mode = 0;
  for (let k = 0; k < count; k++) mode += positions[k] * gradients[k] * gradients[k];
  mode /= count;
  let [sum, sumOfSquares, sumOfProducts] = [0, 0, 0];
  for (let k = 0; k < count; k++) {
    const distance = (positions[k] - mode) * scaleRatio;
    const expected = distance / (1 + distance * distance);
    sum += expected;
    sumOfSquares += expected * expected;
    sumOfProducts += expected * gradients[k];
  }
  return (sumOfProducts * sumOfProducts) / (count * sumOfSquares - sum * sum);
}

/** Estimates the fraction of `sample.divergence` that a map would remove. */
export function screenCoordinate(sample: StandardizedSample): number {
  const { positions } = sample;
  const count = positions.length;
  const gradients = sample.gradients.slice();
  subtractMean(gradients);
  const scaleRatio = norm(gradients) / Math.sqrt(count);
  scaleVector(gradients, 1 / scaleRatio);
  const correlation = dot(positions, gradients) / count;
  return Math.max(
    testCubicMap(positions, gradients, scaleRatio) / (2 * count * (1 + correlation)),
    1 - (1 - testCauchyGradient(positions, gradients, scaleRatio)) / (1 - correlation * correlation),
  );
}
