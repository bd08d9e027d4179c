// Prints diagnostics under stanc's headings, by which clients recognise errors and count warnings.
import type { Diagnostic } from "../../../parser/diagnostic.js";
import { CompileError, formatExcerpt } from "../../../parser/format-diagnostic.js";

/** The codes of the parser's errors, by the phase that stanc names. */
const SYNTAX_ERROR_PHASES = [
  ["include", /^include-/],
  ["lexing", /^(stray-character|unclosed-)/],
  ["parsing", /^(syntax|missing-semicolon)$/],
] as const;

/** stanc counts columns from 0. */
function formatLocation({ path, line, column, endLine, endColumn }: Diagnostic): string {
  const end = `${endLine === line ? "" : `line ${endLine}, `}column ${endColumn - 1}`;
  return `'${path}', line ${line}, column ${column - 1} to ${end}`;
}

function formatHeading(diagnostic: Diagnostic): string {
  const { severity, code } = diagnostic;
  const location = formatLocation(diagnostic);
  if (severity === "warning") return `Warning in ${location}:`;
  const [phase] = SYNTAX_ERROR_PHASES.find(([, pattern]) => pattern.test(code)) ?? [];
  return phase ? `Syntax error in ${location}, ${phase} error:` : `Semantic error in ${location}:`;
}

const UNDEFINED_FUNCTION_FIX =
  "Give it a body in Stan. This is stants, which cannot call C++, even with --allow-undefined and a user header.";

function formatMessage(diagnostic: Diagnostic): string {
  const { code, message, sourceLine } = diagnostic;
  const fix = code === "undefined-function" ? UNDEFINED_FUNCTION_FIX : diagnostic.fix;
  const excerpt = sourceLine === undefined ? [] : formatExcerpt(diagnostic, sourceLine);
  return [formatHeading(diagnostic), ...excerpt, message, ...(fix ? [fix] : [])].join("\n");
}

export function printStancMessages(diagnostics: readonly Diagnostic[]): void {
  for (const diagnostic of diagnostics) console.error(formatMessage(diagnostic));
}

/** Resolves to false, after printing the errors, if `action` throws a `CompileError`. */
export async function withStancErrors(action: () => Promise<void>): Promise<boolean> {
  try {
    await action();
    return true;
  } catch (error) {
    if (!(error instanceof CompileError)) throw error;
    printStancMessages(error.diagnostics.filter(({ severity }) => severity === "error"));
    return false;
  }
}
