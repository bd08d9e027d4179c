// A value that is set on one of several paths, as by `?:` or by several `return`s, and whose sizes may differ by path.
import type { Type } from "../checker/typed-tree.js";
import { createConstant, int } from "../ir/node.js";
import { createHeapVariable } from "../ir/statement.js";
import type { Emitter } from "./emitter.js";
import {
  computeStrides,
  countElements,
  createScalar,
  createValueOfType,
  getLeaves,
  type LeafType,
  type Tensor,
  type Value,
} from "./value.js";

interface MergedLeaf {
  set(leaf: Tensor): void;
  get(): Tensor;
}

function createMergedLeaf(emitter: Emitter, name: string, { kind, rank, isMatrix }: LeafType): MergedLeaf {
  const { ir } = emitter;
  if (rank === 0) {
    const variable = ir.declareScalar(name, createConstant(kind, 0));
    return { set: (leaf) => ir.write(variable, leaf.at()), get: () => createScalar(ir.read(variable)) };
  }
  const variable = ir.declare(createHeapVariable(name, kind));
  const address = ir.declareScalar(`${name}_address`, int(0));
  const sizes = Array.from({ length: rank }, () => ir.declareScalar(`${name}_size`, int(0)));
  return {
    set(leaf) {
      const pointer = ir.reserve(variable, countElements(leaf));
      emitter.fill(emitter.createView(kind, leaf, { variable, pointer, strides: computeStrides(leaf) }), leaf);
      ir.write(address, pointer);
      sizes.forEach((size, axis) => ir.write(size, leaf.dims[axis]));
    },
    get() {
      const shape = { dims: sizes.map((size) => ir.read(size)), isMatrix };
      return emitter.createView(kind, shape, { variable, pointer: ir.read(address), strides: computeStrides(shape) });
    },
  };
}

export class MergedValue {
  private readonly leaves: MergedLeaf[] = [];

  constructor(
    emitter: Emitter,
    name: string,
    private readonly type: Type,
  ) {
    createValueOfType(type, (leaf) => (this.leaves.push(createMergedLeaf(emitter, name, leaf)), createScalar(int(0))));
  }

  set(value: Value): void {
    getLeaves(value).forEach((leaf, k) => this.leaves[k].set(leaf));
  }

  get(): Value {
    let next = 0;
    return createValueOfType(this.type, () => this.leaves[next++].get());
  }
}
