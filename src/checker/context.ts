// The checker's state: the current block and function, and the names in scope.
import { throwDiagnostic, type Reporter } from "../parser/reporter.js";
import type { Word } from "../parser/syntax-tree.js";
import { KEYWORDS_ADDED_AFTER_2_17 } from "../parser/tokens.js";
import { suggestName } from "../support/suggest-name.js";
import type { DataOnlyRules } from "./data-only.js";
import type { Signature } from "./signature.js";
import type { BlockName, FunctionDefinition, Type, VariableSymbol } from "./typed-tree.js";

export interface UserFunction extends Signature {
  readonly definition: Omit<FunctionDefinition, "name"> & { name: string };
  /** The direct callees of the body: user functions, names of library functions, and "jacobian" for `jacobian +=`. */
  readonly calls: Set<UserFunction | string>;
  /** Whether it shadows a library function of the same name that was added after Stan 2.17. */
  replacesLibrary?: boolean;
}

/** The names of the library functions that `user` calls, directly or transitively. */
export function collectLibraryCalls(user: UserFunction): string[] {
  const callees = new Set<UserFunction | string>([user]);
  for (const callee of callees) if (typeof callee !== "string") callee.calls.forEach((next) => callees.add(next));
  return [...callees].filter((callee) => typeof callee === "string");
}

export interface Variable {
  readonly symbol: VariableSymbol;
  readonly role: "variable" | "function argument" | "loop variable";
}

export interface Context {
  readonly reporter: Reporter;
  readonly functions: ReadonlyMap<string, readonly UserFunction[]>;
  /** Variables cannot shadow each other, so one table suffices. `withScope` deletes a scope's names when it ends. */
  readonly variables: Map<string, Variable>;
  readonly dataOnly: DataOnlyRules;
  /** Checks that run after all function bodies have been checked. */
  readonly deferredChecks: (() => void)[];
  readonly nesting: { depth: number };

  readonly block: BlockName | "function";
  readonly enclosingFunction?: UserFunction;
  /** The names declared in this local scope; absent at the top level of a block whose variables are global. */
  readonly locals?: string[];
  readonly isInLoop?: boolean;
  readonly isInGlobalSize?: boolean;
}

/** Every later pass is recursive, so the checker limits the depth of the tree. */
export const MAX_NESTING_DEPTH = 1000;

export function withNestingLimit<T>(context: Context, { span }: Pick<Word, "span">, action: () => T): T {
  try {
    if (++context.nesting.depth > MAX_NESTING_DEPTH) {
      const message = `Operations and statements are nested more than ${MAX_NESTING_DEPTH} deep.`;
      throwDiagnostic(span, "too-deep", message, "Split this into several statements.");
    }
    return action();
  } finally {
    context.nesting.depth--;
  }
}

export function withScope<T>(context: Context, action: (inner: Context) => T): T {
  const locals: string[] = [];
  try {
    return action({ ...context, locals });
  } finally {
    for (const name of locals) context.variables.delete(name);
  }
}

const RESERVED_WORDS = new Set("auto export extern false repeat static struct then true typedef until var".split(" "));
const KEYWORD_NAMES = new Set(["lower", "upper", "offset", "multiplier", "jacobian", ...KEYWORDS_ADDED_AFTER_2_17]);

/** Validates the name of a new variable or function. */
export function checkNewName({ text, span }: Word, { reporter }: Context): void {
  const fix = "Choose another name.";
  if (RESERVED_WORDS.has(text)) throwDiagnostic(span, "reserved-name", `"${text}" is a reserved word.`, fix);
  if (text.endsWith("__")) throwDiagnostic(span, "reserved-name", 'Names that end in "__" are reserved.', fix);
  if (/_lup[dm]f$/.test(text)) {
    const densityFix = `Define a density as "${text.replace(/u(p.f)$/, "$1")}"; it can then be called as "${text}".`;
    throwDiagnostic(span, "reserved-name", 'Names that end in "_lupdf" or "_lupmf" are reserved.', densityFix);
  }
  if (KEYWORD_NAMES.has(text))
    reporter.reportWarning(span, "old-keyword-name", `"${text}" is now a keyword of Stan.`, fix);
}

export function declareVariable(name: Word, type: Type, role: Variable["role"], context: Context): VariableSymbol {
  const symbol = { name: name.text, type, block: context.block, span: name.span };
  context.reporter.catchDiagnostic(() => {
    const previousSpan = context.variables.get(name.text)?.symbol.span;
    if (previousSpan) {
      const location =
        previousSpan.path === name.span.path
          ? `line ${previousSpan.line}`
          : `line ${previousSpan.line} of ${previousSpan.path}`;
      throwDiagnostic(
        name.span,
        "duplicate-variable",
        `"${name.text}" is already declared, on ${location}.`,
        "Choose another name.",
      );
    }
    context.variables.set(name.text, { symbol, role });
    context.locals?.push(name.text);
    checkNewName(name, context);
  });
  return symbol;
}

/** Returns a fix that suggests the entry of `candidates` closest to `name`, if one is close enough. */
export function formatNameSuggestion(name: string, candidates: Iterable<string>): string | undefined {
  const suggestion = suggestName(name, candidates);
  return suggestion && `Did you mean "${suggestion}"?`;
}
