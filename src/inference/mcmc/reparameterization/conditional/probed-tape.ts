// A tape whose inputs are the hierarchy's outputs at each probe, then a position, then an optional further vector.
//
// A probe has fixed values in the group's coordinates, so whatever is computed from the probes is a function of the other
// coordinates alone. That makes a conditional map triangular, whether or not the analysis of its group was right.
import type { Hierarchy } from "../../../../runtime/hierarchy.js";
import { Tape, type TapeProgram } from "./tape.js";

/** Plain data. */
export interface ProbedTapeSpec {
  readonly coordinates: Int32Array;
  /** As `AffineRows.probes`. */
  readonly probes: readonly Int32Array[];
  readonly program: TapeProgram;
}

export const getPositionSlot = ({ outputCount }: Hierarchy, probeCount: number): number => 1 + probeCount * outputCount;

interface Probe {
  readonly point: Float64Array;
  readonly outputs: Float64Array;
  readonly adjoints: Float64Array;
}

export class ProbedTape extends Tape {
  private readonly position: Float64Array;
  private readonly positionAdjoints: Float64Array;
  private readonly otherCoordinates: Int32Array;
  private readonly probes: readonly Probe[];

  constructor(
    private readonly hierarchy: Hierarchy,
    dimension: number,
    { coordinates, probes, program }: ProbedTapeSpec,
  ) {
    super(program);
    const ownCoordinates = new Set(coordinates);
    this.otherCoordinates = Int32Array.from({ length: dimension }, (_, i) => i).filter((i) => !ownCoordinates.has(i));
    const positionSlot = getPositionSlot(hierarchy, probes.length);
    this.position = this.values.subarray(positionSlot, positionSlot + dimension);
    this.positionAdjoints = this.adjoints.subarray(positionSlot, positionSlot + dimension);
    this.probes = probes.map((columns, probe) => {
      const point = new Float64Array(dimension);
      for (const column of columns) point[coordinates[column]] = 1;
      const [start, end] = [getPositionSlot(hierarchy, probe), getPositionSlot(hierarchy, probe + 1)];
      return { point, outputs: this.values.subarray(start, end), adjoints: this.adjoints.subarray(start, end) };
    });
  }

  /** Copies the coordinates outside the group. */
  copyOtherCoordinates(source: Float64Array, target: Float64Array): void {
    const { otherCoordinates } = this;
    for (let k = 0; k < otherCoordinates.length; k++) target[otherCoordinates[k]] = source[otherCoordinates[k]];
  }

  /** Evaluates the first `length` instructions at `position`. Returns false if the hierarchy fails there. */
  evaluate(position: Float64Array, length: number): boolean {
    const { probes } = this;
    for (let probe = 0; probe < probes.length; probe++) {
      const { point, outputs } = probes[probe];
      this.copyOtherCoordinates(position, point);
      if (!this.hierarchy.evaluate(point, outputs)) return false;
    }
    this.position.set(position);
    this.runForward(length);
    return true;
  }

  /** Propagates `adjoints` to the position. It overwrites the group's coordinates of `gradient`, and adds to the others. */
  differentiate(gradient: Float64Array, length: number): void {
    const { probes, otherCoordinates, positionAdjoints } = this;
    this.copyOtherCoordinates(gradient, positionAdjoints);
    this.runReverse(length);
    for (let probe = 0; probe < probes.length; probe++)
      if (!this.hierarchy.addGradient(probes[probe].point, probes[probe].adjoints, positionAdjoints, otherCoordinates))
        positionAdjoints.fill(NaN);
    gradient.set(positionAdjoints);
  }
}
