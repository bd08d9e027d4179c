// The implementation of `Hierarchy`: a program's hierarchy form, bound to its model's data on a heap of its own.
import type { AnyEntryName } from "../abi/entries.js";
import type { HierarchyForm, HierarchySite } from "../abi/hierarchy.js";
import { EvaluationError, StantsError } from "../support/errors.js";
import type { Heap, HeapOverflow } from "./heap.js";
import { bindNewHeap, type BindingInputs } from "./heap-binding.js";
import { getNextHeapSize, INITIAL_HEAP_SIZE } from "./heap-growth.js";
import type { Hierarchy, HierarchyTerm } from "./hierarchy.js";
import type { Instance, PreparedEntry } from "./instance.js";
import { LinePrinter } from "./line-printer.js";
import type { ModelCode } from "./model-code.js";
import { copyVector } from "./vector-copy.js";
import { loadWasm } from "./wasm-loader.js";

interface HierarchyBinding {
  readonly instance: Instance;
  readonly valuesEntry: PreparedEntry;
  readonly gradientEntry: PreparedEntry;
  readonly point: Float64Array;
  readonly gradient: Float64Array;
  /** Two views of one buffer. It holds the outputs, their adjoints, or a flag for each site, according to the entry. */
  readonly outputs: Float64Array;
  readonly flags: Float64Array;
}

const wasmByForm = new WeakMap<HierarchyForm, ModelCode["wasm"]>();

function hasNaN(values: Float64Array, indices: Int32Array): boolean {
  for (let k = 0; k < indices.length; k++) if (Number.isNaN(values[indices[k]])) return true;
  return false;
}

export class BoundHierarchy implements Hierarchy {
  readonly terms: readonly HierarchyTerm[];
  readonly outputCount: number;
  readonly cost: number;
  /** Undefined after `dispose`. */
  private currentBinding: HierarchyBinding | undefined;

  /** Throws an `EvaluationError` if a check on the data fails. */
  constructor(
    readonly sites: readonly HierarchySite[],
    private readonly inputs: BindingInputs,
  ) {
    this.replaceHeap(INITIAL_HEAP_SIZE, INITIAL_HEAP_SIZE);
    const { instance, valuesEntry, gradientEntry, point, outputs } = this.binding;
    this.terms = instance.host.termTable.listTerms();
    this.outputCount = outputs.length;
    // Each method also copies the point and the outputs.
    this.cost = valuesEntry.cost! + gradientEntry.cost! + point.length + outputs.length;
  }

  private get binding(): HierarchyBinding {
    if (this.currentBinding === undefined) throw new StantsError("The model of this hierarchy has been disposed.");
    return this.currentBinding;
  }

  dispose(): void {
    this.currentBinding = undefined;
  }

  evaluate(q: Float64Array, outputs: Float64Array): boolean {
    const { instance, point, valuesEntry } = this.binding;
    copyVector(q, point);
    if (!instance.tryWasmEntry(valuesEntry) && !this.runEntry("siteValues", q)) return false;
    copyVector(this.binding.outputs, outputs, this.outputCount);
    return true;
  }

  addGradient(q: Float64Array, adjoints: Float64Array, gradient: Float64Array, coordinates: Int32Array): boolean {
    const { instance, point, outputs, gradientEntry } = this.binding;
    copyVector(q, point);
    copyVector(adjoints, outputs);
    if (!instance.tryWasmEntry(gradientEntry) && !this.runEntry("siteGradient", q, adjoints)) return false;
    // WebAssembly may give NaN for a zero adjoint times an infinite partial, where the JavaScript gives zero.
    if (hasNaN(this.binding.gradient, coordinates) && !this.runEntry("siteGradient", q, adjoints, false)) return false;
    const source = this.binding.gradient;
    for (let k = 0; k < coordinates.length; k++) gradient[coordinates[k]] += source[coordinates[k]];
    return true;
  }

  computePriorGradient(q: Float64Array, siteIndices: readonly number[], gradient: Float64Array): boolean {
    const flags = this.sites.map((_, siteIndex) => Number(siteIndices.includes(siteIndex)));
    if (!this.runEntry("priorGradient", q, flags)) return false;
    gradient.set(this.binding.gradient);
    return true;
  }

  /** Handles what `tryWasmEntry` does not: JavaScript, failures, and overflows of the heap. */
  private runEntry(name: AnyEntryName, q: Float64Array, input?: ArrayLike<number>, useWasm = true): boolean {
    for (;;) {
      const { instance, point, outputs, flags } = this.binding;
      copyVector(q, point);
      if (input) copyVector(input, name === "priorGradient" ? flags : outputs);
      try {
        instance.evaluate(name, false, false, undefined, useWasm);
        return true;
      } catch (error) {
        if (error instanceof EvaluationError) return false;
        this.growHeap(error, instance.host.heap);
      }
    }
  }

  /** Rethrows `error` unless it is a `HeapOverflow`. */
  private growHeap(error: unknown, heap: Heap): void {
    this.replaceHeap(getNextHeapSize(error, heap), (error as HeapOverflow).requiredSize);
  }

  private replaceHeap(size: number, minSize: number): void {
    const { instance, point, gradient } = bindNewHeap(this.inputs, size, minSize);
    const { heap, rowAddress, termTable } = instance.host;
    const createView = (length: number): Float64Array => heap.reals.subarray(rowAddress, rowAddress + length);
    const [outputs, flags] = [createView(termTable.outputCount), createView(this.sites.length)];
    try {
      const [valuesEntry, gradientEntry] = [instance.getEntry("siteValues"), instance.getEntry("siteGradient")];
      this.currentBinding = { instance, valuesEntry, gradientEntry, point, gradient, outputs, flags };
    } catch (error) {
      this.growHeap(error, heap);
    }
  }
}

/** `data` holds the reads of the model that has `code`. Returns undefined if, for these data, no term has a hyperparameter. */
export function bindHierarchy(
  { loadHierarchyCode, library, wasm }: ModelCode,
  data: readonly Float64Array[],
  seed: number,
): BoundHierarchy | undefined {
  const loaded = loadHierarchyCode?.();
  if (!loaded) return undefined;
  const { form, build } = loaded;
  try {
    const hierarchy = new BoundHierarchy(form.sites, {
      code: {
        build,
        code: form.code,
        library,
        wasm: wasm && wasmByForm.getOrInsertComputed(form, () => loadWasm(form.wasmText)),
      },
      readData: (_path, _isInt, readIndex) => data[readIndex],
      seed,
      collapse: false,
      printer: new LinePrinter(() => {}),
    });
    return hierarchy.terms.some(({ siteIndex }) => form.sites[siteIndex].hyperparameters.length > 0)
      ? hierarchy
      : undefined;
  } catch (error) {
    if (!(error instanceof EvaluationError)) throw error;
    return undefined;
  }
}
