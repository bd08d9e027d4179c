// Functions of scalars as procedures of their own, for the readable form. Arguments and results are passed as numbers.
//
// Where an argument has a derivative, the call goes to a second procedure, `f_gradient`. That returns the value and its
// partials at once, so the caller's reverse sweep needs no second call.
import { Builder } from "../ir/builder.js";
import { createPinned, type Node } from "../ir/node.js";
import { withPartials } from "../ir/operators.js";
import {
  createAccumulator,
  createScalarVariable,
  takesLocation,
  type Argument,
  type Procedure,
} from "../ir/statement.js";

export interface ScalarArgument {
  readonly name: string;
  readonly value: Node;
  /** Whether the caller needs the partial with respect to it. */
  readonly isActive?: boolean;
}

export interface ScalarFunction extends Pick<Procedure, "name" | "origin" | "description"> {
  /** Distinguishes the procedures that are generated for one name. */
  readonly key: string;
  readonly resultKind: "int" | "real";
  readonly args: readonly ScalarArgument[];
  /** Passed last, as `CALLER_LOCATION`, if the function has a check. */
  readonly location?: string;
  /** Emits the function's body, and returns its value. `parameters` correspond to `args`. */
  lowerBody(ir: Builder, parameters: readonly Node[], isDifferentiated: boolean): Node;
}

function getProcedure(procedures: Map<string, Procedure>, definition: ScalarFunction): Procedure {
  const { name, origin, description, resultKind, args } = definition;
  const key = JSON.stringify([name, definition.key, args.map(({ isActive }) => isActive === true)]);
  if (procedures.has(key)) return procedures.get(key)!;
  const parameters = args.map(({ name, value }) => createPinned(value.kind, name));
  const activeParameters = parameters.filter((_, index) => args[index].isActive);
  const isDifferentiated = activeParameters.length > 0;
  const result = resultKind === "real" ? createAccumulator("value") : createScalarVariable("value", "int");
  const procedure: Procedure = {
    ...(isDifferentiated ? { name: `${name}_gradient`, activeParameters } : { name }),
    origin,
    description,
    parameters,
    inputs: [],
    result,
    body: [],
  };
  // Recorded before its body is lowered, since it may call itself.
  procedures.set(key, procedure);
  const ir = new Builder();
  ir.increment(result, definition.lowerBody(ir, parameters, isDifferentiated));
  procedure.body = ir.finish();
  return procedure;
}

/** `procedures` caches those that the program has so far. */
export function callScalarFunction(ir: Builder, procedures: Map<string, Procedure>, definition: ScalarFunction): Node {
  const { name, resultKind, args, location } = definition;
  const procedure = getProcedure(procedures, definition);
  const activeArguments = args.filter(({ isActive }) => isActive);
  const result = createPinned(resultKind, /_lu?p[dm]f$/.test(name) ? "log_density" : `${name}_value`);
  const partials = activeArguments.map((arg) => createPinned("real", `d_${arg.name}`));
  const callArguments: Argument[] = args.map(({ value }) => value);
  if (location !== undefined && takesLocation(procedure)) callArguments.push({ form: "literal", literal: location });
  ir.emit({ op: "call", callee: { form: "procedure", procedure }, args: callArguments, result, partials });
  return withPartials(
    result,
    activeArguments.map(({ value }, index) => [value, partials[index]]),
  );
}
