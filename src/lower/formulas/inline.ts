// Expands a call of one of the library's scalar functions into IR.
import {
  bool,
  createConstant,
  createPinned,
  isConstant,
  real,
  visitNodes,
  type MathOperator,
  type Node,
} from "../../ir/node.js";
import * as op from "../../ir/operators.js";
import type { Emitter } from "../emitter.js";
import { UnsupportedFeatureError } from "../value.js";
import { library } from "./lifted.generated.js";
import { emitDensitySum, emitStableBranch, type SummandLowerer } from "./stable-form.js";
import { splitSummands } from "./summands.js";
import type { Formula, FormulaStep, FormulaTerm } from "./syntax.js";

export interface FormulaOptions {
  /** For each argument, whether it is known to have no derivative. */
  readonly isData?: readonly boolean[];
  /** For each argument that is an element of a container, its one-based indices, for messages. */
  readonly elementIndices?: readonly (readonly Node[] | undefined)[];
  readonly lowerSummand?: SummandLowerer;
  /** True for the body of a formula that the readable form prints as a function. */
  readonly isReadable?: boolean;
}

type FormulaValue = Node | string;
type Locals = Map<string, FormulaValue>;

export const formulasByName = new Map(Object.entries(library.formulas));
const specialFunctionNames = new Set(library.special);
const randomFunctionNames = new Set(library.random);

/** Returns the library's name for a Stan function of `arity` scalars, if it has one. */
export function resolveScalarFunction(name: string, arity: number): string | undefined {
  return [`${name}$${arity}`, name].find(
    (candidate) =>
      formulasByName.get(candidate)?.parameters.length === arity ||
      specialFunctionNames.has(candidate) ||
      randomFunctionNames.has(candidate),
  );
}

const OPERATORS: Record<string, (a: Node, b: Node, c: Node) => Node> = {
  "()": (a) => a,
  "+": op.add,
  "-": op.sub,
  "*": op.mul,
  "/": op.div,
  "<": op.lt,
  "<=": op.le,
  ">": op.gt,
  ">=": op.ge,
  "===": op.eq,
  "!==": (a, b) => op.not(op.eq(a, b)),
  "&&": (a, b) => op.and(a, b),
  "||": (a, b) => op.or(a, b),
  "!": op.not,
  neg: op.neg,
  summand: (a) => a,
  "Number.isNaN": op.isNaNReal,
  "Number.isFinite": op.isFiniteReal,
};

const mayReturn = (steps: readonly FormulaStep[]): boolean =>
  steps.some((step) => step[0] === "return" || (step[0] === "if" && (mayReturn(step[2]) || mayReturn(step[3]))));

const straightLineCache = new Map<string, boolean>();

/** Whether a call of `name` emits no statement, so that equal calls have the same value in any block. */
function isStraightLine(name: string): boolean {
  const isPure = (term: FormulaTerm): boolean =>
    !Array.isArray(term) || (isStraightLine(term[0]) && (term.slice(1) as FormulaTerm[]).every(isPure));
  const isPureStep = ([kind, ...terms]: FormulaStep): boolean =>
    (kind === "const" || kind === "return") && (terms as FormulaTerm[]).every(isPure);
  return straightLineCache.getOrInsertComputed(
    name,
    () => formulasByName.get(name)?.body.every(isPureStep) ?? name !== "selectStableForm",
  );
}

class FormulaInliner {
  /** Formulas share subexpressions by calling the same helpers, which are expanded once. */
  private readonly expansions = new Map<string, Node[]>();
  private readonly elementIndices = new Map<Node, readonly Node[]>();

  /** False while expanding a formula that has its own `_partials`, whose body is not differentiated. */
  private needsPartials: boolean;

  /** Only derivative code uses them, so that a saved run's outputs keep their last digits. */
  private readonly usesSimdForms: boolean;

  private readonly dataArguments = new Set<Node>();

  constructor(
    private readonly emitter: Emitter,
    isReadable: boolean,
  ) {
    this.needsPartials = emitter.isDifferentiated;
    this.usesSimdForms = emitter.isDifferentiated && !isReadable;
  }

  expandRoot(name: string, args: Node[], { elementIndices = [], isData = [], lowerSummand }: FormulaOptions): Node {
    args.forEach((arg, k) => isData[k] && this.dataArguments.add(arg));
    elementIndices.forEach((indices, k) => indices && this.elementIndices.set(args[k], indices));
    const formula = formulasByName.get(name);
    if (!lowerSummand || !formula) return this.lowerCall(name, args)[0];
    const locals = this.bindParameters(formula, args);
    this.lowerSteps(formula.body.slice(0, -1), locals, formula);
    const { summands, stable } = splitSummands(formula);
    const deferTerm = (term: FormulaTerm) => (): Node => this.lowerNumericTerm(term, locals);
    return emitDensitySum(
      this.emitter,
      lowerSummand,
      summands.map((summand) => ({ ...summand, computeTerm: deferTerm(summand.term) })),
      stable && {
        computeCondition: deferTerm(stable.condition),
        computeValue: deferTerm(stable.term),
        argumentIndices: stable.argumentIndices,
      },
    );
  }

  /** The name of the SIMD form of `name`, if it has one and an argument may vary with the parameters. */
  private findSimdForm(name: string, args: readonly Node[]): string | undefined {
    if (!this.usesSimdForms || !formulasByName.has(`${name}_simd`)) return undefined;
    // A callback's tracer recognizes operators such as `sin`, and must compute the values that the callback does.
    if (this.emitter.isInCallback && name !== "lgamma") return undefined;
    let mayVary = false;
    visitNodes(
      args,
      (node) => (mayVary ||= node.op === "pinned"),
      undefined,
      (node) => mayVary || node.op === "load" || node.kind === "int" || this.dataArguments.has(node),
    );
    return mayVary ? `${name}_simd` : undefined;
  }

  private lowerCall(calledName: string, args: FormulaValue[]): Node[] {
    const nodes = args as Node[];
    const name = this.findSimdForm(calledName, nodes) ?? calledName;
    const partials = [`${name}_partials`, `${calledName}_partials`].find((candidate) => formulasByName.has(candidate));
    if ((!partials && formulasByName.has(name)) || !this.needsPartials || nodes.every((arg) => op.detach(arg) === arg))
      return this.expandCall(name, args);
    if (!partials) throw new UnsupportedFeatureError(`where it is differentiated, since ${name} has no partials,`);
    const detached = nodes.map(op.detach);
    nodes.forEach(
      (arg, k) => this.elementIndices.has(arg) && this.elementIndices.set(detached[k], this.elementIndices.get(arg)!),
    );
    this.needsPartials = false;
    const [value] = this.expandCall(name, detached);
    const partialValues = this.expandCall(partials, [...detached, value]);
    this.needsPartials = true;
    return [
      op.withPartials(
        value,
        partialValues.map((partial, k) => [nodes[k], partial]),
      ),
    ];
  }

  private expandCall(name: string, args: FormulaValue[]): Node[] {
    const formula = formulasByName.get(name);
    if (!formula) return [op.callSpecial(name, args as Node[])];
    const expand = (): Node[] => this.lowerSteps(formula.body, this.bindParameters(formula, args), formula);
    if (this.needsPartials || !isStraightLine(name)) return expand();
    return this.expansions.getOrInsertComputed(`${name} ${(args as Node[]).map(({ id }) => id).join()}`, expand);
  }

  private bindParameters({ parameters }: Formula, args: FormulaValue[]): Locals {
    return new Map(parameters.map((parameter, k) => [parameter, args[k]]));
  }

  private lowerSteps(steps: readonly FormulaStep[], locals: Locals, formula: Formula): Node[] {
    const { ir } = this.emitter;
    for (const [stepIndex, step] of steps.entries()) {
      if (step[0] === "return") return this.lowerReturn(step.slice(1) as FormulaTerm[], locals);
      if (step[0] === "do") this.lowerTerm(step[1], locals);
      if (step[0] === "const") {
        const value = this.lowerTerm(step[2], locals);
        if (typeof value !== "string" && value.latestDefinitionId > 0) value.name ??= step[1];
        locals.set(step[1], value);
      }
      if (step[0] !== "if") continue;
      const test = this.lowerNumericTerm(step[1], locals);
      const rest = mayReturn([step]) ? steps.slice(stepIndex + 1) : undefined;
      const count = !rest
        ? 0
        : { list: formula.parameters.length - 1, void: 0, real: 1, int: 1, bool: 1 }[formula.result];
      const results = Array.from({ length: count }, () =>
        ir.declareScalar("result", createConstant(formula.result === "bool" ? "bool" : "real", 0)),
      );
      const lowerBranch = (branch: readonly FormulaStep[]) => (): void =>
        this.lowerSteps([...branch, ...(rest ?? [])], new Map(locals), formula).forEach((value, k) =>
          ir.write(results[k], value),
        );
      ir.branch(test, lowerBranch(step[2]), lowerBranch(step[3]));
      if (rest) return results.map((result) => ir.read(result));
    }
    return [];
  }

  /** Handles a formula that returns another formula's list of partials. */
  private lowerReturn(terms: FormulaTerm[], locals: Locals): Node[] {
    const [first] = terms;
    if (terms.length !== 1 || !Array.isArray(first) || formulasByName.get(first[0])?.result !== "list")
      return terms.map((term) => this.lowerNumericTerm(term, locals));
    return this.expandCall(
      first[0],
      (first.slice(1) as FormulaTerm[]).map((operand) => this.lowerTerm(operand, locals)),
    );
  }

  private lowerNumericTerm(term: FormulaTerm, locals: Locals): Node {
    return this.lowerTerm(term, locals) as Node;
  }

  private lowerTerm(term: FormulaTerm, locals: Locals): FormulaValue {
    if (typeof term === "number") return real(term);
    if (typeof term === "boolean") return bool(term);
    if (typeof term === "string") return locals.get(term)!;
    if ("text" in term) return term.text;
    const [name, ...operands] = term;
    if (name === "selectStableForm") {
      const lowerOperand = (index: number): Node => this.lowerNumericTerm(operands[index], locals);
      return emitStableBranch(this.emitter, lowerOperand(0), () => lowerOperand(1), lowerOperand(2));
    }
    if (name === "selectFastPath") {
      const [condition, value, [callee, ...args]] = operands as [FormulaTerm, FormulaTerm, [string, ...FormulaTerm[]]];
      const lowerOperand = (operand: FormulaTerm): Node => this.lowerNumericTerm(operand, locals);
      return op.fastPath(lowerOperand(condition), lowerOperand(value), callee, args.map(lowerOperand));
    }
    if (name === "?:") {
      // A constant condition, such as a test of `side`, leaves one operand to expand.
      const test = this.lowerNumericTerm(operands[0], locals);
      if (isConstant(test)) return this.lowerTerm(operands[test.value ? 1 : 2], locals);
      return op.select(test, this.lowerNumericTerm(operands[1], locals), this.lowerNumericTerm(operands[2], locals));
    }
    const operandValues = operands.map((operand) => this.lowerTerm(operand, locals));
    const nodes = operandValues as Node[];
    if (name === "checkDomain")
      return this.lowerDomainCheck(nodes[0], operandValues[1] as string, nodes[2], operandValues[3] as string);
    if (name.startsWith("Math.")) {
      const operator = name.slice(5) as MathOperator;
      return this.findSimdForm(operator, nodes) ? this.lowerCall(operator, nodes)[0] : op.applyMath(operator, ...nodes);
    }
    return Object.hasOwn(OPERATORS, name)
      ? OPERATORS[name](nodes[0], nodes[1], nodes[2])
      : this.lowerCall(name, operandValues)[0];
  }

  private lowerDomainCheck(condition: Node, name: string, value: Node, requirement: string): Node {
    this.emitter.checkValue(condition, name, this.elementIndices.get(value) ?? [], value, requirement);
    return condition;
  }
}

/** The value of a formula, with its body inline, or of a special function. */
export function expandFormula(
  emitter: Emitter,
  name: string,
  args: readonly op.Operand[],
  options: FormulaOptions = {},
): Node {
  const value = new FormulaInliner(emitter, options.isReadable ?? emitter.isReadable).expandRoot(
    name,
    args.map(op.toReal),
    options,
  );
  return formulasByName.get(name)?.result === "int" ? op.toInt(value) : value;
}

/** The further arguments of some generators, as functions of their first. */
const DERIVED_ARGUMENTS: Record<string, ((argument: Node) => Node[]) | undefined> = {
  poisson_rng: (rate) => [op.exp(op.neg(rate))],
  poisson_log_rng: (logRate) => [op.exp(logRate), op.exp(op.neg(op.exp(logRate)))],
};

/** Emits one draw from a generator in the library's `random` directory. */
export function emitRandomDraw(emitter: Emitter, name: string, args: readonly op.Operand[]): Node {
  const [result, realArgs] = [createPinned("real", "draw"), args.map(op.toReal)];
  emitter.ir.emit({
    op: "call",
    callee: { form: "random", name },
    args: [...realArgs, ...(DERIVED_ARGUMENTS[name]?.(realArgs[0]) ?? [])],
    result,
    callSite: emitter.callSite,
  });
  return result;
}
