// `integrate_1d` of an integrand that has no steps or features to locate, and its adjoint.
import { backpropagateIntegral, computeIntegral } from "../integral-calls.js";
import { implementAdjoint, implementPrimitive } from "./implement.js";

export const integrateSmooth = implementPrimitive("integrateSmooth", (heap, args) => computeIntegral(heap, args));

export const integrateSmoothAdjoint = implementAdjoint("integrateSmooth", (heap, args) =>
  backpropagateIntegral(heap, args),
);
