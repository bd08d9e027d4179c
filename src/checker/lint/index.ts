// Lint warnings: for programs that are valid but probably incorrect.
import { getSpanFirstLine, type Diagnostic } from "../../parser/diagnostic.js";
import { createDiagnostic, type DiagnosticError } from "../../parser/reporter.js";
import type { Expression, TypedProgram } from "../typed-tree.js";
import { DataFlowAnalysis } from "./data-flow.js";
import { findMissingJacobians, findRescaledLikelihoods } from "./jacobians.js";
import { findNarrowPriors } from "./prior-support.js";

export type LintWarning = Pick<DiagnosticError, "span" | "code" | "message" | "fix">;
/** Returns the source text of an expression. */
export type ExpressionFormatter = (expression: Expression) => string;

const MAX_WARNINGS_PER_RULE = 10;
const MAX_QUOTE_LENGTH = 40;

/** The first `MAX_WARNINGS_PER_RULE` of `warnings`, with at most one for each span. */
function limitWarnings(warnings: Iterable<LintWarning>): LintWarning[] {
  const selected: LintWarning[] = [];
  for (const warning of warnings)
    if (!selected.some(({ span }) => span === warning.span) && selected.push(warning) === MAX_WARNINGS_PER_RULE) break;
  return selected;
}

export function lintProgram(program: TypedProgram): Diagnostic[] {
  const formatExpression: ExpressionFormatter = ({ span }) => {
    const text = getSpanFirstLine(program.sources, span);
    return span.endLine === span.line && text.length <= MAX_QUOTE_LENGTH
      ? text
      : `${text.slice(0, MAX_QUOTE_LENGTH)}...`;
  };
  const analysis = new DataFlowAnalysis(program);
  return [
    findNarrowPriors(analysis, formatExpression),
    findMissingJacobians(analysis, formatExpression),
    findRescaledLikelihoods(program, analysis, formatExpression),
  ]
    .flatMap(limitWarnings)
    .map((warnings) => createDiagnostic(program.sources, "warning", warnings));
}
