// Compiles the source that a compiled module or a built model carries.
import type { EmbeddedProgram } from "../abi/embedded-program.js";
import { withCompileErrors } from "../parser/format-diagnostic.js";
import { checkOrThrow } from "./compile.js";
import { createCodeGenerator } from "./generate-code.js";
import type { CodeGenerator } from "./link-program.js";

/** It reads no file. It and its members throw a `CompileError` if the program is invalid or unsupported. */
export function createEmbeddedGenerator({ sources, includePaths, includePathsOnly }: EmbeddedProgram): CodeGenerator {
  const [[path, source], ...includes] = sources;
  const textsByPath = new Map(includes);
  const readFile = (name: string): string | undefined => textsByPath.get(name);
  const { program } = checkOrThrow(source, { path, includePaths, includePathsOnly, readFile });
  const generator = createCodeGenerator(program);
  return {
    get description() {
      return withCompileErrors(program.sources, () => generator.description);
    },
    generateCode: (request) => withCompileErrors(program.sources, () => generator.generateCode(request)),
  };
}
