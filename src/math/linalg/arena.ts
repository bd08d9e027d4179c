/**
 * A stack allocator over one array. The decompositions take each matrix as an address in `reals`, and allocate their
 * workspace above `top`, so they allocate no typed arrays. A model's heap has the same members.
 */
export class Arena {
  readonly reals: Float64Array;
  /** The address of the next allocation. Restoring an earlier value frees everything allocated since. */
  top = 0;

  constructor(capacity: number) {
    this.reals = new Float64Array(capacity);
  }

  /** Returns the address of `length` uninitialized elements. */
  allocate(length: number): number {
    const address = this.top;
    if (address + length > this.reals.length)
      throw new RangeError(`An arena of ${this.reals.length} elements cannot hold ${address + length}.`);
    this.top += length;
    return address;
  }
}
