// Puts each Stan statement as a comment above its code, in the readable form.
import type { FunctionDefinition, Statement } from "../checker/typed-tree.js";
import { formatSpan, type Sources, type Span } from "../parser/diagnostic.js";
import type { Context } from "./context.js";

/** Returns the span of `s`, or for a loop or a branch, the span up to its first inner statement. */
function getHeadingSpan(s: Statement): Span {
  const inner =
    s.kind === "if" ? s.thenBranch : s.kind === "for" || s.kind === "foreach" || s.kind === "while" ? s.body : s;
  const { path, line, column } = inner.span;
  return inner === s || path !== s.span.path ? s.span : { ...s.span, endLine: line, endColumn: column };
}

/** Emits a comment that is printed only if code follows it. */
export function emitOptionalNote({ ir, hasNotes }: Context, text: string): void {
  if (hasNotes) ir.emit({ op: "note", text, isOptional: true });
}

export function emitSourceNote(context: Context, s: Statement): void {
  if (context.hasNotes && s.kind !== "block")
    context.ir.emit({ op: "note", text: formatSpan(context.compilation.program.sources, getHeadingSpan(s)) });
}

/** The function's definition as far as the brace that opens its body. */
export const formatSignature = ({ span }: FunctionDefinition, sources: Sources): string =>
  formatSpan(sources, span).replace(/\s*\{.*/, "");
