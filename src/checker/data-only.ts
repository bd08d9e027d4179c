// Checks that data-only parameters receive data. Stan lets a user function pass its own argument to a data-only
// parameter only if that argument has the `data` qualifier. We also accept an unqualified argument, and propagate the
// requirement to all call sites, transitively.
import type { Span } from "../parser/diagnostic.js";
import { throwDiagnostic, type Reporter } from "../parser/reporter.js";
import type { Context } from "./context.js";
import type { FormalParameter } from "./signature.js";
import type { Expression, VariableSymbol } from "./typed-tree.js";
import { containsOnlyInts } from "./types.js";
import { getSubexpressions } from "./visitor.js";

/** What a parameter of a user function receives: an expression, or the state of the solver that calls the function. */
type ArgumentSource = { readonly value: Expression } | { readonly solver: string; readonly span: Span };

/**
 * stanc treats an int variable or function result as data. An operator, conditional or index is data if its operands
 * are.
 */
function isIntData(expression: Expression): boolean {
  const { kind, type } = expression;
  return (
    containsOnlyInts(type) && (kind === "variable" || kind === "project" || (kind === "call" && !expression.isOperator))
  );
}

export class DataOnlyRules {
  private readonly arguments = new Map<
    VariableSymbol,
    { readonly hasDataQualifier: boolean; readonly sources: ArgumentSource[] }
  >();
  /** Unqualified arguments that must be data, each with a message that names the data-only parameter it reaches. */
  private readonly required = new Map<VariableSymbol, string>();

  addArgument(symbol: VariableSymbol, hasDataQualifier: boolean): void {
    this.arguments.set(symbol, { hasDataQualifier, sources: [] });
  }

  /**
   * Records that `parameter` receives `source`. Generated quantities are not differentiated, so all values there are
   * data.
   */
  recordArgument(parameter: FormalParameter, describe: () => string, source: ArgumentSource, { block }: Context): void {
    if (block === "generated quantities") return;
    if (parameter.dataOnly) this.requireData(source, `${describe()} must be data`);
    else if (parameter.symbol) this.arguments.get(parameter.symbol)!.sources.push(source);
  }

  /** Propagates each requirement to the call sites. `required` is the worklist, and grows during iteration. */
  propagateRequirements(reporter: Reporter): void {
    for (const [symbol, reason] of this.required) {
      reporter.recordSpan(symbol.span, "unmarked-data");
      const requirement = `The argument "${symbol.name}" on line ${symbol.span.line} must be data`;
      for (const source of this.arguments.get(symbol)!.sources)
        reporter.catchDiagnostic(() => this.requireData(source, requirement, reason));
    }
  }

  private requireData(source: ArgumentSource, requirement: string, reason?: string): void {
    const throwNotData = (span: Span, cause: string): never =>
      throwDiagnostic(
        span,
        "not-data",
        `${requirement}, but ${cause}.${reason ? `\n${reason}` : ""}`,
        "Pass a value made only of literals, data and transformed data.",
      );
    if ("solver" in source) return throwNotData(source.span, `"${source.solver}" passes its state there`);

    const checkIsData = (expression: Expression): void => {
      if (expression.kind === "project" && expression.base.kind === "tuple")
        return checkIsData(expression.base.elements[expression.elementIndex]);
      if (isIntData(expression)) return;
      if (expression.kind === "target") throwNotData(expression.span, "target() depends on parameters");
      if (expression.kind !== "variable") return getSubexpressions(expression).forEach(checkIsData);
      const { symbol, span } = expression;
      const argument = this.arguments.get(symbol);
      if (symbol.block === "data" || symbol.block === "transformed data" || argument?.hasDataQualifier) return;
      if (!argument) {
        const isLocal = symbol.block === "function" || symbol.block === "model";
        throwNotData(
          span,
          `"${symbol.name}" ${isLocal ? "is a local variable, which may depend" : "depends"} on parameters`,
        );
      }
      if (!this.required.has(symbol)) this.required.set(symbol, reason ?? `${requirement}, on line ${span.line}.`);
    };
    checkIsData(source.value);
  }
}
