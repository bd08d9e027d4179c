// Copies a call graph, so that the optimiser can replace the bodies of procedures without changing its input.
import { isCallback, mapBlocks, type Block, type Procedure } from "./statement.js";

export class ProcedureCopier {
  /** Maps each original to its copy, for every procedure that the copied blocks reach, and for its custom `adjoint`. */
  readonly copies = new Map<Procedure, Procedure>();

  /** The block, with its calls redirected to copies. */
  readonly copyBlock = (block: Block): Block =>
    block.map((s) => {
      if (s.op !== "call") return mapBlocks(s, this.copyBlock);
      const { callee } = s;
      return {
        ...s,
        callee: callee.form === "procedure" ? { ...callee, procedure: this.copyProcedure(callee.procedure) } : callee,
        args: s.args.map((arg) => (isCallback(arg) ? { ...arg, procedure: this.copyProcedure(arg.procedure) } : arg)),
      };
    });

  private copyProcedure(original: Procedure): Procedure {
    if (this.copies.has(original)) return this.copies.get(original)!;
    // Recorded before its body is copied, since it may call itself.
    const copy = { ...original };
    this.copies.set(original, copy);
    copy.adjoint &&= this.copyProcedure(copy.adjoint);
    copy.body = this.copyBlock(original.body);
    return copy;
  }
}
