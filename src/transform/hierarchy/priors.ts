// Finds the priors: the terms of the target that are a known density of an expression in parameters.
import type { Expression, Statement, VariableSymbol } from "../../checker/typed-tree.js";
import { isScalar } from "../../checker/types.js";
import { containsNode, getSubexpressions } from "../../checker/visitor.js";
import type { Span } from "../../parser/diagnostic.js";
import type { ParameterSet } from "./dependencies.js";
import {
  add,
  applyElementwise,
  createCall,
  createNumber,
  createReference,
  divide,
  isLiteral,
  matchLibraryCall,
  multiply,
  square,
  subtract,
  type Operand,
  type Summand,
} from "./expressions.js";
import { FAMILIES, type Approximation } from "./families.js";
import { describeBlocks, describeDirichlet, describeElliptical, scaleMatrix } from "./multivariate.js";
import { listFactors, matchMatrixForm, matchSumOfSquares } from "./quadratic-forms.js";
import { createRecording, type Density, type SearchContext, type Site } from "./site.js";
import type { LocatedStatement } from "./statements.js";

/** A graph's Laplacian has several residuals for each node. With more than this, a term is taken for a likelihood. */
const MAX_RESIDUALS_PER_ELEMENT = 8;

const RESHAPING_FUNCTIONS = new Set([
  "to_vector",
  "to_row_vector",
  "to_array_1d",
  "transpose",
  "segment",
  "head",
  "tail",
  "col",
  "row",
]);

export interface Prior extends Site {
  /** The term of the target. */
  readonly term: Expression;
  /** Adds the exact log density to the target. */
  readonly densityStatement: Statement;
  /** The parameters that the location depends on. */
  readonly locations: ParameterSet;
  /** Whether the residual is the variate minus a location, with no link function. */
  readonly isLocationScale: boolean;
}

/** The variable of which `expression` selects or rearranges elements. */
function findSelectedSymbol(expression: Expression): VariableSymbol | undefined {
  if (expression.kind === "variable") return expression.symbol;
  const isSelection = expression.kind === "index" || RESHAPING_FUNCTIONS.has(matchLibraryCall(expression)[0]);
  return isSelection ? findSelectedSymbol(getSubexpressions(expression)[0]) : undefined;
}

/** Replaces the variable that `findSelectedSymbol` finds. */
function replaceSelectedSymbol(expression: Expression, symbol: VariableSymbol): Expression {
  if (expression.kind === "index") return { ...expression, base: replaceSelectedSymbol(expression.base, symbol) };
  if (expression.kind !== "call") return createReference(symbol, expression.span);
  return { ...expression, args: expression.args.with(0, replaceSelectedSymbol(expression.args[0], symbol)) };
}

export class PriorSearch {
  /** By parameter: the variable that stands for its unconstrained values. */
  readonly unconstrainedSymbols = new Map<VariableSymbol, VariableSymbol>();

  constructor(private readonly context: SearchContext) {}

  findPriors(listTerms: (statement: Statement) => Summand[]): Prior[] {
    return this.context.statements.flatMap((located) =>
      listTerms(located.statement).flatMap((term) => this.matchPrior(term, located) ?? []),
    );
  }

  private matchPrior({ value: term, sign }: Summand, { statement, loops }: LocatedStatement): Prior | undefined {
    const { dependencies, constraints } = this.context;
    if (!dependencies.isDependent(term)) return undefined;
    const density = (sign > 0 ? this.matchDensity(term) : undefined) ?? this.matchQuadraticForm(term, sign);
    if (!density || !dependencies.isDependent(density.variate)) return undefined;
    const { variate, args, isLocationScale, buildRecording } = density;
    if ([variate, ...args].some((operand) => dependencies.hasVaryingShape(operand))) return undefined;
    if (containsNode(term, { expression: ({ kind }) => kind === "target" })) return undefined;
    const getParameters = (operands: readonly Operand[]): ParameterSet =>
      dependencies.getParameters(...operands.filter((operand) => typeof operand !== "number"));
    const variables = getParameters([variate]);
    // Many residuals of a few scalars are a likelihood, such as that of a time series in its innovations.
    const isRepeated = loops.length > 0 || (variate.kind === "variable" && !isScalar(variate.type));
    const isUnivariate = !matchLibraryCall(term)[0].startsWith("multi_");
    if (isRepeated && isUnivariate && variables.values().every(({ type }) => isScalar(type))) return undefined;
    const isParameter = loops.length === 0 && constraints.has(findSelectedSymbol(variate)!);
    const { span } = term;
    return {
      term,
      variables,
      hyperparameters: getParameters(args),
      scales: getParameters(density.scaleOperands),
      locations: getParameters(density.locationOperands),
      isLocationScale,
      anchor: statement,
      maxSizeRatio: isParameter ? undefined : MAX_RESIDUALS_PER_ELEMENT,
      densityStatement:
        statement.kind === "tilde"
          ? statement
          : { kind: "increment", accumulator: "target", value: sign > 0 ? term : multiply(-1, term), span },
      buildRecording,
    };
  }

  private matchDensity(term: Expression): Density | undefined {
    const [name, [variate, ...args]] = matchLibraryCall(term);
    if (!name.endsWith("_lpdf")) return undefined;
    const family = name.slice(0, -"_lpdf".length);
    if (Object.hasOwn(FAMILIES, family))
      return this.describeUnivariate(FAMILIES[family](...args), variate, args, term.span);
    if (family === "normal_id_glm" && args[0].type.kind === "matrix") {
      const [x, alpha, beta, sigma] = args;
      const location = add(alpha, createCall("multiply", beta.type, x, beta));
      return this.describeUnivariate(FAMILIES.normal(location, sigma), variate, args, term.span);
    }
    if (family === "dirichlet") return describeDirichlet(variate, args[0], term.span);
    const isElliptical = family.startsWith("multi_normal") || family.startsWith("multi_student_t");
    return isElliptical ? describeElliptical(family, variate, args, term.span) : undefined;
  }

  /** Matches `c * dot_self(e)` and `c * quad_form(Q, e)`, which are normal in e with precision -2c and -2c Q. */
  private matchQuadraticForm(term: Expression, sign: number): Density | undefined {
    const factors = listFactors(term);
    for (const factor of factors) {
      const [matrix, vector] = matchMatrixForm(factor) ?? [];
      if (!matrix || !vector) continue;
      const args = factors.filter((other) => other !== factor);
      const precision = scaleMatrix(args.reduce(multiply, createNumber(-2 * sign, term.span)), matrix);
      return describeBlocks(vector, [matrix, ...args], 0, precision, term.span);
    }
    // A factor such as square(tau) may be a precision, so a sum is preferred to a square.
    const candidates = factors.filter(
      (factor) => isScalar(factor.type) && this.context.dependencies.isDependent(factor) && matchSumOfSquares(factor),
    );
    const squares = candidates.findLast((factor) => !isScalar(matchSumOfSquares(factor)!.type)) ?? candidates.at(-1);
    if (!squares) return undefined;
    const [variate, args] = [matchSumOfSquares(squares)!, factors.filter((factor) => factor !== squares)];
    const precision = args.reduce<Operand>(multiply, -2 * sign);
    return this.describeUnivariate({ link: "identity", location: 0, precision }, variate, args, term.span);
  }

  private describeUnivariate(
    approximation: Approximation,
    variate: Expression,
    args: readonly Expression[],
    span: Span,
  ): Density {
    const [name, [numerator, denominator]] = matchLibraryCall(variate);
    // In a standardized variate, such as (theta - mu) / tau, the denominator is a scale.
    if (
      approximation.link === "identity" &&
      /^(elt_)?divide$/.test(name) &&
      this.context.dependencies.isDependent(denominator)
    ) {
      const location = isZero(approximation.location) ? 0 : multiply(approximation.location, denominator);
      const precision = divide(approximation.precision, square(denominator));
      return this.describeUnivariate(
        { link: "identity", location, precision },
        numerator,
        [...args, denominator],
        span,
      );
    }
    if (this.findLink(variate) === "log") approximation = approximation.positive ?? approximation;
    const { link, shift, location, precision } = approximation;
    const shifted = shift && !isZero(shift) ? subtract(variate, shift) : variate;
    return {
      variate,
      args,
      locationOperands: [location],
      scaleOperands: [precision],
      isLocationScale: link === "identity",
      buildRecording: (siteIndex) =>
        createRecording("record_prior", siteIndex, [this.applyLink(link, shifted), location, precision], span),
    };
  }

  /** The link function that unconstrains `variate`, if it selects elements of a parameter that has one. */
  private findLink(variate: Expression): Approximation["link"] | undefined {
    const constraint = this.context.constraints.get(findSelectedSymbol(variate)!);
    if (constraint?.kind !== "bounds" || !isLiteral(constraint.lower, 0)) return undefined;
    return !constraint.upper ? "log" : isLiteral(constraint.upper, 1) ? "logit" : undefined;
  }

  /** Reads the unconstrained values where it can, which is faster, and exact in the tails. */
  private applyLink(link: Approximation["link"], variate: Expression): Expression {
    if (link === "identity") {
      const [name, [operand]] = matchLibraryCall(variate);
      return (name === "log" || name === "logit") && this.findLink(operand) === name
        ? this.applyLink(name, operand)
        : variate;
    }
    if (this.findLink(variate) !== link) return applyElementwise(link, variate);
    const parameter = findSelectedSymbol(variate)!;
    const createSymbol = (): VariableSymbol => ({ ...parameter, name: `${link}_${parameter.name}` });
    return replaceSelectedSymbol(variate, this.unconstrainedSymbols.getOrInsertComputed(parameter, createSymbol));
  }
}

const isZero = (operand: Operand): boolean => (typeof operand === "number" ? operand === 0 : isLiteral(operand, 0));
