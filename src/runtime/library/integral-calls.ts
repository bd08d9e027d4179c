// Computes an integral whose arguments are on the heap, and its derivative, which uses the same nodes as the value.
//
// The integrand returns a factor and an exponent, and so does the integral. The integral's exponent is only a scale:
// the entire derivative passes through the factor.
import { Integral, integrate, type CompiledForms } from "../../math/quadrature/integrate.js";
import type { IntegrandForm } from "../../support/numerics/signals.js";
import type { Heap } from "../heap.js";
import type { Callback } from "./callback.js";
import { CompiledIntegrand } from "./compiled-integrand.js";
import type { AdjointArguments, Arguments } from "./primitives/implement.js";

const [valueOnly, withNodes] = [new Integral(), new Integral(true)];

/** The tape holds the node count, the breakpoint count, the nodes and the breakpoints. */
const TAPE_HEADER_LENGTH = 2;
/** A node is x, xc and a weight. */
const NODE_LENGTH = 3;

/** Returns the address of the tape. */
export function computeIntegral(
  heap: Heap,
  args: Arguments<"integrate1d">,
  createLocator?: CompiledForms["createLocator"],
): number {
  const { result, lower, upper, relativeTolerance, absoluteTolerance } = args;
  const { reals } = heap;
  const integrand = new CompiledIntegrand(heap, args.integrand);
  const integral = integrate(
    integrand.evaluatePoint,
    reals[lower],
    reals[upper],
    relativeTolerance,
    absoluteTolerance,
    integrand.callback.isDifferentiated ? withNodes : valueOnly,
    args.form as IntegrandForm,
    { batch: integrand.capacity > 1 ? integrand : undefined, createLocator },
  );
  reals[result] = integral.factor;
  reals[result + 1] = integral.exponent;
  const { nodes, nodeCount, breakpoints } = integral;
  const tape = heap.allocate(TAPE_HEADER_LENGTH + NODE_LENGTH * nodeCount + breakpoints.length);
  reals[tape] = nodeCount;
  reals[tape + 1] = breakpoints.length;
  let address = tape + TAPE_HEADER_LENGTH;
  for (let k = 0; k < NODE_LENGTH * nodeCount; k++) reals[address++] = nodes[k];
  for (let k = 0; k < breakpoints.length; k++) reals[address++] = breakpoints[k];
  return tape;
}

/** Where the integrand is zero, a non-finite derivative comes from 0 * infinity, and counts as zero. */
function pullBackAtZero({ adjoints }: Heap, callback: Callback): void {
  const { parameters, parameterCount } = callback;
  const previous = adjoints.slice(parameters, parameters + parameterCount);
  callback.pullback();
  previous.forEach((value, k) => Number.isFinite(adjoints[parameters + k]) || (adjoints[parameters + k] = value));
}

/** Adds the derivatives at `count` nodes from the address `first`. `result` is the address of the integral. */
function pullBackNodes(heap: Heap, integrand: CompiledIntegrand, result: number, first: number, count: number): void {
  const { reals, adjoints } = heap;
  const { callback, capacity } = integrand;
  for (let k = 0, node = first; k < count; k++, node += NODE_LENGTH)
    integrand.setPoint(k, reals[node], reals[node + 1]);
  integrand.evaluateBatch(count);
  let hasZero = false;
  for (let k = 0, output = callback.output; k < count; k++, output++) {
    const scale = adjoints[result] * Math.exp(reals[output + capacity] - reals[result + 1]);
    const seed = reals[first + NODE_LENGTH * k + 2] * scale;
    adjoints[output] = seed;
    adjoints[output + capacity] = seed * reals[output];
    hasZero ||= seed === 0 || reals[output] === 0;
  }
  if (!hasZero) callback.pullback();
  else if (count > 1)
    for (let k = 0; k < count; k++) pullBackNodes(heap, integrand, result, first + NODE_LENGTH * k, 1);
  else if (adjoints[callback.output] !== 0) pullBackAtZero(heap, callback);
}

/** `addStepDerivatives` adds to the parameters' adjoints the terms of steps that they move. */
export function backpropagateIntegral(
  heap: Heap,
  args: AdjointArguments<"integrate1d">,
  addStepDerivatives?: (integrand: CompiledIntegrand, breakpoints: Float64Array) => void,
): void {
  const { result, tape } = args;
  const { reals, adjoints, top } = heap;
  if (adjoints[result] === 0) return;
  const integrand = new CompiledIntegrand(heap, args.integrand);
  const { callback, capacity } = integrand;
  if (callback.parameterCount > 0) {
    const [nodeCount, firstNode] = [reals[tape], tape + TAPE_HEADER_LENGTH];
    for (let k = 0; k < nodeCount; k += capacity)
      pullBackNodes(heap, integrand, result, firstNode + NODE_LENGTH * k, Math.min(capacity, nodeCount - k));
    const firstBreakpoint = firstNode + NODE_LENGTH * nodeCount;
    if (reals[tape + 1] > 0)
      addStepDerivatives?.(integrand, reals.subarray(firstBreakpoint, firstBreakpoint + reals[tape + 1]));
  }
  for (const name of ["lower", "upper"] as const) {
    const limit = args[name];
    if (!args.isActive(name) || !Number.isFinite(reals[limit])) continue;
    integrand.setPoint(0, reals[limit], 0);
    integrand.evaluateBatch(1);
    const scale = adjoints[result] * Math.exp(reals[callback.output + capacity] - reals[result + 1]);
    adjoints[limit] += (name === "lower" ? -scale : scale) * reals[callback.output];
  }
  heap.top = top;
}
