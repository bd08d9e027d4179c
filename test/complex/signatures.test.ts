import { readFileSync } from "node:fs";
import { test } from "vitest";
import { bind, computeFiniteDifferences, computeGradient, expectClose } from "../stan.js";
import { CASES, createData, createProgram, hasOnlyValues } from "./programs.js";

const references = JSON.parse(readFileSync(new URL("fixtures/cmdstan.json", import.meta.url), "utf8"));

test.each(CASES)(
  "$name has CmdStan's values and gradient",
  async (entry) => {
    const { q, gradient, outputs } = references[entry.name];
    const model = await bind(createProgram([entry]), createData(entry));
    expectClose(model.constrain(q, { seed: 1 }).slice(q.length), outputs, 1e-10, "digests");
    const [expected, tolerance] = hasOnlyValues(entry.name)
      ? [computeFiniteDifferences(model, q), 1e-6]
      : [gradient, 1e-9];
    expectClose(computeGradient(model, q).gradient, expected, tolerance, "gradient");
  },
  60_000,
);
