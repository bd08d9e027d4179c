// Hypergeometric functions whose parameters come in containers.
import { int } from "../../ir/node.js";
import { eq, isFiniteReal } from "../../ir/operators.js";
import { toOneBased } from "../emitter.js";
import { callPrimitive } from "../primitive-call.js";
import { asTensor, createScalar, SCALAR_SHAPE, type Tensor } from "../value.js";
import type { LibraryCall, LowererTable } from "./call.js";
import { concatenateSequences } from "./reshaping.js";

function lowerGeneralizedHypergeometric({ emitter, args }: LibraryCall): Tensor {
  const [a, b, z] = args.map((arg) => emitter.materialize(asTensor(arg)));
  for (const [name, x] of Object.entries({ a, b, z }))
    emitter.forEach(x, (...k) =>
      emitter.checkValue(isFiniteReal(x.at(...k)), name, toOneBased(k), x.at(...k), "finite"),
    );
  const result = emitter.allocate("series", SCALAR_SHAPE);
  const operands = concatenateSequences(emitter, [a, b, z]);
  callPrimitive(emitter, "evaluateHypergeometric", { upperCount: a.dims[0], lowerCount: b.dims[0], operands, result });
  return createScalar(result.at());
}

export const hypergeometricFunctions: LowererTable = {
  hypergeometric_pFq: lowerGeneralizedHypergeometric,
  hypergeometric_3F2(call) {
    [3, 2].forEach((expected, k) => {
      const [size] = asTensor(call.args[k]).dims;
      call.emitter.emitFatalCheck(
        eq(size, int(expected)),
        `the size of argument ${k + 1} is `,
        size,
        `, but must be ${expected}`,
      );
    });
    return lowerGeneralizedHypergeometric(call);
  },
};
