// The warnings of `stanc --warn-pedantic`: heuristics of style that are often wrong, and so are not given by default.
import { getAssignedSymbols, getBaseSymbol, getCalleeName } from "../tree-queries.js";
import type { Call, Declaration, Expression, Statement, TypedProgram, VariableSymbol } from "../typed-tree.js";
import { visitProgram, visitTree } from "../visitor.js";
import { DependencyGraph } from "./dependency-graph.js";
import type { LintWarning } from "./index.js";
import { evaluateConstant, getConstraint } from "./prior-support.js";

/** The range of a distribution's constant arguments that counts as unit scale. */
const [MIN_UNIT_SCALE, MAX_UNIT_SCALE] = [0.1, 10];

/** By distribution, the index of its scale or rate among the arguments. The variate has index 0. */
const SCALE_INDICES: ReadonlyMap<string, number> = new Map(
  [
    "exponential rayleigh",
    "cauchy double_exponential exp_mod_normal frechet gamma gumbel inv_gamma logistic lognormal normal pareto_type_2 " +
      "scaled_inv_chi_square skew_double_exponential skew_normal weibull",
    "student_t",
  ].flatMap((names, k) => names.split(" ").map((name) => [name, k + 1])),
);

const isDensity = ({ callee }: Call): boolean => /_lp[dm]f$/.test(getCalleeName(callee));

function isPositive({ sizedType }: Declaration): boolean {
  const constraint = getConstraint(sizedType);
  if (constraint?.kind !== "bounds") return !["none", "affine", "ordered"].includes(constraint?.kind ?? "");
  return constraint.lower !== undefined && !(evaluateConstant(constraint.lower) < 0);
}

function* findHardBounds({ symbol, sizedType }: Declaration): Generator<LintWarning> {
  const constraint = getConstraint(sizedType);
  if (constraint?.kind !== "bounds" || !constraint.lower || !constraint.upper) return;
  const [lower, upper] = [constraint.lower, constraint.upper].map(evaluateConstant);
  if (!Number.isFinite(upper - lower) || (upper === 1 && (lower === 0 || lower === -1))) return;
  yield {
    span: symbol.span,
    code: "hard-bounds",
    message: `The parameter ${symbol.name} has a lower and upper bound in its declaration.`,
    fix: "Unless values outside them are impossible, express the range by a prior.",
  };
}

function* checkDistribution(
  { callee, args }: Call,
  parameters: ReadonlyMap<unknown, Declaration>,
): Generator<LintWarning> {
  if (callee.kind !== "library") return;
  const distribution = callee.name.replace(/_lp[dm]f$/, "");
  const values = args.map(evaluateConstant);
  const { span } = args[0];
  for (const [k, value] of values.entries())
    if (k > 0 && value !== 0 && (Math.abs(value) < MIN_UNIT_SCALE || Math.abs(value) > MAX_UNIT_SCALE))
      yield {
        span: args[k].span,
        code: "not-unit-scale",
        message: `Argument ${value} suggests there may be parameters that are not unit scale.`,
        fix: "Rescale the data, or declare the parameter with a multiplier.",
      };
  const scaleIndex = SCALE_INDICES.get(distribution) ?? -1;
  const scale = args[scaleIndex] && parameters.get(getBaseSymbol(args[scaleIndex]));
  const role = `as a scale parameter (argument ${scaleIndex})`;
  if (scale && !isPositive(scale)) {
    const { name } = scale.symbol;
    yield {
      span: args[scaleIndex].span,
      code: "invalid-scale",
      message: `A ${distribution} distribution is given parameter ${name} ${role}, but ${name} was not constrained to be strictly positive.`,
    };
  }
  if (values[scaleIndex] <= 0)
    yield {
      span: args[scaleIndex].span,
      code: "invalid-scale",
      message: `A ${distribution} distribution is given value ${values[scaleIndex]} ${role}, which must be positive.`,
    };
  if (distribution === "uniform" && parameters.has(getBaseSymbol(args[0])))
    yield {
      span,
      code: "uniform-prior",
      message: "A uniform prior is redundant if the parameter has the same bounds, and causes divergences otherwise.",
    };
  if (/^(inv_)?gamma$/.test(distribution) && values[1] === values[2] && values[1] < 1)
    yield {
      span,
      code: "vague-gamma",
      message: `A ${distribution} prior with equal arguments below 1 looks uninformative, but can dominate the likelihood.`,
      fix: "Consider a half-normal or half-t prior.",
    };
  if (distribution === "lkj_corr")
    yield {
      span,
      code: "lkj-corr",
      message: "lkj_corr is slower and less stable than lkj_corr_cholesky on a cholesky_factor_corr.",
    };
}

const getControlExpressions = (node: Statement): Expression[] =>
  node.kind === "if" || node.kind === "while" ? [node.test] : node.kind === "for" ? [node.from, node.to] : [];

export function findPedanticWarnings(program: TypedProgram): LintWarning[] {
  const declarations = program.blocks.parameters.filter((node) => node.kind === "declare");
  const parameters = new Map(declarations.map((declaration) => [declaration.symbol, declaration]));
  const graph = new DependencyGraph(program);
  const warnings = declarations.flatMap((declaration) => [...findHardBounds(declaration)]);
  const [terms, variates]: Expression[][] = [[], []];
  const addDensity = (density: Call): void => {
    variates.push(density.args[0]);
    warnings.push(...checkDistribution(density, parameters));
  };
  const addCall = (call: Call): void => {
    if (isDensity(call)) addDensity(call);
    else if (/_(lp|jacobian)$/.test(getCalleeName(call.callee))) terms.push(...call.args);
  };
  const tildeVariates = new Set<VariableSymbol>();
  const { functions, blocks } = program;
  visitTree([...functions.flatMap(({ body = [] }) => body), ...blocks["transformed parameters"], ...blocks.model], {
    expression: (node) => void (node.kind === "call" && addCall(node)),
    statement(node) {
      if (node.kind === "call") addCall(node);
      if (node.kind === "increment") {
        terms.push(node.value);
        // A term that is written out, such as -square(x) / 2, may be a prior.
        if (!graph.dependsOnCall(node.value, isDensity)) variates.push(node.value);
      }
      if (node.kind === "tilde") {
        const [variate] = node.density.args;
        terms.push(...node.density.args);
        addDensity(node.density);
        if (variate.kind === "variable" && parameters.has(variate.symbol) && tildeVariates.has(variate.symbol))
          warnings.push({
            span: node.span,
            code: "repeated-tilde",
            message: `The parameter ${variate.symbol.name} is on the left-hand side of more than one tilde statement.`,
          });
        if (variate.kind === "variable") tildeVariates.add(variate.symbol);
      }
      const names = [...graph.findSources(getControlExpressions(node))]
        .filter((symbol) => parameters.has(symbol))
        .map(({ name }) => name);
      if (names.length > 0)
        warnings.push({
          span: node.span,
          code: "parameter-control-flow",
          message: `A control flow statement depends on parameter(s): ${names.join(", ")}.`,
          fix: "Check that the density is continuous where the branch changes.",
        });
    },
  });
  const [used, withPriors] = [terms, variates].map((expressions) => graph.findSources(expressions));
  for (const symbol of parameters.keys()) {
    const { name, span } = symbol;
    if (!used.has(symbol))
      warnings.push({
        span,
        code: "unused-parameter",
        message: `The parameter ${name} was declared but was not used in the density calculation.`,
      });
    else if (!withPriors.has(symbol))
      warnings.push({ span, code: "no-prior", message: `The parameter ${name} has no priors.` });
  }
  return warnings;
}

/** The variables that are read at a point that no assignment to them precedes in the text. */
export function findUninitializedReads(program: TypedProgram): LintWarning[] {
  const targets = new Set<Expression>();
  const addTarget = (target: Expression): void => {
    if (target.kind === "tuple") target.elements.forEach(addTarget);
    else if (target.kind === "index" || target.kind === "project") addTarget(target.base);
    else targets.add(target);
  };
  visitProgram(program, { statement: (node) => void (node.kind === "assign" && addTarget(node.target)) });
  const unassigned = new Set<VariableSymbol>();
  const warnings: LintWarning[] = [];
  visitProgram(program, {
    expression(node) {
      if (node.kind === "variable" && !targets.has(node) && unassigned.delete(node.symbol))
        warnings.push({
          span: node.span,
          code: "uninitialized",
          message: `The variable ${node.symbol.name} may not have been assigned a value before its first use.`,
        });
    },
    statement(node) {
      if (node.kind === "assign") for (const symbol of getAssignedSymbols(node.target)) unassigned.delete(symbol);
      if (node.kind === "declare" && !node.value && !["data", "parameters"].includes(node.symbol.block))
        unassigned.add(node.symbol);
    },
  });
  return warnings;
}
