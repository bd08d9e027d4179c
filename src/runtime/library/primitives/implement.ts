// Adapts functions of named arguments to the positional calling convention that `abi/primitives.ts` declares.
import {
  COMPOSITE_FIELDS,
  PRIMITIVES,
  type CompositeArgument,
  type CompositeKind,
  type DifferentiablePrimitiveName,
  type ParameterKind,
  type PrimitiveArguments,
  type PrimitiveName,
  type PrimitiveSignature,
} from "../../../abi/primitives.js";
import type { Heap } from "../../heap.js";

type RuntimeTypes = Record<"int" | "real" | "input" | "output", number> & { bool: boolean } & {
  [Kind in CompositeKind]: CompositeArgument<Kind>;
};
export type Arguments<Name extends PrimitiveName> = PrimitiveArguments<Name, RuntimeTypes>;
type HasTape<Name extends PrimitiveName> = (typeof PRIMITIVES)[Name] extends { hasTape: true } ? true : false;

export type AdjointArguments<Name extends PrimitiveName> = Arguments<Name> & {
  /** Returns true if the named input or output has adjoints. */
  readonly isActive: (parameter: keyof Arguments<Name>) => boolean;
} & (HasTape<Name> extends true ? { readonly tape: number } : unknown);

/** WebAssembly passes a bool as 0 or 1. */
type Values = readonly (number | boolean)[];

/** A function as generated code calls it. `exportName` exists only as a type, which `index.ts` checks. */
export type PrimitiveExport<ExportName extends string> = ((heap: Heap, ...values: Values) => number) & {
  readonly exportName?: ExportName;
};

type Accessor = (values: Values, offset: number) => unknown;

/**
 * Returns a class with a getter for each accessor. Constructing it copies nothing, whereas filling an object's fields
 * in a loop would cost a megamorphic store for each argument of each call.
 */
function defineView(accessors: Iterable<[string, Accessor]>): new (values: Values, offset: number) => object {
  class View {
    constructor(
      readonly _values: Values,
      readonly _offset: number,
    ) {}
  }
  for (const [name, access] of accessors)
    Object.defineProperty(View.prototype, name, {
      get(this: View): unknown {
        return access(this._values, this._offset);
      },
    });
  return View;
}

const isComposite = (kind: ParameterKind): kind is CompositeKind => kind in COMPOSITE_FIELDS;

function createAccessor(kind: ParameterKind, index: number): Accessor {
  if (kind === "bool") return (values) => Boolean(values[index]);
  if (!isComposite(kind)) return (values, offset) => values[offset + index];
  const View = defineView(COMPOSITE_FIELDS[kind].map((field, k) => [field, createAccessor("int", k)]));
  return (values) => new View(values, index);
}

function createAccessors({ parameters }: PrimitiveSignature): Map<string, Accessor> {
  const accessors = new Map<string, Accessor>();
  let index = 0;
  for (const [name, kind] of Object.entries(parameters)) {
    accessors.set(name, createAccessor(kind, index));
    index += isComposite(kind) ? COMPOSITE_FIELDS[kind].length : 1;
  }
  return accessors;
}

/* @__NO_SIDE_EFFECTS__ */
export function implementPrimitive<Name extends PrimitiveName>(
  name: Name,
  implementation: (heap: Heap, args: Arguments<Name>) => HasTape<Name> extends true ? number : void,
): PrimitiveExport<Name> {
  const View = defineView(createAccessors(PRIMITIVES[name]));
  return (heap, ...values) => implementation(heap, new View(values, 0) as Arguments<Name>) as number;
}

/* @__NO_SIDE_EFFECTS__ */
export function implementAdjoint<Name extends DifferentiablePrimitiveName>(
  name: Name,
  implementation: (heap: Heap, args: AdjointArguments<Name>) => void,
): PrimitiveExport<(typeof PRIMITIVES)[Name]["adjoint"]> {
  const signature: PrimitiveSignature = PRIMITIVES[name];
  const { parameters } = signature;
  const regionNames = Object.keys(parameters).filter((parameter) => /^(input|output)/.test(parameters[parameter]));
  const accessors = createAccessors(signature)
    .set("tape", (values) => values.at(-2))
    .set(
      "isActive",
      (values) => (parameter: string) => (Number(values.at(-1)) & (1 << regionNames.indexOf(parameter))) !== 0,
    );
  const View = defineView(accessors);
  return (heap, ...values) => (implementation(heap, new View(values, 0) as AdjointArguments<Name>), 0);
}
