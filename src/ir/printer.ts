// Prints IR as text, for tests and for locating a miscompilation. Each pure node is printed once, before its first use:
//
//   for %i < %N
//     %1 = add %y, %i
//     %2 = load.real %1
//     target += %2
import { visitNodes, type Node } from "./node.js";
import { isNode, getOperands } from "./statement.js";
import type { Argument, Block, Call, Literal, Statement, Variable } from "./statement.js";

class Printer {
  readonly lines: string[] = [];
  private readonly names = new Map<Node | Variable, string>();
  private readonly nameCounts = new Map<string, number>();

  /** `outerNodes` are the pure nodes that the enclosing blocks have printed. */
  printBlock(block: Block, indent: string, outerNodes: ReadonlySet<Node>): void {
    const printedNodes = new Set(outerNodes);
    const printOperation = (node: Node): void => {
      if (node.args.length === 0) return;
      const operator = node.op === "load" ? `load.${node.kind}` : [node.op, node.callee].filter(Boolean).join(".");
      this.lines.push(`${indent}${this.formatNode(node)} = ${operator} ${this.formatLiterals(node.args)}`);
    };
    for (const statement of block) {
      visitNodes(getOperands(statement), printOperation, printedNodes);
      this.lines.push(indent + this.formatStatement(statement));
      if (statement.op === "for" || statement.op === "while")
        this.printBlock(statement.body, `${indent}  `, printedNodes);
      if (statement.op !== "if") continue;
      this.printBlock(statement.thenBlock, `${indent}  `, printedNodes);
      if (statement.elseBlock.length > 0) this.lines.push(`${indent}else`);
      this.printBlock(statement.elseBlock, `${indent}  `, printedNodes);
    }
  }

  /** Names are numbered in order of appearance, so the text does not depend on node ids. */
  private getName(subject: Node | Variable, stem: string): string {
    return this.names.getOrInsertComputed(subject, () => {
      const count = (this.nameCounts.get(stem) ?? 0) + 1;
      this.nameCounts.set(stem, count);
      return stem === "%" ? `%${count}` : count > 1 ? `${stem}.${count}` : stem;
    });
  }

  private formatNode(node: Node): string {
    if (node.op !== "constant") return this.getName(node, `%${node.name ?? ""}`);
    if (node.kind === "bool") return String(node.value === 1);
    return node.kind === "real" && Number.isInteger(node.value) ? node.value.toFixed(1) : String(node.value);
  }

  private formatLiterals(literals: readonly Literal[]): string {
    const formatLiteral = (literal: Literal): string =>
      typeof literal !== "object"
        ? JSON.stringify(literal)
        : isNode(literal)
          ? this.formatNode(literal)
          : `[${this.formatLiterals(literal)}]`;
    return literals.map(formatLiteral).join(", ");
  }

  private formatVariable(variable: Variable, address?: Node): string {
    return this.getName(variable, variable.name) + (address ? `[${this.formatNode(address)}]` : "");
  }

  private formatArgument(argument: Argument): string {
    if (isNode(argument)) return this.formatNode(argument);
    if (argument.form === "literal") return this.formatLiterals([argument.literal]);
    if (argument.form === "callback") return `&${argument.procedure.name}`;
    const { variable, pointer, length, isWritten } = argument;
    return `${isWritten ? "out" : "in"} ${this.formatVariable(variable, pointer)}:${this.formatNode(length)}`;
  }

  private formatCall({ callee, args, result, partials = [] }: Call): string {
    const name = callee.form === "procedure" ? callee.procedure.name : `${callee.form}.${callee.name}`;
    const call = `call ${name}(${args.map((argument) => this.formatArgument(argument)).join(", ")})`;
    return result ? `${this.formatLiterals([result, ...partials])} = ${call}` : call;
  }

  private formatStatement(s: Statement): string {
    switch (s.op) {
      case "declare":
        return `declare ${s.variable.space} ${s.variable.kind} ${this.formatVariable(s.variable)}`;
      case "allocate":
        return `${this.formatNode(s.result)} = allocate ${this.formatVariable(s.variable, s.length)}`;
      case "read":
        return `${this.formatNode(s.result)} = read ${this.formatVariable(s.variable, s.address)}`;
      case "write":
        return `${this.formatVariable(s.variable, s.address)} ${s.isIncrement ? "+=" : "="} ${this.formatNode(s.value)}`;
      case "define":
        return `${this.formatNode(s.result)} = define ${this.formatNode(s.value)}`;
      case "check":
        return `check ${this.formatNode(s.condition)} else ${s.failure.kind}(${this.formatLiterals(s.failure.segments)})`;
      case "note":
        return s.assignment ? `note ${this.formatNode(s.assignment.value)}` : `# ${s.text}`;
      case "appendMessage":
        return s.segments.length === 0 ? "print" : `appendMessage ${this.formatLiterals(s.segments)}`;
      case "call":
        return this.formatCall(s);
      case "for":
        return `for ${this.formatNode(s.index)} < ${this.formatNode(s.count)}`;
      case "while":
        return `while ${this.formatVariable(s.running)}`;
      case "if":
        return `if ${this.formatNode(s.test)}${s.isVersioned ? " (versioned)" : s.isRare ? " (rare)" : ""}`;
    }
  }
}

/** Prints each non-empty block under its label. A value has the same name in all of them. */
export function printBlocks(blocks: Readonly<Record<string, Block>>): string {
  const printer = new Printer();
  for (const [label, block] of Object.entries(blocks)) {
    if (block.length === 0) continue;
    printer.lines.push(`${label}:`);
    printer.printBlock(block, "  ", new Set());
  }
  return printer.lines.join("\n");
}
