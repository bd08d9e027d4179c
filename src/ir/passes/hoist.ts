// Loop-invariant code motion for reads and checks. `Schedule` does the same for pure nodes.
//
// Valid because a read is safe anywhere, and because a hoisted check is one that the first iteration would reach, and
// passes if the trip count is zero.
import { getEffects } from "../analysis/effects.js";
import { int, visitNodes, type Node } from "../node.js";
import { le, or } from "../operators.js";
import { Rewriter, createSubstitution } from "../rewriter.js";
import { isCompound, mapOperands, getOperands, walkStatements } from "../statement.js";
import type { Block, Check, Compound, For, Statement } from "../statement.js";

class Hoister extends Rewriter {
  private readonly hoisted = new Set<Statement>();
  private readonly hoistedValues = new Set<Node>();

  protected override rewriteStatement(s: Statement): void {
    if (this.hoisted.has(s)) return;
    if (isCompound(s) && !getEffects(s).hasMarker) this.hoistReads(s);
    if (s.op === "for" && !getEffects(s).isOrdered) this.hoistChecks(s, s, []);
    super.rewriteStatement(s);
  }

  private isAvailableBefore(compound: Compound, roots: Node[]): boolean {
    let isAvailable = true;
    const visitNode = (node: Node): void => void (isAvailable &&= node.op !== "pinned" || this.hoistedValues.has(node));
    visitNodes(roots, visitNode, undefined, (node) => node.latestDefinitionId < compound.start);
    return isAvailable;
  }

  private hoistReads(compound: Compound): void {
    const { writes, declares } = getEffects(compound);
    walkStatements([compound], (s) => {
      if (s.op !== "read" || this.hoisted.has(s) || writes.has(s.variable) || declares.has(s.variable)) return;
      if (s.address && (compound.op === "if" || !this.isAvailableBefore(compound, [s.address]))) return;
      super.rewriteStatement(s);
      this.hoisted.add(s);
      this.hoistedValues.add(s.result);
    });
  }

  private hoistChecks(outermost: For, loop: For, enclosing: For[]): void {
    if (!this.isAvailableBefore(outermost, [loop.count])) return;
    const loops = [...enclosing, loop];
    const substituteFirstIteration = createSubstitution((node) =>
      loops.some(({ index }) => index === node) ? int(0) : undefined,
    );
    for (const s of loop.body) {
      if (s.op === "for") this.hoistChecks(outermost, s, loops);
      if (s.op !== "check" || this.hoisted.has(s) || !this.isAvailableBefore(outermost, [s.condition])) continue;
      const condition = or(...loops.map(({ count }) => le(count, 0)), s.condition);
      const check: Check = { ...mapOperands(s, substituteFirstIteration), condition };
      if (!this.isAvailableBefore(outermost, getOperands(check))) continue;
      super.rewriteStatement(check);
      this.hoisted.add(s);
    }
  }
}

export const hoistInvariants = (body: Block): Block => new Hoister().run(body);
