// Compiles the sampler's inner loops from TypeScript to WebAssembly, and writes each as a module of the runtime.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { encodeWasmText } from "../src/codegen/wasm/text-encoding.js";
import { formatInputList, isCurrent } from "./assemblyscript/staleness.js";

/** Each is written to engine.generated.ts in its parent directory. */
const ENTRIES = [
  "src/inference/mcmc/kernels/wasm/index.ts",
  "src/inference/mcmc/reparameterization/conditional/wasm/interpreter.ts",
];
const OPTIONS = [
  ...["--optimizeLevel", "3", "--shrinkLevel", "1", "--enable", "simd"],
  // Nothing is ever freed. Without `abort`, a failed check traps.
  ...["--runtime", "stub", "--importMemory", "--use", "abort="],
];
const UNCHECKED_OPTIONS = ["--uncheckedBehavior", "always", "--noAssert"];
const CHECKED_OPTIONS = ["--uncheckedBehavior", "never"];

/**
 * AssemblyScript needs no declarations of its built-ins, and its imports have no `type` and no extension. Its own `exp`
 * and `log` bring tables larger than the module. A `StaticArray` reference is the address of its first element.
 */
const translateToAssemblyScript = (source: string): string =>
  source
    .replace(/^import .*\/(portable|built-ins)\.js";/gm, "")
    .replaceAll("import type ", "import ")
    .replaceAll('.js";', '";')
    .replace(/Math\.(exp|log)\b/g, "JSMath.$1")
    .replaceAll("Float64Array", "StaticArray<f64>");

async function compileEntry(entry: string, hasBoundsChecks: boolean): Promise<void> {
  // vitest.config.ts resolves imports of the unchecked output to the checked one.
  const [suffix, checkOptions] = hasBoundsChecks ? [".checked", CHECKED_OPTIONS] : ["", UNCHECKED_OPTIONS];
  const outputPath = join(entry, `../../engine${suffix}.generated.ts`);
  if (isCurrent(outputPath)) return;
  const { default: asc } = await import("assemblyscript/asc");
  const inputs = ["scripts/sampler-engine.ts", "src/codegen/wasm/text-encoding.ts"];
  const { error, stderr } = await asc.main([entry, "--outFile", outputPath, ...OPTIONS, ...checkOptions], {
    readFile(path) {
      if (!path.endsWith(".ts") || !existsSync(path)) return null;
      inputs.push(path);
      return translateToAssemblyScript(readFileSync(path, "utf8"));
    },
    writeFile(path, bytes) {
      writeFileSync(
        path,
        `${formatInputList(inputs)}export const ENGINE: string = ${JSON.stringify(encodeWasmText(bytes as Uint8Array))};\n`,
      );
    },
  });
  if (error) throw new Error(`${entry} does not compile.\n${stderr}`);
}

export async function compileSamplerEngine({ hasBoundsChecks = false } = {}): Promise<void> {
  for (const entry of ENTRIES) await compileEntry(entry, hasBoundsChecks);
}
