// Lowers calls of library functions and user functions.
import { getCalleeName } from "../checker/tree-queries.js";
import type { Call, Callee, Type } from "../checker/typed-tree.js";
import { bool, real } from "../ir/node.js";
import { select } from "../ir/operators.js";
import type { Span } from "../parser/diagnostic.js";
import { CompileError } from "../parser/format-diagnostic.js";
import { createEmitter, type Binding, type Context } from "./context.js";
import { isData, lowerExpression } from "./expressions.js";
import { callFunction } from "./functions.js";
import { lowerLibraryCall } from "./library/index.js";
import { evaluateIfScalar, mapLeaves, UnsupportedFeatureError, type Value } from "./value.js";

export interface TypedArgument extends Binding {
  readonly type: Type;
}

export function lowerArguments(context: Context, { args }: Call): TypedArgument[] {
  return args.map((arg) => ({ value: lowerExpression(context, arg), isData: isData(context, arg), type: arg.type }));
}

/** Runs `lower`, and converts an `UnsupportedFeatureError` into a diagnostic about `subject` at `span`. */
export function reportUnsupported<T>(context: Context, span: Span, subject: string, lower: () => T): T {
  try {
    return lower();
  } catch (error) {
    if (!(error instanceof UnsupportedFeatureError)) throw error;
    const message = `stants does not support ${[subject, error.message].join(" ").trim()} yet.`;
    throw CompileError.fromSpan(context.compilation.program.sources, span, "unsupported", message);
  }
}

/** Lowers a call of `callee`. `type` is the result type, or undefined for a void function. */
export function applyCallee(
  context: Context,
  callee: Callee,
  args: readonly TypedArgument[],
  span: Span,
  type: Type | undefined,
  functionArgument?: Callee,
): Value | undefined {
  const isNormalised = /_lp[dm]f$/.test(getCalleeName(callee)) && !callee.isUnnormalized;
  if (isNormalised) context = { ...context, propto: bool(false) };
  // A function argument is inlined, since quadrature analyzes its body and a sharded gradient slices its work.
  if (functionArgument) context = { ...context, isReadable: false };
  return reportUnsupported(context, span, getCalleeName(callee), () => {
    if (callee.kind === "user") return callFunction(context, callee.definition, args, span);
    const result = lowerLibraryCall({
      context,
      span,
      emitter: createEmitter(context, span).withFunctionName(callee.name),
      name: callee.name,
      args: args.map(({ value }) => value),
      typedArgs: args,
      type: type!,
      functionArgument,
      lowerSummand(value, argumentIndices) {
        if (argumentIndices.some((argumentIndex) => !args[argumentIndex].isData)) return value();
        return context.propto === bool(true) ? real(0) : select(context.propto, 0, value());
      },
    });
    return mapLeaves(result, evaluateIfScalar);
  });
}

export function lowerCall(context: Context, call: Call, span: Span, type: Type | undefined): Value | undefined {
  return applyCallee(context, call.callee, lowerArguments(context, call), span, type, call.functionArgument);
}
