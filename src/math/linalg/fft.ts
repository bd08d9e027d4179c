// The discrete Fourier transform of any length, in O(n log n) operations.
//
// A length with only small prime factors takes one pass for each factor, by Stockham's algorithm, which needs no
// permutation. Any other length becomes a convolution whose length is a power of two, by Bluestein's algorithm.

/** In place, with roots exp(-2πi / n) and no scaling. Exchanging the arguments gives the conjugate roots. */
export type FourierTransform = (re: Float64Array, im: Float64Array) => void;

type SplitComplexArray = readonly [re: Float64Array, im: Float64Array];

/** The cost of a pass per element is proportional to its radix. Above this radix, Bluestein's algorithm is faster. */
const MAX_RADIX = 47;
const MAX_CACHED_TRANSFORMS = 16;

const transformCache = new Map<number, FourierTransform>();

/** Returns the transform for arrays of exactly `length` elements. */
export function getFourierTransform(length: number): FourierTransform {
  let transform = transformCache.get(length);
  if (!transform) {
    const radices = factorIntoRadices(length);
    transform = radices ? createStockhamTransform(length, radices) : createBluesteinTransform(length);
    if (transformCache.size === MAX_CACHED_TRANSFORMS) transformCache.clear();
    transformCache.set(length, transform);
  }
  return transform;
}

function factorIntoRadices(length: number): number[] | undefined {
  const radices: number[] = [];
  let remainder = Math.max(length, 1);
  for (; remainder % 4 === 0; remainder /= 4) radices.push(4);
  for (let radix = 2; radix <= MAX_RADIX; radix++)
    for (; remainder % radix === 0; remainder /= radix) radices.push(radix);
  return remainder === 1 ? radices : undefined;
}

const createComplexArray = (length: number): SplitComplexArray => [new Float64Array(length), new Float64Array(length)];

/** exp(-2πi k / order) for each k below `order`, exact on the axes. */
function computeRootsOfUnity(order: number): SplitComplexArray {
  const [re, im] = createComplexArray(order);
  for (let k = 0; k < order; k++) {
    const quadrant = Math.round((4 * k) / order);
    const remainder = (Math.PI * (4 * k - quadrant * order)) / (2 * order);
    const [cos, sin] = [Math.cos(remainder), Math.sin(remainder)];
    re[k] = [cos, -sin, -cos, sin][quadrant % 4];
    im[k] = [-sin, -cos, sin, cos][quadrant % 4];
  }
  return [re, im];
}

function createStockhamTransform(length: number, radices: readonly number[]): FourierTransform {
  const roots = computeRootsOfUnity(length);
  const scratch = createComplexArray(length);
  return (re, im) => {
    let source: SplitComplexArray = [re, im];
    let target = scratch;
    let stride = 1;
    for (const radix of radices) {
      (radix === 4 ? applyRadix4Pass : radix === 2 ? applyRadix2Pass : applyOddRadixPass)(
        source,
        target,
        roots,
        stride,
        radix,
      );
      [source, target] = [target, source];
      stride *= radix;
    }
    if (source !== scratch) return;
    re.set(scratch[0]);
    im.set(scratch[1]);
  };
}

// The input of a pass is `stride` interleaved transforms. The pass splits each into `radix` shorter ones: it transforms
// elements that are length / radix apart, multiplies the results by twiddle factors, and stores them `stride` apart.

function applyRadix4Pass(
  [re, im]: SplitComplexArray,
  [targetRe, targetIm]: SplitComplexArray,
  [cos, sin]: SplitComplexArray,
  stride: number,
): void {
  const inputStride = re.length >> 2;
  for (let start = 0; start < inputStride; start += stride) {
    const cos1 = cos[start];
    const sin1 = sin[start];
    const cos2 = cos[2 * start];
    const sin2 = sin[2 * start];
    const cos3 = cos[3 * start];
    const sin3 = sin[3 * start];
    for (let i = start, outputIndex = 4 * start; i < start + stride; i++, outputIndex++) {
      const evenSumRe = re[i] + re[i + 2 * inputStride];
      const evenSumIm = im[i] + im[i + 2 * inputStride];
      const evenDifferenceRe = re[i] - re[i + 2 * inputStride];
      const evenDifferenceIm = im[i] - im[i + 2 * inputStride];
      const oddSumRe = re[i + inputStride] + re[i + 3 * inputStride];
      const oddSumIm = im[i + inputStride] + im[i + 3 * inputStride];
      const oddDifferenceRe = re[i + inputStride] - re[i + 3 * inputStride];
      const oddDifferenceIm = im[i + inputStride] - im[i + 3 * inputStride];
      targetRe[outputIndex] = evenSumRe + oddSumRe;
      targetIm[outputIndex] = evenSumIm + oddSumIm;
      storeProduct(
        targetRe,
        targetIm,
        outputIndex + stride,
        evenDifferenceRe + oddDifferenceIm,
        evenDifferenceIm - oddDifferenceRe,
        cos1,
        sin1,
      );
      storeProduct(
        targetRe,
        targetIm,
        outputIndex + 2 * stride,
        evenSumRe - oddSumRe,
        evenSumIm - oddSumIm,
        cos2,
        sin2,
      );
      storeProduct(
        targetRe,
        targetIm,
        outputIndex + 3 * stride,
        evenDifferenceRe - oddDifferenceIm,
        evenDifferenceIm + oddDifferenceRe,
        cos3,
        sin3,
      );
    }
  }
}

function applyRadix2Pass(
  [re, im]: SplitComplexArray,
  [targetRe, targetIm]: SplitComplexArray,
  [cos, sin]: SplitComplexArray,
  stride: number,
): void {
  const inputStride = re.length >> 1;
  for (let start = 0; start < inputStride; start += stride)
    for (let i = start, outputIndex = 2 * start; i < start + stride; i++, outputIndex++) {
      targetRe[outputIndex] = re[i] + re[i + inputStride];
      targetIm[outputIndex] = im[i] + im[i + inputStride];
      storeProduct(
        targetRe,
        targetIm,
        outputIndex + stride,
        re[i] - re[i + inputStride],
        im[i] - im[i + inputStride],
        cos[start],
        sin[start],
      );
    }
}

/**
 * Terms j and radix - j have conjugate roots, as do results k and radix - k, which saves three quarters of the work.
 */
function applyOddRadixPass(
  [re, im]: SplitComplexArray,
  [targetRe, targetIm]: SplitComplexArray,
  [cos, sin]: SplitComplexArray,
  stride: number,
  radix: number,
): void {
  const { length } = re;
  const inputStride = (length / radix) | 0;
  for (let start = 0; start < inputStride; start += stride)
    for (let i = start, outputIndex = radix * start; i < start + stride; i++, outputIndex++) {
      let totalRe = re[i];
      let totalIm = im[i];
      for (let k = 1, mirror = radix - 1; k < mirror; k++, mirror--) {
        totalRe += re[i + k * inputStride] + re[i + mirror * inputStride];
        totalIm += im[i + k * inputStride] + im[i + mirror * inputStride];
        let evenRe = re[i];
        let evenIm = im[i];
        let oddRe = 0;
        let oddIm = 0;
        for (
          let low = i + inputStride, high = i + length - inputStride, root = 0;
          low < high;
          low += inputStride, high -= inputStride
        ) {
          root += k * inputStride;
          if (root >= length) root -= length;
          evenRe += cos[root] * (re[low] + re[high]);
          evenIm += cos[root] * (im[low] + im[high]);
          oddRe += sin[root] * (im[high] - im[low]);
          oddIm += sin[root] * (re[low] - re[high]);
        }
        const twiddleIndex = k * start;
        const mirrorTwiddleIndex = mirror * start;
        storeProduct(
          targetRe,
          targetIm,
          outputIndex + k * stride,
          evenRe + oddRe,
          evenIm + oddIm,
          cos[twiddleIndex],
          sin[twiddleIndex],
        );
        storeProduct(
          targetRe,
          targetIm,
          outputIndex + mirror * stride,
          evenRe - oddRe,
          evenIm - oddIm,
          cos[mirrorTwiddleIndex],
          sin[mirrorTwiddleIndex],
        );
      }
      targetRe[outputIndex] = totalRe;
      targetIm[outputIndex] = totalIm;
    }
}

/** Stores (x + iy)(cos + i sin). */
function storeProduct(
  re: Float64Array,
  im: Float64Array,
  index: number,
  x: number,
  y: number,
  cos: number,
  sin: number,
): void {
  re[index] = x * cos - y * sin;
  im[index] = x * sin + y * cos;
}

function multiplyElementwise(
  [re, im]: SplitComplexArray,
  [cos, sin]: SplitComplexArray,
  [targetRe, targetIm]: SplitComplexArray,
): void {
  for (let k = 0; k < cos.length; k++) storeProduct(targetRe, targetIm, k, re[k], im[k], cos[k], sin[k]);
}

/** Since 2jk = j² + k² - (k - j)², the transform is a convolution with a chirp, between two products with one. */
function createBluesteinTransform(length: number): FourierTransform {
  const size = 2 ** Math.ceil(Math.log2(2 * length - 1));
  const transform = createStockhamTransform(size, factorIntoRadices(size)!);
  const [cos, sin] = computeRootsOfUnity(2 * length);
  const [chirp, kernel, padded] = [length, size, size].map(createComplexArray);
  for (let k = 0, square = 0; k < length; square = (square + 2 * k + 1) % (2 * length), k++) {
    chirp[0][k] = cos[square];
    chirp[1][k] = sin[square];
    kernel[0][k] = kernel[0][(size - k) % size] = cos[square] / size;
    kernel[1][k] = kernel[1][(size - k) % size] = -sin[square] / size;
  }
  transform(...kernel);
  return (re, im) => {
    multiplyElementwise([re, im], chirp, padded);
    transform(padded[0].fill(0, length), padded[1].fill(0, length));
    multiplyElementwise(padded, kernel, padded);
    transform(padded[1], padded[0]);
    multiplyElementwise(padded, chirp, [re, im]);
  };
}
