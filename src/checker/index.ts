// The front end: Stan source to a typed program, with its errors and warnings.
import type { Diagnostic } from "../parser/diagnostic.js";
import { parseProgram } from "../parser/index.js";
import { DEFAULT_SOURCE_PATH, type SourceOptions } from "../parser/lexer.js";
import { convertStackOverflow } from "../parser/limits.js";
import { Reporter } from "../parser/reporter.js";
import { BLOCK_NAMES, type Program } from "../parser/syntax-tree.js";
import { withScope, type Context, type UserFunction } from "./context.js";
import { DataOnlyRules } from "./data-only.js";
import { checkFunctions } from "./functions.js";
import { lintProgram } from "./lint/index.js";
import { checkStatements } from "./statements.js";
import type { BlockName, Statement, TypedProgram } from "./typed-tree.js";

export type { SourceOptions };

export interface AnalysisOptions extends SourceOptions {
  /** True accepts a function that is declared but never defined. A call of it cannot be compiled. */
  readonly allowUndefined?: boolean;
}

export interface Analysis {
  /** Undefined if there is an error. */
  readonly program: TypedProgram | undefined;
  readonly diagnostics: Diagnostic[];
}

export function checkProgram(syntax: Program, reporter: Reporter, allowUndefined = false): TypedProgram {
  const table = new Map<string, readonly UserFunction[]>();
  const context: Context = {
    reporter,
    functions: table,
    variables: new Map(),
    dataOnly: new DataOnlyRules(),
    deferredChecks: [],
    nesting: { depth: 0 },
    block: "function",
  };
  const functions = checkFunctions(syntax.functions?.definitions ?? [], table, context, allowUndefined);
  const blocks = {} as Record<BlockName, Statement[]>;
  for (const block of BLOCK_NAMES) {
    const body = syntax.blocks.find(({ name }) => name === block)?.body ?? [];
    const checkBody = (inner: Context): Statement[] => checkStatements(body, inner);
    blocks[block] = block === "model" ? withScope({ ...context, block }, checkBody) : checkBody({ ...context, block });
  }
  for (const check of context.deferredChecks) reporter.catchDiagnostic(check);
  context.dataOnly.propagateRequirements(reporter);
  return { functions, blocks, sources: reporter.sources };
}

/** Parses, checks and lints `source`. Errors in it are returned as diagnostics, never thrown. */
export function analyzeSource(source: string, options: AnalysisOptions = {}): Analysis {
  const reporter = new Reporter();
  const program = reporter.catchDiagnostic(() => {
    try {
      const checked = checkProgram(parseProgram(source, options, reporter), reporter, options.allowUndefined);
      if (reporter.errorCount === 0) reporter.diagnostics.push(...lintProgram(checked));
      return checked;
    } catch (error) {
      throw convertStackOverflow(error, options.path ?? DEFAULT_SOURCE_PATH);
    }
  });
  return { program: reporter.errorCount > 0 ? undefined : program, diagnostics: reporter.diagnostics };
}
