export { AlgebraicSolver } from "./algebraic.js";
export type { Controls } from "./controls.js";
export { ExplicitSolver } from "./explicit.js";
export { ImplicitSolver } from "./implicit.js";
export type { Adjoints, DifferentialSolver, Recording } from "./solver.js";
export type { System } from "./system.js";
