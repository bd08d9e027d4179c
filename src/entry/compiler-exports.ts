// The platform-independent exports that `stants` has in addition to those of `stants/runtime`.
export type { CompiledProgram, CompileOptions } from "../compiler/compile.js";
export type { CompileFunctionsOptions } from "../compiler/functions.js";
export type { Diagnostic } from "../parser/diagnostic.js";
export { CompileError, formatDiagnostic } from "../parser/format-diagnostic.js";
