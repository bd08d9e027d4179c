// The state of lowering at a point in the program.
import type { Call, FunctionDefinition, TypedProgram, VariableSymbol } from "../checker/typed-tree.js";
import type { Builder } from "../ir/builder.js";
import type { Node } from "../ir/node.js";
import type { Procedure, Variable } from "../ir/statement.js";
import type { Span } from "../parser/diagnostic.js";
import { Emitter } from "./emitter.js";
import type { ShardPlan } from "./sharding.js";
import type { Value } from "./value.js";

export interface Binding {
  readonly value: Value;
  /** In Stan's sense, which depends on the block that declares the variable. It determines which summands `~` drops. */
  readonly isData: boolean;
}

/** Shared by every procedure of a program. */
export interface Compilation {
  readonly program: TypedProgram;
  readonly mainPath: string;
  /** The procedures of user functions that are not inlined, by definition and specialization key. */
  readonly outlinedFunctions: Map<FunctionDefinition, Map<string, Procedure>>;
  /** The total size of the function bodies inlined so far, in typed-tree nodes. */
  readonly inlined: { size: number };
  readonly procedureCache: Map<string, Procedure>;
  /** Set in the instrumented form: the names of the `profile` blocks, by the index that their markers pass. */
  readonly profileNames?: readonly string[];
  /** Set in the tracer of a system of differential equations: that system, and those whose tracers enclose it. */
  readonly tracedSystems?: readonly FunctionDefinition[];
}

export interface Context {
  readonly compilation: Compilation;
  readonly ir: Builder;
  readonly isDifferentiated: boolean;
  /** Whether to lower the readable form, in which functions are called instead of inlined. */
  readonly isReadable?: boolean;
  /** Whether this is the function of a solver or an integral, or one that it calls. */
  readonly isInCallback?: boolean;
  /** Whether each statement is preceded by its source as a comment. */
  readonly hasNotes?: boolean;
  readonly bindings: Map<VariableSymbol, Binding>;
  /** Whether a real declared here counts as data. */
  readonly localsAreData: boolean;
  readonly target: Variable;
  /** In an outlined function, the value that its callers had added to the target, which `target` does not include. */
  readonly callerTarget?: Node;
  /** Whether `~` and `_lupdf` drop constants, and whether Jacobian terms count. Both are bools. */
  readonly propto: Node;
  readonly jacobian: Node;
  /** Set in the gradient, if it may be sharded. */
  readonly shardPlan?: ShardPlan;
  /** The span of the `reduce_sum` or `map_rect` call whose work is split between shards. */
  readonly shardedCallSpan?: Span;
  /** Set in a hierarchy form: lowers a statement that records a site. */
  readonly lowerRecording?: (call: Call, span: Span) => void;
}

export const formatSourceLocation = ({ path, line }: Span, mainPath: string): string =>
  `line ${line}${path === mainPath ? "" : ` of ${path.split(/[\\/]/).at(-1)}`}`;

export function createEmitter(
  { compilation, ir, isDifferentiated, isReadable, isInCallback }: Context,
  span: Span,
): Emitter {
  const sourceLocation = formatSourceLocation(span, compilation.mainPath);
  return new Emitter(
    ir,
    sourceLocation,
    isDifferentiated,
    compilation.procedureCache,
    undefined,
    isReadable,
    isInCallback,
  );
}
