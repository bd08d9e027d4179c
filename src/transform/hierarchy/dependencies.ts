// Which parameters each expression depends on. The analysis is flow-insensitive: a variable depends on all that any
// assignment to it does, control included.
import { reachesNode } from "../../checker/call-graph.js";
import { SIZE_FUNCTIONS } from "../../checker/loop-invariance.js";
import { getAssignedSymbols } from "../../checker/tree-queries.js";
import type { Expression, FunctionDefinition, SizedType, VariableSymbol } from "../../checker/typed-tree.js";
import { containsOnlyInts, isScalar } from "../../checker/types.js";
import { getSubexpressions } from "../../checker/visitor.js";
import { matchLibraryCall } from "./expressions.js";
import type { LocatedStatement } from "./statements.js";

export type ParameterSet = ReadonlySet<VariableSymbol>;

const NO_PARAMETERS: ParameterSet = new Set();

export const uniteSets = (sets: readonly ParameterSet[]): ParameterSet =>
  sets.reduce((a, b) => (b.isSubsetOf(a) ? a : a.size === 0 ? b : a.union(b)), NO_PARAMETERS);

function listSizes(type: SizedType): readonly Expression[] {
  if (type.kind === "array") return [type.size, ...listSizes(type.element)];
  return type.kind === "tuple" ? type.elements.flatMap(listSizes) : type.sizes;
}

/** Whether `expression` computes ints from the values of reals, as a comparison does. */
function isDiscretization(expression: Expression): boolean {
  if (expression.kind !== "call" || !containsOnlyInts(expression.type)) return false;
  return (
    !SIZE_FUNCTIONS.has(matchLibraryCall(expression)[0]) && expression.args.some(({ type }) => !containsOnlyInts(type))
  );
}

const discretizingFunctions = new WeakMap<FunctionDefinition, boolean>();

/** Whether the sizes of the function's result may depend on the values of its real arguments. */
const mayVaryInSize = (definition: FunctionDefinition): boolean =>
  discretizingFunctions.getOrInsertComputed(definition, () =>
    reachesNode(definition, { expression: isDiscretization }),
  );

export class Dependencies {
  private readonly bySymbol = new Map<VariableSymbol, ParameterSet>();
  /** The local variables whose sizes depend on parameters. */
  private readonly varyingSymbols = new Set<VariableSymbol>();
  private byExpression = new Map<Expression, ParameterSet>();

  constructor(
    private readonly parameters: readonly VariableSymbol[],
    statements: readonly LocatedStatement[],
  ) {
    for (const symbol of parameters) this.bySymbol.set(symbol, new Set([symbol]));
    for (let hasChanged = true; hasChanged;) {
      this.byExpression = new Map();
      hasChanged = statements.filter((located) => this.propagateStatement(located)).length > 0;
    }
  }

  getParameters(...expressions: Expression[]): ParameterSet {
    return uniteSets(expressions.map((e) => this.byExpression.getOrInsertComputed(e, () => this.computeParameters(e))));
  }

  isDependent(...expressions: Expression[]): boolean {
    return expressions.some((expression) => this.getParameters(expression).size > 0);
  }

  /** Whether the sizes of `expression` may depend on parameters. */
  hasVaryingShape(expression: Expression): boolean {
    if (isScalar(expression.type)) return false;
    if (expression.kind === "variable") return this.varyingSymbols.has(expression.symbol);
    const operands = getSubexpressions(expression);
    const isValueBased =
      expression.kind === "call" &&
      (expression.callee.kind === "user"
        ? mayVaryInSize(expression.callee.definition)
        : expression.callee.name === "map_rect" || expression.callee.name.startsWith("csr_extract"));
    return operands.some((operand) =>
      isValueBased || containsOnlyInts(operand.type) ? this.isDependent(operand) : this.hasVaryingShape(operand),
    );
  }

  private computeParameters(expression: Expression): ParameterSet {
    if (expression.kind === "variable") return this.bySymbol.get(expression.symbol) ?? NO_PARAMETERS;
    if (expression.kind === "target") return new Set(this.parameters);
    const [name, args] = matchLibraryCall(expression);
    if (SIZE_FUNCTIONS.has(name) && !this.hasVaryingShape(args[0])) return NO_PARAMETERS;
    return uniteSets(getSubexpressions(expression).map((operand) => this.getParameters(operand)));
  }

  /** Returns whether a variable has gained a dependency. */
  private propagateStatement({ statement: s, controls }: LocatedStatement): boolean {
    const addSources = (symbol: VariableSymbol, sources: readonly Expression[]): boolean => {
      const previous = this.bySymbol.get(symbol) ?? NO_PARAMETERS;
      this.bySymbol.set(symbol, uniteSets([previous, this.getParameters(...sources, ...controls)]));
      return this.bySymbol.get(symbol)!.size > previous.size;
    };
    switch (s.kind) {
      case "declare": {
        const sizes = listSizes(s.sizedType);
        if (this.isDependent(...sizes)) this.varyingSymbols.add(s.symbol);
        return addSources(s.symbol, s.value ? [s.value, ...sizes] : sizes);
      }
      case "assign":
        return getAssignedSymbols(s.target).filter((symbol) => addSources(symbol, [s.value, s.target])).length > 0;
      case "for":
        return addSources(s.symbol, [s.from, s.to]);
      case "foreach":
        if (this.hasVaryingShape(s.container)) this.varyingSymbols.add(s.symbol);
        return addSources(s.symbol, [s.container]);
      default:
        return false;
    }
  }
}
