import { Rejection } from "../../support/errors.js";

/** A gigabyte. */
const MAX_TAPE_LENGTH = 2 ** 27;

/** A growable array with `stride` elements for each step of a solve. */
export class Tape {
  data = new Float64Array(1024);
  length = 0;

  constructor(readonly stride: number) {}

  setContents(values: Float64Array): void {
    this.length = 0;
    this.appendStep(values.length);
    this.data.set(values);
  }

  /** Returns the offset of the new step. It may replace `data` by a larger array. */
  appendStep(length = this.stride): number {
    const offset = this.length;
    this.length += length;
    if (this.length > this.data.length) {
      if (this.length > MAX_TAPE_LENGTH)
        throw new Rejection("the solution has too many steps to keep for its gradient");
      const previous = this.data;
      this.data = new Float64Array(Math.min(2 * this.length, MAX_TAPE_LENGTH));
      this.data.set(previous);
    }
    return offset;
  }
}
