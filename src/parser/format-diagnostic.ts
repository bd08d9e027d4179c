// Formats diagnostics as text, and wraps them in `CompileError`.
import { eastAsianWidth } from "get-east-asian-width";
import { StantsError } from "../support/errors.js";
import type { Diagnostic, Sources, Span } from "./diagnostic.js";
import { convertStackOverflow } from "./limits.js";
import { DiagnosticError, createDiagnostic } from "./reporter.js";

/** Maximum number of characters shown on each side of the start of the span. */
const MAX_EXCERPT_RADIUS = 100;

/** Expands tabs, to keep the caret aligned, and replaces control characters, which a terminal would interpret. */
const sanitizeText = (text: string): string => text.replaceAll("\t", "    ").replace(/\p{Cc}/gu, "\ufffd");

function getDisplayWidth(text: string): number {
  let width = 0;
  for (const character of text.replace(/[\p{Mn}\p{Me}\p{Cf}]/gu, ""))
    width += eastAsianWidth(character.codePointAt(0)!);
  return width;
}

export function formatExcerpt({ line, column, endLine, endColumn }: Span, text: string): string[] {
  const start = column - 1;
  const [from, to] = [Math.max(0, start - MAX_EXCERPT_RADIUS), start + MAX_EXCERPT_RADIUS];
  const before = (from > 0 ? "..." : "") + sanitizeText(text.slice(from, start));
  const highlighted = sanitizeText(text.slice(start, endLine === line ? Math.min(endColumn - 1, to) : to));
  const rest = sanitizeText(text.slice(start, to)) + (to < text.length ? "..." : "");
  const caret = " ".repeat(getDisplayWidth(before)) + "^".repeat(Math.max(1, getDisplayWidth(highlighted)));
  return [`  ${line} | ${before}${rest}`, `  ${" ".repeat(String(line).length)} | ${caret}`];
}

/** Formats the location, message and code; the source line with a caret; the remaining message lines; and the fix. */
export function formatDiagnostic(diagnostic: Diagnostic): string {
  const { path, line, column, severity, code, message, fix, sourceLine } = diagnostic;
  const [headline, ...details] = message.split("\n");
  return [
    `${path}:${line}:${column}: ${severity}: ${headline} [${code}]`,
    ...(sourceLine === undefined ? [] : formatExcerpt(diagnostic, sourceLine)),
    ...details.map((detail) => `  ${detail}`),
    ...(fix ? [`  fix: ${fix}`] : []),
  ].join("\n");
}

/** Thrown when a program cannot be compiled. `message` contains the errors; `diagnostics` also has the warnings. */
export class CompileError extends StantsError {
  override name = "CompileError";

  constructor(readonly diagnostics: readonly Diagnostic[]) {
    const errors = diagnostics.filter(({ severity }) => severity === "error");
    super(errors.map(formatDiagnostic).join("\n\n"));
  }

  /** Creates an error at `span` of a checked program. `sources` supplies the excerpt. */
  static fromSpan(sources: Sources, span: Span, code: string, message: string, fix?: string): CompileError {
    return new CompileError([createDiagnostic(sources, "error", { span, code, message, fix })]);
  }
}

/** Converts a `DiagnosticError` or a stack overflow to a `CompileError`, and returns any other `error` unchanged. */
export function toCompileError(error: unknown, sources: Sources): unknown {
  const [path] = sources.keys();
  const cause = convertStackOverflow(error, path);
  return cause instanceof DiagnosticError ? new CompileError([createDiagnostic(sources, "error", cause)]) : cause;
}

export function withCompileErrors<T>(sources: Sources, pass: () => T): T {
  try {
    return pass();
  } catch (error) {
    throw toCompileError(error, sources);
  }
}
