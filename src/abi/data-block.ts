// A program's data block, as the compiler describes it to the runtime, which has no syntax tree.

/** The functions of Stan's library that the runtime evaluates exactly as Stan does, under the same names. */
export const DIRECTLY_EVALUATED_FUNCTIONS = [
  "min",
  "max",
  "num_elements",
  "abs",
  "modulus",
  "pi",
  "logical_negation",
  "logical_eq",
  "logical_neq",
  "logical_lt",
  "logical_lte",
  "logical_gt",
  "logical_gte",
] as const;

/** `extent` takes a container and a zero-based axis, and `index` a container and one-based indices. */
export type FunctionName =
  | (typeof DIRECTLY_EVALUATED_FUNCTIONS)[number]
  | ("sum" | "extent" | "index" | "conditional" | "divide" | "int_divide" | "and" | "or");

export type Operation = readonly [left: Term, operator: "+" | "-" | "*", right: Term];

export interface Call {
  readonly name: FunctionName;
  readonly args: readonly Term[];
  /** The source text of the call, for messages. */
  readonly text: string;
}

/** A size or a bound. A string is a variable's name, or the source of an expression that only generated code evaluates. */
export type Term = number | string | Operation | Call;

export interface DataType {
  /** An array's sizes, then a vector's or a matrix's. */
  readonly sizes: readonly Term[];
  /** A list holds the types of a tuple's elements. */
  readonly element: "int" | "real" | "complex" | readonly DataType[];
  readonly lower?: Term;
  readonly upper?: Term;
}

export interface DataDeclaration extends DataType {
  readonly name: string;
}

export type DataBlock = readonly DataDeclaration[];

export const isScalar = ({ sizes, element }: DataType): boolean =>
  sizes.length === 0 && (element === "int" || element === "real");
