// Copies IR through a builder, which simplifies it and numbers it in program order. A pass overrides what it changes.
import { Builder } from "./builder.js";
import { getEffects } from "./analysis/effects.js";
import { createPinned, KeySet, visitNodes, type Node } from "./node.js";
import { rebuildNode } from "./operators.js";
import { isRegion, mapOperands } from "./statement.js";
import type { Block, Call, Compound, For, Statement, Variable } from "./statement.js";

export class Rewriter {
  protected readonly builder = new Builder();
  private readonly copies = new Map<Node, Node>();
  private readonly visited = new KeySet(this.copies);
  private readonly history: Node[] = [];
  private readonly variables = new Map<Variable, Variable>();

  run(body: Block): Block {
    this.rewriteBlock(body);
    return this.builder.finish();
  }

  protected bind(original: Node, copy: Node): void {
    this.copies.set(original, copy);
    this.history.push(original);
  }

  /** The copy of a pure node, given the copies of its operands. */
  protected rewriteOperation(original: Node, args: Node[]): Node {
    return rebuildNode(original, args);
  }

  protected readonly rewriteNode = (original: Node): Node => {
    const copy = this.copies.get(original);
    if (copy) return copy;
    visitNodes([original], this.copyNode, this.visited);
    return this.copies.get(original)!;
  };

  private readonly copyNode = (node: Node): void => {
    if (node.args.length > 0) this.bind(node, this.rewriteOperation(node, node.args.map(this.getCopy)));
    else this.bind(node, node);
  };

  private readonly getCopy = (node: Node): Node => this.copies.get(node)!;

  protected rewriteVariable(original: Variable): Variable {
    return this.variables.get(original) ?? original;
  }

  /** Runs `copy`, then forgets the nodes it copied, so that the same statements can be copied again. */
  protected runIsolated(copy: () => void): void {
    const mark = this.history.length;
    copy();
    while (this.history.length > mark) this.copies.delete(this.history.pop()!);
  }

  protected rewriteBlock(block: Block): void {
    for (const statement of block) this.rewriteStatement(statement);
  }

  protected rewriteStatement(s: Statement): void {
    const { builder, rewriteNode } = this;
    switch (s.op) {
      case "declare":
        return void this.variables.set(s.variable, builder.declare({ ...s.variable }));
      case "allocate":
        return this.bind(s.result, builder.reserve(this.rewriteVariable(s.variable), rewriteNode(s.length)));
      case "read":
        return this.bindNamed(
          s.result,
          builder.read(this.rewriteVariable(s.variable), s.address && rewriteNode(s.address)),
        );
      case "write":
        return builder[s.isIncrement ? "increment" : "write"](
          this.rewriteVariable(s.variable),
          rewriteNode(s.value),
          s.address && rewriteNode(s.address),
        );
      case "define":
        return this.bindNamed(s.result, rewriteNode(s.value));
      case "check": {
        const { condition, failure } = mapOperands(s, rewriteNode);
        return builder.check(condition, failure);
      }
      case "appendMessage":
        return builder.emit(mapOperands(s, rewriteNode));
      case "note": {
        const assignment = s.assignment && {
          variable: s.assignment.variable && this.rewriteVariable(s.assignment.variable),
          value: rewriteNode(s.assignment.value),
        };
        return builder.emit({ ...s, assignment });
      }
      case "call":
        return this.rewriteCall(s);
      case "for":
        return this.rewriteLoop(s);
      case "while":
        return builder.repeatWhile(
          this.rewriteVariable(s.running),
          () => this.rewriteBlock(s.body),
          this.getWrittenVariables(s),
        );
      case "if":
        return builder.branch(
          rewriteNode(s.test),
          () => this.rewriteBlock(s.thenBlock),
          () => this.rewriteBlock(s.elseBlock),
          s.isVersioned,
        );
    }
  }

  private bindNamed(original: Node, copy: Node): void {
    if (copy.latestDefinitionId > 0) copy.name ??= original.name;
    this.bind(original, copy);
  }

  protected rewriteCall(original: Call): void {
    const call = mapOperands(original, this.rewriteNode);
    const args = call.args.map((arg) =>
      isRegion(arg) ? { ...arg, variable: this.rewriteVariable(arg.variable) } : arg,
    );
    const result = call.result && createPinned(call.result.kind, call.result.name);
    const partials = call.partials?.map(({ name }) => createPinned("real", name));
    this.builder.emit({ ...call, args, result, partials });
    partials?.forEach((partial, index) => this.bind(call.partials![index], partial));
    if (result) this.bind(call.result!, result);
  }

  protected rewriteLoop(loop: For): void {
    const options = { name: loop.index.name, writtenVariables: this.getWrittenVariables(loop) };
    this.builder.loop(this.rewriteNode(loop.count), (index) => this.rewriteIteration(loop, index), options);
  }

  protected rewriteIteration(loop: For, index: Node): void {
    this.runIsolated(() => {
      this.bind(loop.index, index);
      this.rewriteBlock(loop.body);
    });
  }

  protected getWrittenVariables(statement: Compound): Set<Variable> {
    const written = new Set<Variable>();
    for (const variable of getEffects(statement).writes) written.add(this.rewriteVariable(variable));
    return written;
  }
}

export const simplifyBlock = (body: Block): Block => new Rewriter().run(body);

/**
 * Returns a function that rebuilds a node, with each subexpression for which `replace` returns a node replaced by it.
 */
export function createSubstitution(replace: (node: Node) => Node | undefined): (node: Node) => Node {
  const copies = new Map<Node, Node>();
  const visited = new Set<Node>();
  const tryReplace = (node: Node): boolean => {
    const replacement = copies.get(node) ?? replace(node);
    if (replacement) copies.set(node, replacement);
    return replacement !== undefined;
  };
  const copy = (node: Node): void =>
    void copies.set(
      node,
      rebuildNode(
        node,
        node.args.map((arg) => copies.get(arg)!),
      ),
    );
  return (root) => {
    visitNodes([root], copy, visited, tryReplace);
    return copies.get(root)!;
  };
}
