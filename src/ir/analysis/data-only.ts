// Tests whether a value depends only on data and on the indices of loops whose trip counts are data.
import type { Node } from "../node.js";

/**
 * Data values have ids below `firstNonDataId`. A procedure's `parameters` are not data, but may also have lower ids.
 */
export function createDataOnlyTest(firstNonDataId: number, parameters: readonly Node[] = []): (node: Node) => boolean {
  const cache = new Map<Node, boolean>();
  const firstUnknownId = Math.min(firstNonDataId, ...parameters.map(({ id }) => id));
  const isData = (node: Node): boolean => {
    if (node.latestDefinitionId < firstUnknownId) return true;
    if (node.op === "pinned")
      return node.tripCount ? isData(node.tripCount) : node.id < firstNonDataId && !parameters.includes(node);
    // The latest-defined operand is the most likely to fail the test, so it is tested first.
    if (!cache.has(node))
      cache.set(node, node.args.toSorted((a, b) => b.latestDefinitionId - a.latestDefinitionId).every(isData));
    return cache.get(node)!;
  };
  return isData;
}
