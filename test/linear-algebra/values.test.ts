import { readFileSync } from "node:fs";
import { test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { FIRST_CASE, formatBranches, splitIntoBatches } from "../batches.js";
import { compileForAnyData, computeGradient, expectClose } from "../stan.js";
import { CASES, createProgram, formatStatement, SIZES, summarizeResult } from "./cases.js";

const { points, cases } = JSON.parse(readFileSync(new URL("fixtures/reference.json", import.meta.url), "utf8"));

test.each(splitIntoBatches(CASES, 12))("the batch that starts with %s agrees with CmdStan", async (...texts) => {
  const source = createProgram(formatBranches(texts.map(formatStatement)));
  const [genericProgram, specializedProgram] = [compileForAnyData(source), await compile(source)];
  const runs = [
    ...SIZES.map((_, size) => ({ program: genericProgram, size, kernels: true })),
    { program: genericProgram, size: 2, kernels: false },
    { program: specializedProgram, size: 0, kernels: true },
  ];
  for (const [k, text] of texts.entries())
    for (const { program, size, kernels } of runs) {
      const model = program.bind({ ...SIZES[size], chosen: FIRST_CASE + k }, { kernels });
      const { lp, gradient } = computeGradient(model, points[size]);
      const label = JSON.stringify({ text, ...SIZES[size], kernels, isKnown: program === specializedProgram });
      expectClose(summarizeResult(lp, gradient), cases[text][size], 1e-10, label);
      expectClose([model.logDensity(points[size])], [lp], 1e-12, label);
    }
});
