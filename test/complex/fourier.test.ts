import { expect, test } from "vitest";
import { getFourierTransform } from "../../src/math/linalg/fft.js";
import { expectClose, expectConsistent } from "../stan.js";
import { generateOutputs } from "./support.js";

const createSignal = (length: number, seed: number) =>
  Float64Array.from({ length }, (_, k) => Math.sin(seed * (k + 1) ** 2));

function computeDirectSum(re: Float64Array, im: Float64Array, k: number) {
  const sum = [0, 0];
  re.forEach((x, j) => {
    const angle = (-2 * Math.PI * ((j * k) % re.length)) / re.length;
    sum[0] += x * Math.cos(angle) - im[j] * Math.sin(angle);
    sum[1] += x * Math.sin(angle) + im[j] * Math.cos(angle);
  });
  return sum;
}

test("every short length, and long ones of each kind, agree with the defining sum", () => {
  for (const length of [...Array(130).keys(), 1000, 2048, 47 * 47, 53 * 6, 100_003]) {
    const [re, im] = [createSignal(length, 1), createSignal(length, 2)];
    const [spectrumRe, spectrumIm] = [re.slice(), im.slice()];
    getFourierTransform(length)(spectrumRe, spectrumIm);
    const frequencies = [...Array(Math.min(length, 12)).keys()].map((k) => (k * 7919) % length);
    expectClose(
      frequencies.flatMap((k) => [spectrumRe[k], spectrumIm[k]]),
      frequencies.flatMap((k) => computeDirectSum(re, im, k)),
      1e-13 * Math.sqrt(length),
      `length ${length}`,
    );
  }
});

test("empty arguments give empty results", async () => {
  const sizes = "size(fft(rep_vector(1i, 0))), cols(inv_fft2(rep_matrix(1i, 0, 3))), rows(fft2(rep_matrix(1i, 2, 0)))";
  expect(await generateOutputs(`array[3] int n = {${sizes}};`)).toEqual([0, 3, 2]);
});

test("a convolution of real parameters has the correct gradient, also in a loop", async () => {
  await expectConsistent(
    `data { int N; vector[N] y; } parameters { vector[N] x; }
     model { for (k in 1 : 3) target += -dot_self(get_real(inv_fft(fft(k * x) .* fft(y))) - y) / 50; }`,
    { N: 6, y: [...createSignal(6, 3)] },
    [...createSignal(6, 4)],
  );
});
