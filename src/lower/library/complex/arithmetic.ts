// Arithmetic on complex scalars, as pairs of nodes.
import { isConstant, real, type Node } from "../../../ir/node.js";
import {
  abs,
  add,
  detach,
  div,
  eq,
  ge,
  lt,
  max,
  mul,
  neg,
  or,
  select,
  sqrt,
  square,
  sub,
  withPartials,
  type Operand,
} from "../../../ir/operators.js";

export interface ComplexScalar {
  readonly re: Node;
  readonly im: Node;
}

export const createComplexConstant = (x: number): ComplexScalar => ({ re: real(x), im: real(0) });
const isReal = ({ im }: ComplexScalar): boolean => isConstant(im, 0);

export const addComplex = (a: ComplexScalar, b: ComplexScalar): ComplexScalar => ({
  re: add(a.re, b.re),
  im: add(a.im, b.im),
});
export const negateComplex = ({ re, im }: ComplexScalar): ComplexScalar => ({ re: neg(re), im: neg(im) });
export const conjugateComplex = ({ re, im }: ComplexScalar): ComplexScalar => ({ re, im: neg(im) });
export const multiplyByI = ({ re, im }: ComplexScalar): ComplexScalar => ({ re: neg(im), im: re });
export const divideByI = ({ re, im }: ComplexScalar): ComplexScalar => ({ re: im, im: neg(re) });
export const scaleComplex = (factor: Operand, { re, im }: ComplexScalar): ComplexScalar => ({
  re: mul(factor, re),
  im: mul(factor, im),
});
export const computeSquaredModulus = ({ re, im }: ComplexScalar): Node => add(square(re), square(im));
export const hasInfinitePart = ({ re, im }: ComplexScalar): Node => or(eq(abs(re), Infinity), eq(abs(im), Infinity));
export const detachComplex = ({ re, im }: ComplexScalar): ComplexScalar => ({ re: detach(re), im: detach(im) });

export function selectComplex(test: Node, ifTrue: ComplexScalar, ifFalse: ComplexScalar): ComplexScalar {
  return { re: select(test, ifTrue.re, ifFalse.re), im: select(test, ifTrue.im, ifFalse.im) };
}

export function subtractComplex(a: ComplexScalar, b: ComplexScalar): ComplexScalar {
  const im = sub(a.im, b.im);
  // 0 - y folds to -y, but 0 - 0 must be +0, or sqrt(1 - z) would be on the other side of its branch cut.
  const unsigned = withPartials(select(eq(b.im, 0), 0, detach(im)), [[im, real(1)]]);
  return { re: sub(a.re, b.re), im: isReal(a) ? unsigned : im };
}

export function multiplyComplex(a: ComplexScalar, b: ComplexScalar): ComplexScalar {
  if (isReal(a)) return scaleComplex(a.re, b);
  if (isReal(b)) return scaleComplex(b.re, a);
  return { re: sub(mul(a.re, b.re), mul(a.im, b.im)), im: add(mul(a.re, b.im), mul(a.im, b.re)) };
}

/** By Smith's method, which divides through by the divisor's larger part, so that no square overflows. */
export function divideComplex(a: ComplexScalar, b: ComplexScalar): ComplexScalar {
  if (isReal(b)) return { re: div(a.re, b.re), im: div(a.im, b.re) };
  const isWide = ge(abs(b.re), abs(b.im));
  const [numerator, denominator] = [a, b].map((z) => selectComplex(isWide, z, divideByI(z)));
  const ratio = select(eq(denominator.re, 0), 0, div(denominator.im, denominator.re));
  const divisor = add(denominator.re, mul(denominator.im, ratio));
  return {
    re: div(add(numerator.re, mul(numerator.im, ratio)), divisor),
    im: div(sub(numerator.im, mul(numerator.re, ratio)), divisor),
  };
}

export const invertComplex = (z: ComplexScalar): ComplexScalar => divideComplex(createComplexConstant(1), z);

/** Unlike `hypot`, which is a call, this compiles to SIMD. An exact scaling keeps the squares in range. */
export function computeModulus(z: ComplexScalar): Node {
  const point = detachComplex(z);
  const larger = max(abs(point.re), abs(point.im));
  const selectScale = (largeScale: number): Node =>
    select(lt(1e150, larger), real(largeScale), select(lt(larger, 1e-150), real(1 / largeScale), real(1)));
  const length = mul(sqrt(computeSquaredModulus(scaleComplex(selectScale(2 ** -600), point))), selectScale(2 ** 600));
  const value = select(hasInfinitePart(point), Infinity, length);
  return withPartials(value, [
    [z.re, div(point.re, value)],
    [z.im, div(point.im, value)],
  ]);
}
