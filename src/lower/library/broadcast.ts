// Applies scalar functions to containers: elementwise, summed for a density, or with one draw for each element.
import { getInnermostType } from "../../checker/types.js";
import type { Node } from "../../ir/node.js";
import { convertKind, exp } from "../../ir/operators.js";
import { toOneBased, type Emitter } from "../emitter.js";
import { applyFormula } from "../formulas/call.js";
import { emitRandomDraw, resolveScalarFunction } from "../formulas/inline.js";
import {
  asTensor,
  createScalar,
  createTensor,
  SCALAR_SHAPE,
  type ElementKind,
  type Shape,
  type Tensor,
  type Value,
} from "../value.js";
import type { LibraryCall } from "./call.js";

/** Returns the common shape of the containers in `args`, and checks that they match. Scalars are broadcast. */
export function getBroadcastShape(emitter: Emitter, args: readonly Shape[]): Shape {
  const first = args.findIndex(({ dims }) => dims.length > 0);
  if (first < 0) return SCALAR_SHAPE;
  args.forEach(
    (arg, k) => k > first && emitter.checkSameShape(`argument ${k + 1}`, arg, `argument ${first + 1}`, args[first]),
  );
  return { dims: args[first].dims, isMatrix: args.some(({ isMatrix }) => isMatrix) };
}

/** The element of a container, or the scalar itself. */
export const getBroadcastElement = (arg: Tensor, ...indices: Node[]): Node =>
  arg.dims.length > 0 ? arg.at(...indices) : arg.at();

export const getResultKind = ({ type }: LibraryCall): ElementKind =>
  getInnermostType(type).kind === "int" ? "int" : "real";

/** Returns the tensor of `apply` over the corresponding elements of the call's arguments. */
export function applyElementwise(call: LibraryCall, apply: (elements: Node[], indices: Node[]) => Node): Tensor {
  const args = call.args.map(asTensor);
  const kind = getResultKind(call);
  const at = (...indices: Node[]): Node =>
    convertKind(
      apply(
        args.map((arg) => getBroadcastElement(arg, ...indices)),
        indices,
      ),
      kind,
    );
  return createTensor(kind, getBroadcastShape(call.emitter, args), at);
}

/** Lowers `call` by broadcasting the library's scalar function of that name, if there is one. */
export function broadcastScalarFunction(call: LibraryCall): Value | undefined {
  const { emitter, lowerSummand } = call;
  const isCdf = call.name.endsWith("_cdf");
  const name = resolveScalarFunction(isCdf ? call.name.replace(/cdf$/, "lcdf") : call.name, call.args.length);
  if (!name) return undefined;
  if (call.name.endsWith("_rng"))
    return emitter.materialize(applyElementwise(call, (elements) => emitRandomDraw(emitter, name, elements)));
  const isDensity = /_lp[dm]f$/.test(call.name);
  const isData = call.typedArgs.map((arg) => arg.isData);
  const values = applyElementwise(call, (elements, indices) => {
    const elementIndices = call.args.map((arg) => (asTensor(arg).dims.length > 0 ? toOneBased(indices) : undefined));
    return applyFormula(emitter, name, elements, {
      elementIndices,
      isData,
      lowerSummand: isDensity ? lowerSummand : undefined,
    });
  });
  if (call.type.kind !== "real") return values;
  const total = emitter.emitSum(values, values.at);
  return createScalar(isCdf ? exp(total) : total);
}
