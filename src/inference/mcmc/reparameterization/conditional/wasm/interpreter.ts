// The two sweeps over a tape, which the build compiles to WebAssembly: there they take under half of their time in
// JavaScript, and need no warm-up. An instruction has the address of its target, those of its two operands, its
// operation, and a coefficient. `Tape` checks every address.
import { f64x2, load, store, type f64, type u32, type v128 } from "../../../../../math/built-ins.js";
import { ADD_MULTIPLE, ADD_PRODUCT, DOT, EXP, INSTRUCTION_BYTES, INVERSE_SQRT } from "./instruction-set.js";

/** A product of scales is converted to its log when it leaves this range. */
const MAX_PRODUCT = 1e50;

/** Runs the consecutive terms of one target from `instruction`, and returns the address of the last. */
function addTerms(instruction: u32, target: u32, operation: u32): u32 {
  let sum = load<f64>(target);
  for (; ; instruction += INSTRUCTION_BYTES) {
    const multiple = load<f64>(load<u32>(instruction, 4)) * load<f64>(instruction, 16);
    if (operation === ADD_PRODUCT) sum += multiple * load<f64>(load<u32>(instruction, 8));
    else sum += multiple;
    // These offsets are in the next instruction.
    if (load<u32>(instruction, 24) !== target || (operation = load<u32>(instruction, 36)) > ADD_MULTIPLE) break;
  }
  store<f64>(target, sum);
  return instruction;
}

function computeDot(instruction: u32): f64 {
  const left = load<u32>(instruction, 4);
  const weights = load<u32>(instruction, 8);
  let sum = f64x2.splat(0);
  for (let offset: u32 = 0, size: u32 = 8 * (load<f64>(instruction, 16) as u32); offset < size; offset += 16)
    sum = f64x2.add(sum, f64x2.mul(load<v128>(left + offset), load<v128>(weights + offset)));
  return f64x2.extract_lane(sum, 0) + f64x2.extract_lane(sum, 1);
}

/**
 * Returns the log determinant: the sum of the logs of the results of INVERSE_SQRT. The instruction at `end` must exist,
 * and have a target of its own.
 */
export function runForward(start: u32, end: u32): f64 {
  let logDeterminant: f64 = 0;
  let determinant: f64 = 1;
  for (let instruction = start; instruction < end; instruction += INSTRUCTION_BYTES) {
    // This loop calls no import, so that V8 keeps its values in registers. That saves a third of the time.
    for (; instruction < end; instruction += INSTRUCTION_BYTES) {
      const target = load<u32>(instruction, 0);
      const operation = load<u32>(instruction, 12);
      if (operation <= ADD_MULTIPLE) instruction = addTerms(instruction, target, operation);
      else if (operation === INVERSE_SQRT) {
        const scale = 1 / Math.sqrt(load<f64>(target));
        store<f64>(target, scale);
        determinant *= scale;
        if (!(determinant < MAX_PRODUCT && determinant > 1 / MAX_PRODUCT)) break;
      } else if (operation === EXP) break;
      else store<f64>(target, operation === DOT ? computeDot(instruction) : 1 / load<f64>(target));
    }
    if (instruction < end && load<u32>(instruction, 12) === EXP)
      store<f64>(load<u32>(instruction, 0), Math.exp(load<f64>(load<u32>(instruction, 0))));
    else {
      logDeterminant += Math.log(determinant);
      determinant = 1;
    }
  }
  return logDeterminant + Math.log(determinant);
}

/** A value's adjoint is `adjointOffset` bytes after it. The log determinant has an adjoint of 1. */
export function runReverse(start: u32, end: u32, adjointOffset: u32): void {
  for (let instruction = end; instruction > start;) {
    instruction -= INSTRUCTION_BYTES;
    const target = load<u32>(instruction, 0);
    const left = load<u32>(instruction, 4);
    const operation = load<u32>(instruction, 12);
    const adjoint = load<f64>(target + adjointOffset);
    const leftAdjoint = left + adjointOffset;
    if (operation === ADD_PRODUCT) {
      const right = load<u32>(instruction, 8);
      const weight = adjoint * load<f64>(instruction, 16);
      store<f64>(leftAdjoint, load<f64>(leftAdjoint) + weight * load<f64>(right));
      store<f64>(right + adjointOffset, load<f64>(right + adjointOffset) + weight * load<f64>(left));
    } else if (operation === ADD_MULTIPLE)
      store<f64>(leftAdjoint, load<f64>(leftAdjoint) + adjoint * load<f64>(instruction, 16));
    else if (operation === DOT) {
      const weights = load<u32>(instruction, 8);
      const factor = f64x2.splat(adjoint);
      for (let offset: u32 = 0, size: u32 = 8 * (load<f64>(instruction, 16) as u32); offset < size; offset += 16) {
        const product = f64x2.mul(factor, load<v128>(weights + offset));
        store<v128>(leftAdjoint + offset, f64x2.add(load<v128>(leftAdjoint + offset), product));
      }
    } else {
      const value = load<f64>(target);
      // The derivative with respect to the log of the result.
      const logAdjoint = adjoint * value + (operation === INVERSE_SQRT ? 1 : 0);
      const factor = operation === INVERSE_SQRT ? -0.5 * value * value : operation === EXP ? 1 : -value;
      store<f64>(target + adjointOffset, logAdjoint * factor);
    }
  }
}
