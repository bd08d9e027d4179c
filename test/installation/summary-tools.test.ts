import { readFileSync } from "node:fs";
import { join } from "node:path";
import { csvParse } from "d3-dsv";
import { describe, expect, it } from "vitest";
import { summarizeColumn } from "../../src/posterior/statistics/column-summary.js";
import { createInstallationFixture } from "./fixture.js";

const { directory, write, runTool } = createInstallationFixture();

const DRAW_COUNT = 100;
/** A permutation of 1 to 100, for a `multiplier` from 2 to 100. */
const permute = (multiplier: number) =>
  Float64Array.from({ length: DRAW_COUNT }, (_, i) => ((i + 1) * multiplier) % 101);
const createColumn = (getValue: (index: number) => number) =>
  Float64Array.from({ length: DRAW_COUNT }, (_, i) => getValue(i));

function writeChain(name: string, chain: number, overrides = {}) {
  const columns: Record<string, Float64Array> = {
    lp__: permute(30 + chain),
    stepsize__: createColumn(() => chain),
    treedepth__: createColumn(() => 3),
    divergent__: createColumn(() => 0),
    energy__: permute(40 + chain),
    ...Object.fromEntries(["m.1.1", "m.2.1", "m.1.2", "m.2.2"].map((column, k) => [column, permute(37 + k + chain)])),
    k: createColumn(() => 2),
    ...overrides,
  };
  const settings = [
    "model = m_model",
    "method = sample",
    "num_samples = 100",
    "algorithm = hmc",
    "engine = nuts",
    "max_depth = 4",
  ];
  const rows = Array.from({ length: DRAW_COUNT }, (_, i) => Object.values(columns).map((values) => values[i]));
  const trailer = ["#  Elapsed Time: 1.5 seconds (Warm-up)", "#  2 seconds (Sampling)", ""];
  return write(name, [...settings.map((line) => `# ${line}`), Object.keys(columns), ...rows, ...trailer].join("\n"));
}
const paths = [1, 2].map((chain) => writeChain(`healthy-${chain}.csv`, chain));

describe("stansummary", () => {
  it("writes the CSV that cmdstanpy reads, in row-major order", () => {
    const output = join(directory, "summary.csv");
    expect(
      runTool("stansummary", "--percentiles= 2.5,50", "--sig_figs=8", `--csv_filename=${output}`, ...paths).code,
    ).toBe(0);
    const rows = csvParse(readFileSync(output, "utf8").replace(/^#.*\n/gm, ""));
    expect(rows.columns.join()).toBe("name,Mean,MCSE,StdDev,MAD,2.5%,50%,ESS_bulk,ESS_tail,ESS_bulk/s,R_hat");
    expect(rows.slice(5).map(({ name }) => name)).toEqual(["m[1,1]", "m[1,2]", "m[2,1]", "m[2,2]", "k"]);
    const { mcse, sd, essBulk, essTail, rhat } = summarizeColumn([permute(40), permute(41)]);
    const expected = [50.5, mcse, sd, 25 * 1.4826, 3, 50.5, essBulk, essTail, essBulk / 4, rhat];
    expect(rows.columns.slice(1).map((column) => Number(rows[6][column]))).toEqual(
      expected.map((value) => expect.closeTo(value, 4)),
    );
    expect(rows[1]).toMatchObject({ name: "stepsize__", Mean: "1.5", R_hat: "nan" });
    expect(rows.at(-1)).toMatchObject({ Mean: "2", MCSE: "nan", StdDev: "0", ESS_bulk: "nan" });
  });

  it("prints a table of the requested elements, and autocorrelations", () => {
    const { stdout } = runTool("stansummary", ...paths, "-s", "3", "-a", "2", "-i", "m.2.1", "k");
    expect(stdout).toMatch(/^Inference for Stan model: m_model\n2 chains: each with iter=100/);
    expect(stdout).toContain("Sampling took (2.0, 2.0) seconds, 4.0 seconds total");
    expect(stdout).toMatch(/^m\[2,1\] +50\.5 .*\nk +2\.00 +nan/m);
    expect(stdout).not.toContain("m[1,1]");
    expect(stdout).toMatch(/chain 2:\n\nLag +lp__.*\n0 +1\.00 +nan/);
  });

  it.each([
    [["-p", "50,5"], "increasing"],
    [["-s", "19"], "from 1 to 18"],
    [["-a", "3"], "from 1 to 2"],
    [["-i", "zeta"], 'no variable "zeta"'],
    [["-c", paths[0]], "already exists"],
    [["missing.csv"], "missing.csv"],
  ])("refuses %j", (args, message) => {
    const { code, stderr } = runTool("stansummary", ...paths, ...args);
    expect(stderr).toContain(message);
    expect(code).toBeGreaterThan(0);
  });
});

describe("diagnose", () => {
  it("finds no problem in healthy chains", () => {
    expect(runTool("diagnose", ...paths)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/no problems detected\.\n$/),
    });
  });

  it("refuses a run that has no draws", () => {
    const path = write("empty.csv", "# method = sample\n# num_samples = 0\nlp__,theta\n");
    expect(runTool("diagnose", path)).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("no draws"),
    });
  });

  it("reports each problem, and still exits with 0", () => {
    const problems = {
      treedepth__: createColumn((i) => (i < 10 ? 4 : 3)),
      divergent__: createColumn((i) => Number(i < 3)),
      energy__: createColumn((i) => 20 * i),
      "m.2.1": createColumn((i) => 200 + i),
    };
    const { code, stdout } = runTool("diagnose", paths[0], writeChain("unhealthy.csv", 2, problems));
    expect(stdout).toContain("10 of 200 (5.00%) transitions hit the maximum treedepth limit of 4");
    expect(stdout).toContain("3 of 200 (1.50%) transitions ended with a divergence.");
    expect(stdout).toContain("is below the nominal threshold of 0.30");
    expect(stdout).toContain("R-hat greater than 1.01:\n  m[2,1]\n");
    expect(stdout).toMatch(/Processing complete\.\n$/);
    expect(code).toBe(0);
  });
});
