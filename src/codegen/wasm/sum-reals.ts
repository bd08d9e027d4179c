// The function with which the runtime tests a long gradient for NaN.
import type { Assembler } from "./assembler.js";
import { control, F64, f64, f64x2, I32, i32, Locals, V128, v128, type Bytes } from "./encoding.js";

const VECTORS_PER_STEP = 4;

/** Its parameters are a byte address and a count of at least 8. It adds each of those reals at least once. */
export const defineSumReals = (assembler: Assembler): Bytes =>
  assembler.defineFunction("sumReals", () => {
    const locals = new Locals([I32, I32]);
    const [start, count] = locals.parameters;
    const [address, last, sum] = [locals.add(I32), locals.add(I32), locals.add(V128)];
    const stepBytes = i32.const(16 * VECTORS_PER_STEP);
    const sumStep = (base: Bytes): Bytes =>
      Array.from({ length: VECTORS_PER_STEP }, (_, k) => v128.load(16 * k, base)).reduce((a, b) => f64x2.add(a, b));
    const body = [
      address.set(start.get),
      last.set(i32.sub(i32.add(start.get, i32.shl(count.get, i32.const(3))), stepBytes)),
      sum.set(sumStep(last.get)),
      control.while(i32.ltUnsigned(address.get, last.get), [
        sum.set(f64x2.add(sum.get, sumStep(address.get))),
        address.set(i32.add(address.get, stepBytes)),
      ]),
      f64.add(f64x2.extract(0, sum.get), f64x2.extract(1, sum.get)),
    ];
    return { locals, results: [F64], body };
  });
