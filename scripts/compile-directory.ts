// Compiles every Stan program under some directories, and checks the modules with the settings that `tsc --init` writes:
//
//   npm run build && npx tsx scripts/compile-directory.ts DIRECTORY_OR_FILE...
//
// It exits with 1 if any fails. A program that needs `laplace_*` or an external function is counted as unsupported.
import { spawnSync } from "node:child_process";
import { mkdtempDisposableSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { emitModuleBody, NOCHECK_DIRECTIVE } from "../src/compiler/module/emit-module.js";
import { emitModuleForms } from "../src/compiler/module/module-forms.js";
import { checkOrThrow } from "../src/compiler/compile.js";
import { addFileReader } from "../src/platform/node/check.js";
import { CompileError } from "../src/parser/format-diagnostic.js";
import { compileWasmText } from "../src/runtime/wasm-loader.js";

const UNSUPPORTED_PATTERN = /does not support laplace_|declared but not defined/;
/** "The containing function or module body is too large for control flow analysis." */
const TOO_LARGE_CODE = "TS2563";
/** Characters of TypeScript in one check. Its syntax trees take a hundred times as many bytes. */
const MAX_BATCH_LENGTH = 5e6;
const ROOT = join(import.meta.dirname, "..");

const listPrograms = (path: string): string[] =>
  path.endsWith(".stan")
    ? [path]
    : readdirSync(path, { recursive: true, encoding: "utf8" })
        .filter((name) => name.endsWith(".stan"))
        .map((name) => join(path, name))
        .sort();

function compileModule(path: string): string {
  const { program } = checkOrThrow(readFileSync(path, "utf8"), addFileReader({ path }));
  // A large program's module would have no type annotations to check.
  const forms = emitModuleForms(program, { isTyped: true, maxStatementCount: Infinity });
  const text = emitModuleBody(program, forms, "ts");
  const wasmText = /, wasmText: ("(?:[^"\\]+|\\.)*")/.exec(text)?.[1];
  if (wasmText) compileWasmText(JSON.parse(wasmText));
  return text;
}

const compilerOptions = {
  strict: true,
  noUncheckedIndexedAccess: true,
  exactOptionalPropertyTypes: true,
  verbatimModuleSyntax: true,
  skipLibCheck: true,
  noEmit: true,
  module: "nodenext",
  target: "es2022",
  types: [],
};

/** The first type error of each module that has one, by its program's path. */
function findTypeErrors(modules: readonly { path: string; text: string }[]): [path: string, message: string][] {
  if (modules.length === 0) return [];
  // Inside this package, where "stants/runtime" names its build.
  using directory = mkdtempDisposableSync(join(ROOT, "dist", "modules-"));
  writeFileSync(join(directory.path, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  // A module that opts out of checking is checked all the same, as far as TypeScript can.
  const texts = modules.map(({ text }) => text.replace(NOCHECK_DIRECTIVE, ""));
  texts.forEach((text, k) => writeFileSync(join(directory.path, `${k}.ts`), text));
  const { stdout, stderr, status } = spawnSync(join(ROOT, "node_modules/.bin/tsc"), ["--pretty", "false"], {
    cwd: directory.path,
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  const errors = [...stdout.matchAll(/^(\d+)\.ts\((\d+),\d+\): error ((TS\d+).*)/gm)];
  if (status !== 0 && errors.length === 0) throw new Error(`tsc failed: ${stdout}${stderr}`);
  return modules.flatMap(({ path, text }, k) => {
    const error = errors.find(
      ([, file, , , code]) => +file === k && !(code === TOO_LARGE_CODE && text.includes(NOCHECK_DIRECTIVE)),
    );
    if (!error) return [];
    const [, , line, message] = error;
    return [[path, `${message}\n${texts[k].split("\n")[+line - 1].trim().slice(0, 200)}`]];
  });
}

const paths = process.argv.slice(2).flatMap(listPrograms);
const pending: { path: string; text: string }[] = [];
let [unsupportedCount, failureCount] = [0, 0];

function reportFailure(path: string, message: string): void {
  failureCount++;
  console.log(`${path}: ${message}`);
}

for (const [k, path] of paths.entries()) {
  try {
    pending.push({ path, text: compileModule(path) });
  } catch (error) {
    if (error instanceof CompileError && UNSUPPORTED_PATTERN.test(error.message)) unsupportedCount++;
    else reportFailure(path, (error as Error).stack!);
  }
  if (k === paths.length - 1 || pending.reduce((size, { text }) => size + text.length, 0) > MAX_BATCH_LENGTH)
    for (const [source, message] of findTypeErrors(pending.splice(0))) reportFailure(source, message);
}
console.log(
  `${paths.length - unsupportedCount - failureCount} passed, ${unsupportedCount} unsupported, ${failureCount} failed`,
);
process.exitCode = failureCount > 0 || paths.length === 0 ? 1 : 0;
