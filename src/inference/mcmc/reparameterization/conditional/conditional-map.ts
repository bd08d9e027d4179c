// Standardises a latent group x by a normal approximation to its conditional posterior: x = P⁻¹b + L⁻ᵀz, where the
// precision P = L Lᵀ and the linear coefficient b are functions of the other coordinates. Where they cannot be
// computed, the map is the identity, which keeps it a bijection.
import { dot } from "../../../../math/linalg/vector.js";
import type { Hierarchy } from "../../../../runtime/hierarchy.js";
import type { CoordinateMap } from "../coordinate-map.js";
import { ProbedTape, type ProbedTapeSpec } from "./probed-tape.js";

// Operation counts of a forward and a reverse sweep, in the units of `Model.gradientCost`.
export const TERM_COST = 30;
const WEIGHT_COST = 3;
const PROBE_COST = 600;
const PROBE_COST_PER_DIMENSION = 30;

/** Plain data. The tape's log determinant is the log Jacobian of x by z. */
export interface ConditionalSpec extends ProbedTapeSpec {
  /** The instructions up to this compute x from z. The rest compute z from x. */
  readonly forwardLength: number;
  /** Each is the first of a slot for every coordinate of the model, among which the tape writes the group's x, or its z. */
  readonly latentSlot: number;
  readonly standardizedSlot: number;
}

export class ConditionalMap implements CoordinateMap {
  readonly cost: number;
  private readonly tape: ProbedTape;
  private readonly latents: Float64Array;
  private readonly latentAdjoints: Float64Array;
  private readonly standardized: Float64Array;
  private isIdentity = false;

  constructor(
    hierarchy: Hierarchy,
    dimension: number,
    private readonly spec: ConditionalSpec,
  ) {
    const { forwardLength, probes, program, latentSlot, standardizedSlot } = spec;
    const { values, adjoints } = (this.tape = new ProbedTape(hierarchy, dimension, spec));
    this.latents = values.subarray(latentSlot, latentSlot + dimension);
    this.latentAdjoints = adjoints.subarray(latentSlot, latentSlot + dimension);
    this.standardized = values.subarray(standardizedSlot, standardizedSlot + dimension);
    this.cost =
      TERM_COST * forwardLength +
      // Half of the weights belong to the inverse.
      (WEIGHT_COST * program.weights.length) / 2 +
      probes.length * (PROBE_COST + PROBE_COST_PER_DIMENSION * dimension + hierarchy.cost);
  }

  apply(position: Float64Array): number {
    return this.transform(position, this.spec.forwardLength, this.latents);
  }

  invert(position: Float64Array): void {
    this.transform(position, this.spec.program.coefficients.length, this.standardized);
  }

  pullBack(gradient: Float64Array): void {
    if (this.isIdentity) return;
    this.tape.adjoints.fill(0, 0, this.spec.standardizedSlot);
    this.latentAdjoints.set(gradient);
    this.tape.differentiate(gradient, this.spec.forwardLength);
  }

  /** Copies the group's coordinates of `result` to `position`, and returns the log Jacobian of x by z. */
  private transform(position: Float64Array, length: number, result: Float64Array): number {
    const { tape } = this;
    this.isIdentity = !tape.evaluate(position, length) || !Number.isFinite(tape.logDeterminant + dot(result, result));
    if (this.isIdentity) return 0;
    tape.copyOtherCoordinates(position, result);
    position.set(result);
    return tape.logDeterminant;
  }
}
