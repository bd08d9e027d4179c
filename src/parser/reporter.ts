// Collects diagnostics. An error is thrown as a `DiagnosticError`, and caught where checking can resume after the
// invalid construct.
import { getSourceLine, type Diagnostic, type Sources, type Span } from "./diagnostic.js";

export class DiagnosticError extends Error {
  constructor(
    readonly span: Span,
    readonly code: string,
    message: string,
    readonly fix?: string,
  ) {
    super(message);
  }
}

export function throwDiagnostic(span: Span, code: string, message: string, fix?: string): never {
  throw new DiagnosticError(span, code, message, fix);
}

export function createDiagnostic(
  sources: Sources,
  severity: Diagnostic["severity"],
  { span, code, message, fix }: Pick<DiagnosticError, "span" | "code" | "message" | "fix">,
): Diagnostic {
  const sourceLine = getSourceLine(sources, span);
  return { severity, code, message, ...span, ...(fix && { fix }), ...(sourceLine !== undefined && { sourceLine }) };
}

const MAX_ERROR_COUNT = 20;

export class Reporter {
  readonly diagnostics: Diagnostic[] = [];
  readonly sources = new Map<string, string>();
  /** Every span of each warning code, including repeats that are not reported. The formatter rewrites these spans. */
  readonly spansByCode = new Map<string, Set<Span>>();
  errorCount = 0;
  private lastError: DiagnosticError | undefined;

  recordSpan(span: Span, code: string): void {
    this.spansByCode.getOrInsert(code, new Set()).add(span);
  }

  /**
   * Reports only the first warning of each `code`, since a program in deprecated syntax would get one on every line.
   */
  reportWarning(span: Span, code: string, message: string, fix?: string): void {
    if (!this.spansByCode.has(code))
      this.diagnostics.push(createDiagnostic(this.sources, "warning", { span, code, message, fix }));
    this.recordSpan(span, code);
  }

  /**
   * Runs `action`, and records a `DiagnosticError` that it throws. After `MAX_ERROR_COUNT` errors, `action` is skipped.
   */
  catchDiagnostic<T>(action: () => T): T | undefined {
    if (this.errorCount >= MAX_ERROR_COUNT) return undefined;
    try {
      return action();
    } catch (error) {
      if (!(error instanceof DiagnosticError)) throw error;
      // The type in `vector[1.5] a, b;` is checked once for each name.
      if (error.span === this.lastError?.span && error.message === this.lastError.message) return undefined;
      this.lastError = error;
      if (++this.errorCount <= MAX_ERROR_COUNT) this.diagnostics.push(createDiagnostic(this.sources, "error", error));
      return undefined;
    }
  }
}
