// The TypeScript for the values of a procedure. A value that is used once is inlined into its use; others get a `const`.
import type { Schedule } from "../../ir/analysis/schedule.js";
import { getElementName } from "../../ir/linear-form.js";
import { isConstant, type Kind, type Node } from "../../ir/node.js";
import { not } from "../../ir/operators.js";
import { isNode, type Literal, type Read, type Statement, type Write } from "../../ir/statement.js";
import { suggestValueName } from "../../ir/value-names.js";
import type { Linkage } from "../linkage.js";
import type { CodeWriter } from "./code-writer.js";
import {
  createAtom,
  formatConstant,
  formatInequality,
  formatOperation,
  Precedence,
  wrapOverflow,
} from "./expressions.js";
import type { ExpressionCode } from "./expressions.js";

export interface PrintContext {
  readonly linkage: Linkage;
  /** A type annotation, or nothing when printing JavaScript. */
  annotate(type: string): string;
  /** The suffix of an array element access, for `noUncheckedIndexedAccess`. */
  readonly nonNull: "!" | "";
  /** Values that nested procedures use, which must have names. */
  readonly shared: ReadonlySet<Node>;
  /** Values that have been compared with a constant. */
  readonly narrowed: Set<Node>;
}

/** A longer expression gets a `const`, for readability and to limit the parser's recursion depth. */
const MAX_INLINE_LENGTH = 100;

export const getTypeName = (kind: Kind): string => (kind === "bool" ? "boolean" : "number");

function suggestReadName({ variable, address }: Read): string {
  return address
    ? `${getElementName(address) ?? variable.name}${variable.space === "adjoint" ? "_adj" : ""}`
    : variable.name;
}

/** JSON leaves U+2028 and U+2029 unescaped, but regular expressions over the code would take them for line breaks. */
const formatLiteral = (value: unknown): string =>
  JSON.stringify(value).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");

export const isWrittenBy = (node: Node, s: Statement | undefined): boolean => s?.op === "write" && s.value === node;

export class ValuePrinter {
  /** The code of each value that is printed at its use. */
  readonly inline = new Map<Node, ExpressionCode>();
  /** The negation of each test of equality. */
  private readonly inequalities = new Map<Node, string>();

  constructor(
    private readonly context: PrintContext,
    private readonly schedule: Schedule,
    private readonly writer: CodeWriter,
  ) {}

  getCode(node: Node): ExpressionCode {
    return isConstant(node)
      ? formatConstant(node)
      : (this.inline.get(node) ?? createAtom(this.writer.names.find(node)!));
  }

  formatValue(node: Node): string {
    return wrapOverflow(this.getCode(node)).text;
  }

  formatAccess(s: Read | Write): string {
    const { variable, address } = s;
    if (!address) return this.writer.names.find(variable)!;
    const suffix = s.op === "read" || s.isIncrement ? this.context.nonNull : "";
    return `${variable.space === "adjoint" ? "adjoints" : variable.kind === "int" ? "ints" : "reals"}[${this.getCode(address).text}]${suffix}`;
  }

  formatNegation(test: Node): string {
    if (test.op === "not" && this.inline.has(test)) return this.formatValue(not(test));
    if (this.inline.has(test) && this.inequalities.has(test)) return this.inequalities.get(test)!;
    const { text, precedence } = this.getCode(test);
    return precedence < Precedence.Unary ? `!(${text})` : `!${text}`;
  }

  formatArgument(literal: Literal | number): string {
    if (typeof literal !== "object") return formatLiteral(literal);
    if (!isNode(literal)) return `[${literal.map((item) => this.formatArgument(item)).join(", ")}]`;
    return this.formatValue(literal);
  }

  declareConstant(node: Node, code: ExpressionCode, hint?: string): void {
    const name = this.writer.names.define(node, node.name ?? hint ?? suggestValueName(node));
    // TypeScript would infer literal types for these, and then report comparisons of them as errors.
    const type = node.kind === "bool" || node.op === "select" ? this.context.annotate(getTypeName(node.kind)) : "";
    this.writer.lines.push(`const ${name}${type} = ${wrapOverflow(code).text};`);
  }

  printOperation(node: Node): void {
    const operands = node.args.map((arg) => this.getCode(arg));
    const comparedOperands = node.op === "eq" ? this.widenOperands(node, operands) : operands;
    const code =
      node.op === "load"
        ? createAtom(`${node.kind === "int" ? "ints" : "reals"}[${operands[0].text}]${this.context.nonNull}`)
        : formatOperation(node, comparedOperands);
    if (node.op === "eq") this.inequalities.set(node, formatInequality(comparedOperands));
    const isTrivial =
      (node.kind === "int" || node.op === "toReal") &&
      node.op !== "load" &&
      code.text.length < 24 &&
      !code.text.includes("[");
    const consumer = this.schedule.getSoleConsumer(node);
    // A write names its own value.
    const needsName =
      consumer?.op === "note" ? consumer.assignment?.value === node : node.name && !isWrittenBy(node, consumer);
    const isUsedOnce = consumer && !needsName && code.text.length < MAX_INLINE_LENGTH;
    if (isUsedOnce || (isTrivial && node.args.every((arg) => this.isStable(arg)))) this.inline.set(node, code);
    else this.declareConstant(node, code);
  }

  /** Inlines the read into its only use if `canMoveTo` that statement, and otherwise declares a constant. */
  printRead(s: Read, canMoveTo: (consumer: Statement) => boolean): void {
    const consumer = this.schedule.getSoleConsumer(s.result);
    const isInline =
      consumer &&
      !(consumer.op === "note" && consumer.assignment?.value === s.result) &&
      consumer.op !== "for" &&
      canMoveTo(consumer) &&
      !this.context.shared.has(s.result);
    const code = createAtom(this.formatAccess(s));
    if (isInline && (!s.result.name || isWrittenBy(s.result, consumer))) this.inline.set(s.result, code);
    else this.declareConstant(s.result, code, suggestReadName(s));
  }

  /**
   * TypeScript narrows a value that was compared with one number, and then reports a comparison with another as an
   * error. A unary plus widens it.
   */
  private widenOperands(node: Node, operands: ExpressionCode[]): ExpressionCode[] {
    // An int and its conversion to a real are one variable.
    const args = node.args.map((arg) => (arg.op === "toReal" ? arg.args[0] : arg));
    const { narrowed, annotate } = this.context;
    const widened = operands.map((code, k) =>
      narrowed.has(args[k]) && code.precedence === Precedence.Atom && annotate("number")
        ? { text: `+${code.text}`, precedence: Precedence.Unary }
        : code,
    );
    if (args.some((arg) => isConstant(arg))) for (const arg of args) if (!isConstant(arg)) narrowed.add(arg);
    return widened;
  }

  /** Whether the node's code has the same value at any later point. That of an inlined read does not. */
  private isStable(node: Node): boolean {
    return !this.inline.has(node) || (node.op !== "pinned" && node.args.every((arg) => this.isStable(arg)));
  }
}
