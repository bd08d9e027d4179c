// The implementations of the primitives that `abi/primitives.ts` declares. See docs/library.md.
import type { DifferentiablePrimitiveName, PrimitiveName, PRIMITIVES } from "../../../abi/primitives.js";
import type { PrimitiveExport } from "./implement.js";
import type * as implementations from "./index.js";

export * from "./algebraic-solver.js";
export * from "./complex-decompositions.js";
export * from "./compress-rows.js";
export * from "./decompositions.js";
export * from "./differential-solver.js";
export * from "./fourier.js";
export * from "./hypergeometric.js";
export * from "./quadrature.js";
export * from "./runge-kutta-solver.js";
export * from "./smooth-quadrature.js";
export * from "./sorting.js";

type ExportName = PrimitiveName | (typeof PRIMITIVES)[DifferentiablePrimitiveName]["adjoint"];
type Complete<Exports extends { [Name in ExportName]: PrimitiveExport<Name> }> = Exports;

/** A type error here means that a declared primitive or adjoint is missing, or is exported under another's name. */
export type PrimitiveExports = Complete<typeof implementations>;
