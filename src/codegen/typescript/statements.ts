// The TypeScript for the statements of a procedure.
import { getEffects, readsVariable } from "../../ir/analysis/effects.js";
import { canReleaseEachIteration } from "../../ir/analysis/lifetimes.js";
import type { Schedule } from "../../ir/analysis/schedule.js";
import { isConstant, type Node } from "../../ir/node.js";
import { CALLER_LOCATION } from "../../ir/statement.js";
import type { Block, Call, Check, For, Note, Read, Statement, Variable, While, Write } from "../../ir/statement.js";
import { getPassedArguments } from "../linkage.js";
import { CodeWriter } from "./code-writer.js";
import { createAtom, wrapOverflow } from "./expressions.js";
import type { NameScope } from "./names.js";
import { isWrittenBy, ValuePrinter, type PrintContext } from "./values.js";

const INDEX_NAMES = "ijklm";

export class BodyPrinter {
  private readonly schedule: Schedule;
  private readonly writer: CodeWriter;
  private readonly values: ValuePrinter;
  private loopDepth = 0;
  /** Returned scalars that are written once, and are declared by that write. */
  private readonly constants = new Set<Variable>();

  constructor(
    private readonly context: PrintContext,
    names: NameScope,
    private readonly body: Block,
  ) {
    this.schedule = context.linkage.getSchedule(body);
    this.writer = new CodeWriter(names);
    this.values = new ValuePrinter(context, this.schedule, this.writer);
  }

  print(): string {
    this.printBlock(this.body);
    return this.writer.lines.join("\n");
  }

  private printBlock(block: Block): void {
    // A read can move to its use if nothing is written in between.
    const epochs = new Map<Statement, number>();
    let epoch = 0;
    for (const s of block) {
      epochs.set(s, epoch);
      if (s.op === "write" || (s.op !== "read" && s.op !== "declare" && getEffects(s).writes.size > 0)) epoch++;
    }
    block.forEach((s, index) => {
      for (const node of this.schedule.getNodesBefore(s)) this.values.printOperation(node);
      if (s.op === "note") return s.text === undefined ? undefined : this.writer.printComment(s);
      if (s.op === "call") return this.printCall(s, block[index + 1]);
      if (s.op !== "read") return this.printStatement(s);
      this.values.printRead(s, (consumer) => epochs.get(consumer) === epochs.get(s));
    });
    this.writer.dropUnusedComment();
  }

  declare(variable: Variable): void {
    const initializer = variable.kind === "bool" ? `${this.context.annotate("boolean")} = false` : " = 0";
    if (variable.space === "scalar")
      this.writer.lines.push(`let ${this.writer.names.define(variable, variable.name)}${initializer};`);
  }

  /** Declares a scalar that the procedure returns, and so never reads. */
  declareResult(variable: Variable): void {
    const writes = this.body.filter((s) => getEffects(s).writes.has(variable));
    if (writes.length !== 1 || writes[0].op !== "write" || readsVariable(this.body, variable))
      return this.declare(variable);
    this.writer.names.define(variable, variable.name);
    this.constants.add(variable);
  }

  private printStatement(s: Exclude<Statement, Read | Note | Call>): void {
    switch (s.op) {
      case "declare":
        return this.declare(s.variable);
      case "allocate":
        return this.values.declareConstant(
          s.result,
          createAtom(
            `heap.${s.variable.kind === "int" ? "allocateInts" : "allocate"}(${this.values.getCode(s.length).text})`,
          ),
        );
      case "define":
        return this.values.declareConstant(s.result, this.values.getCode(s.value));
      case "write":
        return this.printWrite(s);
      case "check":
        return this.printCheck(s);
      case "appendMessage":
        return void this.writer.lines.push(
          s.segments.length === 0
            ? "heap.printLine();"
            : `heap.appendMessage(${s.segments.map((segment) => this.values.formatArgument(segment)).join(", ")});`,
        );
      case "for":
      case "while":
        return this.printLoop(s);
      case "if": {
        const [test, thenBlock, elseBlock] =
          s.thenBlock.length > 0
            ? [this.values.formatValue(s.test), s.thenBlock, s.elseBlock]
            : [this.values.formatNegation(s.test), s.elseBlock, s.thenBlock];
        this.writer.printNested(`if (${test}) {`, () => this.printBlock(thenBlock), elseBlock.length > 0 ? "" : "}");
        if (elseBlock.length > 0) this.writer.printNested("} else {", () => this.printBlock(elseBlock));
      }
    }
  }

  private printWrite(s: Write): void {
    const [destination, value] = [this.values.formatAccess(s), this.values.getCode(s.value)];
    if (this.constants.has(s.variable))
      return void this.writer.lines.push(`const ${destination} = ${wrapOverflow(value).text};`);
    const previous = this.writer.lines.at(-1);
    const isFirstValue =
      !s.isIncrement &&
      (previous === `let ${destination} = 0;` ||
        previous === `let ${destination}${this.context.annotate("boolean")} = false;`);
    if (isFirstValue)
      this.writer.lines.splice(
        -1,
        1,
        previous.replace(/\w+;$/, () => `${wrapOverflow(value).text};`),
      );
    else if (!s.isIncrement) this.writer.lines.push(`${destination} = ${wrapOverflow(value).text};`);
    else if (s.variable.kind === "int")
      this.writer.lines.push(`${destination} = (${destination} + (${value.text})) | 0;`);
    else if (s.value.op === "neg" && this.values.inline.has(s.value))
      this.writer.lines.push(`${destination} -= ${this.values.formatValue(s.value.args[0])};`);
    else this.writer.lines.push(`${destination} += ${wrapOverflow(value).text};`);
  }

  private printCheck({ condition, failure }: Check): void {
    const segments: (string | Node)[] = [];
    for (const segment of failure.segments) {
      const text = typeof segment === "string" ? segment : isConstant(segment) ? String(segment.value) : undefined;
      if (text !== undefined && typeof segments.at(-1) === "string")
        segments.push(`${segments.pop() as string}${text}`);
      else segments.push(text ?? segment);
    }
    const location =
      failure.sourceLocation === CALLER_LOCATION ? "location" : this.values.formatArgument(failure.sourceLocation);
    const factory = failure.kind === "rejection" ? "createRejection" : "createProgramError";
    const error = `heap.${factory}(${[location, ...segments.map((segment) => this.values.formatArgument(segment))].join(", ")})`;
    // The test keeps TypeScript from treating all that follows a certain failure as unreachable.
    this.writer.lines.push(
      `if (${isConstant(condition) ? "Boolean(1)" : this.values.formatNegation(condition)}) throw ${error};`,
    );
  }

  private printCall(s: Call, next: Statement | undefined): void {
    const { callee, callSite, result } = s;
    const args = getPassedArguments(s, this.context.linkage).map((arg) => this.values.formatArgument(arg));
    if (callee.form === "primitive" || callee.form === "random")
      args.unshift(callee.form === "random" ? "heap.rng" : "heap");
    const name =
      callee.form === "procedure"
        ? this.writer.names.find(callee.procedure)!
        : callee.form === "host"
          ? `host.${callee.name}`
          : callee.name;
    if (callSite)
      this.writer.lines.push(
        `heap.setCallSite(${callSite.map((segment) => this.values.formatArgument(segment)).join(", ")});`,
      );
    const call = `${name}(${args.join(", ")})`;
    if (result && s.partials?.length) {
      const results = [result, ...s.partials].map((node) => this.writer.names.define(node, node.name!));
      this.writer.lines.push(`const [${results.join(", ")}] = ${call};`);
    } else if (result && this.isOnlyWritten(s, next)) this.values.inline.set(result, createAtom(call));
    else if (result) this.values.declareConstant(result, createAtom(call));
    else this.writer.lines.push(`${call};`);
  }

  /** Whether a function of scalars is called only for the next statement to write its result. */
  private isOnlyWritten({ result, partials }: Call, next: Statement | undefined): boolean {
    return partials !== undefined && this.schedule.countUses(result!) === 1 && isWrittenBy(result!, next);
  }

  private printLoop(s: For | While): void {
    const mark = canReleaseEachIteration(s) && this.writer.names.createName("mark");
    if (mark) this.writer.lines.push(`const ${mark} = heap.top;`);
    let count = s.op === "for" ? wrapOverflow(this.values.getCode(s.count)) : undefined;
    if (count && !/^[\w$ +-]+$/.test(count.text)) {
      const name = this.writer.names.createName("count");
      this.writer.lines.push(`const ${name} = ${count.text};`);
      count = createAtom(name);
    }
    const opening = this.writer.lines.length;
    this.writer.printNested("", () => {
      if (s.op === "while") this.writer.lines[opening] = `while (${this.writer.names.find(s.running)}) {`;
      else {
        const index = this.writer.names.define(s.index, s.index.name ?? INDEX_NAMES[this.loopDepth] ?? "i");
        this.writer.lines[opening] = `for (let ${index} = 0; ${index} < ${count!.text}; ${index}++) {`;
      }
      this.loopDepth++;
      this.printBlock(s.body);
      this.loopDepth--;
      if (mark) this.writer.lines.push(`heap.top = ${mark};`);
    });
    // A body of one assignment needs no braces.
    if (this.writer.lines.length === opening + 3 && s.body.at(-1)?.op === "write")
      this.writer.lines.splice(opening, 3, this.writer.lines[opening].slice(0, -1) + this.writer.lines[opening + 1]);
  }
}
