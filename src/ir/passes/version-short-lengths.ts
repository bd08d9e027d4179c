// Loop versioning on the length of a row's local vectors, where the data decide it, as they do the number of categories of
// an item. Each short length gets a copy of the loop, whose inner loops can unroll and whose rows can then use SIMD:
//
//   for (n) f(n, m[n])    =>    for (n) if (m[n] == 2) f(n, 2);  ...;  for (n) if (m[n] < 2 || m[n] > 5) f(n, m[n])
//
// Valid when the loop only increments variables that it does not read.
import { isReductionLoop } from "../analysis/dependence.js";
import { toLinearForm } from "../linear-form.js";
import { createPinned, getNextId, int, isConstant, visitNodes, type Node } from "../node.js";
import { and, eq, gt, le, not, toInt } from "../operators.js";
import { createSubstitution, simplifyBlock } from "../rewriter.js";
import {
  collectOperands,
  createScalarVariable,
  declare,
  increment,
  mapBlocks,
  mapOperands,
  walkStatements,
} from "../statement.js";
import type { Block, For, Statement } from "../statement.js";

const [MIN_LENGTH, MAX_LENGTH] = [2, 5];
/** These limit the growth of the code: in nodes and statements of one loop, and in loops of one procedure. */
const MAX_WORK = 400;
const MAX_LOOPS = 2;

/** The longest local vector has `control` + `offset` elements. */
interface Length {
  readonly control: Node;
  readonly offset: number;
}

function findLength(loop: For, isData: (node: Node) => boolean): Length | undefined {
  const forms = loop.body.flatMap((s) =>
    s.op === "allocate" && !isConstant(s.length) ? [toLinearForm(s.length)] : [],
  );
  const [control] = forms[0]?.terms.keys() ?? [];
  const isSoleControl = forms.every(({ terms }) => terms.size === 1 && terms.get(control) === 1);
  if (
    !control ||
    !isSoleControl ||
    !isData(control) ||
    !["load", "pinned"].includes(control.op) ||
    control === loop.index
  )
    return undefined;
  let work = 0;
  walkStatements(loop.body, (s) => {
    // A copy gains nothing unless all its inner loops unroll.
    const isLong = s.op === "for" && !isConstant(s.count) && !toLinearForm(s.count).terms.has(control);
    work += isLong || s.op === "while" || s.op === "call" ? Infinity : 1;
  });
  visitNodes(
    collectOperands(loop.body),
    () => work++,
    undefined,
    (node) => node.latestDefinitionId < loop.start,
  );
  const isWorthwhile = work <= MAX_WORK && isData(loop.count) && isReductionLoop(loop);
  return isWorthwhile ? { control, offset: Math.max(...forms.map(({ offset }) => offset)) } : undefined;
}

const createBranch = (test: Node, thenBlock: Block): Statement => ({
  op: "if",
  start: getNextId(),
  test,
  thenBlock,
  elseBlock: [],
});

/** The copies share the loop's values, so they must be renumbered. */
function createVersions(loop: For, { control, offset }: Length): Block {
  const isPerRow = control.latestDefinitionId >= loop.start;
  const restrict = (test: Node, body: Block): Statement =>
    isPerRow ? { ...loop, body: [createBranch(test, body)] } : createBranch(test, [{ ...loop, body }]);
  const [least, greatest] = [MIN_LENGTH - offset, MAX_LENGTH - offset];
  const shortVersions = Array.from({ length: greatest - least + 1 }, (_, k) => {
    const substitute = createSubstitution((node) => (node === control ? int(least + k) : undefined));
    const specialize = (block: Block): Block => block.map((s) => mapBlocks(mapOperands(s, substitute), specialize));
    return restrict(eq(control, least + k), specialize(loop.body));
  });
  // JavaScript loads undefined from an index that is out of range, and the general copy must then report that index.
  const isOther = not(and(le(least, control), le(control, greatest)));
  if (!isPerRow) return [...shortVersions, restrict(isOther, loop.body)];
  // The setup counts the other rows, so that the general copy does not test every row in vain.
  const [variable, result] = [createScalarVariable("otherRowCount", "int"), createPinned("int")];
  return [
    ...shortVersions,
    declare(variable),
    { ...loop, body: [increment(variable, toInt(isOther))] },
    { op: "read", result, variable },
    createBranch(gt(result, 0), [restrict(isOther, loop.body)]),
  ];
}

export function versionShortLengths(body: Block, isData: (node: Node) => boolean): Block {
  let loopCount = 0;
  const versionBlock = (block: Block): Block =>
    block.flatMap((s) => {
      const length = s.op === "for" && loopCount < MAX_LOOPS && findLength(s, isData);
      if (!length) return s.op === "if" ? mapBlocks(s, versionBlock) : s;
      loopCount++;
      return createVersions(s, length);
    });
  const versioned = versionBlock(body);
  return loopCount > 0 ? simplifyBlock(versioned) : body;
}
