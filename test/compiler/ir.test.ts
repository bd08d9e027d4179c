// The IR's printer and verifier, and the table of passes.
import { describe, expect, test } from "vitest";
import { Builder } from "../../src/ir/builder.js";
import { int, intern, createLoopIndex, createPinned, real } from "../../src/ir/node.js";
import { add, load, mul } from "../../src/ir/operators.js";
import { PASS_NAMES } from "../../src/ir/passes/pipeline.js";
import { printBlocks } from "../../src/ir/printer.js";
import {
  assign,
  declare,
  createHeapVariable,
  increment,
  createScalarVariable,
  type Block,
} from "../../src/ir/statement.js";
import { verifyProcedure } from "../../src/ir/verifier.js";
import { compile } from "../../src/platform/node/compile.js";
import { Heap } from "../../src/runtime/heap.js";
import { Host } from "../../src/runtime/host.js";
import { Instance, wasmFallbacks } from "../../src/runtime/instance.js";
import { LinePrinter } from "../../src/runtime/line-printer.js";
import { expectClose, computeGradient } from "../stan.js";

const total = createScalarVariable("total", "real");
const [pointer, count] = [createPinned("int", "y"), createPinned("int", "N")];
const verifyBody = (body: Block) =>
  verifyProcedure({ name: "f", parameters: [pointer, count], inputs: [], result: total, body }, [], [], "in f");

function buildSumOfSquares() {
  const builder = new Builder();
  builder.loop(count, (index) => ((y) => builder.increment(total, mul(y, y)))(load("real", add(pointer, index))), {
    name: "i",
  });
  return builder.finish();
}

test("the printer shows each value once, before its first use", () => {
  expect(printBlocks({ f: buildSumOfSquares() }).split("\n")).toEqual([
    "f:",
    "  for %i < %N",
    "    %1 = add %y, %i",
    "    %2 = load.real %1",
    "    %3 = mul %2, %2",
    "    total += %3",
  ]);
});

describe("the verifier", () => {
  const createLoop = (body: Block, index = createLoopIndex(count, "i")) =>
    ({ op: "for", start: index.id, index, count, body }) as const;
  const read = { op: "read", result: createPinned("real", "x"), variable: total } as const;

  test("accepts a valid procedure", () => expect(() => verifyBody(buildSumOfSquares())).not.toThrow());

  test.each<[string, () => Block]>([
    ["x is used outside the scope", () => [increment(total, read.result), read]],
    ["i is used outside the scope", () => ((loop) => [loop, assign(total, load("real", loop.index))])(createLoop([]))],
    ["x is defined twice", () => [read, read]],
    ["scalar other is not declared", () => [assign(createScalarVariable("other", "real"), real(1))]],
    ["total is defined twice", () => [declare(total)]],
    ["heap variable v has no address", () => [assign(createHeapVariable("v", "real"), real(1))]],
    ["an operand is int, expected real", () => [assign(total, int(1))]],
    ["add of kind real has operands of kinds real,int", () => [assign(total, intern("add", "real", [real(1), count]))]],
    ["lower than the enclosing loop's start", () => [createLoop([read])]],
    ["but the loop starts at", () => ((loop) => [{ ...read, result: createPinned("real") }, loop])(createLoop([]))],
    ["different counts", () => [createLoop([], createLoopIndex(int(3)))]],
  ])("reports: %s", (message, buildBody) => expect(() => verifyBody(buildBody())).toThrow(message));
});

test.each(PASS_NAMES)("the other passes are correct without %s", async (name) => {
  const source = `data { int N; vector[N] x; array[N] int k; } parameters { real<lower=0> s; vector[3] b; }
    model {
      vector[N] h = x;
      for (i in 2 : N) h[i] += 0.5 * sin(h[i - 1] * b[1]);
      for (i in 1 : N) if (k[i] > 0) x[i] ~ weibull(s, exp(b[2])); else k[i] ~ poisson(s * x[i]);
      x ~ normal(b[3] * x, s);
      h ~ student_t(4, sum(b), s);
    }`;
  const data = { x: Array.from({ length: 41 }, (_, i) => 1 + (i % 4)), k: Array.from({ length: 41 }, (_, i) => i % 3) };
  const programs = await Promise.all([{ disabledPasses: [name] }, { optimise: false }].map((x) => compile(source, x)));
  const [actual, expected] = programs.map((program) => computeGradient(program.bind(data), [0.3, -0.2, 0.5, 0.7]));
  expectClose([actual.lp, ...actual.gradient], [expected.lp, ...expected.gradient], 1e-12);
});

test("an evaluation in which only WebAssembly fails is counted", () => {
  const trap = () => {
    throw new WebAssembly.RuntimeError("unreachable");
  };
  const entries = { gradient: () => ({ evaluate: () => 7, captured: [] }) };
  const host = new Host(new Heap(2 ** 16), () => new Float64Array());
  const instance = new Instance(
    host,
    entries,
    { entries: { gradient: trap }, callbacks: [] },
    new LinePrinter(undefined),
  );
  expect(instance.evaluate("gradient", true, true, undefined, true)).toBe(7);
  expect(wasmFallbacks.count).toBe(1);
  wasmFallbacks.count = 0;
});
