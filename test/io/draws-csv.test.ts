import { describe, expect, test } from "vitest";
import { resolveSampleOptions } from "../../src/inference/mcmc/settings.js";
import { readDecimal } from "../../src/io/decimal.js";
import { DrawsCsv } from "../../src/io/run/draws-csv.js";
import { getCsvPath } from "../../src/io/run/paths.js";
import { Rng } from "../../src/math/random/rng.js";
import { ChainWriter } from "../../src/platform/node/chain-writer.js";
import { readFit } from "../../src/platform/node/saved-run.js";
import { createMockModel } from "../sampler/models.js";
import { createScratchDirectory } from "../scratch.js";

const { directory, write } = createScratchDirectory();
const readDraws = async (text: string, name: string) => [...(await readFit(write("a.csv", text))).draws(name)[0]];

test("every double reads back exactly, across the chunks that a file is read in", async () => {
  const rng = new Rng(1);
  const special = [NaN, Infinity, -Infinity, 5e-324, Number.MAX_VALUE, 0.1 + 0.2, 1e21, 0];
  const rows = Array.from({ length: 3000 }, (_, draw) =>
    new Float64Array(7 + 30).map((_, i) => (i === 7 ? special[draw % 8] : rng.normal() * Math.exp(50 * rng.normal()))),
  );
  const model = createMockModel(30, () => 0);
  const writer = new ChainWriter(
    { directory, modelName: "m", omittedVariables: [] },
    model,
    resolveSampleOptions({}),
    1,
  );
  writer.begin({ stepSize: 1, inverseMetric: new Float64Array(30) });
  for (const row of rows) writer.write(row, row.subarray(7));
  writer.flush();

  const csv = new DrawsCsv(getCsvPath(directory, 1));
  expect(csv.read(Int32Array.from(csv.columns.keys())).table).toEqual(
    Float64Array.from(rows.flatMap((row) => [...row])),
  );
  const part: Float64Array[] = [];
  csv.scan(10, 20, 25, (row) => part.push(row.slice(20, 25)));
  expect(part).toEqual(rows.slice(0, 10).map((row) => row.slice(20, 25)));
});

describe("a sampler's file", () => {
  const formatHeader = (settings: string) =>
    `# method = sample (Default)\n${settings}lp__,divergent__,treedepth__,x.1\n`;

  test.each(["true", "1"])("loses its warmup rows when save_warmup = %s", async (flag) => {
    const settings = `#     num_warmup = 3\n#     save_warmup = ${flag}\n#     thin = 2\n`;
    const text = `${formatHeader(settings)}0,1,1,8\n0,1,1,9\n# Adaptation terminated\n0,0,1,1\n0,0,1,-nan\n# \n`;
    expect(await readDraws(text, "x[1]")).toEqual([1, NaN]);
  });

  test("gives the sampler's warnings", async () => {
    const fit = await readFit(write("b.csv", `${formatHeader("#   max_depth = 5\n")}0,1,1,8\n1,0,5,9\n`));
    expect(fit.warnings.map(({ code }) => code).slice(0, 2)).toEqual(["divergences", "tree-depth"]);
  });

  test("that was interrupted loses its last row, and nothing else", async () => {
    const rows = `${formatHeader("")}0,0,1,1\n0,0,1,2\n0,0,1,3.25`;
    const fit = await readFit([write("c.csv", rows), write("d.csv", `${rows}\n`)]);
    expect(fit.draws("x.1")).toEqual([Float64Array.of(1, 2), Float64Array.of(1, 2, 3.25)]);
    expect(fit.warnings.slice(0, 2).map(({ message }) => message)).toEqual([
      expect.stringContaining("c.csv is cut off"),
      expect.stringContaining("have 2 and 3 draws"),
    ]);
  });
});

test.each([
  ["plain", "a,b.1.2\n1,2\n3,-inf\n"],
  ["with a byte-order mark, CRLF and no last newline", "\uFEFFa,b.1.2\r\n1,2\r\n3,-Inf"],
  ["from R", '"","a","b[1,2]"\n"1",1,2\n"2",3,-Inf\n'],
  ["with blank rows and spaces", '\na, b.1.2\n1, 2\n,\n\n"3","-Infinity"\n\n'],
])("reads a table that is %s", async (_, text) => {
  expect(await readDraws(text, "b[1,2]")).toEqual([2, -Infinity]);
});

test.each([
  ["a,b\n1,2\n3\n", ":3: the row has 1 values, but the header has 2"],
  ["a,b\n1,2,3\n", ":2: the row has 3 values"],
  ["a,b\n1,\n", ':2: b is "", not a number'],
  ["a,b\n1,2x\n", ':2: b is "2x", not a number'],
  ["a,b\n#DIV/0!,2\n", ':2: a is "#DIV/0!", not a number'],
  ["a,b\r1,2\r", "CR alone"],
  ["a;b\n1,5;2,5\n", "not separated by commas"],
  ["1,2\n3,4\n", "expected a header"],
  ["a,a\n1,2\n", "two columns named a"],
  ["a,.chain\n1,1\n2,2\n", "one file for each chain"],
  ["# method = optimize\na\n1\n", "not draws"],
  ["a,b\n", "has no draws"],
  ["", "has no header"],
])("throws on %j", async (text, message) => {
  await expect(readDraws(text, "a")).rejects.toThrow(message);
});

test("throws on chains of different models", async () => {
  await expect(readFit([write("e.csv", "a\n1\n"), write("f.csv", "b\n1\n")])).rejects.toThrow("different columns");
});

test("blocks of columns read the same in any order, however long their fields and rows", () => {
  const rng = new Rng(2);
  const rows = Array.from({ length: 5 }, () => Array.from({ length: 9000 }, () => rng.normal()));
  const formatField = (value: number, column: number) =>
    column % 1000 < 20 ? `"${value}"`.padStart(90) : String(value);
  const lines = [rows[0].map((_, k) => `x.${k + 1}`), ...rows.map((row) => row.map(formatField))];
  const csv = new DrawsCsv(write("wide.csv", lines.join("\r\n")));
  for (const [from, to] of [
    [0, 7],
    [7, 10],
    [10, 4000],
    [6000, 9000],
    [3, 5],
    [8999, 9000],
    [0, 9000],
  ]) {
    const actual: number[][] = [];
    csv.scan(Infinity, from, to, (row) => actual.push([...row.subarray(from, to)]));
    expect(actual.join()).toBe(rows.map((row) => row.slice(from, to)).join());
  }
});

test("a decimal is read as Number reads it, or left to Number", () => {
  const rng = new Rng(3);
  const texts = ["-0", "1.", ".5", "1E+05", "9007199254740993", "9007199254740993.01", "4503599627370496.5", "1e23"];
  for (let k = 0; k < 30_000; k++) {
    const value = rng.normal() * 10 ** (4 * rng.normal());
    texts.push(String(value), value.toPrecision(1 + (k % 20)));
  }
  const out = new Float64Array(1);
  const readEndOffset = (text: string) => readDecimal(Buffer.from(`${text},`), 0, out, 0);
  const read = texts.filter((text) => readEndOffset(text) >= 0);
  expect(read.filter((text) => readEndOffset(text) !== text.length || !Object.is(out[0], Number(text)))).toEqual([]);
  expect(read.length).toBeGreaterThan(0.8 * texts.length);
  expect(["", "-", ".", "-.", "e5", "1e", "1e-", "nan"].filter((text) => readEndOffset(text) >= 0)).toEqual([]);
});
