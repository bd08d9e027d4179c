// The library's formulas as the build lifts them from TypeScript. docs/library.md gives the subset.

/** A constant, the name of a parameter or `const`, a string, or an operator or function with its operands. */
export type FormulaTerm = number | boolean | string | { readonly text: string } | readonly [string, ...FormulaTerm[]];

export type FormulaStep =
  | readonly ["const", string, FormulaTerm]
  | readonly ["do", FormulaTerm]
  | readonly ["return", ...FormulaTerm[]]
  | readonly ["if", FormulaTerm, readonly FormulaStep[], readonly FormulaStep[]];

/** "list" is one real for each parameter except the last, as an `f_partials` returns. */
export type FormulaResultKind = "real" | "int" | "bool" | "list" | "void";

export interface Formula {
  readonly parameters: readonly string[];
  readonly result: FormulaResultKind;
  readonly body: readonly FormulaStep[];
}

export interface LiftedLibrary {
  readonly formulas: Readonly<Record<string, Formula>>;
  /** The names of the functions that generated code may call. */
  readonly special: readonly string[];
  readonly random: readonly string[];
}
