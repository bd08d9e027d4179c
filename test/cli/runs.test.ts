import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { CLI, createCommandFixture, NORMAL } from "./command.js";

const { directory, write, runStants, runJson, expectFailure } = createCommandFixture();
const getPath = (path: string) => join(directory, path);
const readText = (path: string) => readFileSync(getPath(path), "utf8");
const readHeader = (path: string) => /^[^#].*/m.exec(readText(path))?.[0];
const SAMPLE = "sample normal.stan -d y.json";

describe("a run directory", () => {
  test("holds the program, the data and the draws", async () => {
    const sampled = await runJson(`${SAMPLE} --chains 2 -o first`);
    expect(readdirSync(getPath("first"))).toEqual([
      "chain-1.csv",
      "chain-2.csv",
      "data.json",
      "metric-1.json",
      "metric-2.json",
      "normal.stan",
      "run.json",
    ]);
    expect(readText("first/normal.stan")).toBe(NORMAL);
    expect(JSON.parse(readText("first/data.json"))).toEqual(JSON.parse(readText("y.json")));
    expect(readHeader("first/chain-2.csv")).toMatch(/^lp__,accept_stat__,.*,energy__,mu,log_lik.1,.*,y_new$/);
    expect((await runJson("summary first")).rows).toEqual(sampled.rows);
    expect((await runJson("summary first/chain-1.csv first/chain-2.csv")).rows).toEqual(sampled.rows);
    expect((await runJson(`${SAMPLE} --chains 2 --seed ${sampled.seed} -o again`)).rows).toEqual(sampled.rows);
  });

  test("is never overwritten, even by concurrent runs", async () => {
    const runs = await Promise.all([1, 2, 3].map(() => runJson(`${SAMPLE} --draws 10`)));
    expect(runs.map(({ directory }) => directory).sort()).toEqual(
      [1, 2, 3].map((k) => join("stants-runs", `normal-${k}`)),
    );
    write("mine/notes.txt", "keep");
    await expectFailure(`${SAMPLE} -o mine`, 1, "mine is not empty");
    await expectFailure(`${SAMPLE} -o mine/notes.txt`, 1, "Cannot create the directory");
    expect([readdirSync(getPath("mine")), readText("mine/notes.txt")]).toEqual([["notes.txt"], "keep"]);
  });

  test("is not left behind by a run that cannot start", async () => {
    write("never.stan", 'parameters { real x; } model { reject("no"); }');
    mkdirSync(getPath("empty"));
    for (const output of ["fresh", "empty"])
      await expectFailure(`sample never.stan -o ${output}`, 1, "No starting point was found");
    expect([existsSync(getPath("fresh")), readdirSync(getPath("empty"))]).toEqual([false, []]);
  });

  test("pools with others of the same program and data, and another seed", async () => {
    write("other.json", '{"N": 1, "y": [0]}');
    const options = ["-d y.json --seed 1", "-d y.json --seed 2", "-d y.json --seed 1", "-d other.json --seed 3"];
    await Promise.all(options.map((rest, k) => runJson(`sample normal.stan ${rest} --draws 10 -o pool${k}`)));
    expect((await runJson("summary pool0 pool1")).chains).toBe(8);
    await expectFailure("summary pool0 pool2", 1, "share a seed");
    await expectFailure("summary pool0 pool3", 1, "different programs or data");
  });

  test("still reads after its run is killed", async () => {
    const args = `${SAMPLE} --draws 2000000 --chains 2 -o killed`.split(" ");
    const child = spawn(process.execPath, [CLI, ...args], { cwd: directory, stdio: "ignore" });
    const exit = once(child, "exit");
    try {
      await vi.waitFor(() => expect(statSync(getPath("killed/chain-1.csv")).size).toBeGreaterThan(1e5), 60_000);
    } finally {
      child.kill("SIGKILL");
      await exit;
    }
    const { rows, warnings } = await runJson("summary killed -v mu,log_lik");
    expect(rows).toHaveLength(5);
    expect(Math.abs(rows[0].mean - 2)).toBeLessThan(0.5);
    expect(warnings[0].message).toContain("has not finished");
  });
});

describe("large generated quantities", () => {
  // 1,300 columns of 4,000 draws exceed the limit. Integers keep the full CSVs quick to write.
  write("lib/noise.stan", "real noise_rng(real mu) { return round(normal_rng(mu, 3)); }");
  write(
    "models/big.stan",
    `functions {
#include noise.stan
}
transformed data { real shift = normal_rng(0, 10); }
parameters { real mu; }
model { mu ~ normal(shift, 1); }
generated quantities {
  vector[1300] big;
  real small = noise_rng(mu);
  for (n in 1:1300) big[n] = n < 4 ? noise_rng(shift) : n;
}`,
  );

  test("are omitted, and recomputed exactly from the run directory alone", async () => {
    const line = "sample models/big.stan -I lib --seed 5";
    const { stderr } = await runStants(`${line} -o lean`);
    expect(stderr).toMatch(/Left out of the summary.*big[^]*the CSVs leave out big/);
    await runJson(`${line} --save all -o full`);
    expect(readHeader("lean/chain-1.csv")).toMatch(/energy__,mu,small$/);
    expect(readHeader("full/chain-1.csv")).toMatch(/big.1300,small$/);

    for (const name of ["lib", "models"]) rmSync(getPath(name), { recursive: true });
    renameSync(getPath("lean"), getPath("moved"));
    for (const query of ["summary RUN", "summary RUN -v big[1],big[3],big[1300],small,lp__"])
      expect(await runJson(query.replace("RUN", "moved"))).toEqual(await runJson(query.replace("RUN", "full")));
    const [withOmissions, full] = (await runJson("loo moved full -v big[2]")).scores;
    expect([withOmissions.waic, withOmissions.loo]).toEqual([full.waic, full.loo]);

    write("moved/lib/noise.stan", "real noise_rng(real mu) { return mu; }");
    await expectFailure("summary moved -v big[1]", 1, "has changed since the run");
    expect((await runJson("summary moved")).leftOut).toEqual(["big"]);
  });
});

describe("format 1", () => {
  // Never regenerate this directory: it represents those that users have stored. fixtures/README.md says how it was
  // made.
  cpSync(new URL("fixtures/format-1", import.meta.url), getPath("format-1"), { recursive: true });

  test("opens, and its variables are recomputed", async () => {
    const { rows, chains, draws } = await runJson("summary format-1 -v mu,wide[1],wide[2]");
    expect([chains, draws]).toEqual([2, 10]);
    expect(rows[0].mean).toBeCloseTo(3.05064610780417, 12);
    expect(rows[1].mean).toBeCloseTo(2 * rows[0].mean, 12);
    expect(rows[2].mean).toBeCloseTo(0.588900235976541, 12);
  });

  test("a later format, or a damaged manifest, gives a clear error", async () => {
    write("later/run.json", readText("format-1/run.json").replace('"version": 1', '"version": 99'));
    await expectFailure("summary later", 1, "Upgrade stants");
    write("damaged/run.json", '{"format": "stants-run", "version": 1}');
    await expectFailure("summary damaged", 1, "is damaged");
  });
});
