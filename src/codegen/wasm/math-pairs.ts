// Superword parallelism for scalar code: computes two independent values of `exp` or `log` by one vector call.
import { visitNodes, type Node } from "../../ir/node.js";
import type { Block } from "../../ir/statement.js";
import { f64x2, V128, type Bytes } from "./encoding.js";
import type { FunctionContext } from "./function-context.js";
import { callVectorMath, selectMathVariant, type MathVariant } from "./math-functions.js";
import { isVectorMath } from "./vector-math.js";

/** These limits keep the search linear, and the early values few enough for registers. */
const MAX_CANDIDATES = 8;
const MAX_EARLY_NODES = 24;

export interface ScalarContext extends FunctionContext {
  isDefined(node: Node): boolean;
  defineValue(node: Node, value: Bytes): Bytes;
  emitOperation(node: Node): Bytes;
}

/** Emits the pure nodes of one block, which must be passed to it in their scheduled order. */
export class MathPairer {
  /** For each variant, the nodes that follow the current one, last first. */
  private readonly queues: Map<string, Node[]>;
  private readonly earlyNodes = new Set<Node>();

  constructor(
    private readonly context: ScalarContext,
    block: Block,
  ) {
    const nodes = block.flatMap((s) => context.schedule.getNodesBefore(s).filter(({ op }) => isVectorMath(op)));
    this.queues = Map.groupBy(nodes.reverse(), (node) => JSON.stringify(this.getVariant(node)));
  }

  emitNode(node: Node): Bytes {
    const queue = isVectorMath(node.op) ? this.queues.get(JSON.stringify(this.getVariant(node)))! : [];
    queue.pop();
    if (this.earlyNodes.has(node)) return [];
    for (const partner of queue.slice(-MAX_CANDIDATES).reverse()) {
      const prerequisites = this.earlyNodes.has(partner) ? undefined : this.findPrerequisites(partner);
      if (prerequisites) return this.emitPair(node, partner, prerequisites);
    }
    return this.context.emitOperation(node);
  }

  private getVariant(node: Node): MathVariant {
    return selectMathVariant(node, this.context.canFuse(node));
  }

  /** The nodes, operands first, that the argument of `node` still needs. Undefined unless they can be computed now. */
  private findPrerequisites(node: Node): Node[] | undefined {
    const prerequisites: Node[] = [];
    let [visitCount, isComputable] = [0, true];
    const shouldSkip = (operand: Node): boolean => {
      if (this.context.isDefined(operand)) return true;
      isComputable &&= operand.op !== "pinned" && !isVectorMath(operand.op) && ++visitCount <= MAX_EARLY_NODES;
      return !isComputable;
    };
    visitNodes(node.args, (operand) => prerequisites.push(operand), undefined, shouldSkip);
    return isComputable ? prerequisites : undefined;
  }

  private emitPair(node: Node, partner: Node, prerequisites: readonly Node[]): Bytes {
    const { context } = this;
    const earlyCode = prerequisites.map((operand) => context.emitOperation(operand));
    for (const early of [...prerequisites, partner]) this.earlyNodes.add(early);
    const [first, second] = [node, partner].map(({ args }) => context.getValue(args[0]));
    const pair = context.locals.add(V128);
    return [
      earlyCode,
      pair.set(callVectorMath(context.assembler, this.getVariant(node), f64x2.replace(1, f64x2.splat(first), second))),
      [node, partner].map((result, lane) => context.defineValue(result, f64x2.extract(lane, pair.get))),
    ];
  }
}
