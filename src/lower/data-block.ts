// Describes the data block to the runtime, which checks the data and infers sizes before the generated code runs.
import {
  DIRECTLY_EVALUATED_FUNCTIONS,
  type DataBlock,
  type DataType,
  type FunctionName,
  type Term,
} from "../abi/data-block.js";
import type { Expression, SizedType, TypedProgram } from "../checker/typed-tree.js";
import { getSpanFirstLine, type Sources, type Span } from "../parser/diagnostic.js";
import { getDeclarations } from "./program.js";

const OPERATORS = new Map<string, "+" | "-" | "*">([
  ["add", "+"],
  ["subtract", "-"],
  ["multiply", "*"],
]);

type Application = [name: FunctionName, ...args: (Expression | number)[]];

function toLibraryApplication(name: string, args: readonly Expression[], isInt: boolean): Application | undefined {
  const directName = DIRECTLY_EVALUATED_FUNCTIONS.find((known) => known === name);
  if (directName) return [directName, ...args];
  if (name === "divide") return [isInt ? "int_divide" : "divide", ...args];
  // A sum of reals depends on the order of its terms, so the runtime could not reproduce it exactly.
  if (name === "sum") return isInt ? ["sum", ...args] : undefined;
  const kind = args[0]?.type.kind;
  if (name === "size") return kind === "array" ? ["extent", args[0], 0] : ["num_elements", args[0]];
  if (name === "rows" && (kind === "vector" || kind === "matrix")) return ["extent", args[0], 0];
  if (name === "cols" && (kind === "row_vector" || kind === "matrix"))
    return ["extent", args[0], Number(kind === "matrix")];
  return undefined;
}

function toApplication(expression: Expression): Application | undefined {
  switch (expression.kind) {
    case "and":
    case "or":
      return [expression.kind, expression.left, expression.right];
    case "conditional":
      return ["conditional", expression.test, expression.thenBranch, expression.elseBranch];
    case "index": {
      const { base, indices } = expression;
      const singles = indices.flatMap((index) => (index.kind === "single" ? [index.index] : []));
      return singles.length === indices.length ? ["index", base, ...singles] : undefined;
    }
    case "call": {
      const { callee, args, type } = expression;
      return callee.kind === "library" ? toLibraryApplication(callee.name, args, type.kind === "int") : undefined;
    }
    default:
      return undefined;
  }
}

const getSourceText = (sources: Sources, span: Span): string =>
  getSpanFirstLine(sources, span) + (span.line === span.endLine ? "" : " ...");

function toDataTerm(expression: Expression, sources: Sources): Term {
  if (expression.kind === "number" && Number.isFinite(expression.value)) return expression.value;
  if (expression.kind === "variable") return expression.symbol.name;
  if (expression.kind === "promote") return toDataTerm(expression.value, sources);
  if (expression.kind === "call" && expression.callee.kind === "library") {
    const { name } = expression.callee;
    const operator = OPERATORS.get(name);
    const getOperands = (): Term[] => expression.args.map((argument) => toDataTerm(argument, sources));
    if (operator) {
      const [left, right] = getOperands();
      return [left, operator, right];
    }
    if (name === "minus") {
      const [operand] = getOperands();
      return typeof operand === "number" ? -operand : [-1, "*", operand];
    }
  }
  const text = getSourceText(sources, expression.span);
  const [name, ...args] = toApplication(expression) ?? [];
  if (name)
    return {
      name,
      args: args.map((operand) => (typeof operand === "number" ? operand : toDataTerm(operand, sources))),
      text,
    };
  // The text of a span that an #include truncates must not be mistaken for a variable's name.
  return /^\w*$/.test(text) ? `${text} ...` : text;
}

function toDataType(sized: SizedType, sources: Sources): DataType {
  if (sized.kind === "tuple")
    return { sizes: [], element: sized.elements.map((operand) => toDataType(operand, sources)) };
  if (sized.kind === "array") {
    const inner = toDataType(sized.element, sources);
    return { ...inner, sizes: [toDataTerm(sized.size, sources), ...inner.sizes] };
  }
  const { kind, sizes, constraint } = sized;
  const { lower, upper } = constraint.kind === "bounds" ? constraint : {};
  return {
    sizes: sizes.map((size) => toDataTerm(size, sources)),
    element: kind === "int" ? "int" : kind.startsWith("complex") ? "complex" : "real",
    ...(lower && { lower: toDataTerm(lower, sources) }),
    ...(upper && { upper: toDataTerm(upper, sources) }),
  };
}

export const describeDataBlock = (program: TypedProgram): DataBlock =>
  getDeclarations(program, "data").map(({ symbol, sizedType: sized }) => ({
    name: symbol.name,
    ...toDataType(sized, program.sources),
  }));
