// Labels that a conversion could merge, and rows that are not observations.
import { expect, test } from "vitest";
import { parseCategory } from "../../src/cli/categories.js";
import { formatData } from "../../src/io/data/format.js";
import { parseData } from "../../src/io/data/parse.js";
import { compile } from "../../src/platform/node/compile.js";
import { readData } from "../../src/platform/node/read-data.js";
import { createCommandFixture } from "../cli/command.js";

const { write, runStants, expectFailure } = createCommandFixture();

async function readSite(contents: string | Uint8Array, category = "site", options = {}) {
  const { site }: any = await parseData(contents, { categories: [parseCategory(category)], ...options });
  return { codes: [...site], labels: site.labels };
}

const LATIN_1 = Buffer.from("site,y\nB\xe4r,1\nB\xf6r,2\n", "latin1");
const SHIFT_JIS = Buffer.from("site,y\n\x8e\x52,1\n\x90\xec,2\n", "latin1");

test.each([
  ["latin1", LATIN_1, ["Bär", "Bör"]],
  ["shift_jis", SHIFT_JIS, ["山", "川"]],
])("%s labels are an error as UTF-8, and read with their encoding", async (encoding, bytes, labels) => {
  await expect(readSite(bytes)).rejects.toThrow(/site\[1\] .*line 2, column 1.*UTF-8 by default.*--encoding/);
  expect(await readSite(bytes, "site", { encoding })).toEqual({ codes: [1, 2], labels });
  const data = await readData(write(`${encoding}.csv`, bytes), { encoding, categories: ["site"] });
  expect(data.site).toHaveProperty("labels", labels);
  // A column that is not used need not be decodable.
  expect((await parseData(bytes)).y).toEqual([1, 2]);
});

test("undecodable text is named as the cause wherever it is used", async () => {
  const toBytes = (text: string) => Buffer.from(text, "latin1");
  for (const text of ['{"site": ["\xe4", "\xf6"]}', '[{"site": "\xe4"}]', '{"\xe4": 1, "\xf6": 2}', "s\xedte\na"])
    await expect(readSite(toBytes(text)), text).rejects.toThrow("--encoding");
  await expect(readSite(LATIN_1, "site=B\uFFFDr")).rejects.toThrow("--encoding");
  const [program, data] = [await compile("data { vector[2] y; }"), await parseData(toBytes("y\n1\n2\xa0000"))];
  expect(() => formatData(program, data)).toThrow("--encoding");
});

test("encoding applies to JSON, and an unknown label is an error", async () => {
  const bytes = Buffer.from('\uFEFF{"y": [1, 2]}', "utf16le");
  await expect(parseData(bytes)).rejects.toThrow("give utf-16le to --encoding");
  await expect(parseData(Buffer.from(bytes).swap16())).rejects.toThrow("give utf-16be to --encoding");
  expect(await parseData(bytes, { encoding: "utf-16le" })).toEqual({ y: [1, 2] });
  await expect(parseData(bytes, { encoding: "ansi" })).rejects.toThrow('There is no encoding "ansi"');
});

test("the command takes --encoding, and keeps quoted labels distinct", async () => {
  write("sites.stan", "data { int N; int J; array[N] int<upper=J> site; }");
  write("sites.csv", LATIN_1);
  write("quoted.csv", 'site\n"2.1"\n"2.10"');
  const line = "sample sites.stan --categories site --draws 1 -d";
  await expectFailure(`${line} sites.csv`, 1, "--encoding");
  expect((await runStants(`${line} sites.csv --encoding latin1`)).stderr).toContain('1 = "Bär" and 2 = "Bör"');
  expect((await runStants(`${line} quoted.csv`)).stderr).toContain('1 = "2.1" and 2 = "2.10"');
});

test.each([
  ['site\n"2.2"\n"2.10"\n"2.1"', "site", [3, 2, 1], ["2.1", "2.10", "2.2"]],
  ['site\n"7"\n"007"\n"10"\nx', "site", [2, 1, 3, 4], ["007", "7", "10", "x"]],
  ['note;site\r\n"a ""b""\r\nc"; "2.1" \r\n\r\nd"e;"2.10"\r\n', "site", [1, 2], ["2.1", "2.10"]],
  ['[{"site": "2.10"}, {"site": "2.1"}]', "site", [2, 1], ["2.1", "2.10"]],
  ['site\n"90071992547409931"\n"90071992547409930"', "site", [2, 1], ["90071992547409930", "90071992547409931"]],
  ['site\n"10"\n"-2"\n10', "site", [2, 1, 2], [-2, 10]],
  ["site\n2\n2.0\n1.50", "site", [2, 2, 1], [1.5, 2]],
  ['site\n"2.1"\n"2.10"', "site=2.10,2.1", [2, 1], ["2.10", "2.1"]],
  ["site\n2.1\n2.10", "site=2.10,2.1", [2, 1], ["2.10", "2.1"]],
  ["site\n2.1\n2.10", "site=2.1", [1, 1], ["2.1"]],
  ['site\n"0.50"\n"1.00"', "site=1,0.5", [2, 1], ["1", "0.5"]],
  ["site\nelm\nelm\0", "site", [1, 1], ["elm"]],
  ["site\nNan\nTak", "site=Tak,Nan", [2, 1], ["Tak", "Nan"]],
])("%j with --categories %s", async (text, category, codes, labels) => {
  expect(await readSite(text, category)).toEqual({ codes, labels });
});

test.each([
  ["site\n2.1\n2.10", "site", "site[2] is 2.10 (data, line 3, column 1), and an earlier label is 2.1"],
  ['site\n"07"\n7', "site", "As numbers they are one category, and as text two"],
  ['site\n"2.1"\n"2.10"', "site=2.1", 'the text "2.10" (data, line 3, column 1), which is not among its labels'],
])("%j with --categories %s is an error", async (text, category, message) => {
  await expect(readSite(text, category)).rejects.toThrow(message);
});

test.each([
  ["g,x,y\na,0.1,2\nb,0.2,3\nc,4,1\nGesamt,4.3,6", 5],
  ["g,x,y\n総計,4.3,6\na,0.1,2\nb,0.2,3\nc,4,1", 2],
  ["year,x,rate\n2001,1,0.5\n2002,2,0.5\n2003,4,0.1\n2004,NA,0.2\n2005,3,0.1\n2006,5,0.1\n,15,0.3", 8],
])("the total row of %j is an error", async (text, line) => {
  await expect(parseData(text)).rejects.toThrow(`line ${line}: this is a total row`);
});

test.each([
  "g,x\na,1\nb,2\nc,3",
  "g,x\na,1\nb,-1\nc,1\nd,-1\ne,1\nf,1",
  "g,x,y\na,0,0\nb,0,0\nc,0,0\nd,0,0\ne,0,0\nf,0,0",
  "g,x,y\na,1,1\na,1,1\nb,1,1\nb,3,3",
])("a coincidence in %j is data", async (text) => {
  expect((await parseData(text)).x).toHaveLength(text.split("\n").length - 1);
});

test.each([
  ['{"y": {"0": 1, "1": 2}}', "keyed by row index"],
  ['{"columns": ["y"], "index": [0], "data": [[1]]}', 'orient="split"'],
  ['{"y": 1}\n{"y": 2}', "JSON Lines"],
])("the layout of %j is named", async (text, message) => {
  const program = await compile("data { int N; vector[N] y; }");
  await expect(parseData(text).then((data) => formatData(program, data))).rejects.toThrow(message);
});
