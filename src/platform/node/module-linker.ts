// Gives a compiled module the code that `compileFile` would run, from the code cache or else from the compiler.
import { readFileSync } from "node:fs";
import type { EmbeddedProgram } from "../../abi/embedded-program.js";
import { CodeLinker } from "../../compiler/link-program.js";
import { createCachedGenerator } from "./cached-generator.js";
import { CodeCache, getCacheDirectory } from "./code-cache.js";

const COMPILER_ENTRY = "./module-compiler.js";

export function createModuleLinker(program: EmbeddedProgram): CodeLinker {
  // The entry imports chunks whose names are hashes of their contents, so its text identifies the whole compiler.
  const compilerId = readFileSync(new URL(COMPILER_ENTRY, import.meta.url), "utf8");
  const cache = new CodeCache(getCacheDirectory(), compilerId);
  return new CodeLinker(createCachedGenerator(program, cache, COMPILER_ENTRY).generateCode);
}
