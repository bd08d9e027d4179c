// The instrumented form must take the same branches as the program, so it must compute the same values. The verifier
// checks its markers after every pass.
import { expect, test } from "vitest";
import { MARKER_NAMES } from "../../src/abi/profile.js";
import { analyzeSource } from "../../src/checker/index.js";
import type { Statement } from "../../src/checker/typed-tree.js";
import { rewriteTree } from "../../src/checker/visitor.js";
import { emitInstrumentedForm } from "../../src/compiler/generate-code.js";
import { Builder } from "../../src/ir/builder.js";
import { int } from "../../src/ir/node.js";
import { verifyProcedure } from "../../src/ir/verifier.js";
import { rebindModel } from "../../src/runtime/bound-model.js";
import { loadJavaScript } from "../../src/runtime/load-code.js";
import { loadWasm } from "../../src/runtime/wasm-loader.js";
import { createRandomLikelihood } from "../compiler/random-likelihood.js";
import { createRandomProgram } from "../compiler/random-program.js";
import { bind, computeGradient, expectClose } from "../stan.js";

const [first, last] = (process.env.STANTS_PROGRAMS ?? "1..12").split("..").map(Number);
const seeds = Array.from({ length: last - first + 1 }, (_, k) => first + k);

/** Puts every `period`th statement of the model block in a profile block of its own. */
function addProfileBlocks(source: string, period: number) {
  const program = analyzeSource(source).program!;
  let count = 0;
  const statement = (node: Statement): Statement | undefined =>
    node.kind === "declare" || count++ % period !== 0
      ? undefined
      : { kind: "block", profileName: String(count), body: [node], span: node.span };
  return { ...program, blocks: { ...program.blocks, model: rewriteTree(program.blocks.model, { statement }) } };
}

async function checkInstrumentedForm({ source, data, drawPoint }: any, period: number) {
  const reference = await bind(source, data, { optimise: false });
  const { form } = emitInstrumentedForm(addProfileBlocks(source, period))!;
  const code = loadJavaScript({ code: form.code, referenceCode: reference.serialized.code });
  const library = { ...code.library, ...Object.fromEntries(MARKER_NAMES.map((name) => [name, () => {}])) };
  const q = drawPoint();
  const expected = computeGradient(reference, q);
  const scale = Math.max(1, ...expected.gradient.map(Math.abs).filter(Number.isFinite));
  for (const wasm of [loadWasm(form.wasmText), undefined]) {
    const actual = computeGradient(rebindModel({ ...code, library, wasm }, reference.serialized.data, {}), q);
    const normalize = ({ lp, gradient }: typeof actual) => [lp, ...gradient].map((x) => x / scale);
    expectClose(normalize(actual), normalize(expected), 1e-9, source);
  }
}

test.each(seeds)("random program %i has the same gradient with markers", (seed) =>
  checkInstrumentedForm(createRandomProgram(seed), 1 + (seed % 4)),
);

test.each(seeds)("random likelihood %i has the same gradient with markers", (seed) =>
  checkInstrumentedForm(createRandomLikelihood(seed), 1 + (seed % 4)),
);

test.each(["entry", "exit"] as const)("the verifier finds an unmatched %s marker", (edge) => {
  const ir = new Builder();
  ir.emit({ op: "call", callee: { form: "marker", name: "marker", edge }, args: [int(0)] });
  const procedure = { name: "f", parameters: [], inputs: [], body: ir.finish() };
  expect(() => verifyProcedure(procedure, [], [], "in a test")).toThrow(`an ${edge} marker has no matching`);
});
