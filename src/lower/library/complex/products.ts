// Products of complex containers, from the real products of their parts.
import { real, type Node } from "../../../ir/node.js";
import { add, sub } from "../../../ir/operators.js";
import { asTensor, SCALAR_SHAPE, type Tensor, type Value } from "../../value.js";
import type { LibraryCall, Lowerer, LowererTable } from "../call.js";
import { dotProducts } from "../dot-products.js";
import { multiplyContainers } from "../linear-algebra/product.js";
import { multiplyComplex, type ComplexScalar } from "./arithmetic.js";
import { createComplexElementwiseLowerer } from "./elementwise.js";
import { getComplexElement, getComplexParts, getValueShape, isKnownZero, tabulateComplex } from "./tensors.js";

/** The complex form of a real function that is linear in each of its two arguments. */
function lowerBilinear(call: LibraryCall, lowerReal: Lowerer, { conjugatesFirst = false } = {}): Value {
  const { emitter } = call;
  // A promoted real has no imaginary part to multiply.
  const [[a, b], [c, d]] = call.args.map((arg) =>
    getComplexParts(arg).map((part, k) =>
      k === 1 && isKnownZero(emitter, part) ? undefined : emitter.materialize(part),
    ),
  );
  const multiplyParts = (x?: Tensor, y?: Tensor): Tensor | undefined =>
    x && y && asTensor(lowerReal({ ...call, args: [x, y] })!);
  const [ac, ad, bc, bd] = [multiplyParts(a, c), multiplyParts(a, d), multiplyParts(b, c), multiplyParts(b, d)];
  return tabulateComplex(emitter, ac!, (...indices) => {
    const at = (product?: Tensor): Node => product?.at(...indices) ?? real(0);
    return conjugatesFirst
      ? { re: add(at(ac), at(bd)), im: sub(at(ad), at(bc)) }
      : { re: sub(at(ac), at(bd)), im: add(at(ad), at(bc)) };
  });
}

const lowerBilinearByName: Lowerer = (call) => lowerBilinear(call, dotProducts[call.name]);

/** Sums of squared moduli, which Stan gives as complex. */
function lowerDotSelf(call: LibraryCall): Value {
  const [realSquares, imaginarySquares] = getComplexParts(call.args[0]).map((part) =>
    asTensor(dotProducts[call.name]({ ...call, args: [part] })!),
  );
  return tabulateComplex(call.emitter, realSquares, (...indices) => ({
    re: add(realSquares.at(...indices), imaginarySquares.at(...indices)),
    im: real(0),
  }));
}

function lowerProduct({ emitter, args: [factors] }: LibraryCall): Value {
  const { ir } = emitter;
  const [re, im] = [1, 0].map((initial) => ir.declareScalar("product", real(initial)));
  const readProduct = (): ComplexScalar => ({ re: ir.read(re), im: ir.read(im) });
  emitter.forEach(getValueShape(factors), (...indices) => {
    const next = multiplyComplex(readProduct(), getComplexElement(factors, ...indices));
    ir.write(re, next.re);
    ir.write(im, next.im);
  });
  return tabulateComplex(emitter, SCALAR_SHAPE, readProduct);
}

// As in Stan, the two products that give a scalar conjugate their first factor: `dot_product`, and a row vector times a
// vector. No other does.
export const complexProducts: LowererTable = {
  multiply: (call) =>
    call.args.some((arg) => getValueShape(arg).dims.length === 0)
      ? createComplexElementwiseLowerer(multiplyComplex)(call)
      : lowerBilinear(call, multiplyContainers, { conjugatesFirst: call.type.kind === "complex" }),
  dot_product: (call) => lowerBilinear(call, dotProducts.dot_product, { conjugatesFirst: true }),
  columns_dot_product: lowerBilinearByName,
  rows_dot_product: lowerBilinearByName,
  diag_pre_multiply: lowerBilinearByName,
  diag_post_multiply: lowerBilinearByName,
  dot_self: lowerDotSelf,
  columns_dot_self: lowerDotSelf,
  rows_dot_self: lowerDotSelf,
  prod: lowerProduct,
};
