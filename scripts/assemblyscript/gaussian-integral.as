// The closed form of a Gaussian integral, where no derivative is needed.
import { computeComplement, normalizeSample } from "../../src/math/quadrature/evaluator.ts";
import { GaussianRule } from "../../src/math/quadrature/gaussian.ts";

/** The compiler replaces it by a call of the integrand's procedure. */
declare function callIntegrand(input: i32, output: i32, table: i32): void;

class IntegrandEvaluator {
  /** The integrand's input, of which only x and xc are read, and then its output. */
  private input: Vector = Vectors.allocate(4);
  output: Vector = Vectors.subarray(this.input, 2, 4);

  constructor(
    readonly lower: f64,
    readonly upper: f64,
    private readonly table: i32,
  ) {}

  /** A rejection traps, and JavaScript then repeats the whole evaluation. */
  tryEvaluate(base: f64, offset: f64): bool {
    const top = getTop();
    const address = i32(usize(this.input) >> 3);
    Vectors.getElement(this.input, 0).value = base + offset;
    Vectors.getElement(this.input, 1).value = computeComplement(this.lower, this.upper, base, offset);
    callIntegrand(address, address + 2, this.table);
    setTop(top);
    return normalizeSample(this.output);
  }
}

/** Takes the first arguments of the primitive `integrateSmooth`, and returns false if that must be called. */
export function tryIntegrate(
  result: i32, lowerAddress: i32, upperAddress: i32, relativeTolerance: f64, absoluteTolerance: f64, table: i32,
): bool {
  const lower = load<f64>(8 * lowerAddress);
  const upper = load<f64>(8 * upperAddress);
  if (!(lower < upper && relativeTolerance > 0 && absoluteTolerance >= 0)) return false;
  const top = getTop();
  const rule = new GaussianRule(new IntegrandEvaluator(lower, upper, table));
  const isClosedForm = rule.tryIntegrate(relativeTolerance);
  store<f64>(8 * result, rule.value);
  store<f64>(8 * result + 8, rule.logHeight);
  setTop(top);
  return isClosedForm;
}
