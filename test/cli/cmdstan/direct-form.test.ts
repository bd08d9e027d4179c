import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { COMMANDS, formatCommandHelp } from "../../../src/cli/commands.js";
import { CLI, createCommandFixture } from "../command.js";

const { directory, write, runStants, expectFailure } = createCommandFixture();
const readText = (name: string) => readFileSync(join(directory, name), "utf8");
const readRows = (name: string) => readText(name).match(/^[-\d].*/gm)!;
const listFiles = (name: string) => readdirSync(join(directory, name)).sort();
async function runMethod(line: string) {
  const result = await runStants(`normal.stan ${line} data file=y.json`);
  expect(result.code, result.stderr).toBe(0);
  return result;
}

describe("runs", () => {
  test("sample writes each chain's file, with the draws of the sample command, and nothing else", async () => {
    write("start_3.json", '{"mu": 1}');
    write("start_4.json", '{"mu": 3}');
    const { stderr } = await runMethod(
      "sample num_samples=10 thin=3 num_chains=2 id=3 init=start.json random seed=1 output file=s/o.csv diagnostic_file=s/d.csv",
    );
    expect(listFiles("s")).toEqual(["d_3.csv", "d_4.csv", "o_3.csv", "o_4.csv"]);
    expect(stderr).toContain("Saved in s/o_3.csv and s/o_4.csv");
    expect(stderr).not.toMatch(/\r|% {2}/);
    await runStants("sample normal.stan -d y.json --draws 4 --thin 3 --chain-id 4 --seed 1 --init start_4.json -o own");
    expect(readRows("s/o_4.csv")).toHaveLength(4);
    expect(readRows("s/o_4.csv")).toEqual(readRows("own/chain-4.csv"));

    await runMethod("generate_quantities fitted_params=s/o.csv num_chains=2 id=3 output file=g/q.csv");
    expect(listFiles("g")).toEqual(["q_3.csv", "q_4.csv"]);
    const mu = Number(readRows("s/o_4.csv")[0].split(",")[7]);
    expect(parseFloat(readRows("g/q_4.csv")[0])).toBeCloseTo(-0.5 * (Math.log(2 * Math.PI) + (0.5 - mu) ** 2), 12);
  });

  test("the summary follows CmdStan's log", async () => {
    for (const line of ["sample", "sample algorithm=fixed_param"])
      expect((await runMethod(line)).stdout).toMatch(/^method = sample[^]*\[100%\][^]*\(Total\)[^]*\nmu /);
  });

  test("a killed run leaves the earlier result, and resume finishes it with the same draws", async () => {
    write(
      "slow.stan",
      "parameters { real x; } model { x ~ std_normal(); } generated quantities { real y = 0; for (i in 1:20000) y += normal_rng(0, 1); }",
    );
    const line = "slow.stan sample num_samples=1200 random seed=1 output file=killed/o.csv sig_figs=17";
    await runStants(line);
    const earlierText = readText("killed/o.csv");
    const child = spawn(process.execPath, [CLI, ...line.split(" ")], { cwd: directory });
    child.stdout.on("data", (chunk) => String(chunk).includes("Iteration: 1100") && child.kill("SIGKILL"));
    await once(child, "exit");
    expect(readText("killed/o.csv")).toBe(earlierText);
    const [, stagingDirectory] = listFiles("killed");
    expect((await runStants(`resume killed/${stagingDirectory}`)).code).toBe(0);
    expect(readRows(`killed/${stagingDirectory}/chain-1.csv`)).toEqual(readRows("killed/o.csv"));
  });

  test("a saved metric starts another run", async () => {
    await runMethod("sample num_samples=5 adapt save_metric=1 output file=m.csv");
    const { stepsize, metric_type, inv_metric } = JSON.parse(readText("m_metric.json"));
    expect([metric_type, inv_metric[0]]).toEqual(["diag_e", expect.closeTo(0.25, 2)]);
    await runMethod(
      `sample num_samples=5 num_warmup=0 adapt engaged=0 algorithm=hmc stepsize=${stepsize} metric_file=m_metric.json output file=m.csv`,
    );
    expect(readText("m.csv")).toContain(`# Step size = ${stepsize}\n`);
    expect(readText("m.csv")).toContain(`# ${inv_metric[0]}\n`);
  });

  test("the other methods, each replacing the last one's output.csv", async () => {
    await runMethod("optimize jacobian=1 output file=mode.csv");
    expect(Number(readRows("mode.csv")[0].split(",")[2])).toBeCloseTo(2, 4);
    for (const [line, count] of [
      ["laplace mode=mode.csv draws=30", 30],
      ["pathfinder num_psis_draws=40", 40],
      ["variational output_samples=50", 51],
    ] as const) {
      await runMethod(`${line} random seed=1`);
      expect(readRows("output.csv")).toHaveLength(count);
    }
    expect((await runMethod("diagnose")).stdout).toContain("finite diff");
  });

  test("only a finished run replaces a result, and no other file is replaced", async () => {
    const [oldResult, table] = ["# stan_version_major = 2\nlp__\n1\n", "# notes\nx\n1\n"];
    write("kept/old.csv", oldResult);
    write("kept/table.csv", table);
    await expectFailure("normal.stan sample data file=y.json output file=kept/table.csv", 1, "not a result of Stan's");
    await expectFailure("normal.stan sample output file=kept/old.csv", 1, 'Give the data with "data file=FILE"');
    await expectFailure(
      "normal.stan sample adapt delta=2 output file=kept/old.csv",
      2,
      /^2 is not a valid value for "delta"/,
    );
    await expectFailure("normal.stan laplace mode=kept/old.csv output file=./kept/old.csv", 1, "another use");
    expect([readText("kept/old.csv"), readText("kept/table.csv")]).toEqual([oldResult, table]);
    expect(listFiles("kept")).toEqual(["old.csv", "table.csv"]);

    symlinkSync("old.csv", join(directory, "kept/link.csv"));
    await runMethod("sample num_samples=7 output file=kept/link.csv");
    expect(readRows("kept/old.csv")).toHaveLength(7);
  });
});

describe("help", () => {
  test.each(Object.keys(COMMANDS))("%s has examples", (name) =>
    expect(formatCommandHelp(name)).toMatch(new RegExp(`Examples:\\n  stants ${name} \\S`)),
  );

  test("CmdStan's style lists its arguments, and explains a missing command", async () => {
    expect((await runStants("normal.stan help-all")).stdout).toMatch(/ max_depth=<int>[^]*Examples:/);
    await expectFailure("normal.stan --data y.json", 2, '"stants sample normal.stan --data ..."');
  });
});
