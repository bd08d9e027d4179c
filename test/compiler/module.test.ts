// The modules that `stants compile` writes, used as a project that depends on stants would use them.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { writeModule } from "../../src/platform/node/compile.js";
import { createScratchDirectory } from "../scratch.js";
import { createSchoolsProgram, SCHOOLS_DATA } from "../diagnostics/support.js";

const { directory } = createScratchDirectory();
const getPath = (name: string) => join(directory, name);
const runNode = (...args: string[]) => execFileSync(process.execPath, args, { cwd: directory, encoding: "utf8" });

beforeAll(() => {
  mkdirSync(getPath("node_modules"));
  symlinkSync(resolve("."), getPath("node_modules/stants"));
  writeFileSync(getPath("package.json"), '{ "type": "module" }');
});

test("TypeScript modules pass the strict settings of tsc --init, and type their data and draws", async () => {
  for (const name of ["loglogistic", "marginal"])
    await writeModule(`stan-examples/${name}.stan`, getPath(`${name}.ts`));
  await writeModule("stan-examples/marginal.stan", getPath("plain.js"));
  writeFileSync(
    getPath("sizes.stan"),
    "data { int n; vector[n] v; } transformed data { vector[2] a = v; vector[3] b = v; }",
  );
  writeFileSync(getPath("funnel.stan"), "parameters { real v, x; } model { x ~ normal(0, exp(v)); }");
  for (const name of ["sizes", "funnel"]) await writeModule(getPath(`${name}.stan`), getPath(`${name}.ts`));
  writeFileSync(
    getPath("use.ts"),
    `import { sample } from "stants/runtime";
    import program, { functions, type Data } from "./loglogistic.js";
    import marginal from "./marginal.js";
    import plain from "./plain.js";
    import "./sizes.js";
    import "./funnel.js";
    const data: Data = { N: 1, Y1: [1], Y2: Float64Array.of(1), Y3: [1] };
    const fit = await sample(program.bind(data));
    fit.draws("mu[1]"), fit.draws("sigma.2"), fit.draws("lp__"), fit.waic("log_lik_1");
    // @ts-expect-error
    fit.draws("nu");
    const density: number = functions.by_log_location_lpdf(1, 0, 1);
    // @ts-expect-error
    functions.by_log_location_lpdf([1], 0, 1);
    // @ts-expect-error
    marginal.bind(data);
    // @ts-expect-error
    plain.bind(data);`,
  );
  const tsc = resolve("node_modules/.bin/tsc");
  expect(
    runNode(
      tsc,
      "--strict",
      "--noUncheckedIndexedAccess",
      "--exactOptionalPropertyTypes",
      "--verbatimModuleSyntax",
      "--noEmit",
      "--skipLibCheck",
      "--module",
      "nodenext",
      "--target",
      "es2022",
      "use.ts",
    ),
  ).toBe("");
});

test("plain Node samples a JavaScript module on several threads, and loads no compiler for its general code", async () => {
  await writeModule("stan-examples/marginal.stan", getPath("model.js"));
  writeFileSync(
    getPath("hooks.js"),
    `import { readFileSync } from "node:fs";
    export function load(url, context, next) {
      if (url.startsWith("file:") && /src\\/(parser|checker|ir|lower|codegen)\\//.test(readFileSync(new URL(url), "utf8").match(/^\\/\\/ \\S+$/gm)?.join() ?? "")) throw new Error(url);
      return next(url, context);
    }`,
  );
  writeFileSync(
    getPath("run.js"),
    `import { registerHooks } from "node:module";
    import { load } from "./hooks.js";
    registerHooks({ load });
    const { readData, sample } = await import("stants/runtime");
    const { default: program } = await import("./model.js");
    const model = program.bind(await readData(process.argv[2]), { specialize: false });
    const fits = [await sample(model, { seed: 1, threads: 1 }), await sample(model, { seed: 1, threads: 2 })];
    const blocksCompiler = await import("stants").then(() => false, () => true);
    console.log(JSON.stringify({ waics: fits.map((fit) => fit.waic("log_lik").waic), blocksCompiler }));`,
  );
  const { waics, blocksCompiler } = JSON.parse(runNode("run.js", resolve("stan-examples/marginal-seed1.data.json")));
  expect(blocksCompiler).toBe(true);
  expect(waics[0]).toBe(waics[1]);
  expect(waics[0] / 40).toBeCloseTo(3.476, 1);
});

test("Node imports a TypeScript module as it is, and its workers run it", async () => {
  writeFileSync(getPath("shifted.stan"), "data { real m; } parameters { real x; } model { x ~ normal(m, 1); }");
  await writeModule(getPath("shifted.stan"), getPath("shifted.ts"));
  // With a signal, every chain runs on a worker.
  const script = `import { sample } from "stants/runtime";
    import program from "./shifted.ts";
    const fit = await sample(program.bind({ m: 3 }), { seed: 1, signal: new AbortController().signal });
    console.log(fit.summary({ variables: ["x"] }).rows[0].mean);`;
  expect(Math.abs(Number(runNode("--input-type=module", "-e", script)) - 3)).toBeLessThan(0.1);
});

test("a module reparameterises a centred hierarchy, with the same draws on a worker", async () => {
  writeFileSync(getPath("schools.stan"), createSchoolsProgram());
  await writeModule(getPath("schools.stan"), getPath("schools.ts"));
  const script = `import { sample } from "stants/runtime";
    import program from "./schools.ts";
    const model = program.bind(${JSON.stringify(SCHOOLS_DATA)});
    const fits = [await sample(model, { seed: 1, threads: 1 }), await sample(model, { seed: 1, signal: new AbortController().signal })];
    console.log(JSON.stringify(fits.map((fit) => fit.summary())));`;
  const [onMainThread, onWorkers] = JSON.parse(runNode("--input-type=module", "-e", script));
  expect(onWorkers).toEqual(onMainThread);
  expect(onMainThread).toMatchObject({ notes: [expect.stringContaining("reparameterised theta")], warnings: [] });
});

test("a module keeps the modeller's names, and escapes the modeller's strings", async () => {
  writeFileSync(
    getPath("odd\nname.stan"),
    'parameters { real<lower=0> sigma; } model { if (sigma > 9) reject("`${x}` */ \\ </script>"); 1 ~ normal(0, sigma); }',
  );
  await writeModule(getPath("odd\nname.stan"), getPath("odd.js"));
  expect(readFileSync(getPath("odd.js"), "utf8")).toMatch(/const sigma = Math.exp\(sigma_unconstrained\)/);
  const script =
    'const { default: p } = await import("./odd.js"); try { p.bind({}).logDensity([5]); } catch (e) { console.log(e.message); }';
  expect(runNode("--input-type=module", "-e", script)).toBe("`${x}` */ \\ </script> (line 1)\n");
});

test("only a generated file is replaced", async () => {
  writeFileSync(getPath("mine.ts"), "export const mine = 1;");
  await expect(writeModule("stan-examples/marginal.stan", getPath("mine.ts"))).rejects.toThrow(
    /was not generated by stants/,
  );
  expect(readFileSync(getPath("mine.ts"), "utf8")).toBe("export const mine = 1;");
});
