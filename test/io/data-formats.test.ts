import { describe, expect, test } from "vitest";
import { mergeData } from "../../src/io/data/merge.js";
import { parseData } from "../../src/io/data/parse.js";
import { AmbiguousValue } from "../../src/runtime/data/input-values.js";

const parseDump = (text: string) => parseData(text, { source: "d.R" });
const parseTable = (text: string) => parseData(text, { source: "d.csv" });

describe("an R dump", () => {
  test.each([
    ["y <- 17.2", 17.2],
    ['"y" <-\r\n2L;', 2],
    ["`y` = -1e+06 # a million", -1e6],
    ["y <- c(1L, -2, .5, 3., +4)", [1, -2, 0.5, 3, 4]],
    ["y <- 2:-2", [2, 1, 0, -1, -2]],
    ["y <- c(-1:1, 7)", [-1, 0, 1, 7]],
    ["y <- c(a = 1, `b c` = 2)", [1, 2]],
    ["y <- c(Inf, -infinity, NAN, TRUE, NA_real_)", [Infinity, -Infinity, NaN, true, "NA"]],
    ["y <- integer(0)", []],
    ["y <- double(2)", [0, 0]],
    ["y <- structure(integer(), .Dim = c(2, 0))", [[], []]],
    ["y <- structure(5, dim = 1L)", [5]],
    ['y <- structure(c(2L, 1L), levels = c("a", "b"), class = "factor")', [2, 1]],
    ["y <- list(1:2, c(3, 4))", JSON.parse("[[1, 2], [3, 4]]")],
    ['y <- structure(1:6, .Dim = 2:3, .Dimnames = list(NULL, c("a", ")", "c")))', JSON.parse("[[1,3,5],[2,4,6]]")],
    ["y <- structure(1:8, dim = c(2L, 2L, 2L))", JSON.parse("[[[1,5],[3,7]],[[2,6],[4,8]]]")],
    [`y <- c(${"1L, -2.5e-3,\n".repeat(50)}0)`, [...Array(50).fill([1, -2.5e-3]).flat(), 0]],
    [`y <- c(${"1, .5, ".repeat(50)}0)`, [...Array(50).fill([1, 0.5]).flat(), 0]],
  ])("reads %j", async (text, y) => {
    expect(await parseDump(text)).toEqual({ y });
  });

  test.each([
    "N <- 2 y <- 1:2",
    "list(N = 2, y = 1:2)",
    "data <-\nlist(N = 2L, y = c(1, 2))",
    'structure(list(2, 1:2), .Names = c("N", "y"))',
  ])("finds the variables of %j", async (text) => {
    expect(await parseDump(text)).toEqual({ N: 2, y: [1, 2] });
  });

  test.each([
    ["y <- c(1,\n 2 3)", 'd.R:2:4: expected a comma or ")", but found 3.'],
    ["y <- c(1, 2", "but the file ends"],
    ["y <- rep(1, 3)", "d.R:1:6: rep() is R code"],
    ["y <- 1\ny <- 2", "d.R:2:1: y is given twice"],
    ["y <- 1 + 2", 'expected a name and "<-", but found +'],
    [`y <- c(${"1, ".repeat(50)}1e999)`, "1e999 is too large"],
    [`y <- c(${"1, ".repeat(50)}1L2)`, "but found 1L2"],
    ["y <- structure(1:5, .Dim = c(2, 3))", "dimensions [2, 3] need 6 values, but there are 5"],
    ["list(y = structure(.Data = 1:6, .Dim = c(2, 3)))", "for BUGS, which fills an array by row"],
    ["y <- 1:2000000000", "more than 50 million values"],
    ["y <- integer(2e9)", "more than 50 million values"],
    ["y <- structure(integer(0), dim = c(2e9, 0))", "more than 50 million values"],
    [`y <- ${"c(".repeat(10000)}`, "nested too deeply"],
  ])("throws on %j", async (text, message) => {
    await expect(parseDump(text)).rejects.toThrow(message);
  });
});

describe("a table", () => {
  const clean = { who: ["Bo, Jr", "Cy"], x: [-0.5, 1234.25], y: [1, 0] };

  test.each([
    ["plain", 'who,x,y\n"Bo, Jr",-0.5,1\nCy,1234.25,0\n'],
    ["a BOM and CRLF", '\uFEFFwho,x,y\r\n"Bo, Jr",-0.5,1\r\nCy,1234.25,0'],
    ["CR", 'who,x,y\r"Bo, Jr",-0.5,1\rCy,1234.25,0\r'],
    ["semicolons and decimal commas", "who;x;y\nBo, Jr;-0,5;1\nCy;1.234,25;0\n"],
    ["tabs and typeset numbers", "who\tx\ty\nBo, Jr\t−0.5\t１\nCy\t1\u00a0234.25\t0\n"],
    ["semicolons and quotes", '"who";"x";"y"\n"Bo, Jr";"-0,5";"1"\n"Cy";"1234,25";"0"\n'],
    ["thousands commas", 'who,x,y\n"Bo, Jr",-0.5,1\nCy,"1,234.25",0\n'],
    ["spaces around fields", 'who , x, y\n "Bo, Jr" , -0.5, 1\nCy, 1234.25 , 0\n'],
    ["aligned columns", '  who       x  y\n"Bo, Jr"  -0.5 1\nCy   1234.25  0\n'],
    ["blank rows", '\nwho,x,y\n\n"Bo, Jr",-0.5,1\n  \n,,\nCy,1234.25,0\n,,\n\n'],
    ["a title", 'Trial 2,,\n2024,,\n,,\nwho,x,y\n"Bo, Jr",-0.5,1\nCy,1234.25,0\n'],
    ["names of groups", ',Results,\nwho,x,y\n"Bo, Jr",-0.5,1\nCy,1234.25,0\n'],
    ["comments", '# By: a, b, c\nwho,x,y\n# first\n"Bo, Jr",-0.5,1\nCy,1234.25,0\n# end'],
    ["a header as NumPy writes it", '# who,x,y\n"Bo, Jr",-5e-01,1.0e+00\nCy,1.23425e+03,0.0e+00\n'],
    ["a fence", '```csv\nwho,x,y\n"Bo, Jr",-0.5,1\nCy,1234.25,0\n```\n'],
    ["Excel's sep line", "sep=;\nwho;x;y\nBo, Jr;-0.5;1\nCy;1234.25;0\n"],
    ["R's row names and logicals", '"","who","x","y"\n"1","Bo, Jr",-0.5,TRUE\n"2","Cy",1234.25,FALSE\n'],
    ["a separator after each row", 'who,x,y\n"Bo, Jr",-0.5,1,\nCy,1234.25,0,\n'],
  ])("with %s gives the same", async (_, text) => {
    expect(await parseTable(text)).toEqual(clean);
  });

  test.each(["X.2,X.1", "X[2],X[1]"])("makes a matrix of %s", async (header) => {
    expect((await parseTable(`${header}\n2,1\n4,3\n6,5`)).X).toEqual(JSON.parse("[[1,2],[3,4],[5,6]]"));
  });

  test("makes an array of matrices from two indices", async () => {
    expect((await parseTable('A.1.1,A.2.1,"A[1,2]",A.2.2\n1,3,2,4')).A).toEqual(JSON.parse("[[[1,2],[3,4]]]"));
  });

  test.each([
    ["x,y\n1.234,1\n", [1.234]],
    ["x;y\n1,234;0,5\n", [1.234]],
    ["x;y\n1.234;0,5\n", [1234]],
    ["x;y\n1.234;0.5\n", [1.234]],
    ['x,y\n"1,234",0.5\n', [1234]],
    ['x\n"1,234"\n"12,5"\n', [1.234, 12.5]],
    ["x\n1\n\n2\n\n", [1, "", 2]],
    ["x,2020\n0x10,1\n1e999,2\n-Inf,3", ["0x10", "1e999", -Infinity]],
    ["x,y\n", []],
    ["x,tags\n1,a;b\n2,c;d\n", [1, 2]],
    ["x,kind\n1,total\n2,total\n", [1, 2]],
  ])("reads x of %j", async (text, x) => {
    expect((await parseTable(text)).x).toEqual(x);
  });

  test.each([
    ["x;y\n1,234;1\n", "line 2, column 1: the mark in 1,234 could be for decimals or for thousands"],
    ["x;y\n1.234;1\n", "the mark in 1.234"],
    ['x,picks\n1.234,"1,2"\n', "the mark in 1.234"],
    ["x;y\n1.5;1\n2,5;1\n", "line 2 needs a point, and line 3 a comma"],
    ["x,y,x\n1,2,3\n", "x (column 1) and x (column 3)"],
    ["x.1,x.3\n1,2\n", "with no gap"],
    ["x,x.1\n1,2\n", "x (column 1) and x.1 (column 2)"],
  ])("does not guess x of %j", async (text, reason) => {
    expect((await parseTable(text)).x).toEqual(new AmbiguousValue(expect.stringContaining(reason)));
  });

  test.each([
    ["1,2\n3,4\n", "d.csv, line 1: the table starts with numbers"],
    ["x,y\n1,2\n3\n", "line 3: this row has 1 field, but the header on line 1 has 2"],
    ['x,y\n1,"a\nb"\n1,5,2\n', "line 4: this row has 3 fields"],
    ["x\n1,5\n2,5\n", "Put quotes around a field that has a comma"],
    ['"x" "y"\n"1" 0.5 1\n"2" 1.5 0\n', "row.names = FALSE"],
    ['x,note\n1,"open\n2,b\n3,c\n', "line 2: a field starts with a quote, but does not end with one"],
    ["id,x\n1,2\n2,3\nTotal,5\n", 'line 4: "Total" marks a row that sums up the others'],
  ])("throws on %j", async (text, message) => {
    await expect(parseTable(text)).rejects.toThrow(message);
  });
});

test.each(['{"y": [1, 2]}', "# data\ny <- 1:2", "y = c(1, 2)", "y\n1\n2", "sep=;\ny\n1\n2"])(
  "the format of %j is detected without a file name",
  async (text) => expect(await parseData(text)).toEqual({ y: [1, 2] }),
);

test.each([
  '{"__proto__": [1], "constructor": [2]}',
  "`__proto__` <- c(1)\nconstructor <- c(2)",
  "__proto__,constructor\n1,2",
])("names in %j are only names", async (text) => {
  const data = mergeData(await parseData(text), {});
  expect(Object.entries(data)).toEqual([
    ["__proto__", [1]],
    ["constructor", [2]],
  ]);
  expect(Object.getPrototypeOf(data)).toBe(Object.prototype);
});
