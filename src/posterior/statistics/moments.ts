export function sum(values: ArrayLike<number>): number {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i];
  return total;
}

export function mean(values: ArrayLike<number>): number {
  return sum(values) / values.length;
}

function sumCenteredProducts(x: ArrayLike<number>, centerX: number, y: ArrayLike<number>, centerY: number): number {
  let total = 0;
  for (let i = 0; i < x.length; i++) total += (x[i] - centerX) * (y[i] - centerY);
  return total;
}

/** With n - 1 in the denominator. */
export function variance(values: ArrayLike<number>, center = mean(values)): number {
  return values.length > 1 ? sumCenteredProducts(values, center, values, center) / (values.length - 1) : NaN;
}

/** The standard error of a sum of pointwise terms, taking the observations as a sample. */
export function computeSumStandardError(terms: ArrayLike<number>): number {
  return Math.sqrt(terms.length * variance(terms));
}

/** NaN if either does not vary. */
export function correlation(x: ArrayLike<number>, y: ArrayLike<number>): number {
  const [meanX, meanY] = [mean(x), mean(y)];
  return (
    sumCenteredProducts(x, meanX, y, meanY) /
    (x.length - 1) /
    Math.sqrt(variance(x, meanX)) /
    Math.sqrt(variance(y, meanY))
  );
}
