// The solvers' interfaces, on a model's heap.
//
// An exported function takes the arguments of a `System`, then a byte address and a length for each array, and then its
// scalars. See `CallbackSystem.callLinkedSolver`.
import { ADJOINT_START_SLOT } from "../../src/abi/heap-layout.ts";
import { fillZero } from "../../src/math/linalg/vector.ts";

/** The compiler replaces these by calls of the system's procedure, and of its pullback. */
declare function callForward(input: i32, output: i32, table: i32): i32;
declare function callReverse(input: i32, output: i32, table: i32, tapeFrame: i32): void;
/** The compiler replaces it by a constant. */
declare function isPullbackRepeatable(): bool;

/** Its vectors are the callback's own. Nothing may be allocated between `evaluate` and `pullback`. */
class System {
  input: Vector;
  output: Vector;
  inputAdjoint: Vector;
  outputAdjoint: Vector;
  parameterAdjoint: Vector;
  private inputAddress: i32;
  private outputAddress: i32;
  private table: i32;
  private tapeFrame: i32;
  private allocationEnd: i32;

  constructor(input: i32, inputLength: i32, outputLength: i32, table: i32, parameters: i32, parameterCount: i32) {
    const output = input + inputLength;
    const adjointStart = load<i32>(4 * i32(ADJOINT_START_SLOT));
    this.input = Vectors.create(8 * input, inputLength);
    this.output = Vectors.create(8 * output, outputLength);
    this.inputAdjoint = Vectors.create(adjointStart + 8 * input, inputLength);
    this.outputAdjoint = Vectors.create(adjointStart + 8 * output, outputLength);
    this.parameterAdjoint = Vectors.create(adjointStart + 8 * parameters, parameterCount);
    this.inputAddress = input;
    this.outputAddress = output;
    this.table = table;
  }

  @inline evaluate(): void {
    const top = getTop();
    this.tapeFrame = callForward(this.inputAddress, this.outputAddress, this.table);
    this.allocationEnd = getTop();
    setTop(top);
  }

  @inline pullback(): void {
    const top = getTop();
    fillZero(this.inputAdjoint);
    fillZero(this.parameterAdjoint);
    setTop(this.allocationEnd);
    callReverse(this.inputAddress, this.outputAddress, this.table, this.tapeFrame);
    setTop(top);
  }
}

@inline function differentiateAgain(system: System): void {
  if (!isPullbackRepeatable()) system.evaluate();
  system.pullback();
}

/** It grows in place, so nothing may be allocated after its first step. */
class Tape {
  data: Vector = 0;
  length: i32 = 0;

  constructor(readonly stride: i32) {}

  @inline appendStep(): i32 {
    const offset = this.length;
    this.length += this.stride;
    if (this.data) setTop(usize(this.data) >> 3);
    this.data = Vectors.create(allocateReals(this.length), this.length);
    return offset;
  }
}

/** A solve that has a monitor or a limiter runs in JavaScript. */
@unmanaged class StepObserver {
  @inline get hasMonitor(): bool {
    return false;
  }

  @inline getStepLimit(t: f64, end: f64): f64 {
    return end;
  }

  @inline checkStep(end: f64, nextOutputTime: f64): bool {
    return false;
  }
}

const NO_OBSERVER = changetype<StepObserver>(0);

class Controls {
  constructor(
    readonly relativeTolerance: f64,
    readonly absoluteTolerance: f64,
    readonly maxSteps: f64,
  ) {}
}
