// The elementary functions of a complex scalar, with the branch cuts of C and C++: on a cut, the sign of the zero part
// chooses the side. The square root, tanh and the inverse functions follow Kahan, "Branch cuts for complex elementary
// functions" (1987).
import { isConstant, real, type Node } from "../../../ir/node.js";
import {
  abs,
  add,
  and,
  applyMath,
  div,
  eq,
  exp,
  gt,
  log,
  log1p,
  lt,
  max,
  min,
  mul,
  neg,
  or,
  select,
  sqrt,
  square,
  sub,
  withPartials,
} from "../../../ir/operators.js";
import {
  computeModulus,
  computeSquaredModulus,
  conjugateComplex,
  createComplexConstant,
  detachComplex,
  divideByI,
  hasInfinitePart,
  invertComplex,
  multiplyByI,
  multiplyComplex,
  negateComplex,
  scaleComplex,
  selectComplex,
  type ComplexScalar,
} from "./arithmetic.js";

type UnaryFunction = (z: ComplexScalar) => ComplexScalar;

/**
 * Defines a function with an explicit complex derivative, so that the branches of `computeValue` are not
 * differentiated.
 */
const defineHolomorphic =
  (
    computeValue: UnaryFunction,
    computeDerivative: (z: ComplexScalar, value: ComplexScalar) => ComplexScalar,
  ): UnaryFunction =>
  (z) => {
    const point = detachComplex(z);
    const value = computeValue(point);
    const derivative = computeDerivative(point, value);
    const attachPartials = (part: Node, byRe: Node, byIm: Node): Node =>
      withPartials(part, [
        [z.re, byRe],
        [z.im, byIm],
      ]);
    return {
      re: attachPartials(value.re, derivative.re, neg(derivative.im)),
      im: attachPartials(value.im, derivative.im, derivative.re),
    };
  };

/** Returns `magnitude` with the sign of `x`, which may be a negative zero. */
const copySign = (x: Node, magnitude: Node): Node => select(or(lt(x, 0), lt(div(1, x), 0)), neg(magnitude), magnitude);
/** Returns `magnitude` * `sine`, where a zero `sine` gives zero even if `magnitude` is infinite. */
const multiplyBySine = (magnitude: Node, sine: Node): Node =>
  select(eq(sine, 0), mul(copySign(magnitude, real(1)), sine), mul(magnitude, sine));
/** Adding a real preserves the sign of a zero imaginary part. */
const addReal = (z: ComplexScalar, x: number): ComplexScalar => ({ re: add(z.re, x), im: z.im });

export const computeArgument = ({ re, im }: ComplexScalar): Node => applyMath("atan2", im, re);

const complexExp = defineHolomorphic(
  ({ re, im }) =>
    selectComplex(eq(re, -Infinity), createComplexConstant(0), {
      re: mul(exp(re), applyMath("cos", im)),
      im: multiplyBySine(exp(re), applyMath("sin", im)),
    }),
  (_, value) => value,
);

/** Near the unit circle, rounding the modulus would lose the leading digits of its log. */
function computeLogModulus(z: ComplexScalar): Node {
  const [larger, smaller] = [max, min].map((extreme) => extreme(abs(z.re), abs(z.im)));
  const excess = add(mul(sub(larger, 1), add(larger, 1)), square(smaller));
  return select(lt(abs(excess), 0.5), mul(0.5, log1p(excess)), log(computeModulus(z)));
}

const complexLog = defineHolomorphic(
  (z) => ({ re: computeLogModulus(z), im: computeArgument(z) }),
  (z) => invertComplex(z),
);

function computePrincipalRoot(z: ComplexScalar): ComplexScalar {
  const isVertical = eq(abs(z.im), Infinity);
  const larger = select(isVertical, Infinity, sqrt(add(mul(0.5, abs(z.re)), mul(0.5, computeModulus(z)))));
  const smaller = select(or(isVertical, eq(larger, 0)), larger, div(abs(z.im), mul(2, larger)));
  const root = selectComplex(lt(z.re, 0), { re: smaller, im: larger }, { re: larger, im: smaller });
  return { re: root.re, im: copySign(z.im, root.im) };
}

const defineHyperbolic =
  (first: "sinh" | "cosh", second: "sinh" | "cosh"): UnaryFunction =>
  ({ re, im }) => ({
    re: mul(applyMath(first, re), applyMath("cos", im)),
    im: multiplyBySine(applyMath(second, re), applyMath("sin", im)),
  });

const sinh = defineHolomorphic(defineHyperbolic("sinh", "cosh"), defineHyperbolic("cosh", "sinh"));
const cosh = defineHolomorphic(defineHyperbolic("cosh", "sinh"), defineHyperbolic("sinh", "cosh"));

/** Beyond this real part, the real part of tanh rounds to 1, and sinh² would eventually overflow. */
const TANH_SATURATION_THRESHOLD = 22;

const tanh = defineHolomorphic(
  ({ re, im }) => {
    const tangent = applyMath("tan", im);
    const secantSquared = add(1, square(tangent));
    const scaledSinh = mul(secantSquared, applyMath("sinh", re));
    const divisor = add(1, mul(scaledSinh, applyMath("sinh", re)));
    return selectComplex(
      gt(abs(re), TANH_SATURATION_THRESHOLD),
      { re: copySign(re, real(1)), im: div(mul(mul(4, tangent), exp(mul(-2, abs(re)))), secantSquared) },
      { re: div(mul(scaledSinh, applyMath("cosh", re)), divisor), im: div(tangent, divisor) },
    );
  },
  (_, value) => subtractSquareFromOne(value),
);

const subtractSquareFromOne = (z: ComplexScalar): ComplexScalar =>
  multiplyComplex(addReal(negateComplex(z), 1), addReal(z, 1));

/** An inverse function, from sqrt(±(1 - z)) and sqrt(1 + z). Its derivative is `sign` over their product. */
function defineInverseFunction(
  computeDistanceFromOne: UnaryFunction,
  sign: number,
  computeValue: (first: ComplexScalar, second: ComplexScalar, z: ComplexScalar) => ComplexScalar,
): UnaryFunction {
  const computeRoots = (z: ComplexScalar): [ComplexScalar, ComplexScalar] => [
    computePrincipalRoot(computeDistanceFromOne(z)),
    computePrincipalRoot(addReal(z, 1)),
  ];
  return defineHolomorphic(
    (z) => computeValue(...computeRoots(z), z),
    (z) => scaleComplex(sign, invertComplex(multiplyComplex(...computeRoots(z)))),
  );
}

const subtractFromOne: UnaryFunction = (z) => addReal(negateComplex(z), 1);

const asin = defineInverseFunction(subtractFromOne, 1, (first, second, z) => ({
  re: applyMath("atan2", z.re, multiplyComplex(first, second).re),
  im: applyMath("asinh", multiplyComplex(conjugateComplex(first), second).im),
}));

const acos = defineInverseFunction(subtractFromOne, -1, (first, second) => ({
  re: mul(2, applyMath("atan2", first.re, second.re)),
  im: applyMath("asinh", multiplyComplex(first, conjugateComplex(second)).im),
}));

const acosh = defineInverseFunction(
  (z) => addReal(z, -1),
  1,
  (first, second) => ({
    re: applyMath("asinh", multiplyComplex(conjugateComplex(first), second).re),
    im: mul(2, applyMath("atan2", first.im, second.re)),
  }),
);

const atanh = defineHolomorphic(
  (z) => {
    // The real part is odd in z.re, and log1p does not cancel for z.re >= 0.
    const x = abs(z.re);
    const growth = div(mul(4, x), computeSquaredModulus({ re: sub(1, x), im: z.im }));
    return {
      re: copySign(z.re, select(hasInfinitePart(z), 0, mul(0.25, log1p(growth)))),
      im: mul(0.5, applyMath("atan2", z.im, mul(0.5, sub(mul(sub(1, x), add(1, x)), square(z.im))))),
    };
  },
  (z) => invertComplex(subtractSquareFromOne(z)),
);

/** f(iz) / i, which turns an odd hyperbolic function into the circular one, and back. */
const rotateByI =
  (odd: UnaryFunction): UnaryFunction =>
  (z) =>
    divideByI(odd(multiplyByI(z)));

export const COMPLEX_ELEMENTARY_FUNCTIONS: Readonly<Record<string, UnaryFunction>> = {
  exp: complexExp,
  log: complexLog,
  log10: (z) => scaleComplex(Math.LOG10E, complexLog(z)),
  sqrt: defineHolomorphic(computePrincipalRoot, (_, root) => scaleComplex(0.5, invertComplex(root))),
  sin: rotateByI(sinh),
  cos: (z) => cosh(multiplyByI(z)),
  tan: rotateByI(tanh),
  sinh,
  cosh,
  tanh,
  asin,
  acos,
  atan: rotateByI(atanh),
  asinh: rotateByI(asin),
  acosh,
  atanh,
  proj: (z) => selectComplex(hasInfinitePart(z), { re: real(Infinity), im: copySign(z.im, real(0)) }, z),
};

/** Constant integer exponents up to this are expanded into products. */
const MAX_EXPANDED_EXPONENT = 16;

function computeIntegerPower(base: ComplexScalar, exponent: number): ComplexScalar {
  if (exponent < 0) return invertComplex(computeIntegerPower(base, -exponent));
  if (exponent < 2) return exponent === 0 ? createComplexConstant(1) : base;
  const half = computeIntegerPower(base, exponent >> 1);
  return exponent % 2 === 0 ? multiplyComplex(half, half) : multiplyComplex(multiplyComplex(half, half), base);
}

export function computeComplexPower(base: ComplexScalar, exponent: ComplexScalar): ComplexScalar {
  const { re, im } = exponent;
  if (isConstant(im, 0) && Number.isInteger(re.value) && Math.abs(re.value) <= MAX_EXPANDED_EXPONENT)
    return computeIntegerPower(base, re.value);
  const equalsReal = (z: ComplexScalar, x: number): Node => and(eq(z.re, x), eq(z.im, 0));
  // As for reals, the derivative at a zero base is 0, except that z^1 has derivative 1.
  const valueAtZero = selectComplex(equalsReal(exponent, 1), base, {
    re: select(equalsReal(exponent, 0), real(1), real(0)),
    im: real(0),
  });
  const isDefinedAtZero = or(gt(re, 0), equalsReal(exponent, 0));
  return selectComplex(
    and(equalsReal(base, 0), isDefinedAtZero),
    valueAtZero,
    complexExp(multiplyComplex(exponent, complexLog(base))),
  );
}

export function convertFromPolar(radius: Node, angle: Node): ComplexScalar {
  const isUndefined = or(lt(radius, 0), eq(abs(angle), Infinity));
  return selectComplex(
    isUndefined,
    createComplexConstant(NaN),
    scaleComplex(radius, { re: applyMath("cos", angle), im: applyMath("sin", angle) }),
  );
}
