// What the searches for priors and effects take and return.
import type { RecordingName } from "../../checker/hierarchy-program.js";
import type { Constraint, Expression, SizedType, Statement, VariableSymbol } from "../../checker/typed-tree.js";
import type { Span } from "../../parser/diagnostic.js";
import type { Dependencies, ParameterSet } from "./dependencies.js";
import { createInt, toExpression, type Operand } from "./expressions.js";
import type { LocatedStatement } from "./statements.js";

export interface SearchContext {
  /** The parameters, in order, with the constraint on their elements. That of a tuple is undefined. */
  readonly constraints: ReadonlyMap<VariableSymbol, Constraint | undefined>;
  readonly dependencies: Dependencies;
  /** The statements of the transformed parameters and the model that run equally often at every point. */
  readonly statements: readonly LocatedStatement[];
}

export interface Site {
  readonly variables: ParameterSet;
  readonly hyperparameters: ParameterSet;
  readonly scales: ParameterSet;
  /** The site is recorded before this statement, or first of all if it is undefined. */
  readonly anchor: Statement | undefined;
  /** Set unless the site plainly has no more values than `variables` have elements: the limit of that ratio. */
  readonly maxSizeRatio: number | undefined;
  buildRecording(siteIndex: number): Statement;
}

/** A recognized density. */
export interface Density {
  readonly variate: Expression;
  /** The other arguments. */
  readonly args: readonly Expression[];
  readonly locationOperands: readonly Operand[];
  readonly scaleOperands: readonly Operand[];
  readonly isLocationScale: boolean;
  buildRecording(siteIndex: number): Statement;
}

export function getElementConstraint(type: SizedType): Constraint | undefined {
  return type.kind === "array"
    ? getElementConstraint(type.element)
    : type.kind === "tuple"
      ? undefined
      : type.constraint;
}

/** The offset and the multiplier, where they are given. */
export const listAffineArguments = (constraint: Constraint | undefined): Expression[] =>
  constraint?.kind === "affine" ? [constraint.offset ?? [], constraint.multiplier ?? []].flat() : [];

export function createRecording(
  name: RecordingName,
  siteIndex: number,
  operands: readonly Operand[],
  span: Span,
): Statement {
  const args = [createInt(siteIndex, span), ...operands.map((operand) => toExpression(operand, span))];
  return { kind: "call", callee: { kind: "library", name, isUnnormalized: false }, args, span };
}
