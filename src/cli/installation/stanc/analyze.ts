// Runs the front end, with stanc's options and its additional warnings.
import { analyzeSource } from "../../../checker/index.js";
import { findPedanticWarnings, findUninitializedReads } from "../../../checker/lint/pedantic.js";
import type { Diagnostic } from "../../../parser/diagnostic.js";
import { CompileError } from "../../../parser/format-diagnostic.js";
import type { SourceOptions } from "../../../parser/lexer.js";
import { getFileStartSpan } from "../../../parser/limits.js";
import { createDiagnostic } from "../../../parser/reporter.js";
import { addFileReader } from "../../../platform/node/check.js";
import { describeProgram } from "./info.js";
import { getProgramLabel, type StancOptions } from "./options.js";

/** Plain JSON. */
export interface CheckedProgram {
  /** The text of each included file, by its path. */
  readonly includes: readonly (readonly [path: string, text: string])[];
  readonly warnings: readonly Diagnostic[];
  readonly info: object;
}

export const getSourceOptions = (options: StancOptions): SourceOptions =>
  addFileReader({ path: getProgramLabel(options), includePaths: options.includePaths, includePathsOnly: true });

/** Throws a `CompileError` if the program has errors. */
export function analyzeProgram(source: string, options: StancOptions): CheckedProgram {
  const allowUndefined = options["allow-undefined"];
  const { program, diagnostics } = analyzeSource(source, { ...getSourceOptions(options), allowUndefined });
  if (!program) throw new CompileError(diagnostics);
  const { functions, blocks, sources } = program;
  const isEmpty = functions.length === 0 && Object.values(blocks).every(({ length }) => length === 0);
  const warnings = [
    ...(isEmpty
      ? [{ span: getFileStartSpan(getProgramLabel(options)), code: "empty", message: "Empty model detected." }]
      : []),
    ...(options["warn-pedantic"] ? findPedanticWarnings(program) : []),
    ...(options["warn-pedantic"] || options["warn-uninitialized"] ? findUninitializedReads(program) : []),
  ].map((warning) => createDiagnostic(sources, "warning", warning));
  return { includes: [...sources].slice(1), warnings: [...diagnostics, ...warnings], info: describeProgram(program) };
}
