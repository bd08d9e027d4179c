// Compiling Stan text. Nothing here needs Node: includes come through `readFile`.
import { analyzeSource, type SourceOptions } from "../checker/index.js";
import type { TypedProgram } from "../checker/typed-tree.js";
import { createCodeGenerator, type OptimizerOptions } from "./generate-code.js";
import { linkProgram } from "./link-program.js";
import type { Diagnostic } from "../parser/diagnostic.js";
import { CompileError, withCompileErrors } from "../parser/format-diagnostic.js";
import type { Program } from "../runtime/model.js";

export interface CompileOptions extends SourceOptions, OptimizerOptions {}

export interface CompiledProgram extends Program {
  readonly warnings: readonly Diagnostic[];
  /** The text of each file by its path: the program first, then what it includes. */
  readonly sources: ReadonlyMap<string, string>;
}

export function checkOrThrow(
  source: string,
  options: SourceOptions,
): { program: TypedProgram; warnings: Diagnostic[] } {
  const { program, diagnostics } = analyzeSource(source, options);
  if (!program) throw new CompileError(diagnostics);
  return { program, warnings: diagnostics };
}

/** Throws a `CompileError` if the program has errors. */
export async function compile(source: string, options: CompileOptions = {}): Promise<CompiledProgram> {
  const { program, warnings } = checkOrThrow(source, options);
  const { sources } = program;
  const { optimise, disabledPasses } = options;
  const compiled = withCompileErrors(sources, () =>
    linkProgram(createCodeGenerator(program, { optimise, disabledPasses })),
  );
  // Code is generated in `bind`.
  return {
    ...compiled,
    bind: (...args) => withCompileErrors(sources, () => compiled.bind(...args)),
    warnings,
    sources,
  };
}
