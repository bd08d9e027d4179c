// Source spans and diagnostics.

/** A range of source text. `line` and `column` are 1-based, and `endColumn` is exclusive. */
export interface Span {
  readonly path: string;
  readonly line: number;
  readonly column: number;
  readonly endLine: number;
  readonly endColumn: number;
}

export interface Diagnostic extends Span {
  readonly severity: "error" | "warning";
  /** A stable identifier, such as "unknown-variable". */
  readonly code: string;
  readonly message: string;
  readonly fix?: string;
  /** The text of `line`, so that a diagnostic can be shown without its file. */
  readonly sourceLine?: string;
}

/** The text of the program and of each included file, keyed by `Span.path`. */
export type Sources = ReadonlyMap<string, string>;

/** The span from the start of `first` to the end of `last`, or `first` if they are in different files. */
export function joinSpans(first: Span, last: Span): Span {
  if (first.path !== last.path) return first;
  return { path: first.path, line: first.line, column: first.column, endLine: last.endLine, endColumn: last.endColumn };
}

/** The text of the line on which the span starts. */
export const getSourceLine = (sources: Sources, { path, line }: Span): string | undefined =>
  getSourceLines(sources, path)[line - 1];

/** The text of `span`, truncated at the end of its first line. */
export const getSpanFirstLine = (sources: Sources, span: Span): string =>
  (getSourceLine(sources, span) ?? "").slice(
    span.column - 1,
    span.endLine === span.line ? span.endColumn - 1 : undefined,
  );

const MAX_QUOTED_LENGTH = 300;
const linesBySources = new WeakMap<Sources, Map<string, string[]>>();

export function getSourceLines(sources: Sources, path: string): readonly string[] {
  if (!linesBySources.has(sources))
    linesBySources.set(sources, new Map(Array.from(sources, ([name, text]) => [name, text.split(/\r\n?|\n/)])));
  return linesBySources.get(sources)!.get(path) ?? [];
}

/**
 * The text of `span` on one line, truncated to `MAX_QUOTED_LENGTH`. Each run of whitespace or control characters
 * becomes one space.
 */
export function formatSpan(sources: Sources, { path, line, column, endLine, endColumn }: Span): string {
  const lines = getSourceLines(sources, path).slice(line - 1, Math.min(endLine, line + MAX_QUOTED_LENGTH));
  const segments = lines.map((text, index) =>
    text.slice(index === 0 ? column - 1 : 0, line + index === endLine ? endColumn - 1 : undefined),
  );
  const text = segments
    .join(" ")
    .replaceAll(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH).toWellFormed()} ...` : text;
}
