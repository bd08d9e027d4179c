// The elementwise constraining transforms.
import { real, type Node } from "../../../ir/node.js";
import {
  add,
  and,
  div,
  eq,
  exp,
  ge,
  gt,
  isFiniteReal,
  le,
  log,
  lt,
  mul,
  not,
  select,
  sub,
} from "../../../ir/operators.js";
import type { Emitter } from "../../emitter.js";
import { applyFormula } from "../../formulas/call.js";

export interface ConstrainedScalar {
  readonly value: Node;
  readonly logJacobian: Node;
}

const selectConstrained = (
  test: Node,
  ifTrue: () => ConstrainedScalar,
  ifFalse: () => ConstrainedScalar,
): ConstrainedScalar => {
  if (test.op === "constant") return test.value ? ifTrue() : ifFalse();
  const [a, b] = [ifTrue(), ifFalse()];
  return { value: select(test, a.value, b.value), logJacobian: select(test, a.logJacobian, b.logJacobian) };
};

/** An infinite bound is treated as absent. `name` is the variable's name, for messages. */
export function constrainBounded(
  emitter: Emitter,
  name: string,
  unconstrained: Node,
  lower = real(-Infinity),
  upper = real(Infinity),
): ConstrainedScalar {
  const [hasLower, hasUpper] = [not(eq(lower, -Infinity)), not(eq(upper, Infinity))];
  emitter.emitDomainCheck(
    not(and(hasLower, hasUpper, not(lt(lower, upper)))),
    `the lower bound of ${name} is `,
    lower,
    ", but must be below the upper bound, ",
    upper,
  );
  const constrainInterval = (): ConstrainedScalar => {
    const width = sub(upper, lower);
    const logDerivative = add(
      applyFormula(emitter, "log_inv_logit", [unconstrained]),
      applyFormula(emitter, "log1m_inv_logit", [unconstrained]),
    );
    return {
      value: add(lower, mul(width, applyFormula(emitter, "inv_logit", [unconstrained]))),
      logJacobian: add(log(width), logDerivative),
    };
  };
  return selectConstrained(
    hasLower,
    () =>
      selectConstrained(hasUpper, constrainInterval, () => ({
        value: add(lower, exp(unconstrained)),
        logJacobian: unconstrained,
      })),
    () =>
      selectConstrained(
        hasUpper,
        () => ({ value: sub(upper, exp(unconstrained)), logJacobian: unconstrained }),
        () => ({ value: unconstrained, logJacobian: real(0) }),
      ),
  );
}

/** The inverse of `constrainBounded`. It rejects a value outside the bounds. */
export function unconstrainBounded(
  emitter: Emitter,
  name: string,
  value: Node,
  lower = real(-Infinity),
  upper = real(Infinity),
): Node {
  emitter.checkValue(and(ge(value, lower), le(value, upper)), name, [], value, "from ", lower, " to ", upper);
  return unconstrainBoundedUnchecked(value, lower, upper);
}

/** Like `unconstrainBounded`, for a `value` that is known to be within the bounds. */
export function unconstrainBoundedUnchecked(value: Node, lower = real(-Infinity), upper = real(Infinity)): Node {
  const [hasLower, hasUpper] = [not(eq(lower, -Infinity)), not(eq(upper, Infinity))];
  const [above, below] = [log(sub(value, lower)), log(sub(upper, value))];
  return select(hasLower, select(hasUpper, sub(above, below), above), select(hasUpper, below, value));
}

function checkAffineArguments(emitter: Emitter, name: string, offset: Node, multiplier: Node): void {
  emitter.checkValue(isFiniteReal(offset), `the offset of ${name}`, [], offset, "finite");
  emitter.checkValue(
    and(gt(multiplier, 0), isFiniteReal(multiplier)),
    `the multiplier of ${name}`,
    [],
    multiplier,
    "positive and finite",
  );
}

export function constrainAffine(
  emitter: Emitter,
  name: string,
  unconstrained: Node,
  offset = real(0),
  multiplier = real(1),
): ConstrainedScalar {
  checkAffineArguments(emitter, name, offset, multiplier);
  return { value: add(offset, mul(multiplier, unconstrained)), logJacobian: log(multiplier) };
}

export function unconstrainAffine(
  emitter: Emitter,
  name: string,
  value: Node,
  offset = real(0),
  multiplier = real(1),
): Node {
  checkAffineArguments(emitter, name, offset, multiplier);
  return div(sub(value, offset), multiplier);
}
