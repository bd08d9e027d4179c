// Binding-time analysis: classifies each value and statement of a procedure as static, if it can run once in the setup
// on data alone, or as dynamic, if it must run in every evaluation.
import { getEffects, hasPrint, ProgramOrder } from "../analysis/effects.js";
import { visitNodes, type Node } from "../node.js";
import {
  getBlocks,
  IMMUTABLE_DATA,
  isPureCall,
  getOperands,
  getRegions,
  getResult,
  walkStatements,
} from "../statement.js";
import type { Block, Call, Procedure, Statement, Variable } from "../statement.js";

/** Matches a `reject` or a `fatal_error`. The statements before it append its message. */
const isReject = (s: Statement): boolean => s.op === "check" && s.failure.segments.length === 0;

export class BindingTimes {
  readonly order: ProgramOrder;
  private readonly dynamicNodes: Set<Node>;
  private readonly dynamicVariables = new Set<Variable>();
  private readonly dynamicStatements = new Set<Statement>();
  /** The compound statements whose trip count or condition is static. */
  private readonly staticControl = new Set<Statement>();
  private readonly containsDynamic = new Set<Statement>();
  private readonly declared = new Set<Variable>();
  /** The block of the enclosing `reject`. A message and its failure have the same binding time. */
  private message: Block | undefined;
  private readonly dynamicMessages = new Set<Block | undefined>([undefined]);
  private visited = new Set<Node>();
  /** False if the procedure prints, since a failure in the setup would precede the lines that it prints first. */
  private readonly canFailInSetup: boolean;

  constructor({ body, parameters }: Procedure) {
    this.order = new ProgramOrder(body);
    this.dynamicNodes = new Set(parameters);
    this.canFailInSetup = !hasPrint(body);
    walkStatements(body, (s) => s.op === "declare" && s.variable.space !== "adjoint" && this.declared.add(s.variable));
    // The iteration is monotonic: it only reclassifies from static to dynamic.
    const countDynamic = (): number =>
      this.dynamicVariables.size + this.dynamicStatements.size + this.containsDynamic.size + this.dynamicMessages.size;
    for (let dynamicCount = -1; dynamicCount !== countDynamic();) {
      dynamicCount = countDynamic();
      this.visited = new Set();
      this.classifyBlock(body, true, false);
    }
  }

  isStatic(root: Node): boolean {
    if (!this.visited.has(root)) visitNodes([root], this.classifyNode, this.visited);
    return !this.dynamicNodes.has(root);
  }

  /** Whether `statement` and all its nested statements are static. */
  isFullyStatic(statement: Statement): boolean {
    return !this.dynamicStatements.has(statement);
  }

  hasStaticControl(statement: Statement): boolean {
    return this.staticControl.has(statement);
  }

  private readonly classifyNode = (node: Node): void => {
    if (node.args.some((arg) => this.dynamicNodes.has(arg))) this.dynamicNodes.add(node);
  };

  private isStaticVariable(variable: Variable): boolean {
    return variable === IMMUTABLE_DATA || (this.declared.has(variable) && !this.dynamicVariables.has(variable));
  }

  /** A dynamic read sees a static variable's value at the end of the setup, so an overwritten one must be dynamic. */
  private recordDynamicRead(statement: Statement, variable: Variable): void {
    if (variable.space === "scalar" || this.order.isWrittenAfter(statement, variable))
      this.dynamicVariables.add(variable);
  }

  /** Returns whether the whole block is static. */
  private classifyBlock(block: Block, isControlStatic: boolean, isInDynamicLoop: boolean): boolean {
    let isAllStatic = true;
    const outerMessage = this.message;
    if (block.some(isReject)) this.message = block;
    for (const s of block) {
      const canBeStatic = isControlStatic && getOperands(s).every((operand) => this.isStatic(operand));
      const isStatic = this.classifyStatement(s, canBeStatic, isControlStatic, isInDynamicLoop);
      if (isStatic) continue;
      isAllStatic = false;
      this.dynamicStatements.add(s);
      if (s.op !== "for" && getResult(s)) this.dynamicNodes.add(getResult(s)!);
    }
    this.message = outerMessage;
    return isAllStatic;
  }

  private classifyStatement(
    s: Statement,
    canBeStatic: boolean,
    isControlStatic: boolean,
    isInDynamicLoop: boolean,
  ): boolean {
    switch (s.op) {
      case "declare":
      case "write":
      case "allocate":
        // Keeping each iteration's temporary arrays would take memory in proportion to the work.
        if (!canBeStatic || (s.op === "allocate" && isInDynamicLoop)) this.dynamicVariables.add(s.variable);
        return this.isStaticVariable(s.variable);
      case "read":
        if (!canBeStatic) this.recordDynamicRead(s, s.variable);
        return canBeStatic && this.isStaticVariable(s.variable);
      case "check":
        return canBeStatic && this.canFailInSetup && !(isReject(s) && this.dynamicMessages.has(this.message));
      case "note":
      case "define":
        return canBeStatic;
      case "appendMessage":
        if (!canBeStatic || !this.canFailInSetup) this.dynamicMessages.add(this.message);
        return !this.dynamicMessages.has(this.message);
      case "call":
        return this.classifyCall(s, canBeStatic);
      case "if": {
        const isThenControlStatic = canBeStatic || (isControlStatic && s.isVersioned === true);
        // The fast version's setup runs regardless of the condition, so it must write no variable that outlives the
        // branch.
        if (isThenControlStatic && !canBeStatic) {
          const { writes, declares } = getEffects(s);
          for (const variable of writes.difference(declares)) this.dynamicVariables.add(variable);
        }
        const areBranchesStatic = [
          this.classifyBlock(s.thenBlock, isThenControlStatic, isInDynamicLoop),
          this.classifyBlock(s.elseBlock, canBeStatic, isInDynamicLoop),
        ];
        this.recordControl(s, canBeStatic);
        return canBeStatic && areBranchesStatic.every(Boolean);
      }
      case "for":
      case "while": {
        if (s.op === "while" && this.containsDynamic.has(s)) this.dynamicVariables.add(s.running);
        const isTripCountStatic = canBeStatic && (s.op === "for" || this.isStaticVariable(s.running));
        if (!isTripCountStatic && s.op === "for") this.dynamicNodes.add(s.index);
        this.recordControl(s, isTripCountStatic);
        const isStatic =
          this.classifyBlock(getBlocks(s)[0], isTripCountStatic, isInDynamicLoop || this.containsDynamic.has(s)) &&
          isTripCountStatic;
        if (!isStatic) this.containsDynamic.add(s);
        return isStatic;
      }
    }
  }

  private recordControl(statement: Statement, isStatic: boolean): void {
    if (isStatic) this.staticControl.add(statement);
    else this.staticControl.delete(statement);
  }

  private classifyCall(call: Call, canBeStatic: boolean): boolean {
    const regions = getRegions(call);

    if (
      canBeStatic &&
      isPureCall(call) &&
      this.canFailInSetup &&
      regions.every(({ variable }) => this.isStaticVariable(variable))
    )
      return true;
    for (const { variable, isWritten } of regions) {
      if (isWritten) this.dynamicVariables.add(variable);
      else this.recordDynamicRead(call, variable);
    }
    return false;
  }
}
