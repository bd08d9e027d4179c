// The typed tree, which the checker produces and transforms and lowering consume. Names and overloads are resolved,
// promotions are explicit, and deprecated syntax has been translated.
import type { Sources, Span } from "../parser/diagnostic.js";

export type BaseKind =
  | "int"
  | "real"
  | "complex"
  | "vector"
  | "row_vector"
  | "matrix"
  | "complex_vector"
  | "complex_row_vector"
  | "complex_matrix";

export type Type =
  | { readonly kind: BaseKind }
  | { readonly kind: "array"; readonly element: Type }
  | { readonly kind: "tuple"; readonly elements: readonly Type[] };

/** A constrained container type, by its Stan keyword. */
export type Structure =
  | "simplex"
  | "unit_vector"
  | "sum_to_zero_vector"
  | "ordered"
  | "positive_ordered"
  | "cov_matrix"
  | "corr_matrix"
  | "cholesky_factor_cov"
  | "cholesky_factor_corr"
  | "column_stochastic_matrix"
  | "row_stochastic_matrix"
  | "sum_to_zero_matrix";

export type Constraint =
  | { readonly kind: "none" }
  | { readonly kind: "bounds"; readonly lower?: Expression; readonly upper?: Expression }
  | { readonly kind: "affine"; readonly offset?: Expression; readonly multiplier?: Expression }
  | { readonly kind: Structure };

/** A declared type. `sizes` has length 0 for a scalar, 1 for a vector, and 2 for any matrix, square ones included. */
export type SizedType =
  | { readonly kind: BaseKind; readonly sizes: readonly Expression[]; readonly constraint: Constraint }
  | { readonly kind: "array"; readonly size: Expression; readonly element: SizedType }
  | { readonly kind: "tuple"; readonly elements: readonly SizedType[] };

export type BlockName =
  "data" | "transformed data" | "parameters" | "transformed parameters" | "model" | "generated quantities";

/** One object per declaration, argument or loop variable; uses refer to it by identity. */
export interface VariableSymbol {
  readonly name: string;
  readonly type: Type;
  /** The block that declares it, at any depth, or "function" for a function's arguments and locals. */
  readonly block: BlockName | "function";
  readonly span: Span;
}

export interface FunctionDefinition {
  /** As defined: `foo_lpdf`, also when called as `foo_lupdf` or `~ foo`. Overloads share a name. */
  readonly name: string;
  readonly parameters: readonly VariableSymbol[];
  readonly returnType: Type | undefined;
  /** Undefined for a function that is declared but never defined. */
  body: Statement[] | undefined;
  readonly span: Span;
}

/**
 * A library callee has its current Stan name, with `_lpdf` or `_lpmf` in place of `_lupdf` or `_lupmf`.
 * Operators are calls too: add, subtract, multiply, divide (ints too, and `%/%`), elt_multiply, elt_divide, modulus,
 * mdivide_left, mdivide_right, pow (`^` and `.^`), minus, plus, transpose, logical_negation, and logical_eq, logical_neq,
 * logical_lt, logical_lte, logical_gt and logical_gte.
 */
export type Callee =
  | { readonly kind: "library"; readonly name: string; readonly isUnnormalized: boolean }
  | { readonly kind: "user"; readonly definition: FunctionDefinition; readonly isUnnormalized: boolean };

/** An absent `from` or `to` means the first or last index of the container. */
export type Index =
  | { readonly kind: "single"; readonly index: Expression }
  | { readonly kind: "multiple"; readonly indices: Expression }
  | { readonly kind: "range"; readonly from?: Expression; readonly to?: Expression };

interface TypedNode {
  readonly type: Type;
  readonly span: Span;
}

export interface Call {
  readonly callee: Callee;
  /** Promoted to the chosen signature. */
  readonly args: readonly Expression[];
  /** The callback of a higher-order function such as `integrate_1d` or `reduce_sum`. It is not included in `args`. */
  readonly functionArgument?: Callee;
}

export type Expression = TypedNode &
  (
    | { readonly kind: "number"; readonly value: number }
    | { readonly kind: "imaginary"; readonly value: number }
    | { readonly kind: "variable"; readonly symbol: VariableSymbol }
    | { readonly kind: "target" }
    /** Promotes `value` to `type`: int to real, or either to complex, elementwise in a container or tuple. */
    | { readonly kind: "promote"; readonly value: Expression }
    /** `isOperator` is true where the source has an operator, such as `a > b`, and not a function's name. */
    | ({ readonly kind: "call"; readonly isOperator?: boolean } & Call)
    | { readonly kind: "and" | "or"; readonly left: Expression; readonly right: Expression }
    | {
        readonly kind: "conditional";
        readonly test: Expression;
        readonly thenBranch: Expression;
        readonly elseBranch: Expression;
      }
    | { readonly kind: "index"; readonly base: Expression; readonly indices: readonly Index[] }
    /** `elementIndex` is 0-based. */
    | { readonly kind: "project"; readonly base: Expression; readonly elementIndex: number }
    /** `{...}`, `[...]` (of scalars or of row vectors) and `(..., ...)`, their elements already promoted. */
    | { readonly kind: "array" | "row" | "tuple"; readonly elements: readonly Expression[] }
  );

/** An upper bound needs `lcdf`, and a lower bound alone needs `lccdf`. With both bounds, `lccdf` is optional. */
export interface Truncation {
  readonly lower?: Expression;
  readonly upper?: Expression;
  readonly lcdf?: Callee;
  readonly lccdf?: Callee;
}

export interface Declaration {
  readonly kind: "declare";
  readonly symbol: VariableSymbol;
  readonly sizedType: SizedType;
  readonly value?: Expression;
}

/** The `test` of an `if` or `while` has type int, and is true if nonzero. */
export type Statement = { readonly span: Span } & (
  | Declaration
  /** `target` is a variable, an index or projection of a target, or a tuple of targets. `x += y` is `x = x + y`. */
  | { readonly kind: "assign"; readonly target: Expression; readonly value: Expression }
  | { readonly kind: "increment"; readonly accumulator: "target" | "jacobian"; readonly value: Expression }
  /** `density` has the variate as its first argument, and an unnormalized callee. */
  | { readonly kind: "tilde"; readonly density: Call; readonly truncation?: Truncation }
  | ({ readonly kind: "call" } & Call)
  | { readonly kind: "if"; readonly test: Expression; readonly thenBranch: Statement; readonly elseBranch?: Statement }
  | { readonly kind: "while"; readonly test: Expression; readonly body: Statement }
  | {
      readonly kind: "for";
      readonly symbol: VariableSymbol;
      readonly from: Expression;
      readonly to: Expression;
      readonly body: Statement;
    }
  | {
      readonly kind: "foreach";
      readonly symbol: VariableSymbol;
      readonly container: Expression;
      readonly body: Statement;
    }
  | { readonly kind: "break" | "continue" }
  | { readonly kind: "return"; readonly value?: Expression }
  | { readonly kind: "print" | "reject" | "fatal_error"; readonly segments: readonly (string | Expression)[] }
  /** Braces, a `profile` block, or an empty statement. */
  | { readonly kind: "block"; readonly profileName?: string; readonly body: readonly Statement[] }
);

export interface TypedProgram {
  readonly functions: readonly FunctionDefinition[];
  /** An absent block is empty. A declaration of several names is one statement for each. */
  readonly blocks: Readonly<Record<BlockName, readonly Statement[]>>;
  readonly sources: Sources;
}
