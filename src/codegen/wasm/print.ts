// `print` in WebAssembly, which calls out for each segment of a line. See `linkPrintImport` in the runtime.
import type { Node } from "../../ir/node.js";
import { control, type Bytes } from "./encoding.js";
import type { FunctionContext } from "./function-context.js";
import { getValueType } from "./scalar-operations.js";

/** The name of each import is the JSON of `segments`, with null in place of the value that it is passed. */
export function emitPrintSegment(context: FunctionContext, segments: readonly (string | Node)[]): Bytes {
  const values = segments.filter((segment) => typeof segment !== "string");
  const name = JSON.stringify(segments.map((segment) => (typeof segment === "string" ? segment : null)));
  const types = values.map(({ kind }) => getValueType(kind));
  return control.call(
    context.assembler.importFunction("print", name, types, []),
    ...values.map((node) => context.getValue(node)),
  );
}
