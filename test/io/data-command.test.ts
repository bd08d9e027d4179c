import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createCommandFixture, Y } from "../cli/command.js";

const { directory, write, runStants, runJson, expectFailure } = createCommandFixture();
write(
  "scaled.stan",
  "data { int N; vector[N] y; real s; int K; } parameters { real mu; } model { y ~ normal(mu, s); }",
);
write("y.csv", `who;y\n${Y.map((y) => `Ann;${String(y).replace(".", ",")}`).join("\r\n")}`);
write("s.R", "s <- 2");

test("a run keeps merged data as complete JSON, which gives the same draws", async () => {
  const runSampler = async (data: string, output: string) =>
    (await runJson(`sample scaled.stan ${data} --chains 1 --draws 20 --seed 1 -o ${output}`)).rows;
  const rows = await runSampler("-d y.csv -d s.R -d K=3", "merged");
  expect(JSON.parse(readFileSync(join(directory, "merged/data.json"), "utf8"))).toEqual({ N: 4, y: Y, s: 2, K: 3 });
  expect(rows.length).toBeGreaterThan(0);
  expect(await runSampler("-d merged/data.json", "again")).toEqual(rows);
});

test("a spreadsheet's text column serves a program in old syntax, and the run keeps its labels", async () => {
  write("sites.csv", '\uFEFFSite,y\r\n"Oak, East",1\r\nElm,2\r\nElm,3\r\n,\r\n');
  write(
    "sites.stan",
    "data { int N; int J; int<upper=J> site[N]; real y[N]; } parameters { real a[J]; } model { y ~ normal(a[site], 1); }",
  );
  const { stderr, code } = await runStants("sample sites.stan -d sites.csv --categories site --draws 20 -o sites");
  expect(code, stderr).toBe(0);
  expect(stderr).toMatch(
    /^There is old syntax in sites\.stan\. .*\n\nThe categories of site are 1 = "Elm" and 2 = "Oak, East"\./,
  );
  const readSavedFile = (name: string) => JSON.parse(readFileSync(join(directory, "sites", name), "utf8"));
  expect(readSavedFile("data.json")).toEqual({ N: 3, J: 2, site: [2, 1, 1], y: [1, 2, 3] });
  expect(readSavedFile("run.json").categories).toEqual({ site: ["Elm", "Oak, East"] });
});

test("an empty program is not run", () =>
  expectFailure(`sample ${write("empty.stan", " \n")}`, 1, "empty.stan is empty."));

test.each([
  ["-d y.csv -d s.R -d s=3", 1, /s is given twice: as 2 in s\.R, and as 3 in --data s=3\..*\n {2}K is missing/],
  ["-d y.csv -d k=3", 1, "the data block has no k. Did you mean K?"],
  ["-d K=three", 2, "the value must be JSON"],
])("%s is an error", (data, code, message) => expectFailure(`sample scaled.stan ${data}`, code, message));
