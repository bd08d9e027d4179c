// The generalised Pareto distribution with location 0, which describes the largest importance ratios.

export interface Pareto {
  /** The shape. Infinite if no fit could be made. */
  k: number;
  sigma: number;
}

/**
 * Zhang and Stephens' (2009) estimate from ascending exceedances, with k shrunk towards 0.5 by the weak prior of
 * Vehtari, Simpson, Gelman, Yao and Gabry (2024).
 */
export function fitPareto(sorted: Float64Array): Pareto {
  const n = sorted.length;
  const gridSize = 30 + Math.floor(Math.sqrt(n));
  const quartile = sorted[Math.floor(n / 4 + 0.5) - 1];
  const thetas = new Float64Array(gridSize).map(
    (_, j) => 1 / sorted[n - 1] + (1 - Math.sqrt(gridSize / (j + 0.5))) / (3 * quartile),
  );
  const profile = thetas.map((theta) => {
    const k = estimateShape(theta, sorted);
    return n * (Math.log(-theta / k) - k - 1);
  });
  const maxProfile = Math.max(...profile);
  let weightedSum = 0;
  let totalWeight = 0;
  for (let j = 0; j < gridSize; j++) {
    const weight = Math.exp(profile[j] - maxProfile);
    weightedSum += weight * thetas[j];
    totalWeight += weight;
  }
  const theta = weightedSum / totalWeight;
  const k = estimateShape(theta, sorted);
  return { k: Number.isNaN(k) ? Infinity : (n * k + 5) / (n + 10), sigma: -k / theta };
}

/**
 * The mean of log(1 - theta x). It is computed as the log of a product, unless every factor is so near 1 that this
 * loses precision.
 */
function estimateShape(theta: number, sorted: Float64Array): number {
  const n = sorted.length;
  let total = 0;
  if (Math.abs(theta * sorted[n - 1]) < 1e-3) {
    for (let i = 0; i < n; i++) total += Math.log1p(-theta * sorted[i]);
    return total / n;
  }
  let product = 1;
  for (let i = 0; i < n; i++) {
    const factor = 1 - theta * sorted[i];
    const next = product * factor;
    if (next > 1e-300 && next < 1e300) product = next;
    else {
      total += Math.log(product);
      product = factor;
    }
  }
  return (total + Math.log(product)) / n;
}

export function computeParetoQuantile(probability: number, { k, sigma }: Pareto): number {
  const exponential = -Math.log1p(-probability);
  return sigma * (k === 0 ? exponential : Math.expm1(k * exponential) / k);
}
