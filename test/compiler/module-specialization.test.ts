// Which code a compiled module runs: that of `compileFile`, a variant that it carries, or its general code.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { builtPackage } from "../../scripts/user-project.js";
import { createUserProject } from "../browser/project.js";

const project = createUserProject();
const getPath = (name: string) => join(project.directory, name);

const createData = (K: number) => ({ K, y: Array.from({ length: 20 }, (_, n) => Math.sin(n)) });
const ANY_SIZE = 15;

/** Prints, for each size, the text of the code that runs and a gradient. */
const createScript = (moduleName: string, options = {}) => `import program from "./${moduleName}";
  const results = [2, 3, ${ANY_SIZE}].map((K) => {
    const model = program.bind((${createData})(K), ${JSON.stringify(options)});
    const gradient = new Float64Array(K);
    return { lp: model.gradient(gradient.map((_, k) => k / 10), gradient), gradient: [...gradient], wasmText: model.serialized.wasmText };
  });
  console.log(JSON.stringify(results));`;

function runScript(source: string, { flags = [] as string[], env = {}, name = "script.mjs" } = {}) {
  writeFileSync(getPath(name), source);
  const options = {
    cwd: project.directory,
    encoding: "utf8",
    env: { XDG_CACHE_HOME: getPath("cache"), ...env },
  } as const;
  return JSON.parse(execFileSync(process.execPath, [...flags, name], { ...options, stdio: "pipe" }));
}

let specialized: any[];
let general: any[];

beforeAll(async () => {
  writeFileSync(getPath("prior.stan"), "b ~ normal(0, 2);");
  writeFileSync(
    getPath("lags.stan"),
    `data { int K; vector[20] y; } parameters { vector[K] b; }
    model {
      #include prior.stan
      for (n in K + 1 : 20) { real mean = 0; for (k in 1 : K) mean += b[k] * y[n - k]; y[n] ~ normal(mean, 1); }
    }`,
  );
  await builtPackage.writeModule(getPath("lags.stan"), getPath("plain.mjs"));
  writeFileSync(getPath("data.json"), JSON.stringify(createData(2)));
  const command = [join(import.meta.dirname, "../../dist/cli.js"), "compile", "lags.stan", "-o", "variant.mts"];
  execFileSync(process.execPath, [...command, "--data", "data.json"], { cwd: project.directory, stdio: "pipe" });
  writeFileSync(getPath("source.mjs"), `export default await (await import("stants")).compileFile("lags.stan");`);
  specialized = runScript(createScript("source.mjs"));
  general = runScript(createScript("plain.mjs", { specialize: false }));
  // A module needs neither file.
  for (const name of ["lags.stan", "prior.stan"]) rmSync(getPath(name));
});

const FORBID_COMPILER = `data:text/javascript,import { registerHooks } from "node:module";
  registerHooks({ load(url, context, next) { if (url.endsWith("module-compiler.js")) throw new Error(url); return next(url, context); } });`;

test("a module runs the code of compileFile, and loads no compiler once that is cached", () => {
  expect(() => runScript(`${createScript("plain.mjs")}`, { flags: ["--import", FORBID_COMPILER] })).toThrow(
    /module-compiler/,
  );
  const results = runScript(createScript("plain.mjs"));
  expect(results.slice(0, 2)).toEqual(specialized.slice(0, 2));
  expect(results[2]).toEqual(general[2]);
  expect(results[0].wasmText).not.toBe(general[0].wasmText);
  expect(readdirSync(getPath("cache/stants/code"))).toHaveLength(2);
  expect(runScript(createScript("plain.mjs"), { flags: ["--import", FORBID_COMPILER] })).toEqual(results);
  expect(runScript(createScript("plain.mjs"), { env: { STANTS_DISABLE_CODE_CACHE: "1" } })).toEqual(results);
});

test("a module gives the draws of compile, on workers too", () => {
  const source =
    "data { int J; vector[J] y; } parameters { real<lower=0> tau; vector[J] theta; } model { tau ~ normal(0, 5); theta ~ normal(0, tau); y ~ normal(theta, 10); }";
  writeFileSync(getPath("groups.stan"), source);
  const [expected, actual] = runScript(`import { compileFile, sample, writeModule } from "stants";
    await writeModule("groups.stan", "groups.mjs");
    const programs = [await compileFile("groups.stan"), (await import("./groups.mjs")).default];
    const options = { seed: 1, chains: 1, signal: new AbortController().signal };
    const fits = await Promise.all(programs.map((program) => sample(program.bind({ y: [3, -8, 12, 1, 5] }), options)));
    console.log(JSON.stringify(fits.map((fit) => [...fit.draws("tau")])));`);
  expect(actual).toEqual(expected);
});

test("Node's restrictions leave a module working", () => {
  const script = createScript("plain.mjs");
  for (const flag of ["--disallow-code-generation-from-strings", "--no-experimental-require-module"])
    expect(runScript(script, { flags: [flag] })).toEqual(general);
  expect(runScript(script, { flags: ["--permission", "--allow-fs-read=*"] })[0]).toEqual(specialized[0]);
});

test.each([
  ["a browser", { platform: "browser" }, "page.mjs"],
  ["Node", { platform: "node" }, "bundle.mjs"],
  ["Node as CommonJS", { platform: "node", format: "cjs" }, "bundle.cjs"],
] as const)(
  "a bundle for %s runs its variant on matching data, and the general code on others",
  async (_, options, name) => {
    const results = runScript(await project.bundle(createScript("variant.mts"), options), { name });
    expect(results[0].gradient).toEqual(specialized[0].gradient);
    expect(results[0].wasmText.length).not.toBe(general[0].wasmText.length);
    expect(results.slice(1)).toEqual(general.slice(1));
  },
);

test("a variant needs no compiler, and passes TypeScript's strict settings", () => {
  const script = createScript("variant.mts").replace("[2, 3, ", "[2, ");
  const env = { STANTS_DISABLE_CODE_CACHE: "1" };
  expect(runScript(script, { flags: ["--import", FORBID_COMPILER], env })[0].gradient).toEqual(specialized[0].gradient);
  expect(readFileSync(getPath("variant.mts"), "utf8")).toContain('values: {"K":2}');
  const flags = ["--strict", "--exactOptionalPropertyTypes", "--noEmit", "--skipLibCheck", "--module", "nodenext"];
  const tsc = join(import.meta.dirname, "../../node_modules/.bin/tsc");
  expect(execFileSync(tsc, [...flags, "variant.mts"], { cwd: project.directory, encoding: "utf8" })).toBe("");
});

test("data that do not match the program are refused, and no module is written", async () => {
  writeFileSync(getPath("size.stan"), "data { int K; } parameters { vector[K] b; }");
  await expect(builtPackage.writeModule(getPath("size.stan"), getPath("size.ts"), { dataSets: [{}] })).rejects.toThrow(
    builtPackage.DataError,
  );
  expect(readdirSync(project.directory)).not.toContain("size.ts");
});
