// The contract between a program's instrumented form and the runtime, which times its `profile` blocks.

/** The blocks that have one name. Markers refer to them by their index in `InstrumentedForm.blocks`. */
export interface ProfileBlock {
  readonly name: string;
  /** Set if a block of this name can contain another, directly or through calls: the outer one's source location. */
  readonly reentrantLocation?: string;
}

/** The functions that the instrumented form takes from its `library`, or imports into WebAssembly. */
export const MARKER_NAMES = [
  // Precedes `transformed data`, and each attempt at an evaluation. Its argument is unused.
  "beginProfile",
  "enterProfile",
  "enterAutodiffProfile",
  "enterReverseProfile",
  "exitProfile",
] as const;
export type MarkerName = (typeof MARKER_NAMES)[number];
export type Markers = Readonly<Record<MarkerName, (blockIndex: number) => void>>;

/** The index of an empty block that follows `beginProfile`, and so measures the cost of a marker. */
export const CALIBRATION_BLOCK = -1;

/** The optimised form with markers around each `profile` block. It has only the entries that reach a block. */
export interface InstrumentedForm {
  readonly blocks: readonly ProfileBlock[];
  /** The source of its `build` function. */
  readonly code: string;
  readonly wasmText?: string;
}
