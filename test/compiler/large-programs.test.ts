// The compiler's work on large programs. It is counted in nodes, passes and characters, since time is not repeatable.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkOrThrow } from "../../src/compiler/compile.js";
import { emitModuleForms, type FormOptions } from "../../src/compiler/module/module-forms.js";
import { getNextId } from "../../src/ir/node.js";
import { passObservers } from "../../src/ir/optimize.js";
import { createUserProject } from "../browser/project.js";
import { expectClose } from "../stan.js";
import { createLargeProgram, createLargeProgramData } from "./large-program.js";

const project = createUserProject();

function countWork(termCount: number, options: FormOptions) {
  const { program } = checkOrThrow(createLargeProgram(termCount), {});
  const gradientSteps = new Set<string>();
  const observe = (step: string, { name }: { name: string }) => name === "gradient" && gradientSteps.add(step);
  passObservers.add(observe);
  const firstId = getNextId();
  const forms = emitModuleForms(program, options);
  passObservers.delete(observe);
  return {
    nodeCount: getNextId() - firstId,
    length: JSON.stringify([forms.reference, forms.general]).length,
    gradientSteps,
  };
}

test.each([
  ["optimised", Infinity],
  ["unoptimised", 0],
])("the work for a module with %s code is linear in the program's size", (_, maxStatementCount) => {
  const [small, large] = [10, 40].map((termCount) => countWork(termCount, { maxStatementCount }));
  expect(large.nodeCount / small.nodeCount).toBeLessThan(4.2);
  expect(large.length / small.length).toBeLessThan(4.2);
});

test("a large program's general code has had no pass", () => {
  expect([...countWork(80, {}).gradientSteps]).toEqual(["lowering", "reverse-mode"]);
  expect(countWork(4, {}).gradientSteps).toContain("precompute");
});

test("a large module runs optimised code in Node, and its reference form as WebAssembly in a bundle", async () => {
  await project.compile(createLargeProgram(80));
  const text = readFileSync(join(project.directory, "model.ts"), "utf8");
  expect(text).toMatch(/^ {4}\/\/ y ~ student_t\(4, eta, sigma\);$/m);
  const script = `import program from "./model.ts";
    const model = program.bind(${JSON.stringify(createLargeProgramData(80))});
    const q = new Float64Array(model.dimension).map((_, k) => Math.sin(k) / 2);
    const gradient = new Float64Array(q.length);
    const values = [model.gradient(q, gradient), ...gradient, model.logDensity(q, { propto: false }), ...model.constrain(q)];
    const { wasmText, referenceCode } = model.serialized;
    console.log(JSON.stringify({ values, hasWasm: !!wasmText, isOptimized: !!referenceCode }));`;
  const [inNode, inBundle] = [script, await project.bundle(script)].map((input) =>
    JSON.parse(
      execFileSync(process.execPath, ["--input-type=module"], { input, cwd: project.directory, encoding: "utf8" }),
    ),
  );
  expect(inNode).toMatchObject({ hasWasm: true, isOptimized: true });
  expect(inBundle).toMatchObject({ hasWasm: true, isOptimized: false });
  expectClose(inBundle.values, inNode.values, 1e-11);
});
