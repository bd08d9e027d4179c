// The interface of the functions that lower calls of Stan's library.
import type { Callee, Type } from "../../checker/typed-tree.js";
import type { Node } from "../../ir/node.js";
import type { Span } from "../../parser/diagnostic.js";
import type { TypedArgument } from "../calls.js";
import type { Context } from "../context.js";
import type { Emitter } from "../emitter.js";
import type { Value } from "../value.js";

export interface LibraryCall {
  readonly name: string;
  readonly emitter: Emitter;
  readonly args: readonly Value[];
  /** The same arguments, with their Stan types and whether each is data. */
  readonly typedArgs: readonly TypedArgument[];
  /** The result type. */
  readonly type: Type;
  readonly functionArgument?: Callee;
  readonly context: Context;
  readonly span: Span;
  /** Returns a density's summand, or 0 if `~` drops it because the arguments at `argumentIndices` are all data. */
  lowerSummand(value: () => Node, argumentIndices: readonly number[]): Node;
}

/** Returns undefined to leave this overload to a later table, or to the scalar function of the same name. */
export type Lowerer = (call: LibraryCall) => Value | undefined;

export type LowererTable = Readonly<Record<string, Lowerer>>;
