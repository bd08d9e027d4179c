// Dependence analysis: the heap elements that each iteration of a loop accesses, and so whether iterations may be
// reordered or loops fused.
import { getEffects } from "./effects.js";
import { fromLinearForm, toLinearForm } from "../linear-form.js";
import { int, isConstant, type Node } from "../node.js";
import { getRegions, walkStatements, type For, type Read, type Variable, type Write } from "../statement.js";

/** Matches `factor * atom` as a loop index times a stride that is invariant in `loop`. */
function matchStridedIndex(atom: Node, factor: number, loop: For): { index: Node; stride: Node } | undefined {
  if (atom.tripCount) return { index: atom, stride: int(factor) };
  const [stride, index] = atom.args;
  return atom.op === "mul" && factor === 1 && index.tripCount && stride.latestDefinitionId < loop.start
    ? { index, stride }
    : undefined;
}

/**
 * Returns a key for the elements that `address` accesses in one iteration of `loop`, if no other iteration accesses
 * them: one array element, or a row or column of a matrix. In loops of equal trip count, equal keys denote the same
 * elements in the same iteration.
 */
export function computeFootprint(address: Node, loop: For): string | undefined {
  const base = toLinearForm(address);
  const steps = [];
  for (const [atom, factor] of base.terms) {
    if (atom.latestDefinitionId < loop.start) continue;
    steps.push(matchStridedIndex(atom, factor, loop));
    base.terms.delete(atom);
  }
  const loopStep = steps.find((step) => step?.index === loop.index);
  const innerStep = steps.find((step) => step !== loopStep);
  if (!loopStep || steps.length > 2 || (steps.length === 2 && (!innerStep || innerStep.index === loop.index)))
    return undefined;
  const formatKey = (layout: string): string => `${fromLinearForm(base).id} ${layout}`;
  if (innerStep) {
    if (isConstant(innerStep.stride, 1) && innerStep.index.tripCount === loopStep.stride)
      return formatKey(`by ${loopStep.stride.id}`);
    return isConstant(loopStep.stride, 1) && innerStep.stride === loop.count
      ? formatKey(`by ${loopStep.stride.id}, across`)
      : undefined;
  }
  // The elements of an unrolled column share the column's key.
  if (isConstant(loopStep.stride) && loopStep.stride.value > 1)
    base.offset = Math.floor(base.offset / loopStep.stride.value) * loopStep.stride.value;
  return formatKey(`by ${loopStep.stride.id}`);
}

/** How a loop accesses a variable. `footprint` is defined only if all the accesses have the same one. */
export interface Usage {
  isOnlyIncremented: boolean;
  footprint: string | undefined;
}

const cache = new WeakMap<For, Map<Variable, Usage>>();

/** Returns the usage of each variable that `loop` accesses and does not declare. */
export function getUsages(loop: For): Map<Variable, Usage> {
  if (cache.has(loop)) return cache.get(loop)!;
  const usages = new Map<Variable, Usage>();
  const { declares } = getEffects(loop);
  const recordAccess = (variable: Variable, access?: Read | Write): void => {
    if (declares.has(variable)) return;
    const isIncrement = access?.op === "write" && access.isIncrement;
    const footprint = access?.address && computeFootprint(access.address, loop);
    const usage = usages.get(variable);
    if (!usage) return void usages.set(variable, { isOnlyIncremented: isIncrement, footprint });
    usage.isOnlyIncremented &&= isIncrement;
    if (usage.footprint !== footprint) usage.footprint = undefined;
  };
  walkStatements(loop.body, (s) => {
    if (s.op === "read" || s.op === "write") recordAccess(s.variable, s);
    if (s.op === "while") recordAccess(s.running);
    if (s.op === "call") for (const region of getRegions(s)) recordAccess(region.variable);
  });
  cache.set(loop, usages);
  return usages;
}

/** Whether the iterations give the same result, up to the rounding of sums, in any order. */
export function isIndependent(loop: For): boolean {
  const { writes, isOrdered } = getEffects(loop);
  return (
    !isOrdered &&
    [...getUsages(loop)].every(
      ([variable, usage]) => !writes.has(variable) || usage.isOnlyIncremented || usage.footprint,
    )
  );
}

/** Whether every write of `loop` to an outer variable is an increment of one for which `isAccepted` is true. */
export function isReductionLoop(loop: For, isAccepted: (variable: Variable) => boolean = () => true): boolean {
  const { writes, isOrdered } = getEffects(loop);
  return (
    !isOrdered &&
    [...getUsages(loop)].every(
      ([variable, usage]) => !writes.has(variable) || (usage.isOnlyIncremented && isAccepted(variable)),
    )
  );
}
