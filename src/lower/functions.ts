// Lowers calls of user functions. Most are inlined, so that the passes can optimize across them.
import { mayJump, neverFallsThrough } from "../checker/jumps.js";
import type { FunctionDefinition, Type } from "../checker/typed-tree.js";
import { bool } from "../ir/node.js";
import { not } from "../ir/operators.js";
import type { Span } from "../parser/diagnostic.js";
import { createEmitter, type Binding, type Context } from "./context.js";
import { lowerExpression } from "./expressions.js";
import { reserveInlineBudget } from "./inline-budget.js";
import { MergedValue } from "./merged-value.js";
import { callOutlinedFunction } from "./outlining.js";
import { callReadableFunction } from "./readable-functions.js";
import { emitSourceNote } from "./source-notes.js";
import { lowerStatements } from "./statements.js";
import { mapLeaves, UnsupportedFeatureError, type Value } from "./value.js";

/** Converts the returned value at each `return` statement. `type` is that of the converted value. */
export interface ReturnConversion {
  readonly type: Type;
  convertValue(value: Value): Value;
}

export function inlineFunction(
  caller: Context,
  { name, parameters, returnType: returns, body, span }: FunctionDefinition,
  args: readonly Binding[],
  conversion: ReturnConversion | undefined = returns && { type: returns, convertValue: (value) => value },
): Value | undefined {
  if (!body)
    throw new UnsupportedFeatureError("(it is declared but not defined, and external functions are not available)");
  const emitter = createEmitter(caller, span);
  const bindings = new Map(
    parameters.map((symbol, k) => {
      const value = mapLeaves(args[k].value, (leaf) => emitter.materialize(leaf, symbol.name));
      return [symbol, { value, isData: args[k].isData }];
    }),
  );
  const context: Context = { ...caller, bindings, localsAreData: args.every((arg) => arg.isData) };
  const [last, rest] = [body.at(-1), body.slice(0, -1)];
  if (
    conversion &&
    last?.kind === "return" &&
    !rest.some((statement) => mayJump(statement) || neverFallsThrough(statement))
  ) {
    lowerStatements(context, rest);
    emitSourceNote(context, last);
    return conversion.convertValue(lowerExpression(context, last.value!));
  }
  const result = conversion && new MergedValue(emitter, name, conversion.type);
  const isRunning = context.ir.declareScalar("running", bool(true));
  lowerStatements(context, body, {
    reachableFlag: isRunning,
    returnFlags: [isRunning],
    setResult: (value) => result!.set(conversion!.convertValue(value)),
  });
  if (result && !body.some(neverFallsThrough))
    emitter.emitFatalCheck(not(context.ir.read(isRunning)), `${name} ended without returning a value`);
  return result?.get();
}

export function callFunction(
  context: Context,
  definition: FunctionDefinition,
  args: readonly Binding[],
  span: Span,
): Value | undefined {
  if (context.isReadable) return callReadableFunction(context, definition, args, span);
  return reserveInlineBudget(definition, context.compilation.inlined)
    ? inlineFunction(context, definition, args)
    : callOutlinedFunction(context, definition, args, span);
}
