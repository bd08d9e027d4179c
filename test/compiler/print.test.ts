// `print` in WebAssembly gives the lines that JavaScript gives, once each.
import { expect, test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";
import { wasmFallbacks } from "../../src/runtime/instance.js";
import { computeGradient } from "../stan.js";

async function bindPrinting(source: string, options = {}) {
  const lines: string[] = [];
  const model = (await compile(source)).bind({}, { print: (line) => lines.push(line), ...options });
  return { model, lines };
}

test("an entry that prints has WebAssembly, and the same text as JavaScript", async () => {
  const source = `functions { real report(real x, int n) { print("depth ", n); return n ? report(x, n - 1) : x; } }
    parameters { vector[2] v; }
    model { print("é😀 \\ null", v, {1, -2}, (v[1], 3), 1e6 * v[2], to_complex(v[1], 1), [v'], v[1] > 0); target += -square(report(v[1], 1)); }
    generated quantities { real y = normal_rng(0, 1); print(""); print(y - y); }`;
  const [wasm, javaScript] = [await bindPrinting(source), await bindPrinting(source, { kernels: false })];
  const exports = WebAssembly.Module.exports((wasm.model as any).code.wasm.module).map(({ name }) => name);
  expect(exports).toEqual(expect.arrayContaining(["gradient", "generate"]));
  for (const { model } of [wasm, javaScript]) {
    for (let count = 0; count < 2; count++) expect(computeGradient(model, [0.5, 2]).gradient).toEqual([-1, 0]);
    model.constrain([0.5, 2]);
  }
  const modelLines = ["é😀 \\ null[0.5,2][1,-2](0.5,3)2e+06(0.5,1)[[0.5,2]]1", "depth 1", "depth 0"];
  expect(wasm.lines).toEqual([...modelLines, ...modelLines, "", "0"]);
  expect(javaScript.lines).toEqual(wasm.lines);
});

test("a rejection prints the lines before it once, and its own message is complete", async () => {
  const { model, lines } = await bindPrinting(
    `parameters { real x; } model { print("a"); print("b", x); if (x > 1) reject("large ", x); print("c"); }`,
  );
  computeGradient(model, [0]);
  expect(() => computeGradient(model, [2])).toThrow(/^large 2 \(line 1\)/);
  computeGradient(model, [1]);
  expect(lines).toEqual(["a", "b0", "c", "a", "b2", "a", "b1", "c"]);
});

test("an evaluation that overflows the heap prints once", async () => {
  const { model, lines } = await bindPrinting(`parameters { real x; }
    model { print("before"); vector[x > 0 ? 5000000 : 1] v; v[1] = x; v = reverse(v); print("after"); target += v[rows(v)]; }`);
  computeGradient(model, [-1]);
  expect(computeGradient(model, [1]).lp).toBe(1);
  expect(lines).toEqual(["before", "after", "before", "after"]);
});

test("a gradient with a NaN, which is repeated in JavaScript, prints once", async () => {
  const { model, lines } = await bindPrinting(
    `parameters { real x; } model { print(x); target += cbrt(x) - cbrt(2 * x); }`,
  );
  expect(computeGradient(model, [0])).toEqual({ lp: 0, gradient: [NaN] });
  expect(lines).toEqual(["0"]);
});

test("an error that the print option throws reaches the caller", async () => {
  let callCount = 0;
  const print = () => {
    if (++callCount === 1) throw new Error("closed");
  };
  const { model } = await bindPrinting(`parameters { real x; } model { print(x); target += x; }`, { print });
  expect(() => computeGradient(model, [1])).toThrow("closed");
  expect(computeGradient(model, [1]).lp).toBe(1);
  expect([callCount, wasmFallbacks.count]).toEqual([2, 0]);
});

test("a string may be longer than a WebAssembly name usually is", async () => {
  const text = "x".repeat(150_000);
  const { model, lines } = await bindPrinting(`parameters { real x; } model { print("${text}"); }`);
  computeGradient(model, [1]);
  expect(lines).toEqual([text]);
});
