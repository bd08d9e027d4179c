// Bundles the package into dist/. One bundle loads several times faster than its hundreds of modules.
import { hash } from "node:crypto";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { build, type BuildOptions } from "esbuild";
import { compileLinkedLibraries } from "./assemblyscript/linked-libraries.js";
import { buildBrowser } from "./browser.js";
import { writeLicenses } from "./licenses.js";
import { liftFormulas } from "./lift-formulas.js";
import { liftKernels } from "./lift-kernels.js";
import { compileSamplerEngine } from "./sampler-engine.js";
import { appendMissingExports } from "./unversioned-imports.js";

liftFormulas();
liftKernels();
await compileSamplerEngine();
await compileLinkedLibraries();
rmSync("dist", { recursive: true, force: true });
const nodeOptions = {
  bundle: true,
  platform: "node",
  target: "node26",
  // A package's CommonJS build can neither be trimmed nor, if it calls require, be run as a module.
  mainFields: ["module", "main"],
  external: ["ts-morph", "prettier"],
  metafile: true,
  logLevel: "warning",
} satisfies BuildOptions;
// The command is one script, so that its bytecode can be cached: see src/platform/node/cached-script.ts.
const command = await build({
  ...nodeOptions,
  entryPoints: ["src/entry/command.ts"],
  format: "cjs",
  supported: { "dynamic-import": false },
  define: { "import.meta": "importMeta" },
  banner: { js: "(function (module, require, importMeta) {" },
  footer: { js: "})" },
  write: false,
});
// V8 takes two bytes for each character of a script that is not Latin-1. esbuild leaves such characters in comments and
// regular expressions, where an escape has the same meaning.
const commandScript = command.outputFiles[0].text.replace(
  /[\u0080-\uffff]/g,
  (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
);
mkdirSync("dist");
writeFileSync("dist/command.cjs", commandScript);
const splitOptions = { ...nodeOptions, outdir: "dist", splitting: true, format: "esm" } satisfies BuildOptions;
// The library is bundled apart from the tools, whose many lazy imports would split it into a hundred files to load.
const library = await build({
  ...splitOptions,
  entryPoints: {
    index: "src/entry/index.ts",
    runtime: "src/entry/runtime.ts",
    library: "src/runtime/library/index.ts",
    "module-linker": "src/entry/module-linker.ts",
    "module-compiler": "src/entry/embedded-compiler.ts",
    worker: "src/entry/worker.ts",
  },
});
const tools = await build({
  ...splitOptions,
  entryPoints: {
    cli: "src/entry/cli.ts",
    cmdstan: "src/entry/cmdstan.ts",
    "embedded-compiler": "src/entry/embedded-compiler.ts",
    prettier: "src/entry/prettier.ts",
  },
  define: { COMMAND_DIGEST: JSON.stringify(hash("sha256", commandScript).slice(0, 16)) },
});
// The script that every HTML report embeds.
const report = await build({
  entryPoints: { "report-page": "src/report/page/main.ts" },
  outdir: "dist",
  bundle: true,
  minify: true,
  banner: { js: "/*! With Observable Plot (© Observable, Inc.) and D3 (© Mike Bostock), under the ISC licence. */" },
  metafile: true,
  logLevel: "warning",
});
const browser = await buildBrowser();
writeLicenses("dist", [command.metafile, library.metafile, tools.metafile, report.metafile, browser]);
appendMissingExports("dist/library.js", library.metafile.outputs["dist/library.js"].exports);
appendMissingExports("dist/browser/library.js", browser.outputs["dist/browser/library.js"].exports);
