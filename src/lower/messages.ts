// `print`, `reject` and `fatal_error`, which write containers as Stan does.
import type { Expression, Type } from "../checker/typed-tree.js";
import { bool, type Node } from "../ir/node.js";
import { gt } from "../ir/operators.js";
import type { Span } from "../parser/diagnostic.js";
import { createEmitter, type Context } from "./context.js";
import type { Emitter } from "./emitter.js";
import { lowerExpression } from "./expressions.js";
import { getSubtensor } from "./indexing.js";
import { getLeaves, mapLeaves, type Value } from "./value.js";

/** Appends one segment to the pending message. `segments` are the arguments of the heap's method that formats it. */
type SegmentAppender = (...segments: [segment: string | Node] | [value: Node, type: "int"]) => void;

function appendValue(emitter: Emitter, appendSegment: SegmentAppender, value: Value, type: Type): void {
  const isArray = type.kind === "array" || (type.kind !== "tuple" && getLeaves(value)[0].dims.length > 0);
  if (isArray) {
    appendSegment("[");
    emitter.ir.loop(getLeaves(value)[0].dims[0], (k) => {
      emitter.ir.branch(gt(k, 0), () => appendSegment(","));
      appendValue(
        emitter,
        appendSegment,
        mapLeaves(value, (leaf) => getSubtensor(emitter, leaf, k)),
        type.kind === "array" ? type.element : type,
      );
    });
    return appendSegment("]");
  }
  if (value.form === "tensor")
    return type.kind === "int" ? appendSegment(value.at(), "int") : appendSegment(value.at());
  value.parts.forEach((segment, k) => {
    appendSegment(k === 0 ? "(" : ",");
    appendValue(emitter, appendSegment, segment, type.kind === "tuple" ? type.elements[k] : type);
  });
  appendSegment(")");
}

export function lowerMessage(
  context: Context,
  kind: "print" | "reject" | "fatal_error",
  segments: readonly (string | Expression)[],
  span: Span,
): void {
  const emitter = createEmitter(context, span);
  const isPrint = kind === "print";
  const appendSegment: SegmentAppender = (...segments) => emitter.ir.emit({ op: "appendMessage", segments, isPrint });
  // All values are computed first, since computing one may itself print or fail.
  const values = segments.map(
    (segment) =>
      typeof segment !== "string" && mapLeaves(lowerExpression(context, segment), (leaf) => emitter.materialize(leaf)),
  );
  segments.forEach((segment, k) =>
    typeof segment === "string"
      ? appendSegment(segment)
      : appendValue(emitter, appendSegment, values[k] as Value, segment.type),
  );
  if (isPrint) emitter.ir.emit({ op: "appendMessage", segments: [], isPrint });
  else emitter[kind === "reject" ? "emitDomainCheck" : "emitFatalCheck"](bool(false));
}
