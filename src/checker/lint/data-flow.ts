// A single-pass abstract interpreter that tracks an `AbstractValue` for each variable and collects the terms added to
// the target. A loop body is analyzed once, and a function body once for each distinct list of abstract arguments.
import { getBaseSymbol, getCalleeName } from "../tree-queries.js";
import type {
  Call,
  Declaration,
  Expression,
  FunctionDefinition,
  Statement,
  TypedProgram,
  VariableSymbol,
} from "../typed-tree.js";
import { containsOnlyInts, isScalar } from "../types.js";
import { getSubexpressions } from "../visitor.js";
import {
  CONSTANT_VALUE,
  evaluateLibraryCall,
  isProbabilityFunction,
  joinValues,
  type AbstractValue,
} from "./abstract-value.js";
import { isPredictorArgument } from "./variate-role.js";

/** A "~" statement, or a density that `target +=` adds. */
export interface Factor {
  /** The name of a library distribution, such as "normal", or "" for a user-defined one. */
  readonly distribution: string;
  readonly args: readonly Expression[];
  readonly truncation?: { readonly lower?: Expression; readonly upper?: Expression };
  /** The abstract value of `args[0]`. */
  readonly variate: AbstractValue;
  /** Whether `args[0]` is a predictor of observations, and not the random variable. */
  readonly isPredictor: boolean;
}

/** Maximum tree depth at which a callee's body is analyzed, so that linting needs no more stack than type checking. */
const MAX_CALL_DEPTH = 100;
const MAX_CONTEXTS_PER_FUNCTION = 8;

export class DataFlowAnalysis {
  readonly factors: Factor[] = [];
  /** Bit mask of the parameters that appear in a target term that could be a Jacobian adjustment. */
  adjustedParameterMask = 0n;
  /** The parameter at index k has bit k in `AbstractValue.parameterMask`. */
  readonly parameters: Declaration[] = [];
  private readonly variables = new Map<VariableSymbol, AbstractValue>();
  private readonly functionResults = new Map<FunctionDefinition, Map<string, AbstractValue>>();
  private returnValues: AbstractValue[] = [];
  private depth = 0;

  constructor({ blocks }: TypedProgram) {
    for (const statement of blocks.data)
      if (statement.kind === "declare")
        this.variables.set(statement.symbol, {
          ...CONSTANT_VALUE,
          dataSymbol: statement.symbol,
          readsDataContainer: !isScalar(statement.symbol.type),
        });
    for (const statement of blocks.parameters)
      if (statement.kind === "declare")
        this.variables.set(statement.symbol, {
          ...CONSTANT_VALUE,
          parameterMask: 1n << BigInt(this.parameters.push(statement) - 1),
        });
    for (const block of ["transformed data", "transformed parameters", "model", "generated quantities"] as const)
      this.analyzeStatements(blocks[block]);
  }

  getValue(symbol: VariableSymbol): AbstractValue {
    return this.variables.get(symbol) ?? CONSTANT_VALUE;
  }

  private analyzeStatements(statements: readonly (Statement | undefined)[]): void {
    this.depth++;
    for (const statement of statements) if (statement) this.analyzeStatement(statement);
    this.depth--;
  }

  private analyzeStatement(statement: Statement): void {
    switch (statement.kind) {
      case "declare":
        return void this.variables.set(
          statement.symbol,
          statement.value ? this.evaluateExpression(statement.value) : CONSTANT_VALUE,
        );
      case "assign":
        return this.analyzeAssignment(statement.target, this.evaluateExpression(statement.value), statement.value);
      case "increment":
        return this.analyzeIncrement(statement.value);
      case "tilde":
        return this.addFactor(statement.density, statement.truncation);
      case "call":
        return void this.evaluateCall(statement);
      case "if":
        return this.analyzeStatements([statement.thenBranch, statement.elseBranch]);
      case "foreach":
        this.variables.set(statement.symbol, this.evaluateExpression(statement.container));
        return this.analyzeStatements([statement.body]);
      case "for":
      case "while":
        return this.analyzeStatements([statement.body]);
      case "block":
        return this.analyzeStatements(statement.body);
      case "return":
        if (statement.value) this.returnValues.push(this.evaluateExpression(statement.value));
    }
  }

  private analyzeAssignment(target: Expression, abstractValue: AbstractValue, value: Expression): void {
    if (target.kind === "tuple")
      return target.elements.forEach((element) => this.analyzeAssignment(element, abstractValue, value));
    if (target.kind === "index" || target.kind === "project")
      return this.analyzeAssignment(target.base, abstractValue, value);
    if (target.kind !== "variable") return;
    const previous = this.getValue(target.symbol);
    // In `log_lik[n] -= log(y[n])` the new value already includes the previous one, so it replaces `unadjustedDensity`.
    const isUpdate = value.kind === "call" && value.args.some((arg) => getBaseSymbol(arg) === target.symbol);
    this.variables.set(target.symbol, {
      ...joinValues([abstractValue, previous]),
      ...(isUpdate && { unadjustedDensity: abstractValue.unadjustedDensity }),
    });
  }

  private analyzeIncrement(term: Expression): void {
    const name = term.kind === "call" ? getCalleeName(term.callee) : "";
    if (name === "add" || name === "subtract")
      return getSubexpressions(term).forEach((operand) => this.analyzeIncrement(operand));
    if (term.kind === "call" && name.endsWith("_lpdf")) return this.addFactor(term);
    const { isProbability, parameterMask } = this.evaluateExpression(term);
    if (!isProbability) this.adjustedParameterMask |= parameterMask;
  }

  private addFactor({ callee, args }: Call, truncation?: Factor["truncation"]): void {
    const distribution = callee.kind === "library" ? callee.name.replace(/_lp[dm]f$/, "") : "";
    const values = args.map((arg) => this.evaluateExpression(arg));
    this.factors.push({
      distribution,
      args,
      truncation,
      variate: values[0],
      isPredictor: isPredictorArgument(callee, values),
    });
  }

  private evaluateExpression(expression: Expression): AbstractValue {
    this.depth++;
    const abstractValue =
      expression.kind === "variable"
        ? this.getValue(expression.symbol)
        : expression.kind === "call"
          ? this.evaluateCall(expression)
          : joinValues(getSubexpressions(expression).map((operand) => this.evaluateExpression(operand)));
    this.depth--;
    const { readsDataContainer } = abstractValue;
    return containsOnlyInts(expression.type) ? { ...CONSTANT_VALUE, readsDataContainer } : abstractValue;
  }

  private evaluateCall({ callee, args }: Call): AbstractValue {
    const name = getCalleeName(callee);
    const argumentValues = args.map((arg) => this.evaluateExpression(arg));
    if (name.endsWith("_rng")) return { ...CONSTANT_VALUE, isRandom: true };
    if (name.endsWith("_jacobian")) this.adjustedParameterMask |= joinValues(argumentValues).parameterMask;
    if (callee.kind === "user" && !isProbabilityFunction(name))
      return this.evaluateUserFunction(callee.definition, argumentValues);
    const result = evaluateLibraryCall(name, argumentValues);
    if (!isProbabilityFunction(name)) return result;
    const { dataSymbol, isRescaled, isRandom, parameterMask } = argumentValues[0];
    // A replicate or a predictor may be computed from covariates, but is not a transform of observations.
    const isTransformedData = isRescaled && !isRandom && !isPredictorArgument(callee, argumentValues);
    const unadjustedDensity =
      name.endsWith("_lpdf") && dataSymbol && isTransformedData
        ? { variate: args[0], dataSymbol, parameterMask }
        : undefined;
    return { ...result, isProbability: true, unadjustedDensity };
  }

  private evaluateUserFunction(definition: FunctionDefinition, args: readonly AbstractValue[]): AbstractValue {
    const results = this.functionResults.getOrInsert(definition, new Map());
    const key = args
      .map((arg) => [
        arg.parameterMask,
        arg.isNonlinear,
        arg.dataSymbol?.name,
        arg.isRescaled,
        arg.readsDataContainer,
        arg.isRandom,
      ])
      .join();
    const cached = results.get(key);
    if (cached) return cached;
    if (this.depth > MAX_CALL_DEPTH || results.size >= MAX_CONTEXTS_PER_FUNCTION) {
      if (definition.name.endsWith("_lp")) this.adjustedParameterMask |= joinValues(args).parameterMask;
      return joinValues(args);
    }
    // A provisional result, which terminates recursion.
    results.set(key, joinValues(args));
    const callerReturnValues = this.returnValues;
    this.returnValues = [];
    definition.parameters.forEach((symbol, k) => this.variables.set(symbol, args[k]));
    this.analyzeStatements(definition.body ?? []);
    const result = joinValues(this.returnValues);
    this.returnValues = callerReturnValues;
    results.set(key, result);
    return result;
  }
}
