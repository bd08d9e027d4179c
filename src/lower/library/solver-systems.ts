// Wraps a user's system of equations as the procedure that a solver calls.
import { int, type Node } from "../../ir/node.js";
import { add, detach, mul, quotient, sum } from "../../ir/operators.js";
import type { Tableau } from "../../support/numerics/tableaux.js";
import { lowerCallback, type CallbackFrame } from "../callbacks.js";
import type { TypedArgument } from "../calls.js";
import type { Binding } from "../context.js";
import type { Emitter, WritableTensor } from "../emitter.js";
import { callFunction } from "../functions.js";
import type { LoweredCallback } from "../primitive-call.js";
import {
  asTensor,
  createScalar,
  createVector,
  createVectorShape,
  UnsupportedFeatureError,
  type Tensor,
} from "../value.js";
import type { LibraryCall } from "./call.js";

/** Returns `length` elements of a callback's input or output, starting at `offset`. */
export function getSubvector(emitter: Emitter, { storage }: Tensor, offset: Node, length: Node): WritableTensor {
  return emitter.createView("real", createVectorShape(length), { ...storage!, pointer: add(storage!.pointer, offset) });
}

/** The solvers compute derivatives with respect to time from dy/dt, so `time` is detached. */
function applySystem(call: LibraryCall, frame: CallbackFrame, time: Node | undefined, vectors: Tensor[]): Tensor {
  const system = call.functionArgument;
  if (system?.kind !== "user") throw new UnsupportedFeatureError("of a library function");
  const { definition } = system;
  const leading: Binding[] = vectors.map((value) => ({ value, isData: false }));
  if (time) leading.unshift({ value: createScalar(detach(time)), isData: true });
  const result = asTensor(callFunction(frame.context, definition, [...leading, ...frame.forwardedArgs], call.span)!);
  const [size] = vectors[0].dims;
  frame.emitter.checkSameSize(
    `the size of the result of ${definition.name}`,
    result.dims[0],
    "that of the state",
    size,
  );
  return { ...result, dims: [size] };
}

interface SystemPlan {
  readonly size: Node;
  readonly hasTime: boolean;
  /** How many vectors the system takes: the state, and for a DAE its derivative. */
  readonly vectorCount: number;
  readonly forwardedArgs: readonly TypedArgument[];
  /** Whether the method needs the Jacobian even where the program is not differentiated. */
  readonly isImplicit: boolean;
}

/** Lowers the callback for a `System` of `math/solvers/system.ts`. */
export function lowerSystem(
  call: LibraryCall,
  { size, hasTime, vectorCount, forwardedArgs, isImplicit }: SystemPlan,
): LoweredCallback {
  const first = Number(hasTime);
  return lowerCallback(call, {
    forwardedArgs,
    inputLength: add(first, mul(vectorCount, size)),
    outputLength: size,
    differentiatesInput: true,
    needsSplitProcedure: isImplicit,
    emitBody(frame) {
      const { emitter, input, output } = frame;
      const [n] = output.dims;
      const vectors = Array.from({ length: vectorCount }, (_, k) =>
        getSubvector(emitter, input, add(first, mul(k, n)), n),
      );
      emitter.fill(output, applySystem(call, frame, hasTime ? input.at(int(0)) : undefined, vectors));
    },
  });
}

/**
 * Lowers all stages of one Runge-Kutta step as one callback, for `math/solvers/runge-kutta.ts`. Each call into
 * generated code costs more than evaluating a small system.
 */
export function lowerRungeKuttaStep(
  call: LibraryCall,
  size: Node,
  forwardedArgs: readonly TypedArgument[],
  { a, c, d, e }: Tableau,
): LoweredCallback {
  return lowerCallback(call, {
    forwardedArgs,
    inputLength: add(2, mul(2, size)),
    outputLength: mul(4, size),
    differentiatesInput: true,
    emitBody(frame) {
      const { emitter, input, output } = frame;
      const n = size.op === "constant" ? size : quotient(output.dims[0], 4);
      const [t, h] = [0, 1].map((k) => detach(input.at(int(k))));
      const y = getSubvector(emitter, input, int(2), n);
      const derivatives: Tensor[] = [getSubvector(emitter, input, add(2, n), n)];
      const computeIncrement = (weights: Float64Array, i: Node): Node =>
        mul(h, sum([...weights].flatMap((weight, k) => (weight === 0 ? [] : [mul(weight, derivatives[k].at(i))]))));
      let state: Tensor = y;
      for (let stage = 1, first = 0; stage <= 6; first += stage++) {
        const weights = a.subarray(first, first + stage);
        state = emitter.copy(
          createVector(n, (i) => add(y.at(i), computeIncrement(weights, i))),
          "state",
        );
        derivatives.push(
          emitter.materialize(applySystem(call, frame, add(t, mul(c[stage - 1] ?? 1, h)), [state]), "slope"),
        );
      }
      const results = [
        state,
        derivatives[6],
        ...[e, d].map((weights) => createVector(n, (i) => computeIncrement(weights, i))),
      ];
      results.forEach((result, k) => emitter.fill(getSubvector(emitter, output, mul(k, n), n), result));
    },
  });
}
