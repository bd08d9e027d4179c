// Decides where each pure node is computed: outside as many loops as its operands allow, and otherwise as late as its
// uses allow (Click, "Global code motion, global value numbering", 1995).
import { MarkedSet, visitNodes, type Node } from "../node.js";
import { getBlocks, listResults, getOperands, type Block, type Statement } from "../statement.js";

/** A block's position in the tree of nested blocks. */
interface BlockScope {
  readonly block: Block;
  readonly parent: BlockScope | undefined;
  readonly depth: number;
  readonly isLoop: boolean;
  /** The statement of this block that nodes are being anchored to. */
  current?: Statement;
}

function findCommonAncestor(a: BlockScope | undefined, b: BlockScope): BlockScope {
  while (a && a !== b) {
    if (a.depth >= b.depth) a = a.parent;
    else b = b.parent!;
  }
  return b;
}

/** What is known of one node that is not a constant. */
interface Placement {
  readonly node: Node;
  scheduled: BlockScope | undefined;
  /** The outermost block in which all its operands are defined. */
  earliest: BlockScope | undefined;
  /** The innermost block that contains every use. */
  latest: BlockScope | undefined;
  useCount: number;
  lastUser: Placement | Statement | undefined;
  /** The statement before which it is computed. */
  anchor: Statement | undefined;
}

const createPlacement = (node: Node): Placement => ({
  node,
  scheduled: undefined,
  earliest: undefined,
  latest: undefined,
  useCount: 0,
  lastUser: undefined,
  anchor: undefined,
});

interface Use {
  readonly statement: Statement;
  readonly scope: BlockScope;
  readonly operands: readonly Node[];
  /** The number of pure nodes that this statement and the earlier ones need. */
  orderEnd: number;
}

const NO_NODES: readonly Node[] = [];

export class Schedule {
  /** The pinned nodes that come from outside the procedure, or are its parameters. */
  readonly captured: Node[] = [];
  private readonly placements = new Map<Node, Placement>();
  private readonly computedBefore = new Map<Statement, Node[]>();

  /**
   * `operands` lets a back end omit those that it does not compute. If `isHoisting` is false, no node leaves a loop.
   */
  constructor(
    body: Block,
    private readonly operands: (statement: Statement) => Node[] = getOperands,
    isHoisting = true,
  ) {
    const root: BlockScope = { block: body, parent: undefined, depth: 0, isLoop: false };
    const uses: Use[] = [];
    this.collectUses(root, uses);
    const order = this.findEarliestScopes(root, uses);
    for (const placement of order.toReversed()) {
      let scheduled = placement.latest!;
      for (let scope = scheduled; isHoisting && scope.depth > placement.earliest!.depth; scope = scope.parent!)
        if (scope.isLoop) scheduled = scope.parent!;
      placement.scheduled = scheduled;
      for (const arg of placement.node.args) this.recordUse(arg, placement, scheduled);
    }
    let index = 0;
    for (const { statement, scope, orderEnd } of uses) {
      scope.current = statement;
      for (; index < orderEnd; index++) {
        const placement = order[index];
        placement.anchor = placement.scheduled!.current!;
        this.computedBefore.getOrInsert(placement.anchor, []).push(placement.node);
      }
    }
  }

  /** The pure nodes to compute just before the statement, operands first. */
  getNodesBefore(statement: Statement): readonly Node[] {
    return this.computedBefore.get(statement) ?? NO_NODES;
  }

  /** The block that computes or defines the node, unless it is a constant or captured. */
  getScheduledBlock(node: Node): Block | undefined {
    return this.placements.get(node)?.scheduled?.block;
  }

  countUses(node: Node): number {
    return this.placements.get(node)?.useCount ?? 0;
  }

  /** For a node that is used once, and in its own block, the statement of that block that needs it. */
  getSoleConsumer(node: Node): Statement | undefined {
    const placement = this.placements.get(node);
    if (placement?.useCount !== 1 || placement.latest !== placement.scheduled) return undefined;
    const user = placement.lastUser!;
    return "op" in user ? user : user.anchor;
  }

  private getPlacement(node: Node): Placement {
    return this.placements.getOrInsertComputed(node, createPlacement);
  }

  private recordUse(node: Node, user: Placement | Statement, scope: BlockScope): void {
    if (node.op === "constant") return;
    const placement = this.getPlacement(node);
    placement.useCount++;
    placement.lastUser = user;
    placement.latest = findCommonAncestor(placement.latest, scope);
  }

  /** Appends each statement to `uses`, in program order. */
  private collectUses(scope: BlockScope, uses: Use[]): void {
    for (const statement of scope.block) {
      const operands = this.operands(statement);
      for (const operand of operands) this.recordUse(operand, statement, scope);
      uses.push({ statement, scope, operands, orderEnd: 0 });
      const isLoop = statement.op !== "if";
      const inner = getBlocks(statement).map((block) => ({ block, parent: scope, depth: scope.depth + 1, isLoop }));
      for (const result of listResults(statement)) this.getPlacement(result).scheduled = inner[0] ?? scope;
      for (const innerScope of inner) this.collectUses(innerScope, uses);
    }
  }

  /** Returns the pure nodes in order of first use, operands first. */
  private findEarliestScopes(root: BlockScope, uses: readonly Use[]): Placement[] {
    const order: Placement[] = [];
    const visited = new MarkedSet();
    const visit = (node: Node): void => {
      if (node.op === "constant") return;
      const placement = this.getPlacement(node);
      if (node.op !== "pinned") order.push(placement);
      else if (!placement.scheduled) this.captured.push(node);
      let scope = placement.scheduled ?? root;
      for (const arg of node.args) {
        const earliest = arg.op === "constant" ? root : this.placements.get(arg)!.earliest!;
        if (earliest.depth > scope.depth) scope = earliest;
      }
      placement.earliest = scope;
    };
    for (const use of uses) {
      visitNodes(use.operands, visit, visited);
      use.orderEnd = order.length;
    }
    return order;
  }
}
