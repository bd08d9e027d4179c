import { readFileSync } from "node:fs";
import { test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { FIRST_CASE, formatBranches, splitIntoBatches } from "../batches.js";
import { compileForAnyData, computeGradient, expectClose } from "../stan.js";
import { CASES, createProgram, DATA, SIZES } from "./cases.js";

const { q, cases } = JSON.parse(readFileSync(new URL("fixtures/reference.json", import.meta.url), "utf8"));

test.each(splitIntoBatches(CASES, 16))(
  "%s and what follows are as in CmdStan, with sizes known or not",
  async (...texts) => {
    const source = createProgram(formatBranches(texts.map((text) => `target += digest(${text});`)));
    for (const program of [compileForAnyData(source), await compile(source)])
      texts.forEach((text, k) => {
        const { lp, gradient } = computeGradient(program.bind({ ...SIZES, ...DATA, chosen: FIRST_CASE + k }), q);
        const [value, gradientElements] = cases[text];
        expectClose(
          [lp, ...gradient],
          [value, ...q.map((_: number, j: number) => gradientElements[j] ?? 0)],
          1e-11,
          text,
        );
      });
  },
);
