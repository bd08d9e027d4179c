// Replaces each rare branch by a guard, so that its loop is branch-free and later passes see only the common case:
//
//   x = direct; if (shape > limit) x = stable    =>    x = direct; guardFailures += shape > limit
//
// Valid for any branch without an else block: an evaluation that would take it is repeated in the reference form.
import type { Node } from "../node.js";
import { simplifyBlock } from "../rewriter.js";
import { mapBlocks, type Block } from "../statement.js";
import { Guards } from "./guards.js";

export function guardRareBranches(body: Block, guardAddress: Node): Block {
  const guards = new Guards(guardAddress);
  let hasGuards = false;
  const replaceBranches = (block: Block): Block =>
    block.map((s) => {
      if (s.op !== "if" || !s.isRare) return mapBlocks(s, replaceBranches);
      hasGuards = true;
      return guards.createGuard(s.test);
    });
  const guarded = replaceBranches(body);
  return hasGuards ? simplifyBlock(guards.enclose(guarded)) : body;
}
