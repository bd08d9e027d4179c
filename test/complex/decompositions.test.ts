import { describe, expect, test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { bind, computeGradient, computeOutputs, expectClose, expectConsistent } from "../stan.js";
import { generateOutputs, runModelBlock } from "./support.js";

type Element = (i: number, j: number, n: number) => number;

const createIrregularElements = (seed: number) => (i: number, j: number) =>
  Math.sin(seed + 1.7 * (i + 1) ** 2 * (j + 2) + j * j);
const getZero = () => 0;
const DIFFICULT_MATRICES: Record<string, [re: Element, im: Element]> = {
  irregular: [createIrregularElements(1), createIrregularElements(2)],
  zero: [getZero, getZero],
  identity: [(i, j) => Number(i === j), getZero],
  "rank one": [(i, j) => (i + 1) * (j + 2), (i, j) => (i + 1) * (j + 2)],
  cyclic: [(i, j, n) => Number(i === (j + 1) % n), getZero],
  "Jordan block": [(i, j) => Number(j === i + 1) + 2 * Number(i === j), getZero],
  nilpotent: [(i, j) => Number(i === j + 1), getZero],
  skew: [(i, j) => Number(i === j + 1) - Number(j === i + 1), getZero],
  exchange: [(i, j, n) => Number(i + j === n - 1), getZero],
  graded: [(i, j) => createIrregularElements(3)(i, j) * 10 ** -(i + j), getZero],
  huge: [(i, j) => createIrregularElements(4)(i, j) * 1e200, (i, j) => createIrregularElements(5)(i, j) * 1e200],
  tiny: [(i, j) => createIrregularElements(6)(i, j) * 1e-200, getZero],
};

// Each output is the largest error in an identity that the results must satisfy.
const IDENTITIES = `
functions {
  real maxAbs(complex_matrix x) { return max(abs(x)); }
  real unitarityError(complex_matrix u) { return maxAbs(conj(u)' * u - identity_matrix(cols(u))); }
  real eigenError(complex_matrix a, tuple(complex_matrix, complex_vector) e) {
    return maxAbs(a * e.1 - diag_post_multiply(e.1, e.2)) / (maxAbs(a) + 1e-300) + max(abs(columns_dot_self(e.1) - 1));
  }
  real svdError(complex_matrix a) {
    tuple(complex_matrix[rows(a), min(dims(abs(a)))], vector[min(dims(abs(a)))], complex_matrix[cols(a), min(dims(abs(a)))]) d = svd(a);
    return (maxAbs(diag_post_multiply(d.1, d.2) * conj(d.3)' - a) + max(abs(sort_desc(d.2) - singular_values(a))))
      / (maxAbs(a) + 1e-300) + unitarityError(d.1) + unitarityError(d.3);
  }
}
data { int n; matrix[n, n] re, im; }
transformed data {
  complex_matrix[n, n] a = to_complex(re, im), h = a + conj(a)';
  complex_matrix[n, n] u = complex_schur_decompose_u(a), t = complex_schur_decompose_t(a);
}
generated quantities {
  real realResidual = eigenError(re, eigendecompose(re)) + eigenError(re, (eigenvectors(re), eigenvalues(re)));
  real complexResidual = eigenError(a, eigendecompose(a));
  real hermitianResidual = eigenError(h, eigendecompose_sym(h)) + unitarityError(eigenvectors_sym(h));
  real schurResidual = maxAbs(u * t * conj(u)' - a) / (maxAbs(a) + 1e-300) + unitarityError(u);
  for (j in 1 : n) for (i in j + 1 : n) schurResidual += t[i, j] != 0;
  real svdResidual = svdError(a) + svdError(a[:, 1 : (n + 1) %/% 2]) + svdError(a[1 : (n + 1) %/% 2]);
}`;

describe("decompositions satisfy their definitions", async () => {
  const program = await compile(IDENTITIES);
  test.each(Object.keys(DIFFICULT_MATRICES))("%s", (name) => {
    for (const n of [1, 2, 3, 4, 7, 24]) {
      const indices = [...Array(n).keys()];
      const [re, im] = DIFFICULT_MATRICES[name].map((getElement) =>
        indices.map((i) => indices.map((j) => getElement(i, j, n))),
      );
      for (const [identity, error] of Object.entries(computeOutputs(program.bind({ n, re, im }))))
        expect(error, `${identity}, size ${n}`).toBeLessThan(2e-14 * n);
    }
  });
});

test("empty matrices have empty decompositions", async () => {
  const results = ["eigenvalues(a)", "eigenvectors(abs(a))", "eigenvectors_sym(a)", "complex_schur_decompose_t(a)"];
  const counts = results.map((text) => `num_elements(abs(${text}))`);
  const declarations = "complex_matrix[0, 0] a; complex_matrix[3, 0] b;";
  expect(await generateOutputs(`${declarations} array[5] int n = {${counts}, rows(svd_U(b))};`)).toEqual([
    0, 0, 0, 0, 0,
  ]);
});

const createPoint = (length: number) => Array.from({ length }, (_, k) => createIrregularElements(7)(k, 1));
const formatWeightedSum = (text: string) => `sum(sin(get_real(${text}) + 2 * get_imag(${text}) + 1))`;

test.each([
  [3, 3],
  [4, 2],
  [2, 4],
])("singular vectors of %d by %d have derivatives, phases included", async (rows, columns) => {
  const terms = `${formatWeightedSum("svd_U(a)")} - 2 * ${formatWeightedSum("svd_V(a)")} + ${formatWeightedSum("svd(a).1")} * svd(a).2[1]`;
  const source = `parameters { complex_matrix[${rows}, ${columns}] a; } model { target += ${terms}; }`;
  await expectConsistent(source, {}, createPoint(2 * rows * columns));
});

test("a Hermitian matrix is accepted, and its vectors have derivatives", async () => {
  const terms = `${formatWeightedSum("eigenvectors_sym(a + conj(a)')")} + ${formatWeightedSum("eigenvalues_sym(a + conj(a)')")}`;
  await expectConsistent(`parameters { complex_matrix[3, 3] a; } model { target += ${terms}; }`, {}, createPoint(18));
});

test("real eigenvectors have derivatives", async () => {
  const terms = formatWeightedSum("eigenvectors(a + diag_matrix([4, 8, 12]'))");
  await expectConsistent(`parameters { matrix[3, 3] a; } model { target += ${terms}; }`, {}, createPoint(9));
});

test("repeated eigenvalues have a derivative if the eigenvectors are unused", async () => {
  const model = await bind("parameters { matrix[2, 2] a; } model { target += get_real(sum(eigenvalues(a))); }");
  expectClose(computeGradient(model, [1, 0, 0, 1]).gradient, [1, 0, 0, 1], 1e-15);
});

test.each(
  ["eigenvectors", "complex_schur_decompose_u", "complex_schur_decompose_t"].flatMap((name) => [
    [name, "matrix"],
    [name, "complex_matrix"],
  ]),
)("%s of a %s has derivatives, phases included", async (name, type) => {
  const terms = formatWeightedSum(`${name}(a + [[0, -3, 0, 0], [3, 0, 0, 0], [0, 0, 1, -5], [0, 0, 5, 1]])`);
  const source = `parameters { ${type}[4, 4] a; } model { target += ${terms}; }`;
  await expectConsistent(source, {}, createPoint(type === "matrix" ? 16 : 32));
});

test("a vector that starts with zeros takes its phase from a later element", async () => {
  const blocks = "[[9, 0, 0], [0, z[1], z[2]], [0, conj(z[2]), z[3]]]";
  const terms = ["eigenvectors", "eigenvectors_sym", "svd_V"].map((name) => formatWeightedSum(`${name}(${blocks})`));
  await expectConsistent(
    `parameters { complex_vector[3] z; } model { target += ${terms.join(" + ")}; }`,
    {},
    createPoint(6),
  );
});

test.each([
  ["eigenvalues([[x, 1]])", /eigenvalues: the matrix has 1 rows and 2 columns, but must be square/],
  ["eigenvalues([[1, 1 / x], [0, 1]])", /eigenvalues: element \[1, 2\] is \(Infinity, 0\), but must be finite/],
  ["eigenvalues_sym([[1, 2i], [x, 1]])", /neither symmetric nor Hermitian at \[2, 1\] and \[1, 2\]/],
])("%s is an error", async (text, message) => {
  await expect(runModelBlock(`target += abs(${text});`)).rejects.toThrow(message);
});
