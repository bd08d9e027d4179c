// Calls of the user's functions in the readable form, where none is inlined.
import { dropsConstants, readsTarget } from "../checker/call-graph.js";
import type { FunctionDefinition, Type } from "../checker/typed-tree.js";
import { bool, isConstant } from "../ir/node.js";
import { createScalarVariable } from "../ir/statement.js";
import type { Span } from "../parser/diagnostic.js";
import type { Binding, Context } from "./context.js";
import { inlineFunction } from "./functions.js";
import { callOutlinedFunction, changesTarget, describeFunction } from "./outlining.js";
import { callScalarFunction, type ScalarArgument } from "./scalar-procedures.js";
import { asScalar, createScalar, type Value } from "./value.js";

const isScalarType = (type: Type | undefined): boolean => type?.kind === "int" || type?.kind === "real";

const isScalarFunction = (definition: FunctionDefinition): boolean =>
  [definition.returnType, ...definition.parameters.map(({ type }) => type)].every(isScalarType) &&
  !changesTarget(definition) &&
  !readsTarget(definition);

function callScalarUserFunction(context: Context, definition: FunctionDefinition, args: readonly Binding[]): Value {
  const resultKind = definition.returnType!.kind as "int" | "real";
  const { propto } = context;
  const scalarArguments = args.map(({ value, isData }, index): ScalarArgument => {
    const isActive = context.isDifferentiated && !isData && resultKind === "real";
    return { name: definition.parameters[index].name, value: asScalar(value), isActive };
  });
  const index = context.compilation.program.functions.indexOf(definition);
  const value = callScalarFunction(context.ir, context.compilation.procedureCache, {
    ...describeFunction(context, definition),
    key: JSON.stringify([index, propto.value, args.map(({ isData }) => isData)]),
    resultKind,
    args: isConstant(propto) ? scalarArguments : [...scalarArguments, { name: "propto", value: propto }],
    lowerBody(ir, parameters, isDifferentiated) {
      const target = createScalarVariable("target", "real");
      const flags = { propto: isConstant(propto) ? propto : parameters.at(-1)!, jacobian: bool(false) };
      const received = args.map(({ isData }, index) => ({ value: createScalar(parameters[index]), isData }));
      return asScalar(inlineFunction({ ...context, ...flags, ir, target, isDifferentiated }, definition, received)!);
    },
  });
  return createScalar(value);
}

export function callReadableFunction(
  context: Context,
  definition: FunctionDefinition,
  args: readonly Binding[],
  span: Span,
): Value | undefined {
  if (!definition.body) return inlineFunction(context, definition, args);
  // Calls share one procedure where `propto` and the arguments' status as data make no difference to it.
  if (!dropsConstants(definition)) {
    context = { ...context, propto: bool(false) };
    if (!context.isDifferentiated) args = args.map(({ value }) => ({ value, isData: true }));
  }
  return isScalarFunction(definition)
    ? callScalarUserFunction(context, definition, args)
    : callOutlinedFunction(context, definition, args, span);
}
