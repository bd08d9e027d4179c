import { expect, test, vi } from "vitest";
import { compile, optimize, sample, StantsError } from "../../dist/index.js";

const SOURCE = `
data { real y; }
transformed data { real offset_value = normal_rng(0, 1); print("bound"); }
parameters { real x; }
model { x ~ normal(y + offset_value, 1); }`;
const program = await compile(SOURCE);
const bindModel = (options = {}) => program.bind({ y: 1 }, { seed: 5, print() {}, ...options });

test("every evaluation of a disposed model throws a StantsError", async () => {
  const model = bindModel();
  model.logDensity([0]);
  model.dispose();
  model.dispose();
  const evaluations = [
    () => model.logDensity([0]),
    () => model.gradient([0], new Float64Array(1)),
    () => model.constrain([0]),
    () => model.unconstrain({ x: 0 }),
  ];
  for (const evaluate of evaluations) {
    expect(evaluate).toThrow(StantsError);
    expect(evaluate).toThrow("The model has been disposed");
  }
  await expect(optimize(model)).rejects.toThrow("The model has been disposed");
});

test("`using` disposes a model, with the heap of its `logDensity`, and no other model", () => {
  const other = bindModel();
  let model;
  {
    using scoped = (model = bindModel());
    scoped.logDensity([0]);
  }
  expect([model.isDisposed, (model as any).densityModel.isDisposed, other.isDisposed]).toEqual([true, true, false]);
});

test("a clone of a disposed model has its data and seed, and repeats no printed line", () => {
  const print = vi.fn();
  const model = bindModel({ print });
  const expected = model.gradient([0.5], new Float64Array(1));
  model.dispose();
  expect(model.clone().gradient([0.5], new Float64Array(1))).toBe(expected);
  expect(print.mock.calls).toEqual([["bound"]]);
});

test("a model without WebAssembly creates no WebAssembly.Memory", () => {
  using createMemory = vi.spyOn(WebAssembly, "Memory");
  bindModel({ kernels: false }).logDensity([0]);
  expect(createMemory).not.toHaveBeenCalled();
  bindModel();
  expect(createMemory).toHaveBeenCalledOnce();
});

test.each([undefined, new AbortController().signal])(
  "sample rejects a model that is disposed before or during the run",
  async (signal) => {
    const model = bindModel();
    const options = { signal, warmup: 1e9, onProgress: () => model.dispose() };
    await expect(sample(model, options)).rejects.toThrow("The model has been disposed");
    await expect(sample(model, options)).rejects.toThrow("The model has been disposed");
  },
);

test("a fit keeps its draws after dispose, including those that it recomputes", async () => {
  const source = `parameters { real x; } model { x ~ std_normal(); }
    generated quantities { vector[6000] large = rep_vector(normal_rng(x, 1), 6000); }`;
  const model = (await compile(source)).bind({});
  const fit = await sample(model, { seed: 1, chains: 1 });
  const expected = await sample(model.clone(), { seed: 1, chains: 1 });
  model.dispose();
  expect(fit.draws("x")).toEqual(expected.draws("x"));
  expect(fit.draws("large[2]")).toEqual(expected.draws("large[2]"));
});
