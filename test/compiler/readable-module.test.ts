// What a person finds in the module that `stants compile` writes.
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, test } from "vitest";
import { writeModule } from "../../src/platform/node/compile.js";
import { createScratchDirectory } from "../scratch.js";
import { expectClose, computeGradient } from "../stan.js";

const { directory, write } = createScratchDirectory();

beforeAll(() => {
  mkdirSync(join(directory, "node_modules"));
  symlinkSync(resolve("."), join(directory, "node_modules/stants"));
});

async function compileSource(name: string, source: string) {
  const path = join(directory, `${name}.ts`);
  await writeModule(write(`${name}.stan`, source), path);
  return { text: readFileSync(path, "utf8"), importModule: () => import(pathToFileURL(path).href) };
}

test("the log-logistic module is short, and shows the program as written", async () => {
  const { text } = await compileSource("loglogistic", readFileSync("stan-examples/loglogistic.stan", "utf8"));
  expect(text.split("\n").length).toBeLessThanOrEqual(500);
  const reference = text.slice(0, text.indexOf("// The library functions"));
  expect(reference).toContain(`function by_scale_and_shape_lpdf(y: number, alpha: number, beta: number): number {
    // real ratio = y / alpha;
    const ratio = y / alpha;`);
  expect(reference).toContain("function by_scale_and_shape_lpdf_gradient(");
  expect(reference).toMatch(/\/\/ log_lik_3\[n\] = .*\n.* = logistic_lpdf\(log_y, /);
  expect(reference).not.toMatch(/\b(const|let) (t|k|holds|taken)\d*(_adj\d*)?\b/);
});

test("`Data` documents each declaration, and the modeller's comments stay comments", async () => {
  const { text, importModule } = await compileSource(
    "documented",
    `data {
      // How many */ export const injected = 1; /* rows
      // @ts-nocheck
      int<lower=1> N;
      array[N] real<lower=0,
                    upper=N> dose; // in mg \u2028 throw 1;
      real plain;
    }
    model { print("a\u2028throw 2;", // more
      plain); }`,
  );
  expect(text).toContain("`int<lower=1> N` How many *\\/ export const injected = 1; /* rows \\@ts-nocheck */");
  expect(text).toContain("/** `array[N] real<lower=0, upper=N> dose` in mg throw 1; */");
  expect(text).toContain("/** `real plain` */");
  expect(Object.keys(await importModule())).toEqual(["default"]);
});

test("the program's functions can be called, overloads and generators too", async () => {
  const { importModule } = await compileSource(
    "functions",
    `functions {
      real twice(real x) { return 2 * x; }
      vector twice(vector x) { return 2 * x; }
      real noise_rng(real class) { return normal_rng(class, 1); }
      void add_lp(real x) { target += x; }
    }`,
  );
  const { functions, createFunctions } = await importModule();
  expect([functions.twice(1.5), functions.twice([1, 2])]).toEqual([3, [2, 4]]);
  const drawNoise = (seed: number) => createFunctions({ seed }).noise_rng(0);
  expect([drawNoise(1) === drawNoise(1), drawNoise(1) === drawNoise(2)]).toEqual([true, false]);
  functions.add_lp(4);
  expect(functions.target()).toBe(4);
});

test("the printed code drops the same constants as the optimised form, and names the failing line", async () => {
  const { importModule } = await compileSource(
    "densities",
    `functions {
      real wrapped_lpdf(real y, real location) { return gamma_lupdf(y | 2, exp(location)) + normal_lupdf(y | 0, 3); }
      real power(real x, int n) { return n == 0 ? 1 : x * power(x, n - 1); }
    }
    parameters { real a; real b; }
    model {
      1.5 ~ wrapped(a);
      target += wrapped_lpdf(2.5 | a) + wrapped_lpdf(2.5 | 0.1) + power(a, 3);
      a ~ cauchy(0, b);
    }`,
  );
  const model = (await importModule()).default.bind({});
  const [expected, actual] = [model, model.bindReference()].map((form) => {
    const { lp, gradient } = computeGradient(form, [0.3, 2]);
    return [lp, ...gradient, form.logDensity([0.3, 2]), form.logDensity([0.3, 2], { propto: false })];
  });
  expectClose(actual, expected, 1e-14);
  expect(() => model.bindReference().logDensity([0, -1])).toThrow(/cauchy_lpdf: scale is -1.*\(line 9\)/);
});
