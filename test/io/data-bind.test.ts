import { describe, expect, test } from "vitest";
import { formatData } from "../../src/io/data/format.js";
import { mergeData } from "../../src/io/data/merge.js";
import { parseData } from "../../src/io/data/parse.js";
import { compile } from "../../src/platform/node/compile.js";
import { completeData } from "../../src/runtime/data/complete.js";
import { DataError } from "../../src/support/errors.js";

const parseJson = JSON.parse;
const parseTable = (text: string, source = "d.csv") => parseData(text, { source });
const compileDataBlock = (declarations: string) => compile(`data { ${declarations} }`);

/** Returns `data` after validation and size inference, as JSON values. */
async function completeAsJson(declarations: string, data: object) {
  return parseJson(formatData(await compileDataBlock(declarations), data));
}

async function getDataError(declarations: string, data: unknown): Promise<DataError> {
  const program = await compileDataBlock(declarations);
  try {
    program.bind(data as never);
  } catch (error) {
    if (error instanceof DataError) return error;
    throw error;
  }
  throw new Error("The data were accepted.");
}

const getErrorMessages = async (declarations: string, data: unknown) =>
  (await getDataError(declarations, data)).faults.map(({ message }) => message);

describe("sizes", () => {
  test.each([
    ["int N; int K; matrix[N, K] X;", { X: parseJson("[[1, 2, 3], [4, 5, 6]]") }, { N: 2, K: 3 }],
    ["int N; vector[N] x; array[N] int y;", { x: Float64Array.of(1, 2), y: [true, false] }, { N: 2, y: [1, 0] }],
    ["int T; vector[T - 1] gap;", { gap: [1, 2] }, { T: 3 }],
    ["int T; vector[1 + T] y;", { y: [1, 2] }, { T: 1 }],
    ["int N; vector[N] y;", { y: 5 }, { N: 1, y: [5] }],
    ["int N; vector[N] y;", { y: [] }, { N: 0 }],
    ["int N; complex_vector[N] z;", { z: parseJson("[[1, 2], [3, 4], [5, 6]]") }, { N: 3 }],
    ["int N; int K; array[N] tuple(int, vector[K]) t;", { t: [{ 1: 1, 2: [1, 2] }] }, { N: 1, K: 2 }],
    ["int N; vector[N] y; array[N] int n;", { y: [1], n: [9] }, { N: 1, n: [9] }],
  ])("are inferred for %s", async (declarations, data, expected) => {
    expect(await completeAsJson(declarations, data)).toMatchObject(expected);
  });

  test.each([
    ["int N; int J; array[N] int<upper=J> g;", { g: [1, 2] }, ["J"]],
    ["int N; int K; vector[N * K] y;", { y: [1, 2, 3] }, ["N", "K"]],
    ["int N; int K; matrix[N, K] X;", { X: [1, 2, 3] }, ["N", "K"]],
    ["int N; int K; matrix[N, K] X;", { N: 0, X: [] }, ["K"]],
    ["int N; vector[N] y;", {}, ["N", "y"]],
  ])("are not guessed for %s", async (declarations, data, missing) => {
    expect((await getDataError(declarations, data)).faults.map(({ variable }) => variable)).toEqual(missing);
  });

  test("reach the generated code", async () => {
    const program = await compile(
      "data { int N; int K; matrix[N, K] X; } generated quantities { int k = K; row_vector[K] last = X[N]; }",
    );
    expect([...program.bind(await parseTable("X.1,X.2\n1,2\n3,4\n5,6")).constrain([])]).toEqual([2, 5, 6]);
  });

  test("that need the program's code are checked by it", async () => {
    const declarations = "array[2] int n; vector[sum(tail(n, 2))] y;";
    expect(await completeAsJson(declarations, { n: [1, 1], y: [3, 4] })).toEqual({ n: [1, 1], y: [3, 4] });
    expect((await compileDataBlock(declarations)).bind({ n: [0, 0] }).dimension).toBe(0);
    expect((await getDataError(declarations, { n: [1, 2], y: [3, 4] })).message).toMatch(
      "y has shape [2], but the program declares [3]",
    );
    expect((await getDataError(declarations, { n: [1, 2] })).message).toMatch("no variable y");
  });
});

describe("sizes and bounds that are expressions", () => {
  const known = "int K; real x; array[3] int n; vector[2] v; row_vector[3] r; matrix[2, 3] M; array[2] vector[3] A;";
  const M = parseJson("[[1, 2, 3], [4, 5, 6]]");
  const input = { K: 7, x: -2.5, n: [4, 1, 2], v: [0.5, -1], r: [1, 2, 3], M, A: M };

  test.each([
    ["sum(n) + max(n) * min(n)", 11],
    ["max(K, 9) - min(v)", 10],
    ["K * (K - 1) %/% 2 + -K / 2 + -K % 4", 15],
    ["K / 2.0 + abs(x)", 6],
    ["size(A) + 10 * size(M) + 100 * num_elements(A)", 662],
    ["rows(M) + 10 * cols(M) + 100 * rows(v) + 1000 * cols(r)", 3232],
    ["n[n[3]] + M[2, 1] + A[1][3] + max(A[2] - 1)", 13],
    ["((K > 6 && !(x >= 0)) ? K : 0) + (K == 7 || K < 0) + (K != 7) + (K <= 7)", 9],
    ["2 * pi()", 2 * Math.PI],
  ])("%s has the same value as in the generated code", async (expression, value) => {
    const program = await compile(`data { ${known} } generated quantities { real z = ${expression}; }`);
    expect(program.bind(input).constrain([])[0]).toBe(value);
    expect(await getErrorMessages(`${known} real<lower=(${expression})> z;`, { ...input, z: -99 })).toEqual([
      expect.stringContaining(` = ${value}.`),
    ]);
  });

  test("report their errors with the others", async () => {
    const declarations = `${known} vector[sum(n)] a; vector[K > 0 ? 2 : 0] b; array[2] vector<lower=A>[3] c;
      vector<upper=-v>[2] d; vector[K < 0 ? 2 : 0] none;`;
    expect(
      await getErrorMessages(declarations, { ...input, a: [1], c: parseJson("[[1, 2, 3], [0, 5, 5]]"), d: [-1, 2] }),
    ).toEqual([
      "a has shape [1], but the program declares shape [sum(n)] = [7].",
      "b is missing: the program declares shape [K > 0 ? 2 : 0] = [2].",
      "c[2, 1] is 0, but must be at least 4, its bound in A. 1 more of its values does not match.",
      "d[2] is 2, but must be at most 1, its bound in -v.",
    ]);
  });

  test.each([
    ["real<lower=r * A[1]> z;", { z: 14 }],
    ["vector<lower=M * A[1]>[2] z;", { z: [14, 32] }],
    ["vector[rows(r)] z;", { z: [1] }],
    ["matrix[0, choose(K, 1)] none; vector[cols(none)] z;", { none: [], z: [1, 2, 3, 4, 5, 6, 7] }],
  ])("leave %s to the generated code", async (declaration, extraData) => {
    expect((await compileDataBlock(known + declaration)).bind({ ...input, ...extraData }).dimension).toBe(0);
  });
});

describe("a list of rows", () => {
  const declarations = "int N; int K; matrix[N, K] X; array[N] int y; array[N] vector[2] pair;";
  const expected = parseJson('{"N": 2, "K": 2, "X": [[0.5, -1000], [2, 3]], "y": [1, 0], "pair": [[1, 2], [3, 4]]}');
  const rows = [
    { who: "Ann", "X.1": " .5", "X.2": "-1e3", y: "TRUE", pair: [1, 2] },
    { y: false, "X.2": 3, "X.1": "2", pair: [3, 4] },
  ];

  test("is a table, given to bind, merged or as JSON", async () => {
    for (const data of [rows, mergeData(rows, { K: 2 }), await parseTable(JSON.stringify(rows), "d.json")])
      expect(await completeAsJson(declarations, data)).toEqual(expected);
  });

  test("gives a variable without rows only where its rows agree", async () => {
    const createTuples = (last: number) => [1, last].map((element) => ({ t: { 1: 0, 2: element } }));
    expect(await completeAsJson("tuple(real, real) t;", createTuples(1))).toEqual({ t: { 1: 0, 2: 1 } });
    expect(await getErrorMessages("tuple(real, real) t;", createTuples(2))).toEqual([
      expect.stringContaining("t has shape [2]"),
    ]);
  });

  test("has its errors located by row", async () => {
    const invalidRows = [
      { a: "1", b: "1,234", c: 1 },
      { a: "", b: "0x10" },
    ];
    expect(await getErrorMessages("vector[2] a; vector[2] b; vector[2] c;", invalidRows)).toEqual([
      expect.stringContaining("a[2] is empty (the data, row 2)"),
      expect.stringMatching(/^b\[1\] is the text "1,234" \(the data, row 1\).* 1 more/),
      expect.stringContaining("c[2] is null (the data, row 2)"),
    ]);
    expect((await getDataError("", [{}, 3])).message).toMatch("Row 2 of the data is 3");
    await expect(parseTable('[{"a": 1}, {"a": 1, "a": 2}]', "d.json")).rejects.toThrow(
      'd.json:1:21: "a" is given twice',
    );
  });
});

test("data that have been completed for a block are not checked again, and cannot change", async () => {
  const [{ dataBlock }, other] = [
    await compileDataBlock("int N; vector[N] y;"),
    await compileDataBlock("vector[3] y;"),
  ];
  const completed = completeData(dataBlock, { y: [1, 2] });
  expect(completeData(dataBlock, completed)).toBe(completed);
  expect(Object.isFrozen(completed)).toBe(true);
  expect(() => completeData(other.dataBlock, completed)).toThrow("y has shape [2]");
});

describe("validation errors", () => {
  test("are reported all at once", async () => {
    const error = await getDataError(
      "int N; int K; matrix[N, K] X; array[N] int<lower=1, upper=K> g; vector[N] weight; real<lower=0> s; int J;",
      { N: 3, K: 2, X: parseJson("[[1, 2, 3], [4, 5, 6]]"), g: [1, 3, 4], wieght: [1, 1, 1], s: -1, other: 1 },
    );
    expect(error.message.split("\n  ")).toEqual([
      "The data do not match the program:",
      "X has shape [2, 3], but the program declares shape [N, K] = [3, 2]. It may be transposed: a matrix is given as a list of rows.",
      "g[2] is 3, but must be at most K = 2. 1 more of its values does not match.",
      'weight is missing: the program declares shape [N] = [3]. The data do have "wieght".',
      "s is -1, but must be at least 0.",
      "J is missing: the program declares a single int.",
      'The program does not use "wieght" and "other".',
    ]);
  });

  const declarations = "int<lower=1> N; array[N] int k; matrix[N, 2] X; array[0, 3] real none; tuple(real, complex) t;";
  const validData = { N: 2, k: [1, 2], X: parseJson("[[1, 2], [3, 4]]"), t: { 1: 0, 2: [5, 6] } };

  test.each([
    [{ N: 0, k: [], X: [] }, "N is 0, but must be at least 1."],
    [{ N: undefined, k: [], X: [] }, "N is 0 (from the size of k), but must be at least 1."],
    [{ N: undefined, k: [1] }, "N is not given, and the sizes of the data disagree on it: k needs 1 and X needs 2."],
    [{ N: [2, 2] }, "N has shape [2], but the program declares a single int."],
    [{ k: [[1], [2]] }, "k has shape [2, 1], but the program declares shape [N] = [2]."],
    [{ k: [1, 2.5] }, "k[2] is 2.5, but the program declares an int."],
    [{ k: [1, 3e9] }, "k[2] is 3000000000, but the program declares an int, which has 32 bits."],
    [{ k: ["1", 2] }, 'k[1] is the text "1", but the program declares an int. Write a number alone'],
    [{ X: [[1, 2], [3]] }, "X[2] is a list of 1, but the program declares a list of 2."],
    [
      { X: parseJson("[[1, 2], [3, null]]") },
      "X[2, 2] is null, but the program declares a real. Stan has no missing values",
    ],
    [{ X: Float64Array.of(1, 2, 3, 4) }, "X has shape [4], but the program declares shape [N, 2] = [2, 2]."],
    [{ none: [1] }, "none has shape [1], but the program declares shape [0, 3]."],
    [{ t: { 1: 0, 2: 5 } }, "t.2 is 5, but the program declares a complex number, written [real, imaginary]."],
    [{ t: { 2: [5, 6] } }, "t.1 is missing, but the program declares a real."],
    [{ t: 1 }, "t is 1, but the program declares a tuple"],
  ])("name the element in %j", async (change, message) => {
    expect(await getErrorMessages(declarations, { ...validData, ...change })).toEqual([
      expect.stringContaining(message),
    ]);
  });

  test("are quick for a huge size, a cyclic list, and data that are not an object", async () => {
    const cyclicList: unknown[] = [];
    cyclicList.push(cyclicList);
    expect(await getErrorMessages(declarations, { ...validData, N: 2e9, none: cyclicList })).toHaveLength(3);
    for (const data of [null, [1], "d.json"])
      expect((await getDataError("", data)).message).toMatch("must be an object");
    expect((await getDataError("", parseTable("x\n1"))).message).toMatch("Is an await missing?");
  });

  test("never take a name from a prototype", async () => {
    expect(await getErrorMessages("real constructor;", {})).toEqual([expect.stringMatching(/^constructor is missing/)]);
    expect(await completeAsJson("real constructor; real toString;", { constructor: 2, toString: 3 })).toEqual({
      constructor: 2,
      toString: 3,
    });
  });

  test("in an R dump name NA", async () => {
    expect(await getErrorMessages("vector[2] y;", await parseData("y <- c(1, NA)", { source: "d.R" }))).toEqual([
      expect.stringMatching(/^y\[2\] is NA \(d\.R\), but .* no missing values/),
    ]);
  });
});

describe("a table", () => {
  test("has only its used fields checked, each by line and column", async () => {
    const data = await parseTable('Title\n\nnote,y,X.2,X.1,g\n"two\nlines",1,2,3,a\n\n,,NA,4,b\n');
    expect(await getErrorMessages("int N; vector[N] y; matrix[N, 2] X; array[N] int g;", { ...data })).toEqual([
      expect.stringContaining("y[2] is empty (d.csv, line 7, column 2)"),
      expect.stringContaining("X[2, 2] is NA (d.csv, line 7, column 3)"),
      expect.stringContaining('g[1] is the text "a" (d.csv, line 4, column 5)'),
    ]);
  });

  test("gives a variable without rows where its rows agree", async () => {
    const data = await parseTable("s,b.1,b.2,x\n2,1,3,1\n2,1,3,5");
    expect(await completeAsJson("real s; int K; vector[K] b;", data)).toEqual({ s: 2, K: 2, b: [1, 3] });
    expect(await getErrorMessages("real x;", data)).toEqual([expect.stringContaining("x has shape [2] (d.csv)")]);
  });

  test("does not take one numbered column for one row", async () => {
    expect(await getErrorMessages("int N; vector[N] y;", await parseTable("y.1\n1\n1"))).toHaveLength(2);
  });

  test("gives a matrix of one column", async () => {
    expect(await completeAsJson("int N; int K; matrix[N, K] X;", await parseTable("X\n1\n2"))).toEqual({
      N: 2,
      K: 1,
      X: [[1], [2]],
    });
  });

  test("has its names matched ignoring case and separators, except single letters", async () => {
    const data = await parseTable("Sepal.Length,X\n1,2");
    expect(await completeAsJson("vector[1] sepal_length;", data)).toEqual({ sepal_length: [1] });
    expect(await getErrorMessages("vector[1] x;", data)).toEqual([expect.stringContaining('The data do have "X".')]);
  });
});

test("sources conflict only over variables that are used", async () => {
  const data = mergeData(
    await parseTable("id,x\n1,5", "a.csv"),
    await parseTable("id,x,y\n2,5,6", "b.csv"),
    { K: 1 },
    { K: 2 },
  );
  expect(await completeAsJson("int N; vector[N] x; vector[N] y;", data)).toEqual({ N: 1, x: [5], y: [6] });
  expect(await getErrorMessages("array[1] int id; int K;", data)).toEqual([
    "id is given twice: as one value in a.csv, and as another value in b.csv. Keep one.",
    "K is given twice: as 1 in source 3, and as 2 in source 4. Keep one.",
  ]);
});

test("data written as JSON are complete, and read back exactly", async () => {
  const program = await compileDataBlock(
    "int N; vector[N] y; array[2] tuple(array[1] int, complex) t; matrix[2, 0] none; array[1, 2] row_vector[2] a; real z;",
  );
  const y = [0.1 + 0.2, -0, NaN, -Infinity, 5e-324, 1e21];
  const t = [1n, true].map((first) => ({ 1: first, 2: Float64Array.of(0.5, -1) }));
  const data = { y, t, a: parseJson("[[[1, 2], [3, 4]]]"), z: -0, unused: "text" };
  const text = formatData(program, data);
  expect(text).toBe(`{
  "N": 6,
  "y": [0.30000000000000004,-0.0,"NaN","-Inf",5e-324,1e+21],
  "t": [{"1": [1], "2": [0.5,-1]},{"1": [1], "2": [0.5,-1]}],
  "none": [],
  "a": [[[1,2],[3,4]]],
  "z": -0.0
}
`);
  expect(completeData(program.dataBlock, await parseData(text))).toEqual(completeData(program.dataBlock, data));
  expect(program.bind(await parseData(text)).serialized.data).toEqual(program.bind(data).serialized.data);
});
