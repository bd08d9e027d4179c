// Discrete Fourier transforms of vectors and matrices.
import { bool, int } from "../../../ir/node.js";
import { callPrimitive } from "../../primitive-call.js";
import type { Lowerer, LowererTable } from "../call.js";
import { allocatePackedComplex, getValueShape, packComplex, unpackComplex } from "./tensors.js";

const createFourierLowerer =
  (isInverse: boolean): Lowerer =>
  ({ emitter, args: [signal] }) => {
    const [rowCount, columnCount = int(1)] = getValueShape(signal).dims;
    const input = packComplex(emitter, signal);
    const result = allocatePackedComplex(emitter, "spectrum", getValueShape(signal));
    callPrimitive(emitter, "computeFourierTransform", {
      rowCount,
      columnCount,
      isInverse: bool(isInverse),
      signal: input,
      result,
    });
    return unpackComplex(emitter, result);
  };

export const complexFourier: LowererTable = {
  fft: createFourierLowerer(false),
  fft2: createFourierLowerer(false),
  inv_fft: createFourierLowerer(true),
  inv_fft2: createFourierLowerer(true),
};
