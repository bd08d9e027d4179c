import { readFileSync } from "node:fs";
import { test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { FIRST_CASE, formatBranches, splitIntoBatches } from "../batches.js";
import { compileForAnyData, computeGradient, expectClose } from "../stan.js";
import { createDeclarations, data, findReferencedVariables, selectCoordinates, statements } from "./table.js";

const reference = JSON.parse(readFileSync(new URL("fixtures/reference.json", import.meta.url), "utf8"));

test.each(splitIntoBatches(statements, 12))(
  "%s and what follows have CmdStan's densities and gradients",
  async (...texts) => {
    const body = formatBranches(texts.map((text) => `{ ${text}; }`));
    const source = `${createDeclarations(body).replace("int K,", "int chosen, K,")} model { ${body} }`;
    const names = findReferencedVariables(body);
    const q = selectCoordinates(reference.q, names);
    const elementIndices = selectCoordinates([...reference.q.keys()], names);
    for (const program of [compileForAnyData(source), await compile(source)]) {
      const jacobian = computeGradient(program.bind({ ...data, chosen: -1 }), q);
      texts.forEach((text, k) => {
        const model = program.bind({ ...data, chosen: FIRST_CASE + k });
        const { lp, gradient } = computeGradient(model, q);
        const gradientElements = selectCoordinates([...reference.q.keys()], findReferencedVariables(text))
          .map((index) => elementIndices.indexOf(index))
          .map((j) => gradient[j] - jacobian.gradient[j]);
        const full = model.logDensity(q, { propto: false, jacobian: false });
        expectClose([full, lp - jacobian.lp, ...gradientElements], reference.rows[text], 1e-9, text);
        expectClose([model.logDensity(q, { propto: true, jacobian: true })], [lp], 1e-12, text);
      });
    }
  },
);
