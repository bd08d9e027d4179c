// Loop distribution: moves costly terms of the target out of a recurrence, into a second loop that can use SIMD:
//
//   for (t) { s = f(s); target += log(s) }    =>    for (t) { s = f(s); saved[t] = s };  for (t) target += log(saved[t])
//
// Pointwise outputs are moved out of a loop that draws random numbers in the same way. Valid when the loop does not
// read what the moved statements write, and nothing reads the target. Checks are not moved.
import { isIndependent } from "../analysis/dependence.js";
import { getEffects, readsVariable } from "../analysis/effects.js";
import { createLoopIndex, createPinned, visitNodes, type Node } from "../node.js";
import { add, convertKind, isTranscendental } from "../operators.js";
import { simplifyBlock, createSubstitution } from "../rewriter.js";
import { assign, declare, createHeapVariable, mapBlocks, mapOperands, collectOperands } from "../statement.js";
import type { Block, For, Statement, Variable } from "../statement.js";

/** Returns the arrays that `loop` never reads, and that exactly one of its statements writes. */
function findOutputs(loop: For): Variable[] {
  const { reads, declares } = getEffects(loop);
  const written = loop.body.flatMap((s) => [...getEffects(s).writes]);
  const isOutput = (variable: Variable): boolean =>
    !reads.has(variable) && !declares.has(variable) && written.indexOf(variable) === written.lastIndexOf(variable);
  return loop.body.flatMap((s) => (s.op === "write" && s.address && isOutput(s.variable) ? [s.variable] : []));
}

function distributeLoop(loop: For, target: Variable | undefined, isData: (node: Node) => boolean): Statement[] {
  if (getEffects(loop).hasMarker) return [loop];
  const movedVariables = target ? [target] : findOutputs(loop);
  const isTerm = (s: Statement): boolean =>
    s.op === "write"
      ? movedVariables.includes(s.variable)
      : s.op === "if" && isData(s.test) && [...s.thenBlock, ...s.elseBlock].every(isTerm);
  const [terms, rest] = [loop.body.filter(isTerm), loop.body.filter((s) => !isTerm(s))];
  const isInvariantOrData = (node: Node): boolean => node.latestDefinitionId < loop.start || isData(node);
  const inRecurrence = new Set<Node>();
  visitNodes(collectOperands(rest.filter(({ op }) => op !== "check")), () => {}, inRecurrence, isInvariantOrData);

  const savedNodes = new Set<Node>();
  let isProfitable = false;
  const isAvailable = (node: Node): boolean => {
    if (
      node !== loop.index &&
      !isInvariantOrData(node) &&
      (node.op === "pinned" || (node.kind === "real" && inRecurrence.has(node)))
    )
      savedNodes.add(node);
    return isInvariantOrData(node) || savedNodes.has(node);
  };
  visitNodes(collectOperands(terms), (node) => (isProfitable ||= isTranscendental(node)), undefined, isAvailable);
  if (!isProfitable) return [loop];

  const index = createLoopIndex(loop.count, loop.index.name);
  const arrays = Array.from(savedNodes, (node) => {
    const variable = createHeapVariable(node.name ?? "saved", node.kind === "real" ? "real" : "int");
    return { node, variable, pointer: createPinned("int", variable.name), result: createPinned(variable.kind) };
  });
  const replacements = new Map(arrays.map(({ node, result }) => [node, convertKind(result, node.kind)])).set(
    loop.index,
    index,
  );
  const substitute = createSubstitution(
    (node) => replacements.get(node) ?? (node.latestDefinitionId < loop.start ? node : undefined),
  );
  const moveBlock = (block: Block): Block => block.map((s) => mapBlocks(mapOperands(s, substitute), moveBlock));
  const saves = arrays.map(({ node, variable, pointer }) =>
    assign(variable, convertKind(node, variable.kind), add(pointer, loop.index)),
  );
  const reads = arrays.map(({ variable, pointer, result }): Statement => ({
    op: "read",
    result,
    variable,
    address: add(pointer, index),
  }));
  return [
    ...arrays.flatMap(({ variable, pointer }): Statement[] => [
      declare(variable),
      { op: "allocate", result: pointer, variable, length: loop.count },
    ]),
    { ...loop, body: [...rest, ...saves] },
    { op: "for", start: index.id, index, count: loop.count, body: [...reads, ...moveBlock(terms)] },
  ];
}

export function distributeLoops(body: Block, target: Variable | undefined, isData: (node: Node) => boolean): Block {
  let isChanged = false;
  const visit = (block: Block): Block =>
    block.flatMap((s) => {
      // An inner loop first: once its terms have moved, its values are out of program order until they are copied.
      const wasChanged = isChanged;
      isChanged = false;
      const inner = mapBlocks(s, visit);
      const result = s.op === "for" && !isChanged && !isIndependent(s) ? distributeLoop(s, target, isData) : [inner];
      isChanged ||= wasChanged || result.length > 1;
      return result;
    });
  const distributed = target && readsVariable(body, target) ? body : visit(body);
  return isChanged ? simplifyBlock(distributed) : body;
}
