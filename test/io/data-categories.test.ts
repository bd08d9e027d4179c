import { expect, test } from "vitest";
import { parseCategory } from "../../src/cli/categories.js";
import type { Category } from "../../src/io/data/categories.js";
import { formatData } from "../../src/io/data/format.js";
import { parseData } from "../../src/io/data/parse.js";
import { compile } from "../../src/platform/node/compile.js";
import { readData } from "../../src/platform/node/read-data.js";
import { createScratchDirectory } from "../scratch.js";

const { write } = createScratchDirectory();
const parseTable = (text: string, ...categories: Category[]) => parseData(text, { source: "d.csv", categories });
const bindData = async (declarations: string, data: object) =>
  JSON.parse(formatData(await compile(`data { ${declarations} }`), data));
const GROUPS = "int N; int J; array[N] int<lower=1, upper=J> site;";

test("categories are numbered in sorted order, and give their count to an upper bound", async () => {
  const data = await parseTable("Site,y\nG10,1\nelm,2\nG2,3\n205,4\nÉcole,5\n31,6\nelm,7", "site");
  expect(data.site).toHaveProperty("labels", [31, 205, "École", "elm", "G2", "G10"]);
  expect(await bindData(GROUPS, data)).toEqual({ N: 7, J: 6, site: [6, 4, 5, 2, 3, 1, 4] });
});

test("typographic forms of a label are one category, and listed labels may differ in case", async () => {
  const data = await parseTable("site\nSt Mary's-é\nSt\u00a0 Mary’s–e\u0301", "site");
  expect(await bindData(GROUPS, data)).toEqual({ N: 2, J: 1, site: [1, 1] });
  expect(await bindData(GROUPS, await parseTable("site\nAa\nAA", parseCategory("site=AA,Aa")))).toMatchObject({
    site: [2, 1],
  });
});

test("columns can share their numbers, across files too", async () => {
  const files = [write("a.csv", "home\nb\nc"), write("b.csv", "away\na\nb")];
  const data = await readData(files[0], files[1], { categories: [{ columns: ["home", "away"] }] });
  expect(await bindData("int T; array[2] int<upper=T> home; array[2] int<upper=T> away;", data)).toEqual({
    T: 3,
    home: [2, 3],
    away: [1, 2],
  });
});

test("listed labels set the order and the count", async () => {
  const data = await parseTable("site\nlow\nNA\n2", parseCategory("site=2, low,NA,unseen"));
  expect(await bindData(GROUPS, data)).toEqual({ N: 3, J: 4, site: [2, 3, 1] });
  expect(parseCategory('a,b=["x, y",3]')).toEqual({ columns: ["a", "b"], labels: ["x, y", 3] });
  for (const argument of ["a=", "a,", "a=[1", "a=[null]"])
    expect(() => parseCategory(argument)).toThrow("takes COLUMN");
});

test("only requested columns are encoded, and a missing value is not a category", async () => {
  await expect(bindData(GROUPS, await parseTable("site\nG1\nG2"))).rejects.toThrow("add --categories site");
  await expect(bindData(GROUPS, await parseTable("site,y\na,1\nNA,2\n,3", "site"))).rejects.toThrow(
    /site\[2\] is NA \(d\.csv, line 3, column 1\).* 1 more/,
  );
});

test("a table of groups must have a row for each category", async () => {
  const data = { ...(await parseTable("site\na\nb", "site")), u: [1, 2, 3] };
  await expect(bindData(`${GROUPS} vector[J] u;`, data)).rejects.toThrow("site needs 2 and u needs 3");
});

test.each<[string, Category[], string]>([
  ["site\na", ["sit"], 'no such column. They do have "site"'],
  ["site\na", ["site", "Site"], "asked for twice"],
  [
    "site\na\nb",
    [{ columns: ["site"], labels: ["a"] }],
    'site[2] is the text "b" (d.csv, line 3, column 1), which is not',
  ],
  ["site\na", [{ columns: ["site"], labels: ["a", "a"] }], 'have "a" twice'],
  ["site\n12345678901234567890", ["site"], "too large to be distinguished from adjacent integers"],
  ["site\nElm\nelm", ["site"], "differ only in case"],
  ["site,site\na,b", ["site"], "it is ambiguous"],
])("%j with %j is an error", async (text, categories, message) => {
  await expect(parseTable(text, ...categories)).rejects.toThrow(message);
});
