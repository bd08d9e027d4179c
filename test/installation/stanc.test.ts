import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { createInstallationFixture, NORMAL } from "./fixture.js";

const { directory, write, runTool } = createInstallationFixture();
const runStanc = (source: string | Uint8Array, ...args: string[]) =>
  runTool("stanc", write("model.stan", source), ...args);
const includePath = write("my lib/twice.stan", "real twice(real x) { return 2 * fdim(x, 0); } // end");
const includeFlag = `--include-paths=${dirname(includePath)}`;

describe("stanc", () => {
  it("describes a program as stanc 2.39 does", () => {
    const source = `functions {\n#include twice.stan\n}
      data { array[2] vector[3] x; complex_matrix[2, 2] z; array[2] tuple(int, matrix[2, 2]) pairs; }
      parameters { real<lower=0> a, b; }
      transformed parameters { real c = exp(a) + twice(b); { real local = 1; } }
      model { a ~ normal(0, 1) T[0, ]; target += gamma_lpdf(b | 1, 1) + cauchy_lcdf(b | 0, 1); }
      generated quantities { int k = poisson_rng(c); print(k); }`;
    const scalar = { type: "real", dimensions: 0 };
    const integer = { type: "int", dimensions: 0 };
    expect(JSON.parse(runStanc(source, "--info", includeFlag).stdout)).toEqual({
      inputs: {
        x: { type: "real", dimensions: 2 },
        z: { type: "complex", dimensions: 2 },
        pairs: { type: [integer, { type: "real", dimensions: 2 }], dimensions: 1 },
      },
      parameters: { a: scalar, b: scalar },
      "transformed parameters": { c: scalar },
      "generated quantities": { k: integer },
      functions: ["exp", "fdim", "poisson_rng", "print"],
      distributions: ["cauchy_lcdf", "gamma_lpdf", "normal_lupdf"],
      included_files: [includePath],
    });
  });

  it("accepts the arguments of cmdstanr, and writes a file that no C++ compiler accepts", () => {
    const output = join(directory, "out.hpp");
    const args = [`--o=${output}`, "--standalone-functions", "--include-paths", directory, "--name='m_model'", "--O1"];
    expect(runStanc(NORMAL, ...args)).toEqual({ code: 0, stdout: "", stderr: "" });
    expect(readFileSync(output, "utf8")).toMatch(/^#error .*stants/);
    expect(existsSync(join(directory, "model.hpp"))).toBe(false);
  });

  it.each([
    ["parameters { real x }", "Syntax error in 'm.stan', line 1, column 20 to column 21, parsing error:"],
    ["model { target += 1\n}", "Syntax error in 'm.stan', line 1, column 19 to column 20, parsing error:"],
    ["model { @ }", "Syntax error in 'm.stan', line 1, column 8 to column 9, lexing error:"],
    ["model {\n  y ~ normal(0, 1); }", "Semantic error in 'm.stan', line 2, column 2 to column 3:"],
    ["functions { real f(real x); }", "Semantic error in 'm.stan', line 1, column 17 to column 18:"],
  ])("reports the error in %j on stderr", (source, heading) => {
    for (const mode of ["--O0", "--info", "--auto-format"]) {
      const { code, stdout, stderr } = runStanc(source, mode, "--filename-in-msg=m.stan");
      expect([code, stdout, stderr.split("\n")[0]]).toEqual([1, "", heading]);
    }
  });

  it("gives the same warning on a second call, under that call's name", () => {
    const source = "parameters { real x; } model { x ~ exponential(1); }";
    for (const name of ["a.stan", "b.stan"])
      expect(runStanc(source, `--filename-in-msg=${name}`)).toMatchObject({
        code: 0,
        stderr: expect.stringMatching(`^Warning in '${name}', line 1`),
      });
  });

  it("accepts an undefined function only with --allow-undefined", () => {
    const source = "functions { real f(real x); } parameters { real y; } model { target += f(y); }";
    expect(runStanc(source, "--allow-undefined", "--warn-pedantic").code).toBe(0);
    expect(runStanc(source, "--allow-undefined", "--auto-format").stdout).toContain("  real f(real x);\n");
    expect(runStanc(source, "--allow-undefined").code).toBe(0);
    expect(runStanc(source).code).toBe(1);
  });

  it("checks and formats a file of functions", () => {
    const path = write("f.stanfunctions", "real f(real x){return x;}");
    expect(runTool("stanc", path, "--auto-format").stdout).toBe("real f(real x) {\n  return x;\n}\n");
  });

  it.each([
    [["--unknown"], "unknown option --unknown"],
    [["--debug-mir"], "--debug-mir is not supported"],
    [["--name"], "--name needs a value"],
    [["other.stan"], "exactly one"],
    [["--auto-format", "--canonicalize=tabs"], '"tabs"'],
    [["--auto-format", "--max-line-length=0"], '"0"'],
  ])("refuses %j with exit code 124", (args, message) => {
    expect(runStanc(NORMAL, ...args)).toMatchObject({ code: 124, stderr: expect.stringContaining(message) });
  });
});

describe("stanc's formatter", () => {
  const SOURCE = `functions {\n#include twice.stan\n}\n// note\nparameters { real y; }
model { y ~ normal((0), ((1))); if ((y > 1)) target += (1 + (2 * y)) * (3); else if (y < 0) target += -(y); else target += (y - 1); }`;

  it("changes only the layout by default", () => {
    const { stdout } = runStanc(SOURCE, "--auto-format", includeFlag);
    expect(stdout.replace(/\s/g, "")).toBe(SOURCE.replace(/\s/g, ""));
    expect(runStanc(SOURCE, "--auto-format", includeFlag, "--max-line-length=24").stdout.length).toBeGreaterThan(
      stdout.length,
    );
  });

  it("inlines includes, adds braces and removes parentheses and comments", () => {
    expect(runStanc(SOURCE, "--print-canonical", "--canonicalize=strip-comments", includeFlag).stdout).toBe(`functions {
  real twice(real x) {
    return 2 * fdim(x, 0);
  }
}
parameters {
  real y;
}
model {
  y ~ normal(0, 1);
  if (y > 1) {
    target += (1 + (2 * y)) * 3;
  } else if (y < 0) {
    target += -y;
  } else {
    target += y - 1;
  }
}
`);
  });

  it("keeps the parentheses that the grammar needs", () => {
    const source =
      "data { int n; real<lower=(n > 1), upper=(2)> x; } model { for (i in 1:(n ? 1 : 2)) target += (-x)^2; }";
    const { stdout } = runStanc(source, "--print-canonical");
    for (const text of ["<lower=(n > 1), upper=2>", "1:(n ? 1 : 2)", "(-x)^2"]) expect(stdout).toContain(text);
  });

  it("refuses text that is not UTF-8, which it would corrupt", () => {
    expect(runStanc(Buffer.from("// caf\xe9\nmodel {}", "latin1"), "--auto-format")).toMatchObject({
      code: 1,
      stdout: "",
    });
  });
});
