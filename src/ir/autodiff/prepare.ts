// The transformations that run immediately before and after reverse mode.
import { ProgramOrder } from "../analysis/effects.js";
import type { Node } from "../node.js";
import { add } from "../operators.js";
import { Rewriter } from "../rewriter.js";
import {
  isRegion,
  mapArgument,
  getRegions,
  walkStatements,
  type Block,
  type Call,
  type Region,
  type Variable,
} from "../statement.js";

class InputProtector extends Rewriter {
  constructor(private readonly order: ProgramOrder) {
    super();
  }

  protected override rewriteCall(call: Call): void {
    const args = call.args.map((arg) => {
      if (!isRegion(arg) || arg.isWritten) return arg;
      return this.order.isWrittenAfter(call, arg.variable) ? this.copyRegion(arg) : arg;
    });
    super.rewriteCall({ ...call, args });
  }

  private copyRegion(region: Region): Region {
    const { builder } = this;
    const { pointer: source, length } = mapArgument(region, this.rewriteNode) as Region;
    const sourceVariable: Variable = this.rewriteVariable(region.variable);
    const { variable, pointer } = builder.allocate(`${sourceVariable.name}_copy`, sourceVariable.kind, length);
    builder.loop(length, (k) => builder.write(variable, builder.read(sourceVariable, add(source, k)), add(pointer, k)));
    return { ...region, variable, pointer };
  }
}

/** A call's pullback reads the call's inputs, so this copies each input region that is overwritten later. */
export function protectCallInputs(body: Block): Block {
  const order = new ProgramOrder(body);
  let isNeeded = false;
  walkStatements(body, (s) => {
    if (s.op === "call") isNeeded ||= getRegions(s).some((r) => !r.isWritten && order.isWrittenAfter(s, r.variable));
  });
  return isNeeded ? new InputProtector(order).run(body) : body;
}

class HintStripper extends Rewriter {
  protected override rewriteOperation(original: Node, args: Node[]): Node {
    return original.op === "detach" || original.op === "withPartials"
      ? args[0]
      : super.rewriteOperation(original, args);
  }
}

/** Drops `detach` and `withPartials`, which only reverse mode reads. */
export const stripDerivativeHints = (body: Block): Block => new HintStripper().run(body);
