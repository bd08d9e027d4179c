// The code of exp, log and log1p of two reals at once. Each is within about one unit in the last place, with or without
// fused multiply-add.
import { EXP_TABLE_ADDRESS, EXP_TABLE_BITS, EXP_TABLE_SIZE } from "../../abi/heap-layout.js";
import { control, f64x2, i32, i64x2, V128, v128, type Bytes, type Locals } from "./encoding.js";

const { add, sub, mul, div } = f64x2;

const VECTOR_MATH_OPERATORS = ["exp", "log", "log1p"];
export const isVectorMath = (op: string): boolean => VECTOR_MATH_OPERATORS.includes(op);

/** The methods of `VectorMath` that compute a function. */
export type VectorFunctionName = "exp" | "expOfNonPositive" | "log" | "log1p" | "log1pOfFraction";

export const fromBits = (bits: bigint): number => new Float64Array(BigUint64Array.of(bits).buffer)[0];

/** Moves the bits of each lane from `lowestBit` up to the exponent's position. */
const toExponentBits = (bits: Bytes, lowestBit: number): Bytes =>
  i64x2.shl(i64x2.shrUnsigned(bits, i32.const(lowestBit)), i32.const(52));

/** log 2 in two parts. The first has 32 significant bits, so that its product with an exponent is exact. */
const [LN2_HIGH, LN2_LOW] = [6.9314718036912381649e-1, 1.90821492927058770002e-10];
/** Adding this rounds a real to an integer, which it leaves in the low bits. */
const ROUNDING_CONSTANT = 1.5 * 2 ** 52;
const MIN_NORMAL = 2 ** -1022;
const SQRT_HALF_BITS = 0x3fe6a09e667f3bcdn;
const ONE_BITS = 0x3ff0000000000000n;
/** The minimax polynomial for (log((1 + s) / (1 - s)) - 2s) / s^3 in s^2, as Sun's fdlibm gives it. */
const LOG_SERIES = [
  6.66666666666673513e-1, 3.999999999940941908e-1, 2.857142874366239149e-1, 2.222219843214978396e-1,
  1.818357216161805012e-1, 1.531383769920937332e-1, 1.479819860511658591e-1,
];

/** The same function for s^2 up to 1/9, as a Chebyshev interpolant. Its error in the log is 5e-18, relative. */
const WIDE_LOG_SERIES = [
  0.6666666666666666, 0.40000000000014585, 0.2857142856710876, 0.22222222717427864, 0.18181789436132859,
  0.15385570064958623, 0.13314144209654935, 0.12001072809590713, 0.08800738486144674, 0.1616404561194353,
];
/** Scaling by this power of 2 makes exp(-746) a normal double. */
const UNDERFLOW_EXPONENT = 64;

/** Emits straight-line code on f64x2 vectors. */
export class VectorMath {
  code: Bytes[] = [];

  constructor(
    private readonly locals: Locals,
    readonly constant: (value: number) => Bytes,
    private readonly isFused = false,
  ) {}

  readonly multiplyAdd = (a: Bytes, b: Bytes, c: Bytes): Bytes =>
    this.isFused ? f64x2.multiplyAdd(a, b, c) : add(mul(a, b), c);

  /** Assigns `value` to a new local, and returns the code that reads it. */
  storeLocal(value: Bytes, isScratch = false): Bytes {
    const local = this.locals.add(V128, isScratch);
    this.code.push(local.set(value));
    return local.get;
  }

  private storeScratch(value: Bytes): Bytes {
    return this.storeLocal(value, true);
  }

  /** Returns the code that `build` emits, without appending it. */
  collectCode(build: () => void): Bytes {
    const [outer, inner] = [this.code, (this.code = [])];
    build();
    this.code = outer;
    return inner;
  }

  /** Code that runs only if the mask is false in some lane, which is rare. */
  emitUnlessAllTrue(mask: Bytes, build: () => void): void {
    const body = this.collectCode(build);
    this.code.push(control.unlikelyIf(i64x2.isAnyFalse(mask), body));
  }

  /**
   * exp(x) = 2^e * entry * (1 + excess), where `entry` is from the table and a quartic suffices for `excess`. The bits of
   * `rounded` above the table's index are e + `exponentOffset`.
   */
  private reduceExp(
    x: Bytes,
    exponentOffset: number,
    areLanesEqual: boolean,
  ): Record<"rounded" | "entry" | "excess", Bytes> {
    const { constant: c, multiplyAdd } = this;
    const roundingConstant = c(ROUNDING_CONSTANT + exponentOffset * EXP_TABLE_SIZE);
    const rounded = this.storeScratch(multiplyAdd(x, c(EXP_TABLE_SIZE / Math.LN2), roundingConstant));
    const k = this.storeScratch(sub(rounded, roundingConstant));
    const r = this.storeScratch(
      multiplyAdd(k, c(-LN2_LOW / EXP_TABLE_SIZE), multiplyAdd(k, c(-LN2_HIGH / EXP_TABLE_SIZE), x)),
    );
    const r2 = this.storeScratch(mul(r, r));
    const excess = multiplyAdd(r2, multiplyAdd(r2, c(1 / 24), multiplyAdd(r, c(1 / 6), c(1 / 2))), r);
    const [first, second] = [0, 1].map((lane): [number, Bytes] => [
      8 * EXP_TABLE_ADDRESS,
      i32.shl(i32.and(i64x2.extractLow(lane, rounded), i32.const(EXP_TABLE_SIZE - 1)), i32.const(3)),
    ]);
    return { rounded, entry: areLanesEqual ? v128.loadSplat(...first) : v128.gather(first, second), excess };
  }

  exp(argument: Bytes, areLanesEqual = false): Bytes {
    const c = this.constant;
    // Outside these bounds the result is 0 or infinite anyway.
    const x = this.storeScratch(f64x2.pmin(f64x2.pmax(argument, c(-746)), c(710)));
    const { rounded, entry, excess } = this.reduceExp(x, 0, areLanesEqual);
    // 2^e is applied as two factors, since near either end of the range it is not itself a normal double.
    const scaled = this.storeScratch(i64x2.add(entry, toExponentBits(rounded, EXP_TABLE_BITS + 1)));
    // The offset rounds the second half up, and adds the exponent's bias.
    const offset = c(fromBits(BigInt((2 * 1023 + 1) * EXP_TABLE_SIZE)));
    return mul(
      this.multiplyAdd(scaled, excess, scaled),
      toExponentBits(i64x2.add(rounded, offset), EXP_TABLE_BITS + 1),
    );
  }

  /** The same as `exp`, for an argument that is at most 0, or NaN. */
  expOfNonPositive(argument: Bytes, areLanesEqual = false): Bytes {
    const x = this.storeScratch(f64x2.pmax(argument, this.constant(-746)));
    const { rounded, entry, excess } = this.reduceExp(x, UNDERFLOW_EXPONENT, areLanesEqual);
    const scaled = this.storeScratch(i64x2.add(entry, toExponentBits(rounded, EXP_TABLE_BITS)));
    return mul(this.multiplyAdd(scaled, excess, scaled), this.constant(2 ** -UNDERFLOW_EXPONENT));
  }

  /** For x between 0 and 1, or NaN. With s = x / (2 + x), log(1 + x) = x - s (x - s^2 P(s^2)). */
  log1pOfFraction(argument: Bytes): Bytes {
    const x = this.storeScratch(argument);
    const s = this.storeScratch(div(x, add(x, this.constant(2))));
    const z = this.storeScratch(mul(s, s));
    // Estrin's scheme, whose dependency chain is short.
    let [terms, power] = [WIDE_LOG_SERIES.map(this.constant), z];
    for (; terms.length > 1; power = this.storeScratch(mul(power, power)))
      terms = terms.flatMap((term, k) =>
        k % 2 === 1 ? [] : [k + 1 < terms.length ? this.multiplyAdd(power, terms[k + 1], term) : term],
      );
    return this.multiplyAdd(s, sub(mul(z, terms[0]), x), x);
  }

  log(argument: Bytes): Bytes {
    return this.emitLog(argument);
  }

  /** log(u) for the rounded u = 1 + x, plus the first-order effect of that rounding. */
  log1p(argument: Bytes): Bytes {
    const x = this.storeScratch(argument);
    const u = this.storeScratch(add(x, this.constant(1)));
    return this.emitLog(u, div(sub(x, sub(u, this.constant(1))), u));
  }

  /** log(x) = k log 2 + log(1 + f), where 1 + f is within a factor of sqrt(2) of 1. */
  private emitLog(argument: Bytes, correction?: Bytes): Bytes {
    const { constant: c, multiplyAdd } = this;
    const [x, bias, lowCorrection] = [0, 1, 2].map(() => this.locals.add(V128, true));
    this.code.push(x.set(argument), bias.set(c(2 ** 52 + 1023)), correction ? lowCorrection.set(correction) : []);
    const isPositiveNormal = v128.and(f64x2.le(c(MIN_NORMAL), x.get), f64x2.lt(x.get, c(Infinity)));
    this.emitUnlessAllTrue(isPositiveNormal, () => {
      // A bias that is infinite or NaN gives the results for zero, infinity and negatives.
      const normalMask = this.storeScratch(isPositiveNormal);
      const isBelowNormal = f64x2.lt(x.get, c(MIN_NORMAL));
      const positiveBias = v128.select(c(2 ** 52 + 1023 + 54), c(-Infinity), isBelowNormal);
      const specialBias = v128.select(
        positiveBias,
        v128.select(c(Infinity), c(NaN), f64x2.eq(x.get, c(0))),
        f64x2.lt(c(0), x.get),
      );
      this.code.push(
        bias.set(v128.select(bias.get, specialBias, normalMask)),
        x.set(v128.select(x.get, mul(x.get, c(2 ** 54)), normalMask)),
      );
      if (correction) this.code.push(lowCorrection.set(v128.and(lowCorrection.get, normalMask)));
    });
    const shifted = this.storeScratch(i64x2.add(x.get, c(fromBits(ONE_BITS - SQRT_HALF_BITS))));
    const k = this.storeScratch(sub(v128.or(i64x2.shrUnsigned(shifted, i32.const(52)), c(2 ** 52)), bias.get));
    const f = this.storeScratch(
      sub(i64x2.add(v128.and(shifted, c(fromBits(2n ** 52n - 1n))), c(fromBits(SQRT_HALF_BITS))), c(1)),
    );
    const s = this.storeScratch(div(f, add(f, c(2))));
    const z = this.storeScratch(mul(s, s));
    const w = this.storeScratch(mul(z, z));
    // The odd and even terms are independent, so the processor overlaps them.
    const [even, odd] = [0, 1].map((parity) =>
      LOG_SERIES.filter((_, n) => n % 2 === parity)
        .map(c)
        .reduceRight((total, coefficient) => multiplyAdd(w, total, coefficient)),
    );
    const halfSquare = this.storeScratch(mul(mul(f, f), c(0.5)));
    const low = correction ? multiplyAdd(k, c(LN2_LOW), lowCorrection.get) : mul(k, c(LN2_LOW));
    const tail = multiplyAdd(s, add(halfSquare, multiplyAdd(w, odd, mul(z, even))), low);
    return multiplyAdd(k, c(LN2_HIGH), add(sub(tail, halfSquare), f));
  }
}
