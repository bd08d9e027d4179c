import * as fc from "fast-check";
import { expect, test } from "vitest";
import { formatData } from "../../src/io/data/format.js";
import { NumericJsonParser } from "../../src/io/data/numeric-json.js";
import { parseData } from "../../src/io/data/parse.js";
import { parseJsonObject } from "../../src/io/json.js";
import { compile } from "../../src/platform/node/compile.js";
import { DataError } from "../../src/support/errors.js";

const program = await compile(
  "data { int N; int K; vector[N] y; matrix[N, K] X; array[N - 2] tuple(int<lower=0>, complex) t; real constructor; }",
);
const vectorProgram = await compile("data { int N; vector[N] y; }");

function expectDiagnostic(error: unknown) {
  if (!(error instanceof DataError)) throw error;
  expect(error.message).not.toMatch(/undefined|\[object/);
}

/** Whatever is accepted must also be written and read back to the same data. */
async function expectResultOrDiagnostic(read: () => Promise<object> | object) {
  let text: string;
  try {
    text = formatData(program, await read());
  } catch (error) {
    return expectDiagnostic(error);
  }
  expect(formatData(program, await parseData(text))).toBe(text);
}

const SAMPLES = {
  json: '{"N": 2, "y": [0.5, -1e3], "X": [[1, 2], [3, NaN]], "t": [], "constructor": 1}',
  rdump: "N <- 2L\ny <- c(0.5, -1e3)\nX <- structure(1:4, .Dim = c(2, 2))\nconstructor <- 1\n",
  csv: 'who,y,X.1,X.2,constructor\n"a, b",0.5,1,2,1\nc,-1e3,3,NaN,1\n',
} as const;
const FRAGMENTS = [
  ..."{}[]():;,.\"'`\\#=-+eL019 \t\r\n\0\u2212\uFEFF",
  ...["<-", "c(", "list(", "structure(", "dim=", "integer(", "NA", "NULL", "null", "Inf", "1e999", "1,234", "sep="],
  ...["__proto__", "constructor", "then", "X.1", "X[1]", "Total", "```", "y", "N", "t"],
];
const edits = fc.array(fc.tuple(fc.nat(), fc.nat(3), fc.constantFrom("", ...FRAGMENTS)), { maxLength: 5 });
const applyEdits = (text: string, changes: [number, number, string][]) =>
  changes.reduce((currentText, [position, deleteCount, fragment]) => {
    const offset = position % (currentText.length + 1);
    return currentText.slice(0, offset) + fragment + currentText.slice(offset + deleteCount);
  }, text);

test.each(["json", "rdump", "csv"] as const)("any edit of %s gives data or a diagnostic", async (format) => {
  expect(JSON.parse(formatData(program, await parseData(SAMPLES[format]))).y).toEqual([0.5, -1000]);
  const texts = fc.oneof(
    edits.map((changes) => applyEdits(SAMPLES[format], changes)),
    fc.array(fc.constantFrom(...FRAGMENTS), { maxLength: 12 }).map((fragments) => fragments.join("")),
  );
  await fc.assert(
    fc.property(texts, (text) => expectResultOrDiagnostic(() => parseData(text, { format }))),
    { seed: 1, numRuns: 1000 },
  );
});

test("any bytes give data or a diagnostic", () =>
  fc.assert(
    fc.property(fc.uint8Array(), (bytes) => expectResultOrDiagnostic(() => parseData(bytes))),
    { seed: 1, numRuns: 300 },
  ));

test("any JavaScript value binds or gives a diagnostic", () => {
  const valid = { y: [1, 2, 3], X: [[1], [2], [3]], t: [{ 1: 1, 2: [0, 1] }], constructor: 1 };
  const arbitraryValue = fc.anything({
    withBigInt: true,
    withTypedArray: true,
    withMap: true,
    withNullPrototype: true,
  });
  return fc.assert(
    fc.property(fc.constantFrom("N", "K", ...Object.keys(valid)), arbitraryValue, (name, value) =>
      expectResultOrDiagnostic(() => ({ ...valid, [name]: value })),
    ),
    { seed: 1, numRuns: 1000 },
  );
});

test("the numeric JSON parser agrees with the general one, or returns undefined", () => {
  return fc.assert(
    fc.property(edits, (changes) => {
      const text = applyEdits(SAMPLES.json, changes);
      const values = new NumericJsonParser(new TextEncoder().encode(text)).readObject();
      if (values || changes.length === 0) expect(values).toEqual(parseJsonObject(text, "d.json"));
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test("every double round-trips exactly through every format", async () => {
  const y = [
    ...(await fc.sample(fc.double(), { seed: 1, numRuns: 2000 })),
    ...Array.from({ length: 7000 }, (_, k) => k / 7),
  ];
  const fields = y.map((number) => (Object.is(number, -0) ? "-0" : String(number)));
  for (const text of [
    formatData(vectorProgram, { y }),
    `y <- c(${fields.join(", ")})`,
    `y <- c(${fields.slice(2000).join(", ")})`,
    `y\n${fields.join("\n")}`,
    `y;z\n${fields.map((field) => `${field.replace(".", ",")};0`).join("\n")}`,
  ]) {
    const read = (await parseData(text)).y as number[];
    expect(read.length).toBeGreaterThanOrEqual(7000);
    expect(read).toEqual(y.slice(-read.length));
  }
});
