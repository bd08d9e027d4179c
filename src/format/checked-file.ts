// The checker's results for a file, indexed by syntax tree node.
import { checkProgram } from "../checker/index.js";
import type { Expression, TypedProgram } from "../checker/typed-tree.js";
import { visitProgram } from "../checker/visitor.js";
import type { Span } from "../parser/diagnostic.js";
import { parseProgram } from "../parser/index.js";
import type { SourceOptions } from "../parser/lexer.js";
import { Reporter } from "../parser/reporter.js";
import type * as Syntax from "../parser/syntax-tree.js";
import { isInclude, type SourceFile } from "./source-file.js";

export class CheckedFile {
  private readonly values = new Map<Span, Expression[]>();

  constructor(
    readonly syntax: Syntax.Program,
    readonly typed: TypedProgram,
    private readonly spansByCode: Reporter["spansByCode"],
  ) {
    visitProgram(typed, { expression: (node) => this.values.getOrInsert(node.span, []).push(node) });
  }

  /** Whether the checker recorded `code`, such as "old-if-else", at exactly this node's span. */
  hasDiagnostic({ span }: Syntax.Located, code: string): boolean {
    return this.spansByCode.get(code)?.has(span) ?? false;
  }

  /** The typed expressions that have the node's span, in post-order: its own value, then any conversions of it. */
  getTypedExpressions({ span }: Syntax.Located): readonly Expression[] {
    return this.values.get(span) ?? [];
  }

  getTypedExpression(node: Syntax.Expression): Expression | undefined {
    return node.kind === "parentheses" ? this.getTypedExpression(node.operand) : this.getTypedExpressions(node)[0];
  }
}

/** Returns undefined if the file has errors, or is an include file that cannot be checked alone. */
export function checkSourceFile(
  file: SourceFile,
  contents: Syntax.FileContents | undefined,
  options: SourceOptions,
): CheckedFile | undefined {
  const reporter = new Reporter();
  const checked = reporter.catchDiagnostic(() => {
    let syntax: Syntax.Program;
    const isSelfContained = !file.trivia.flat().some(isInclude);
    if (isSelfContained && contents?.kind === "program") syntax = contents;
    else if (isSelfContained && contents?.kind === "definitions")
      syntax = { functions: { ...contents, span: contents.definitions[0].span }, blocks: [] };
    else syntax = parseProgram(file.text, { ...options, path: file.path }, reporter);
    return new CheckedFile(syntax, checkProgram(syntax, reporter), reporter.spansByCode);
  });
  return reporter.errorCount === 0 ? checked : undefined;
}
