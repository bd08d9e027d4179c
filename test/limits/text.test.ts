// User-supplied text appears in generated code only as a string literal or a safe identifier.
import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { compileFile, writeModule } from "../../src/platform/node/compile.js";
import { createScratchDirectory } from "../scratch.js";
import { bind, computeGradient, computeOutputs } from "../stan.js";

const { directory, write } = createScratchDirectory();

const NAMES =
  `constructor prototype toString valueOf hasOwnProperty toJSON length class new this super function let const
  eval arguments await yield null undefined NaN Infinity Math Number Object Array Float64Array globalThis process require
  host heap library reals ints adjoints build program kernels defineProgram Data DrawName gradient logDensity evaluate
  captured prepareGradient propto q i mark count sum lgamma digamma chain`.split(/\s+/);
const joinNames = (createItem: (name: string, k: number) => string, separator = " ") =>
  NAMES.map(createItem).join(separator);
const total = (NAMES.length * (NAMES.length + 1)) / 2;
const valuesByName = Object.fromEntries(NAMES.map((name, k) => [name, k + 1]));
const density = `target += p * (${joinNames((name) => name, " + ")}) + lgamma(p + 1) * exp(p - 1);`;
const [value, derivative] = [total, total + 1 - 0.5772156649015329];

const programs = {
  data: `data { ${joinNames((name) => `real ${name};`)} } parameters { real p; } model { ${density} }`,
  locals: `parameters { real p; } model { ${joinNames((name, k) => `real ${name} = p > 0 ? ${k + 1} : p;`)} ${density} }`,
  outputs: `parameters { real p; } transformed parameters { ${joinNames((name, k) => `real ${name} = ${k + 1};`)} } model { ${density} }`,
  arguments: `functions { void f_lp(real p, ${joinNames((name) => `data real ${name}`, ", ")}) {
    if (p < 0) f_lp(-p, ${joinNames((name) => name, ", ")}); ${density} } }
    parameters { real p; } model { f_lp(p, ${joinNames((_, k) => `${k + 1}`, ", ")}); }`,
  functions: `functions { ${joinNames((name, k) => `real ${name}(real x, int n) { return n > 0 ? ${name}(x, n - 1) : ${k + 1} * x; }`)} }
    parameters { real p; } model { ${joinNames((name) => `target += ${name}(p, 1);`)} target += lgamma(p + 1) * exp(p - 1); }`,
};

test.each(Object.entries(programs))("JavaScript and generated identifiers as names of %s", async (kind, source) => {
  for (const kernels of [true, false]) {
    const model = await bind(source, kind === "data" ? valuesByName : {}, { kernels });
    const { lp, gradient } = computeGradient(model, [1]);
    expect(lp).toBeCloseTo(value, 10);
    expect(gradient[0]).toBeCloseTo(derivative, 10);
    if (kind === "outputs")
      expect(Object.entries(computeOutputs(model, [1]))).toEqual(Object.entries({ p: 1, ...valuesByName }));
  }
});

test("data that an object only inherits are missing", () =>
  expect(bind("data { real constructor; }", {})).rejects.toThrow(/constructor.* missing|missing.*constructor/));

const strings = [
  "`${1}` \\ \\n \\u0041 \\",
  "*/ // </script> <!--",
  "\u2028\u2029\t\0 日本 😀",
  "'); throw 1; ('",
  "$& $1",
];
const fileName = process.platform === "win32" ? "a`${1}'; b.stan" : "a`${1}*'\\\u2028; b.stan";
const writePrintingProgram = () => {
  write(fileName, `if (p > 0) reject(${strings.map((text) => `"${text}"`)});`);
  const prints = strings.map((text) => `profile("${text}") { print("${text}"); }`).join("\n");
  return write("main.stan", `parameters { real p; } model { ${prints}\n#include "${fileName}"\n}`);
};
const rejection = `${strings.join("")} (line 1 of ${fileName.split("\\").at(-1)})`;

test("strings and file names stay text", async () => {
  const lines: string[] = [];
  const model = (await compileFile(writePrintingProgram())).bind({}, { print: (line) => lines.push(line) });
  expect(() => model.logDensity([1])).toThrow(rejection);
  expect(lines).toEqual(strings);
});

test("the same names and strings work in a written module, which passes tsc", async () => {
  mkdirSync(join(directory, "node_modules"));
  symlinkSync(resolve("."), join(directory, "node_modules/stants"), "junction");
  write("package.json", '{ "type": "module" }');
  const kinds = Object.keys(programs);
  for (const [kind, source] of Object.entries(programs)) await writeModule(write(`${kind}.stan`, source));
  await writeModule(writePrintingProgram());
  const node = (...args: string[]) => execFileSync(process.execPath, args, { cwd: directory, encoding: "utf8" });
  const settings = "--strict --skipLibCheck --module nodenext --target es2022".split(" ");
  node(resolve("node_modules/.bin/tsc"), ...settings, "main.ts", ...kinds.map((kind) => `${kind}.ts`));

  const script = `const [densities, lines] = [[], []];
    for (const kind of ${JSON.stringify(kinds)}) {
      const { default: program } = await import(\`./\${kind}.js\`);
      densities.push(program.bind(kind === "data" ? ${JSON.stringify(valuesByName)} : {}, { kernels: false }).logDensity([1]));
    }
    const model = (await import("./main.js")).default.bind({}, { print: (line) => lines.push(line) });
    try { model.logDensity([1]); } catch ({ message }) { console.log(JSON.stringify({ densities, lines, message })); }`;
  const { densities, lines, message } = JSON.parse(node(write("run.js", script)));
  expect(densities).toEqual(kinds.map(() => expect.closeTo(value, 10)));
  expect([lines, message]).toEqual([strings, rejection]);
});
