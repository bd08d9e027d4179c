// The TypeScript for one pure node, given that of its operands.
import { isConstant, type Node } from "../../ir/node.js";

/** JavaScript's operator precedences, from the lowest. */
export enum Precedence {
  Conditional,
  Or,
  And,
  BitOr,
  Equality,
  Order,
  Sum,
  Product,
  Unary,
  Atom,
}

export interface ExpressionCode {
  readonly text: string;
  readonly precedence: Precedence;
  /** Int arithmetic that may exceed 32 bits. It is wrapped to 32 bits, except where it is used as an address. */
  readonly mayOverflow?: boolean;
}

export const createAtom = (text: string): ExpressionCode => ({ text, precedence: Precedence.Atom });
const parenthesize = ({ text, precedence }: ExpressionCode, minPrecedence: Precedence): string =>
  precedence < minPrecedence ? `(${text})` : text;

export const wrapOverflow = (code: ExpressionCode): ExpressionCode =>
  code.mayOverflow ? { text: `${parenthesize(code, Precedence.Unary)} | 0`, precedence: Precedence.BitOr } : code;

export function formatConstant({ kind, value }: Node): ExpressionCode {
  if (kind === "bool") return createAtom(value ? "true" : "false");
  return {
    text: Object.is(value, -0) ? "-0" : String(value),
    precedence: value > 0 ? Precedence.Atom : Precedence.Unary,
  };
}

const INFIX: Partial<Record<Node["op"], [symbol: string, precedence: Precedence]>> = {
  add: ["+", Precedence.Sum],
  sub: ["-", Precedence.Sum],
  mul: ["*", Precedence.Product],
  div: ["/", Precedence.Product],
  mod: ["%", Precedence.Product],
  lt: ["<", Precedence.Order],
  le: ["<=", Precedence.Order],
  eq: ["===", Precedence.Equality],
  and: ["&&", Precedence.And],
  or: ["||", Precedence.Or],
};

const formatInfix = (a: ExpressionCode, symbol: string, precedence: Precedence, b: ExpressionCode): ExpressionCode => ({
  text: `${parenthesize(a, precedence)} ${symbol} ${parenthesize(b, precedence + 1)}`,
  precedence,
});
const formatCall = (name: string, args: ExpressionCode[]): ExpressionCode =>
  createAtom(`${name}(${args.map(({ text }) => text).join(", ")})`);

export const formatInequality = ([a, b]: ExpressionCode[]): string =>
  formatInfix(wrapOverflow(a), "!==", Precedence.Equality, wrapOverflow(b)).text;

function formatIntArithmetic(node: Node, [a, b]: ExpressionCode[]): ExpressionCode | undefined {
  const [x, y] = node.args;
  if (node.op === "neg")
    return { text: `-${parenthesize(a, Precedence.Atom)}`, precedence: Precedence.Unary, mayOverflow: true };
  if (node.op === "div" || node.op === "mod")
    return wrapOverflow({ ...formatInfix(wrapOverflow(a), ...INFIX[node.op]!, wrapOverflow(b)), mayOverflow: true });
  if (node.op !== "add" && node.op !== "sub" && node.op !== "mul") return undefined;
  // A double holds the product exactly only if one factor is small, as an index or a modest constant is.
  const isSmall = (factor: Node): boolean => factor.tripCount !== undefined || Math.abs(factor.value) < 2 ** 20;
  if (node.op === "mul" && !isSmall(x) && !isSmall(y)) return formatCall("Math.imul", [a, b]);
  return {
    ...formatInfix(a, ...INFIX[node.op]!, b),
    mayOverflow: !(node.op !== "mul" && x.tripCount && isConstant(y) && isSmall(y)),
  };
}

export function formatOperation(node: Node, operands: ExpressionCode[]): ExpressionCode {
  const arithmetic = node.kind === "int" && formatIntArithmetic(node, operands);
  if (arithmetic) return arithmetic;
  const args = operands.map(wrapOverflow);
  const [a, b, c] = args;
  switch (node.op) {
    case "toReal":
    case "detach":
    case "withPartials":
      return a;
    case "toInt":
      return wrapOverflow({ ...a, mayOverflow: true });
    case "neg":
    case "not":
      return {
        text: `${node.op === "neg" ? "-" : "!"}${parenthesize(a, Precedence.Atom)}`,
        precedence: Precedence.Unary,
      };
    case "select":
      return { text: `${parenthesize(a, Precedence.Or)} ? ${b.text} : ${c.text}`, precedence: Precedence.Conditional };
    case "fastPath": {
      const slowPath = formatCall(node.callee!, args.slice(2));
      return {
        text: `${parenthesize(a, Precedence.Or)} ? ${b.text} : ${slowPath.text}`,
        precedence: Precedence.Conditional,
      };
    }
    case "mulStrongZero":
    case "pow":
    case "special":
      return formatCall(node.callee ?? node.op, args);
    case "lt":
    case "le":
      if (isConstant(node.args[0])) return formatInfix(b, node.op === "lt" ? ">" : ">=", Precedence.Order, a);
  }
  const operator = INFIX[node.op];
  return operator ? formatInfix(a, ...operator, b) : formatCall(`Math.${node.op}`, args);
}
