// The Stan programs that are compared with CmdStan: a case for each function, calling all its complex signatures.
//
// Arguments are irregular functions of four parameters. Each result is reduced to a digest, a sum of its numbers with
// irregular weights, which is an output. The sum of a case's digests is the log density.
import { getLibraryNames, getLibrarySignatures } from "../../src/checker/library/index.js";
import { formatTypeList } from "../../src/checker/signature.js";
import type { Type } from "../../src/checker/typed-tree.js";
import { createArrayType, formatType, getLeafKinds } from "../../src/checker/types.js";

export interface Case {
  readonly name: string;
  readonly calls: readonly Call[];
}

interface Call {
  readonly text: string;
  readonly returnType: Type;
}

const ARGUMENTS = `
  matrix reals(vector q, int seed, int rows, int columns) {
    matrix[rows, columns] x;
    for (j in 1 : columns) for (i in 1 : rows)
      x[i, j] = 1.7 * sin(1.3 * seed + 2.1 * i * i + 0.9 * j * (j + i) + q[1 + (seed + i + 2 * j) % 4]);
    return x;
  }
  complex_matrix complexes(vector q, int seed, int rows, int columns) {
    return to_complex(reals(q, seed, rows, columns), reals(q, seed + 17, rows, columns));
  }
  // Stan takes it as symmetric, and reads its lower triangle as that of a Hermitian matrix.
  complex_matrix mirrored(vector q, int n) {
    complex_matrix[n, n] x = complexes(q, 3, n, n);
    for (j in 1 : n) {
      x[j, j] = get_real(x[j, j]);
      for (i in 1 : j - 1) x[i, j] = x[j, i];
    }
    return x;
  }
  // Without their arbitrary phases.
  complex_matrix upright(complex_matrix v) {
    return diag_post_multiply(v, conj(v[1]));
  }
  complex_matrix outer(complex_matrix a, complex_matrix b) {
    return a * diag_matrix(to_complex(reals(rep_vector(0, 4), 1, cols(a), 1)[:, 1], 0.3)) * conj(b)';
  }`;

function formatArgument(type: Type, seed: number): string {
  if (type.kind === "array")
    return `{${[0, 5, 11].map((shift) => formatArgument(type.element, seed + shift)).join(", ")}}`;
  const source = type.kind.startsWith("complex") ? "complexes" : "reals";
  if (type.kind.endsWith("matrix")) return `${source}(q, ${seed}, 3, 3)`;
  if (type.kind.endsWith("row_vector")) return `${source}(q, ${seed}, 1, 3)[1]`;
  return `${source}(q, ${seed}, 3, 1)[${type.kind.endsWith("vector") ? ":" : 2}, 1]`;
}

function chooseIntArgument(name: string, types: readonly Type[], position: number): number {
  if (name === "to_matrix") return [0, types[0].kind === "complex_matrix" ? 3 : 1, 3, 0][position];
  return position === 1 && types.length > 2 ? 1 : 2;
}

/** Defines `digest` for a type, after those for its element types. */
function defineDigest(type: Type, definitions: Map<string, string>): void {
  const formatWeightedSum = (count: string, element: string) =>
    `real d = 0; for (k in 1 : ${count}) d += cos(0.7 * k * k) * digest(${element}); return d;`;
  const defineOverload = (elementTypes: readonly Type[], body: string) => {
    elementTypes.forEach((part) => defineDigest(part, definitions));
    definitions.set(formatType(type), `  real digest(${formatType(type)} x) { ${body} }`);
  };
  const prefix = type.kind.startsWith("complex") ? "complex_" : "";
  if (type.kind === "tuple")
    defineOverload(
      type.elements,
      `return ${type.elements.map((_, k) => `${k + 1} * digest(x.${k + 1})`).join(" + ")};`,
    );
  else if (type.kind === "array") defineOverload([type.element], formatWeightedSum("size(x)", "x[k]"));
  else if (type.kind.endsWith("matrix"))
    defineOverload([{ kind: `${prefix}row_vector` }], formatWeightedSum("rows(x)", "x[k]"));
  else if (type.kind.endsWith("vector"))
    defineOverload([{ kind: prefix ? "complex" : "real" }], formatWeightedSum("size(x)", "x[k]"));
  else defineOverload([], prefix ? "return 0.6 * get_real(x) - 1.1 * get_imag(x);" : "return x;");
}

/** The data variable `which` chooses one of the cases, from 1. */
export function createProgram(cases: readonly Case[], hasDensity = true): string {
  const digests = new Map<string, string>();
  for (const { calls } of cases) for (const { returnType } of calls) defineDigest(returnType, digests);
  const branches = cases.map(({ calls }, k) => {
    const terms = calls.map(({ text }) => `digest(${text})`);
    return `    if (which == ${k + 1}) return [${terms.join(",\n      ")}];`;
  });
  return `functions {${ARGUMENTS}
${[...digests.values()].join("\n")}
  row_vector digests(int which, vector q) {
${branches.join("\n")}
    return [0];
  }
}
data { int which, count; }
parameters { vector[4] q; }
model { ${hasDensity ? "target += digests(which, q);" : ""} }
generated quantities { row_vector[count] y = digests(which, q); }
`;
}

export const createData = ({ calls }: Case, which = 1) => ({ which, count: calls.length });

const isDecomposition = (name: string) => /^(eigen|svd|singular|complex_schur)/.test(name);
/** Our complex vectors have other phases than CmdStan's, so these are compared only in uses that no phase changes. */
const hasPhases = (name: string) => isDecomposition(name) && !/values|_sym/.test(name);
/**
 * These take their values from CmdStan, and their gradients from finite differences of those. CmdStan 2.39 crashes on
 * the gradient of an SVD, and takes minutes to build the others'.
 */
export const hasOnlyValues = (name: string) => /^(svd|singular|complex_schur|eigenvectors$)/.test(name);
/** CmdStan 2.39 lacks these. */
const isMissingFromCmdStan = (name: string, types: readonly Type[]) =>
  /^(to_(row_)?vector_array|dims\(complex_|to_matrix\(array\[\] complex_vector)/.test(
    `${name}(${formatTypeList(types)})`,
  );

/** A call of each signature of a function that takes or returns complex values. */
export function listComplexCalls(name: string, includesMissing = false): Call[] {
  return getLibrarySignatures(name).flatMap(({ parameters, returnType }) => {
    const types = parameters.map(({ type }) => type);
    const involvesComplex = [...types, returnType ?? []]
      .flat()
      .some((type) => /complex/.test(getLeafKinds(type).join()));
    if (!involvesComplex || (isMissingFromCmdStan(name, types) && !includesMissing)) return [];
    const args = types.map((type, k) =>
      type.kind === "int" ? chooseIntArgument(name, types, k) : formatArgument(type, 3 * k + 1),
    );
    if (name === "polar") args[0] = `2 + ${args[0]}`;
    if (name.endsWith("_sym")) args[0] = "mirrored(q, 3)";
    const text = `${name}(${args.join(", ")})`;
    // C++ cannot tell which kind of vector a result of one element is.
    const isAmbiguous = /^(rows|columns)_dot/.test(name);
    return [
      {
        text: isAmbiguous ? `append_${name.startsWith("rows") ? "row" : "col"}(${text}, 1i)` : text,
        returnType: returnType!,
      },
    ];
  });
}

const [COMPLEX, VECTOR, MATRIX]: Type[] = [{ kind: "complex" }, { kind: "complex_vector" }, { kind: "complex_matrix" }];
const createCalls = (returnType: Type, ...texts: string[]): Call[] => texts.map((text) => ({ text, returnType }));
const [z, r, v, m] = [COMPLEX, { kind: "real" } as Type, VECTOR, MATRIX].map((type) => formatArgument(type, 2));
const SQUARES = [1, 2, 4, 5, 7].flatMap((n) => [`reals(q, ${n}, ${n}, ${n})`, `complexes(q, ${n}, ${n}, ${n})`]);
const REAL_SPECTRA = [2, 3, 6].map((n) => `add_diag(reals(q, ${n}, ${n}, ${n}), linspaced_vector(${n}, -15, 20))`);
/** Rounding decides which of two conjugate eigenvalues comes first in the Schur form of a real matrix. */
const ORDERED = [...SQUARES.filter((a) => a.startsWith("complexes")), ...REAL_SPECTRA];
const RECTANGLES = ["1, 1", "4, 4", "5, 3", "2, 5", "3, 1"].map((sizes) => `complexes(q, 4, ${sizes})`);
const createQuadrantCalls = (name: string) =>
  createCalls(COMPLEX, ...[1, 2, 3, 4, 5, 6].map((seed) => `${name}(${formatArgument(COMPLEX, seed)})`));

/** Other sizes, mixed operands, and uses of decompositions that no phase changes. */
const EXTRA_CALLS: Record<string, Call[]> = {
  ...Object.fromEntries(
    "exp log log10 sqrt sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh"
      .split(" ")
      .map((name) => [name, createQuadrantCalls(name)]),
  ),
  add: createCalls(COMPLEX, `${z} + ${r}`, `2 + ${z}`, `${r} + 2i`),
  subtract: createCalls(COMPLEX, `${z} - ${r}`, `2 - ${z}`),
  multiply: [
    ...createCalls(COMPLEX, `${z} * ${r}`, `2i * ${z}`, `3 * ${z}`),
    ...createCalls(VECTOR, `reals(q, 1, 2, 3) * ${v}`, `${m} * reals(q, 1, 3, 1)[:, 1]`, `${r} * ${v}`),
  ],
  divide: createCalls(COMPLEX, `${z} / ${r}`, `${r} / ${z}`, `${z} / 2i`, `${z} / to_complex(${r}, 0)`),
  pow: createCalls(COMPLEX, `${z} ^ 2`, `${z} ^ 3`, `${z} ^ -1`, `${z} ^ 0.5`, `${z} ^ ${r}`, `2 ^ ${z}`),
  logical_eq: createCalls({ kind: "int" }, `${z} == ${z}`, `to_complex(${r}) == ${r}`, `${z} == conj(${z})`),
  mdivide_right: createCalls(MATRIX, `complexes(q, 1, 2, 3) / reals(q, 5, 3, 3)`, `reals(q, 1, 2, 3) / ${m}`),
  fft: createCalls(VECTOR, ...[1, 2, 8, 12, 35, 67].map((n) => `fft(complexes(q, 1, ${n}, 1)[:, 1])`)),
  inv_fft: createCalls(VECTOR, ...[1, 16, 30, 134].map((n) => `inv_fft(complexes(q, 1, ${n}, 1)[:, 1])`)),
  fft2: createCalls(MATRIX, ...RECTANGLES.map((a) => `fft2(${a})`)),
  inv_fft2: createCalls(MATRIX, ...RECTANGLES.map((a) => `inv_fft2(${a})`)),
  eigenvalues: createCalls(VECTOR, ...SQUARES.map((a) => `eigenvalues(${a})`)),
  eigenvectors: [
    ...createCalls(MATRIX, ...SQUARES.map((a) => `upright(eigenvectors(${a}))`)),
    ...createCalls(MATRIX, ...REAL_SPECTRA.map((a) => `eigenvectors(${a})`)),
  ],
  eigendecompose: SQUARES.slice(4, 6).flatMap((a) =>
    createCalls(
      MATRIX,
      `diag_post_multiply(eigendecompose(${a}).1, eigendecompose(${a}).2 .^ 2) / eigendecompose(${a}).1`,
    ),
  ),
  complex_schur_decompose_t: ORDERED.flatMap((a) => [
    ...createCalls(VECTOR, `diagonal(complex_schur_decompose_t(${a}))`),
    ...createCalls(MATRIX, `complex_schur_decompose_t(${a}) .* conj(complex_schur_decompose_t(${a}))`),
  ]),
  complex_schur_decompose_u: createCalls(MATRIX, ...ORDERED.map((a) => `upright(complex_schur_decompose_u(${a}))`)),
  complex_schur_decompose: ORDERED.slice(4, 7).flatMap((a) => {
    const [u, t] = [1, 2].map((part) => `complex_schur_decompose(${a}).${part}`);
    return createCalls(MATRIX, `${u} * ${t} * outer(diag_matrix(diagonal(${t})), ${u})`);
  }),
  eigenvalues_sym: createCalls(VECTOR, ...[1, 2, 6].map((n) => `eigenvalues_sym(mirrored(q, ${n}))`)),
  eigenvectors_sym: createCalls(MATRIX, ...[1, 2, 6].map((n) => `eigenvectors_sym(mirrored(q, ${n}))`)),
  singular_values: createCalls({ kind: "vector" }, ...RECTANGLES.map((a) => `singular_values(${a})`)),
  svd_U: createCalls(MATRIX, ...RECTANGLES.map((a) => `upright(svd_U(${a}))`)),
  svd_V: createCalls(MATRIX, ...RECTANGLES.map((a) => `upright(svd_V(${a}))`)),
  svd: RECTANGLES.flatMap((a) => createCalls(MATRIX, `outer(svd(${a}).1, svd(${a}).3)`)),
  to_complex: createCalls(createArrayType(COMPLEX, 2), `to_complex({{${r}, 1}, {2, 3}}, ${r})`),
};

export const CASES: Case[] = getLibraryNames()
  .map((name) => ({
    name,
    calls: hasPhases(name) ? EXTRA_CALLS[name] : [...listComplexCalls(name), ...(EXTRA_CALLS[name] ?? [])],
  }))
  .filter(({ calls }) => calls.length > 0);

/** The cases of each CmdStan program. */
export const BATCHES = [false, true].map((isValueOnly) =>
  CASES.filter(({ name }) => hasOnlyValues(name) === isValueOnly),
);
