// The syntax tree. It preserves parentheses, the text of literals and deprecated syntax, so that the formatter can
// account for every token.
import type { Span } from "./diagnostic.js";
import type { AssignmentOperator, InfixOperator, PrefixOperator } from "./operators.js";

export interface Located {
  readonly span: Span;
}

export interface Word extends Located {
  readonly text: string;
}

/** An empty index, as in `x[, 1]`, is a range with no ends and no colon. */
export type Index =
  | { readonly kind: "value"; readonly value: Expression }
  | { readonly kind: "range"; readonly hasColon: boolean; readonly from?: Expression; readonly to?: Expression };

export interface Call extends Located {
  readonly kind: "call";
  readonly name: Word;
  readonly args: readonly Expression[];
  /** Whether `|` follows the first argument. */
  readonly hasBar: boolean;
}

export type Expression = Located &
  (
    | { readonly kind: "int" | "real" | "imaginary" | "name"; readonly text: string }
    | { readonly kind: "target" }
    | Call
    | { readonly kind: "parentheses" | "transpose"; readonly operand: Expression }
    | { readonly kind: "prefix"; readonly operator: PrefixOperator; readonly operand: Expression }
    | {
        readonly kind: "infix";
        readonly operator: InfixOperator;
        readonly left: Expression;
        readonly right: Expression;
      }
    | {
        readonly kind: "conditional";
        readonly test: Expression;
        readonly thenBranch: Expression;
        readonly elseBranch: Expression;
      }
    | { readonly kind: "index"; readonly base: Expression; readonly indices: readonly Index[] }
    /** `position` is 1-based. */
    | { readonly kind: "project"; readonly base: Expression; readonly position: number }
    | { readonly kind: "array" | "row" | "tuple"; readonly elements: readonly Expression[] }
  );

/** Such as `lower = 0`. */
export interface Bound {
  readonly name: Word;
  readonly value: Expression;
}

export interface NamedType extends Located {
  readonly kind: "named";
  readonly name: string;
  readonly bounds: readonly Bound[];
  readonly sizes: readonly Expression[];
}

export type SizedType = Located &
  (
    | NamedType
    | { readonly kind: "array"; readonly sizes: readonly Expression[]; readonly element: SizedType }
    | { readonly kind: "tuple"; readonly elements: readonly SizedType[] }
  );

export type UnsizedType = Located &
  (
    | { readonly kind: "named"; readonly name: string }
    /** `isDeprecatedSyntax` is true for the form `real[,]`. */
    | {
        readonly kind: "array";
        readonly rank: number;
        readonly element: UnsizedType;
        readonly isDeprecatedSyntax: boolean;
      }
    | { readonly kind: "tuple"; readonly elements: readonly UnsizedType[] }
  );

export interface Declarator extends Located {
  readonly name: Word;
  /** The sizes in `real y[N]`. */
  readonly trailingSizes: readonly Expression[];
  readonly value?: Expression;
}

export interface Declaration extends Located {
  readonly kind: "declare";
  readonly type: SizedType;
  readonly declarators: readonly Declarator[];
}

export interface Assignment extends Located {
  readonly kind: "assign";
  readonly target: Expression;
  readonly operator: AssignmentOperator | "<-";
  readonly value: Expression;
}

export interface Truncation extends Located {
  readonly lower?: Expression;
  readonly upper?: Expression;
}

export interface Tilde extends Located {
  readonly kind: "tilde";
  readonly variate: Expression;
  readonly distribution: Word;
  readonly args: readonly Expression[];
  readonly truncation?: Truncation;
}

/** `text` excludes the quotation marks. */
export interface StringLiteral extends Word {
  readonly kind: "string";
}

interface OptionalSemicolon {
  /** Until Stan 2.20, `print`, `reject` and a call of a void function needed no semicolon. */
  readonly omitsSemicolon?: true;
}

/** `jacobian += x` is parsed as an assignment, because older programs may declare a variable named `jacobian`. */
export type Statement = Located &
  OptionalSemicolon &
  (
    | Declaration
    | Assignment
    | Tilde
    | Call
    | { readonly kind: "increment"; readonly value: Expression }
    | {
        readonly kind: "if";
        readonly test: Expression;
        readonly thenBranch: Statement;
        readonly elseBranch?: Statement;
      }
    | { readonly kind: "while"; readonly test: Expression; readonly body: Statement }
    /** Without `to`, the loop is over the elements of `from`. */
    | {
        readonly kind: "for";
        readonly name: Word;
        readonly from: Expression;
        readonly to?: Expression;
        readonly body: Statement;
      }
    | { readonly kind: "break" | "continue" | "empty" }
    | { readonly kind: "return"; readonly value?: Expression }
    | { readonly kind: "print" | "reject" | "fatal_error"; readonly segments: readonly (StringLiteral | Expression)[] }
    | { readonly kind: "block"; readonly profile?: StringLiteral; readonly body: readonly Statement[] }
  );

export interface Parameter extends Located {
  readonly dataOnly: boolean;
  readonly type: UnsizedType;
  readonly name: Word;
}

export interface FunctionDefinition extends Located {
  /** Absent for `void`. */
  readonly returnType?: UnsizedType;
  readonly name: Word;
  readonly parameters: readonly Parameter[];
  /** Absent in a forward declaration. */
  readonly body?: readonly Statement[];
}

export const BLOCK_NAMES = [
  "data",
  "transformed data",
  "parameters",
  "transformed parameters",
  "model",
  "generated quantities",
] as const;

export interface Block extends Located {
  readonly name: (typeof BLOCK_NAMES)[number];
  readonly body: readonly Statement[];
}

export interface FunctionsBlock extends Located {
  readonly definitions: readonly FunctionDefinition[];
}

export interface Program {
  readonly functions?: FunctionsBlock;
  readonly blocks: readonly Block[];
}

/** The contents of one file, excluding its includes. */
export type FileContents =
  | ({ readonly kind: "program" } & Program)
  | { readonly kind: "definitions"; readonly definitions: readonly FunctionDefinition[] }
  | { readonly kind: "statements"; readonly statements: readonly Statement[] };
