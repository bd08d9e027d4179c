import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseJsonObject } from "../../src/io/json.js";
import { readData } from "../../src/platform/node/read-data.js";
import { DataError } from "../../src/support/errors.js";
import { createScratchDirectory } from "../scratch.js";

const { directory, write } = createScratchDirectory();
const readContents = (contents: string | Uint8Array, name = "data.json") => readData(write(name, contents));

test("reads a file with a byte-order mark and CRLF", async () => {
  expect(await readContents('\uFEFF{\r\n "N": 1e+06,\r\n "y": [[1.0, -2], []]\r\n}\r\n')).toEqual({
    N: 1e6,
    y: [[1, -2], []],
  });
});

test.each(["", '"'])("reads NaN and the infinities between '%s'", async (quote) => {
  const words = ["NaN", "Inf", "-Inf", "+Inf", "Infinity", "-Infinity", "nan", "-inf"].map(
    (word) => quote + word + quote,
  );
  expect(await readContents(`{"y": [${words}], "t": {"1": ${words[1]}}}`)).toEqual({
    y: [NaN, Infinity, -Infinity, Infinity, Infinity, -Infinity, NaN, -Infinity],
    t: { 1: Infinity },
  });
});

test("leaves names and text unchanged", async () => {
  const data = await readContents('{"Inf": 1, "infected": NaN, "note": "a \\" NaN 1e999", "__proto__": 2}');
  expect(Object.entries(data)).toEqual([
    ["Inf", 1],
    ["infected", NaN],
    ["note", 'a " NaN 1e999'],
    ["__proto__", 2],
  ]);
});

test("allows the same keys in different tuples", async () => {
  expect(await readContents('{"t": [{"1": 1e300}, {"1": 2}]}')).toEqual({ t: [{ 1: 1e300 }, { 1: 2 }] });
});

test.each([
  ['{\r\n"a": NaN\r\n"b": 2}', '3:1: expected a comma, but found "b"'],
  ['{"y": [1, NA]}', "1:11: NA is not a number"],
  ['{"y": [1, 2,]}', '1:13: JSON allows no comma before "]"'],
  ['{"y": [1, 2', '1:12: expected a closing "]", but the file ends'],
  ["{N: 1}", "1:2: N is not JSON. Names go in plain double quotes"],
  ['{"y": .5}', "1:7: a number is malformed at .5"],
  ['{"y":\u30001}', "1:6: <U+3000>1 is not JSON"],
  ['{"y": 1 // one\n}', "1:9: JSON has no comments"],
  ['{"y": 1,\n "y": 2}', '2:2: "y" is given twice'],
  ['{"y": [1e999]}', '1:8: 1e999 in "y" is too large'],
  ['{"y": [1, -2.5E+400]}', 'in "y" is too large'],
  [`{"y": [${"1,".repeat(37)}${"9".repeat(210)}e99]}`, 'in "y" is too large'],
  ["[1, 2]", "must hold one JSON object"],
  [" \n", "is empty"],
  ['```json\n{"y": 1}\n```', "1:1: ``` is a code fence"],
  ['{"y": 1, "\\u0079": 2}', '"y" is given twice'],
  [`{"y": ${"9".repeat(400)}}`, 'in "y" is too large'],
  [`{"y": ${"[".repeat(1e5)}${"]".repeat(1e5)}}`, "nested too deeply"],
  [Buffer.from('\uFEFF{"N": 1}', "utf16le"), "not UTF-8"],
])("throws on case %#", async (contents, message) => {
  await expect(readContents(contents)).rejects.toThrow(message);
});

test("reads several files, each by its format", async () => {
  const paths = [write("a.CSV", "x\n1\n2\n"), write("b.data.R", "K <- 3"), write("c.json", '{"K": 3, "s": 0.5}')];
  expect(await readData(paths[0], ...paths.slice(1))).toEqual({ x: [1, 2], K: 3, s: 0.5 });
});

test("gives a clear error for a spreadsheet, and for a missing file", async () => {
  await expect(readContents("PK\x03\x04\x14\0\x06\0", "table.xlsx")).rejects.toThrow(
    "is a spreadsheet. Save it as CSV.",
  );
  await expect(readData(`${directory}/none.json`)).rejects.toThrow(
    /^Cannot read .*none.json: no such file or directory\.$/,
  );
});

test("any text gives data or a DataError", () => {
  const token = fc.constantFrom(...'{}[],:"\\-.e19 \n', '"a"', "NaN", "-Inf", "null", "1e999", "//");
  return fc.assert(
    fc.property(fc.array(token, { maxLength: 12 }), (tokens) => {
      try {
        expect(parseJsonObject(`{"y":${tokens.join("")}}`, "d.json")).toHaveProperty("y");
      } catch (error) {
        expect(error).toBeInstanceOf(DataError);
        expect(error.message).toMatch(/^d\.json:\d+:\d+: (?!.*undefined)/);
      }
    }),
    { seed: 1, numRuns: 3000 },
  );
});
