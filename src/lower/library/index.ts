// Finds the lowering of a library function.
import { isComplex } from "../../checker/types.js";
import { UnsupportedFeatureError, type Value } from "../value.js";
import { broadcastScalarFunction } from "./broadcast.js";
import type { LibraryCall, LowererTable } from "./call.js";
import { COMPLEX_LOWERERS, GENERAL_LOWERERS } from "./tables.js";

export function lowerLibraryCall(call: LibraryCall): Value {
  const isComplexCall = [call.type, ...call.typedArgs.map(({ type }) => type)].some((type) => isComplex(type));
  const lowerFrom = (table: LowererTable): Value | undefined =>
    Object.hasOwn(table, call.name) ? table[call.name](call) : undefined;
  const value =
    (isComplexCall ? lowerFrom(COMPLEX_LOWERERS) : undefined) ??
    lowerFrom(GENERAL_LOWERERS) ??
    broadcastScalarFunction(call);
  if (!value) throw new UnsupportedFeatureError();
  return value;
}
