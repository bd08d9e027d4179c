// The compiler behind the code cache. A process that finds all its code in the cache loads no compiler.
import { createRequire } from "node:module";
import type { EmbeddedProgram } from "../../abi/embedded-program.js";
import type * as Compiler from "../../compiler/embedded-compiler.js";
import type { CodeGenerator } from "../../compiler/link-program.js";
import type { CodeCache } from "./code-cache.js";

/** Code is requested within synchronous calls, such as `logDensity`. So the compiler is an entry of the bundle. */
export function createCachedGenerator(
  program: EmbeddedProgram,
  cache: CodeCache,
  compilerEntry: string,
): CodeGenerator {
  let generator: CodeGenerator | undefined;
  const loadCompiler = (): typeof Compiler => createRequire(import.meta.url)(compilerEntry);
  const getGenerator = (): CodeGenerator => (generator ??= loadCompiler().createEmbeddedGenerator(program));
  return {
    get description() {
      return cache.getOrCompute(["description", program], () => getGenerator().description);
    },
    generateCode: (request) => cache.getOrCompute([request, program], () => getGenerator().generateCode(request)),
  };
}
