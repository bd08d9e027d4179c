// A program's instrumented form, bound to the same data as its model on a heap of its own. Its results are discarded.
import type { EntryName } from "../../abi/entries.js";
import { EvaluationError, ResourceLimitError, StantsError } from "../../support/errors.js";
import { runSilently } from "../line-printer.js";
import type { Evaluation } from "../model.js";
import type { ModelCode } from "../model-code.js";
import { loadWasm } from "../wasm-loader.js";
import { Recorder, type Recording } from "./recorder.js";

interface BoundCode {
  hasEntry(entry: EntryName): boolean;
  evaluateEntry(evaluation: Evaluation): unknown;
  dispose(): void;
}

/**
 * A block was entered while another of its name was open, which is an error in Stan too. It is not an `EvaluationError`,
 * which in generated quantities would make the sampled draws NaN instead of ending the run.
 */
export class ReentrantProfileError extends StantsError {}

export function throwIfReentered({ reenteredBlock }: Recording): void {
  if (!reenteredBlock) return;
  throw new ReentrantProfileError(
    `The profile block "${reenteredBlock.name}" (${reenteredBlock.reentrantLocation}) contains a block of the same name. ` +
      "Give nested blocks different names, and put the block of a recursive function around its outermost call.",
  );
}

export class InstrumentedModel {
  /** The recording of `transformed data`. */
  readonly bindRecording: Recording;
  private readonly recorder: Recorder;
  private readonly model: BoundCode;

  /** `code` is that of the model, and must have an instrumented form. */
  constructor(
    { instrumentedForm, buildInstrumented, library, wasm }: ModelCode,
    bindCode: (code: ModelCode) => BoundCode,
  ) {
    const { blocks, code, wasmText } = instrumentedForm!;
    this.recorder = new Recorder(blocks);
    this.model = bindCode({
      build: buildInstrumented!,
      code,
      library: { ...library, ...this.recorder.markers },
      wasm: wasm && loadWasm(wasmText),
    });
    this.bindRecording = this.recorder.finishRecording();
  }

  /** Whether `entry` can reach a `profile` block. */
  hasEntry(entry: EntryName): boolean {
    return this.model.hasEntry(entry);
  }

  /** A failed evaluation is recorded up to its failure. */
  recordEvaluation(evaluation: Evaluation): Recording {
    // An entry's setup may fail before the first marker.
    this.recorder.reset();
    try {
      runSilently(() => this.model.evaluateEntry(evaluation));
    } catch (error) {
      if (!(error instanceof EvaluationError) || error instanceof ResourceLimitError) throw error;
    }
    return this.recorder.finishRecording();
  }

  dispose(): void {
    this.model.dispose();
  }
}
