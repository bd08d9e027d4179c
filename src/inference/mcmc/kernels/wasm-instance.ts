// An instance of the WebAssembly module that the build compiles from `wasm/`, and views of its memory.
import { StantsError } from "../../../support/errors.js";
import { compileWasmText } from "../../../runtime/wasm-loader.js";
import { allocateMemory, PAGE_BYTES } from "../../../runtime/wasm-backend.js";
import { NUTS_COLUMNS } from "../../../posterior/draws/output-rows.js";
import type { LogDensity } from "../../density/log-density.js";
import { ENGINE } from "./engine.generated.js";
import type * as Source from "./wasm/index.js";
import type { Point } from "../../density/point.js";

type Address = number;
type WasmValue<T> = T extends object ? Address : T;
type WasmValues<T> = { [K in keyof T]: WasmValue<T[K]> };
type WasmExports = {
  readonly [Name in keyof typeof Source]: (typeof Source)[Name] extends (...args: infer Args) => infer Result
    ? (...args: WasmValues<Args> & unknown[]) => WasmValue<Result>
    : never;
};

const MAX_PAGE_COUNT = 65536;
const RESULT_COUNT = 13;

let compiledModule: WebAssembly.Module | undefined;

/** Allocates the maximum at once, because growing a memory detaches its views, which slows every typed array in V8. */
function reserveMemory(dimension: number, maxDepth: number, metricCapacity: number): WebAssembly.Memory {
  // Each level of the subtree stack has one vector and two points, of four vectors each. Twelve points are outside it.
  const levelCount = maxDepth + 2;
  const vectorCount = levelCount + 4 * (2 * levelCount + 12) + 1;
  const pageCount = 1 + Math.ceil((vectorCount * (8 * dimension + 64) + 8 * metricCapacity) / PAGE_BYTES);
  if (pageCount > MAX_PAGE_COUNT)
    throw new StantsError(
      `With ${dimension} parameters and a tree depth of ${maxDepth}, a chain could need more than 4 GB, which is the limit.`,
    );
  return allocateMemory(pageCount, "a chain's trajectory");
}

export class SamplerWasm {
  readonly exports: WasmExports;
  readonly results: Float64Array;
  /** The start of `results`. */
  readonly nutsColumns: Float64Array;
  readonly scales: Float64Array;
  readonly metricData: Float64Array;
  private readonly memory: WebAssembly.Memory;
  private readonly points = new Map<Address, Point>();

  /** `metricCapacity` is the length of `metricData`. */
  constructor(density: LogDensity, maxDepth: number, metricCapacity: number) {
    const { dimension } = density.model;
    const evaluateGradient = (address: Address): number => {
      const point = this.getPoint(address);
      density.evaluate(point);
      return point.logDensity;
    };
    this.memory = reserveMemory(dimension, maxDepth, metricCapacity);
    const imports = {
      env: { memory: this.memory, "Math.exp": Math.exp, "Math.log": Math.log },
      index: { dimension, metricCapacity },
      integrator: { evaluateGradient },
    };
    this.exports = new WebAssembly.Instance((compiledModule ??= compileWasmText(ENGINE)), imports)
      .exports as WasmExports;
    this.results = this.createView(this.exports.getResults(), RESULT_COUNT);
    this.nutsColumns = this.results.subarray(0, NUTS_COLUMNS.length);
    this.scales = this.createView(this.exports.getMetricScales(), dimension);
    this.metricData = this.createView(this.exports.getMetricData(), metricCapacity);
  }

  getPoint(address: Address): Point {
    return this.points.get(address) ?? this.createPointView(address);
  }

  getWhitenedMomentum(address: Address): Float64Array {
    return this.createView(this.exports.getMomentum(address), this.scales.length);
  }

  private createPointView(address: Address): Point {
    const { exports, scales } = this;
    const position = this.createView(exports.getPosition(address), scales.length);
    const point = { position, gradient: this.createView(exports.getGradient(address), scales.length), logDensity: NaN };
    this.points.set(address, point);
    return point;
  }

  private createView(address: Address, length: number): Float64Array {
    return new Float64Array(this.memory.buffer, address >>> 0, length);
  }
}
