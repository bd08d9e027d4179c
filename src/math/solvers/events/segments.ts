// The recording of an event-locating solve: a sequence of arrays, each preceded by its length.

import type { Recording } from "../solver.js";
import type { Tape } from "../tape.js";
import type { Point, Threshold } from "./traces.js";
import type { JumpTerm } from "./transition.js";

/** An interval on which the system is smooth, and the event that ends it. */
export interface Segment {
  /** The index after the last output time that the solver gave, and after the last one inside the event's bracket. */
  readonly solvedOutputEnd: number;
  readonly outputEnd: number;
  /** The size of the Euler step from `lastPoint` to just after the event. */
  readonly eulerStepSize: number;
  readonly breakpoints: ArrayLike<number>;
  readonly surfaces: readonly Threshold[];
  readonly lastPoint: Point;
  /** y' just before the event. */
  readonly lastDerivative: Float64Array;
  readonly terms: readonly JumpTerm[];
  /** The solver's recording. It is empty if the solver took no step. */
  readonly recording: Recording;
}

export function appendArray(tape: Tape, values: ArrayLike<number>): void {
  const offset = tape.appendStep(1 + values.length);
  tape.data[offset] = values.length;
  tape.data.set(values, offset + 1);
}

export function splitArrays(recording: Recording): Float64Array[] {
  const arrays: Float64Array[] = [];
  for (let offset = 0; offset < recording.length; offset += 1 + recording[offset])
    arrays.push(recording.subarray(offset + 1, offset + 1 + recording[offset]));
  return arrays;
}

export function appendSegment(tape: Tape, segment: Segment): void {
  const { surfaces, terms } = segment;
  const arrays = [
    [segment.solvedOutputEnd, segment.outputEnd, segment.eulerStepSize, surfaces.length, terms.length],
    segment.lastPoint,
    segment.lastDerivative,
    segment.breakpoints,
    segment.recording,
    ...surfaces.map(({ key, kind, level }) => [key, kind, level]),
    ...terms.flatMap(({ jump, velocity }) => [jump, velocity]),
  ];
  for (const values of arrays) appendArray(tape, values);
}

export function readSegments(arrays: readonly Float64Array[]): Segment[] {
  const segments: Segment[] = [];
  let index = 0;
  const readArray = (): Float64Array => arrays[index++];
  while (index < arrays.length) {
    const [solvedOutputEnd, outputEnd, eulerStepSize, surfaceCount, termCount] = readArray();
    const [lastPoint, lastDerivative, breakpoints, recording] = Array.from({ length: 4 }, readArray);
    const surfaces = Array.from({ length: surfaceCount }, readArray).map(([key, kind, level]) => ({
      key,
      kind,
      level,
    }));
    const terms = Array.from({ length: termCount }, () => ({ jump: readArray(), velocity: readArray() }));
    segments.push({
      solvedOutputEnd,
      outputEnd,
      eulerStepSize,
      breakpoints,
      surfaces,
      lastPoint,
      lastDerivative,
      terms,
      recording,
    });
  }
  return segments;
}
