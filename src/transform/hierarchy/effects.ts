// Finds the effects: the products of a latent variable, whose prior is fixed, and a factor that depends on parameters.
//
// The search traverses the tree bottom-up from each use of a latent variable, through the operations that are linear in
// it. A product with only scalar factors is recorded for all of the variable, outside as many loops as its factors allow:
//   for (n in 1 : N) y[n] ~ normal(mu + tau * z[group[n]], 1);   records   mu + tau * z   before the loop.
// Any other product is recorded as it is written.
import { getBaseSymbol, listReferencedSymbols } from "../../checker/tree-queries.js";
import type { Expression, Statement, VariableSymbol } from "../../checker/typed-tree.js";
import { getInnermostType, isComplex, isSameType, isScalar } from "../../checker/types.js";
import { containsNode, getSubexpressions } from "../../checker/visitor.js";
import { uniteSets, type ParameterSet } from "./dependencies.js";
import {
  add,
  createCall,
  createReference,
  divide,
  getExpressionKey,
  isConditional,
  listSummands,
  matchLibraryCall,
  multiply,
  subtract,
  type Operand,
} from "./expressions.js";
import { generalizeIndices, isInvariant, selectsEachOnce, splitIndices } from "./indices.js";
import { isLinearCombination, isLinearOperand, REARRANGEMENTS, SUMS } from "./linearity.js";
import { createRecording, listAffineArguments, type SearchContext, type Site } from "./site.js";
import type { LocatedStatement } from "./statements.js";

/** An effect may have a few more values than its latent variables, as one that is completed to sum to zero does. */
const MAX_VALUES_PER_ELEMENT = 2;

/** A part of an expression that is linear in latent variables. */
interface Product {
  readonly variables: ParameterSet;
  /** The use of the variable, with its indices. Undefined if there are several, or if a factor is not a scalar. */
  readonly operand: Expression | undefined;
  /** The operands that depend on parameters, by which it has been multiplied. */
  readonly factors: readonly Expression[];
  /** The highest node that has a factor, or failing that the use of the variable. */
  readonly node: Expression;
  /** Whether the only operations between `operand` and `node` are the multiplications by `factors`. */
  readonly isDirect: boolean;
  /** The expression to which `node` is added, if that depends on other parameters. */
  readonly location?: Expression;
  /** Set if the traversal began at this variable, and not at a latent one. */
  readonly intermediate?: Intermediate;
}

/** A variable that is assigned a sum of effects and is used once. If that use has a further factor, it replaces them. */
interface Intermediate {
  readonly variables: ParameterSet;
  readonly scales: ParameterSet;
  readonly siteKeys: readonly string[];
}

const hasFactor = ({ factors }: Product): boolean => factors.length > 0;

function listOperands(statement: Statement): readonly Expression[] {
  if (statement.kind === "tilde") return statement.density.args;
  if (statement.kind === "call") return statement.args;
  return "value" in statement && statement.value ? [statement.value] : [];
}

function getDefinedSymbol(statement: Statement): VariableSymbol | undefined {
  if (statement.kind === "declare") return statement.value && statement.symbol;
  return statement.kind === "assign" ? getBaseSymbol(statement.target) : undefined;
}

export class EffectSearch {
  private readonly sites = new Map<string, Site>();
  /** The local variables that, at the current statement, hold a function of one latent variable alone. */
  private readonly copies = new Map<VariableSymbol, ParameterSet>();
  private readonly intermediates = new Map<VariableSymbol, Intermediate>();

  /** `priorArguments` are the arguments of all priors. A scalar in one is a hyperparameter, and not a latent variable. */
  constructor(
    private readonly context: SearchContext,
    private readonly latents: ParameterSet,
    private readonly priorArguments: ReadonlySet<Expression>,
  ) {}

  findEffects(): Site[] {
    for (const [symbol, constraint] of this.context.constraints) {
      const { dependencies } = this.context;
      const hyperparameters = dependencies.getParameters(...listAffineArguments(constraint));
      if (constraint?.kind !== "affine" || hyperparameters.size === 0 || isComplex(symbol.type)) continue;
      const operands = [createReference(symbol, symbol.span), 1, 0];
      this.sites.set(getExpressionKey(...operands), {
        variables: new Set([symbol]),
        hyperparameters,
        scales: dependencies.getParameters(...[constraint.multiplier ?? []].flat()),
        anchor: undefined,
        maxSizeRatio: undefined,
        buildRecording: (siteIndex) => createRecording("record_effect", siteIndex, operands, symbol.span),
      });
    }
    if (this.latents.size > 0) this.searchStatements();
    return [...this.sites.values()];
  }

  private searchStatements(): void {
    const { statements } = this.context;
    const uses = Map.groupBy(
      statements.flatMap(({ statement }) => listOperands(statement).flatMap(listReferencedSymbols)),
      (symbol) => symbol,
    );
    const definitions = Map.groupBy(statements, ({ statement }) => getDefinedSymbol(statement));
    for (const located of statements)
      for (const operand of listOperands(located.statement)) {
        const products = this.findProducts(operand, located, false);
        const siteKeys = this.recordProducts(products, located);
        const symbol = getDefinedSymbol(located.statement);
        if (symbol) this.updateCopy(symbol, operand, located.statement);
        if (!symbol || siteKeys.length === 0 || siteKeys.length < products.length) continue;
        if (uses.get(symbol)?.length !== 1 || definitions.get(symbol)!.length !== 1) continue;
        const sites = siteKeys.map((key) => this.sites.get(key)!);
        const [variables, scales] = [sites.map((site) => site.variables), sites.map((site) => site.scales)].map(
          uniteSets,
        );
        this.intermediates.set(symbol, { variables, scales, siteKeys });
      }
  }

  private updateCopy(symbol: VariableSymbol, value: Expression, statement: Statement): void {
    const variables = this.context.dependencies.getParameters(value);
    const isWhole = statement.kind !== "assign" || statement.target.kind === "variable";
    if (isWhole && variables.size === 1 && variables.isSubsetOf(this.latents)) this.copies.set(symbol, variables);
    else this.copies.delete(symbol);
  }

  /** Returns the products of which `expression` is a linear combination, if it is one. Records all others within it. */
  private findProducts(expression: Expression, located: LocatedStatement, isInPrior: boolean): Product[] {
    const { dependencies } = this.context;
    const variables = dependencies.getParameters(expression);
    if (variables.isDisjointFrom(this.latents) || isConditional(expression)) return [];
    isInPrior ||= this.priorArguments.has(expression);
    const [base] = splitIndices(expression);
    if (base.kind === "variable") {
      const use = { operand: expression, factors: [], node: expression, isDirect: true };
      const intermediate = this.intermediates.get(base.symbol);
      if (intermediate) return [{ ...use, variables: intermediate.variables, intermediate }];
      // A local variable that depends on one latent variable alone stands for it.
      const sources = this.copies.get(base.symbol) ?? variables;
      return sources.size === 1 && !(isInPrior && isScalar(base.type)) ? [{ ...use, variables: sources }] : [];
    }
    const operands = getSubexpressions(expression);
    const productLists = operands.map((operand) => this.findProducts(operand, located, isInPrior));
    if (isLinearCombination(expression)) {
      const products = productLists.flatMap((list, k) =>
        list.map((product) => this.addLocation(product, expression, k, productLists[1 - k])),
      );
      if (productLists.every((list) => list.length > 0)) return products;
      this.recordProducts(products, located);
      return [];
    }
    const latentIndex = selectLatentOperand(expression, productLists);
    for (const [k, products] of productLists.entries()) if (k !== latentIndex) this.recordProducts(products, located);
    if (latentIndex < 0) return [];
    const factors = operands.filter((operand, k) => k !== latentIndex && dependencies.isDependent(operand));
    return applyFactors(productLists[latentIndex], expression, operands[latentIndex], factors);
  }

  /** `product` is in the operand of `sum` at `operandIndex`, and `otherProducts` are in its other operand. */
  private addLocation(
    product: Product,
    sum: Expression,
    operandIndex: number,
    otherProducts: readonly Product[],
  ): Product {
    const [name, operands] = matchLibraryCall(sum);
    if (
      !SUMS.has(name) ||
      !hasFactor(product) ||
      product.node !== operands[operandIndex] ||
      otherProducts.some(hasFactor)
    )
      return product;
    const other = operands[1 - operandIndex];
    const parameters = this.context.dependencies.getParameters(other);
    if (parameters.size === 0 || !parameters.isDisjointFrom(product.variables)) return product;
    return { ...product, location: name === "add" ? other : createCall("minus", other.type, other) };
  }

  /** Returns the keys of the sites. */
  private recordProducts(products: readonly Product[], located: LocatedStatement): string[] {
    return products.filter(hasFactor).flatMap((product) => {
      const { operand, node, location } = product;
      if (operand) return this.recordScaledVariable(product, operand, located) ?? [];
      const isLocated = location && (isScalar(location.type) || isSameType(location.type, node.type));
      return this.addSite(product, [node, 1, isLocated ? location : 0], located.statement, true) ?? [];
    });
  }

  private recordScaledVariable(
    product: Product,
    operand: Expression,
    { statement, loops }: LocatedStatement,
  ): string | undefined {
    const { dependencies } = this.context;
    const factor = product.factors.reduce((a, b) => multiply(a, b));
    const findDepth = (...operands: Operand[]): number =>
      loops.findLastIndex((loop) => !operands.every((value) => isInvariant(value, loop))) + 1;
    let depth = findDepth(factor, splitIndices(operand)[0]);
    let location: Operand = 0;
    if (product.location && product.isDirect) {
      const isAligned =
        selectsEachOnce(operand, loops) &&
        isSameType(product.location.type, operand.type) &&
        isSameType(product.node.type, operand.type);
      if (isAligned) [location, depth] = [product.location, Math.max(depth, findDepth(product.location))];
      else
        for (const { value, sign } of listSummands(product.location))
          if (isScalar(value.type) && dependencies.isDependent(value) && isInvariant(value, loops[depth]))
            location = location === 0 && sign > 0 ? value : (sign > 0 ? add : subtract)(location, value);
      // A container has the shape of the operand only in the iteration for which it is written.
      if (typeof location !== "number" && !isScalar(location.type)) depth = loops.length;
    }
    if (product.intermediate && depth > 0) return undefined;
    const generalized = generalizeIndices(operand, loops[depth]);
    const needsLimit = depth > 0 || !this.latents.has(getBaseSymbol(operand)!);
    return this.addSite(product, [generalized, factor, location], loops[depth] ?? statement, needsLimit);
  }

  private addSite(
    { variables, factors, node, intermediate }: Product,
    operands: readonly [Expression, Operand, Operand],
    anchor: Statement,
    needsLimit: boolean,
  ): string | undefined {
    const { dependencies } = this.context;
    const expressions = operands.filter((operand) => typeof operand !== "number");
    const isRecordable = (expression: Expression): boolean =>
      !dependencies.hasVaryingShape(expression) &&
      !isComplex(expression.type) &&
      !containsNode(expression, { expression: ({ kind }) => kind === "target" });
    if (!expressions.every(isRecordable) || getInnermostType(node.type).kind === "tuple") return undefined;
    // A scalar is not the latent variable of many values, as a slope is not of its products with a latent covariate.
    if (needsLimit && [...variables].every(({ type }) => isScalar(type))) return undefined;
    const key = getExpressionKey(...operands);
    const inherited =
      intermediate?.siteKeys.flatMap((replacedKey) => this.sites.get(replacedKey)?.hyperparameters ?? []) ?? [];
    for (const replacedKey of intermediate?.siteKeys ?? []) this.sites.delete(replacedKey);
    this.sites.getOrInsert(key, {
      variables,
      hyperparameters: uniteSets([dependencies.getParameters(...factors, ...expressions.slice(1)), ...inherited]),
      scales: uniteSets([dependencies.getParameters(...factors), intermediate?.scales ?? new Set()]),
      anchor,
      maxSizeRatio: needsLimit ? MAX_VALUES_PER_ELEMENT : undefined,
      buildRecording: (siteIndex) => createRecording("record_effect", siteIndex, operands, node.span),
    });
    return key;
  }
}

/** The index of the operand whose products propagate to `expression`, or -1. It prefers a container, and then the last. */
function selectLatentOperand(expression: Expression, productLists: readonly (readonly Product[])[]): number {
  const candidates = [...productLists.keys()].filter(
    (k) => productLists[k].length > 0 && isLinearOperand(expression, k),
  );
  const hasContainer = (k: number): boolean =>
    productLists[k].some(({ variables }) => variables.values().some(({ type }) => !isScalar(type)));
  return candidates.findLast(hasContainer) ?? candidates.at(-1) ?? -1;
}

/** Propagates `products`, which are the parts of `child`, to `parent`, whose operands include `factors`. */
function applyFactors(
  products: readonly Product[],
  parent: Expression,
  child: Expression,
  factors: readonly Expression[],
): Product[] {
  const [name] = matchLibraryCall(parent);
  if (factors.length === 0)
    return products.map((product) =>
      product.node === child && !product.operand && REARRANGEMENTS.has(name) ? { ...product, node: parent } : product,
    );
  const isScaling = /^(elt_)?(multiply|divide)$/.test(name) && isScalar(factors[0].type);
  if (isScaling && products.every(({ operand }) => operand) && (products.length === 1 || !products.some(hasFactor))) {
    const factor = name.endsWith("divide") ? divide(1, factors[0]) : factors[0];
    return products.map((product) => ({
      ...product,
      factors: [...product.factors, factor],
      node: parent,
      isDirect: product.isDirect && product.node === child,
    }));
  }
  // Other factors could gather an intermediate into more values than it has.
  if (products.some(({ intermediate }) => intermediate)) return [];
  const variables = new Set(products.flatMap((product) => [...product.variables]));
  const allFactors = [...products.flatMap((product) => product.factors), ...factors];
  return [{ variables, operand: undefined, factors: allFactors, node: parent, isDirect: false }];
}
