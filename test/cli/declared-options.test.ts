import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, expectTypeOf, test } from "vitest";
import { parseArguments } from "../../src/cli/cmdstan/parse.js";
import { createFlags, parseDeclaredOptions } from "../../src/cli/declared-options.js";
import { parseOptions } from "../../src/cli/options.js";
import { formatConfigurationComments, getMethodArguments } from "../../src/io/csv-format.js";
import { BOOLEAN, POSITIVE_INTEGER, POSITIVE_NUMBER } from "../../src/support/option-types.js";
import { defineOption, resolveOptions } from "../../src/support/options.js";
import { createCommandFixture } from "./command.js";

const { directory, runStants } = createCommandFixture();

describe("a table of declarations", () => {
  const table = {
    stepCount: defineOption(POSITIVE_INTEGER, { default: 10_000, help: "steps", cmdStan: "engine=static steps" }),
    rescale: defineOption(BOOLEAN, { default: true, help: "do not rescale", cmdStan: "adapt rescale" }),
    tolerance: defineOption(POSITIVE_NUMBER, { default: 1e-6, help: "tolerance", cmdStan: "engine=static tol" }),
    libraryOnly: defineOption(POSITIVE_NUMBER),
  };
  const parse = (...args: string[]) => parseDeclaredOptions(table, parseOptions(args, createFlags(table)).options);

  test("gives the library's types, defaults and errors", () => {
    const settings = resolveOptions(table, { rescale: false, stepCount: undefined });
    expect(settings).toStrictEqual({ stepCount: 10_000, rescale: false, tolerance: 1e-6 });
    expectTypeOf(settings.stepCount).toEqualTypeOf<number>();
    expectTypeOf(settings.libraryOnly).toEqualTypeOf<number | undefined>();
    expect(() => resolveOptions(table, { stepCount: 0 })).toThrow("stepCount must be an integer from 1");
    expect(() => resolveOptions(table, { steps: 1 } as any)).toThrow('There is no option "steps"');
  });

  test("gives the command's flags", () => {
    expect(createFlags(table)).toEqual({
      "step-count": { placeholder: "N", help: "steps", defaultText: "10000" },
      "no-rescale": { help: "do not rescale" },
      tolerance: { placeholder: "X", help: "tolerance", defaultText: "1e-6" },
    });
    expect(parse("--step-count", "3", "--no-rescale")).toStrictEqual({ stepCount: 3, rescale: false });
    expect(() => parse("--tolerance", " ")).toThrow("--tolerance must be a number above 0");
    expect(() => parse("--library-only", "1")).toThrow("There is no option --library-only");
  });

  test("gives the settings in a CSV's comments", () => {
    const methodArguments = getMethodArguments(table, resolveOptions(table, { libraryOnly: 2 }));
    expect(formatConfigurationComments("m", { method: "sample", methodArguments, seed: 1 })).toContain(`
#   sample
#     engine = static
#       static
#         steps = 10000
#         tol = 0.000001
#     adapt
#       rescale = true
# id = 1
`);
  });
});

test.each([
  ["sample --chains 1 --draws 5 --gamma 0.1", "chain-1.csv", "adapt gamma", "0.1"],
  ["sample --chains 1 --draws 5 --fixed-param", "chain-1.csv", "algorithm", "fixed_param"],
  ["optimize --tol-obj 0.5", "", "algorithm=lbfgs tol_obj", "0.5"],
  ["optimize --algorithm bfgs --tol-obj 0.5", "", "algorithm=bfgs tol_obj", "0.5"],
  ["optimize --algorithm newton", "", "algorithm", "newton"],
  ["laplace --no-jacobian", "", "jacobian", "false"],
  ["pathfinder --history-size 7", "", "history_size", "7"],
  ["variational --adapt-iter 20", "", "adapt iter", "20"],
])("the comments of %s are valid arguments in CmdStan's style", async (line, file, path, value) => {
  const output = line.replace(/\W/g, "");
  await runStants(`${line} normal.stan --data y.json --seed 1 --output ${output}`);
  const comments = readFileSync(join(directory, output, file), "utf8").match(/^# method =.*?(?=\n[^#])/ms)![0];
  // The line after a choice repeats its value.
  const words = comments.replace(/= (\w+)\n# +\1$/gm, "= $1").replace(/[# ]/g, "");
  const { values } = parseArguments(words.split("\n")) as any;
  expect(String(values.getValue(`method=${line.split(" ")[0]} ${path}`))).toBe(value);
});
