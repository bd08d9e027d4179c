// The library's series and continued fractions, as the build lifts them from TypeScript. docs/library.md gives the subset.

/** A constant, the name of a variable, or an operator with its operands. */
export type KernelTerm = number | boolean | string | readonly [string, ...KernelTerm[]];

export type KernelStep =
  | readonly ["set", variable: string, value: KernelTerm]
  | readonly ["while", condition: KernelTerm, body: readonly KernelStep[]];

export interface Kernel {
  readonly parameters: readonly string[];
  readonly steps: readonly KernelStep[];
  readonly outputs: readonly KernelTerm[];
}
