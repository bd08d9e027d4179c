// The tracer of an integrand, whose point is x and xc.
import { int, type Node } from "../../ir/node.js";
import type { Block } from "../../ir/statement.js";
import type { Storage } from "../value.js";
import { findSignals } from "./integrand-signals.js";
import { VariableDependence } from "./signals.js";
import { createTracerBody, extractComputation } from "./tracer.js";

/** The lowered integrand's arguments x and xc, and the memory of its input and output. */
export interface IntegrandFrame {
  readonly x: Node;
  readonly xc: Node;
  readonly input: Storage;
  readonly output: Storage;
}

/** Returns the tracer's body, which is undefined if the integrand has no signals, and whether the integrand is opaque. */
export function createIntegrandTracer(integrand: Block, frame: IntegrandFrame): { body?: Block; isOpaque: boolean } {
  const { x, xc } = frame;
  const computation = extractComputation(integrand);
  const dependence = new VariableDependence(computation, xc.op === "constant" ? [x] : [x, xc]);
  const { isOpaque } = dependence;
  const signalsByNode = findSignals(computation, x, dependence);
  if (signalsByNode.size === 0) return { isOpaque };
  return {
    body: createTracerBody(integrand, { signalsByNode }, { ...frame, pointLength: int(2) }, isOpaque),
    isOpaque,
  };
}
