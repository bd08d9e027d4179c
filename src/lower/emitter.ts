// Emits IR for one source location: checks that report that location, and loops and allocations over tensors.
import type { Builder } from "../ir/builder.js";
import { createConstant, type Node } from "../ir/node.js";
import { add, eq, ge, le, load, product, toReal } from "../ir/operators.js";
import { IMMUTABLE_DATA, type Failure, type Procedure, type Region } from "../ir/statement.js";
import {
  computeAddress,
  computeStrides,
  countElements,
  createTensor,
  getMemoryOrder,
  isDense,
  type ElementKind,
  type Shape,
  type Storage,
  type Tensor,
} from "./value.js";

type MessageSegments = Failure["segments"];
export type WritableTensor = Tensor & Required<Pick<Tensor, "set" | "storage">>;

const MAX_ELEMENT_COUNT = 2 ** 28;

export const formatIndices = (indices: readonly Node[]): MessageSegments =>
  indices.length === 0 ? [] : [...indices.flatMap((index, k) => [k === 0 ? "[" : ", ", index]), "]"];

export const toOneBased = (indices: readonly Node[]): Node[] => indices.map((index) => add(index, 1));

export class Emitter {
  constructor(
    readonly ir: Builder,
    /** Such as "line 12". */
    readonly sourceLocation: string,
    /** Whether this code may be differentiated, and so needs its partials. */
    readonly isDifferentiated: boolean,
    /** The program's library procedures so far, by specialization key. */
    readonly procedureCache: Map<string, Procedure>,
    /** The library function being called. */
    readonly functionName?: string,
    /** Whether the library's formulas are called, and not inlined. */
    readonly isReadable = false,
    readonly isInCallback = false,
  ) {}

  withFunctionName(functionName: string): Emitter {
    return new Emitter(
      this.ir,
      this.sourceLocation,
      this.isDifferentiated,
      this.procedureCache,
      functionName,
      this.isReadable,
      this.isInCallback,
    );
  }

  /** Returns an emitter for the same location that emits into the body of another procedure. */
  withBuilder(ir: Builder): Emitter {
    return new Emitter(ir, this.sourceLocation, false, this.procedureCache, this.functionName);
  }

  get callSite(): [name: string, place: string] {
    return [this.functionName ?? "", this.sourceLocation];
  }

  private emitCheck(kind: Failure["kind"], condition: Node, segments: MessageSegments): void {
    this.ir.check(condition, {
      kind,
      segments: this.functionName ? [`${this.functionName}: `, ...segments] : segments,
      sourceLocation: this.sourceLocation,
    });
  }

  /** Ends the run with an error unless `condition` is true. It is for sizes and indices. */
  emitFatalCheck(condition: Node, ...segments: MessageSegments): void {
    this.emitCheck("error", condition, segments);
  }

  /** Rejects the current point unless `condition` is true. It is for values outside a domain. */
  emitDomainCheck(condition: Node, ...segments: MessageSegments): void {
    this.emitCheck("rejection", condition, segments);
  }

  /** Rejects with "name[indices] is value, but must be requirement". */
  checkValue(
    condition: Node,
    name: string,
    indices: readonly Node[],
    value: Node,
    ...requirement: MessageSegments
  ): void {
    this.emitDomainCheck(condition, name, ...formatIndices(indices), " is ", value, ", but must be ", ...requirement);
  }

  /** Each name is a phrase such as "the number of rows of X". */
  checkSameSize(firstName: string, first: Node, secondName: string, second: Node): void {
    this.emitFatalCheck(
      eq(first, second),
      `${firstName} is `,
      first,
      `, but ${secondName} is `,
      second,
      ", and they must match",
    );
  }

  checkSameShape(firstName: string, first: Shape, secondName: string, second: Shape): void {
    first.dims.forEach((size, axis) => {
      const subject = first.dims.length === 1 ? "the size" : `size ${axis + 1}`;
      this.checkSameSize(`${subject} of ${firstName}`, size, `that of ${secondName}`, second.dims[axis]);
    });
  }

  /** Checks that sizes computed by the program are non-negative, and that their product can be allocated. */
  checkSizes(name: string, dims: readonly Node[]): void {
    for (const size of dims)
      this.emitFatalCheck(ge(size, 0), `a size of ${name} is `, size, ", but cannot be negative");
    // The product is taken in reals, since it could overflow an int.
    const count = product(dims.map(toReal));
    if (dims.length > 1)
      this.emitFatalCheck(
        le(count, MAX_ELEMENT_COUNT),
        `${name} would have `,
        count,
        ` elements, but the limit is ${MAX_ELEMENT_COUNT}`,
      );
  }

  /** Loops over every element, in memory order. */
  forEach(shape: Shape, body: (...indices: Node[]) => void): void {
    const indices: Node[] = [];
    const emitNestedLoops = ([axis, ...inner]: number[]): void => {
      if (axis === undefined) return body(...indices);
      this.ir.loop(shape.dims[axis], (index) => {
        indices[axis] = index;
        emitNestedLoops(inner);
      });
    };
    emitNestedLoops(getMemoryOrder(shape));
  }

  /** The sum of `term` over every element. */
  emitSum(shape: Shape, term: (...indices: Node[]) => Node, kind: ElementKind = "real"): Node {
    if (shape.dims.length === 0) return term();
    const total = this.ir.declareScalar("sum", createConstant(kind, 0));
    this.forEach(shape, (...indices) => this.ir.increment(total, term(...indices)));
    return this.ir.read(total);
  }

  /** Returns a tensor of elements that are already on the heap. */
  createView(kind: ElementKind, shape: Shape, storage: Storage): WritableTensor {
    const { ir } = this;
    const { variable } = storage;
    const at = (...indices: Node[]): Node =>
      variable ? ir.read(variable, computeAddress(storage, indices)) : load(kind, computeAddress(storage, indices));
    const set = (indices: readonly Node[], value: Node, isIncrement?: boolean): void =>
      ir[isIncrement ? "increment" : "write"](variable!, value, computeAddress(storage, indices));
    return { ...createTensor(kind, shape, at), storage, set };
  }

  /** A new tensor on the heap. Its elements must be set before they are read. */
  allocate(name: string, shape: Shape, kind: ElementKind = "real"): WritableTensor {
    return this.createView(kind, shape, {
      ...this.ir.allocate(name, kind, countElements(shape)),
      strides: computeStrides(shape),
    });
  }

  /** Sets each element of `target`, whose shape the caller has checked. */
  fill(target: Tensor, source: Pick<Tensor, "at">): void {
    this.forEach(target, (...indices) => target.set!(indices, source.at(...indices)));
  }

  copy(source: Tensor, name = "temporary"): WritableTensor {
    const copy = this.allocate(name, source, source.kind);
    this.fill(copy, source);
    return copy;
  }

  /** Returns `source` with its elements stored, so that reading one repeatedly does not recompute it. */
  materialize(source: Tensor, name?: string): Tensor {
    return source.storage || source.dims.length === 0 ? source : this.copy(source, name);
  }

  /** Returns a region that a callee reads, copying `source` unless it is contiguous in memory order. */
  toInputRegion(source: Tensor): Region {
    const { variable, pointer } = isDense(source) ? source.storage! : this.copy(source).storage;
    return {
      form: "region",
      variable: variable ?? IMMUTABLE_DATA,
      pointer,
      length: countElements(source),
      isWritten: false,
    };
  }

  /** Returns a newly allocated tensor as a region that a callee fills. */
  toOutputRegion({ storage, ...shape }: WritableTensor): Region {
    return {
      form: "region",
      variable: storage.variable!,
      pointer: storage.pointer,
      length: countElements(shape),
      isWritten: true,
    };
  }
}
