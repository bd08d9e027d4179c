// Program slicing: keeps the statements of a block on which some others depend.
import { getAssignedSymbols, listReferencedSymbols } from "../../checker/tree-queries.js";
import type { Statement, VariableSymbol } from "../../checker/typed-tree.js";
import type { Tree } from "../../checker/visitor.js";
import { getControlExpressions, isLoop, type Loop } from "./statements.js";

export interface SliceCriterion {
  /** The new statements to put before `statement`. */
  getInsertions?(statement: Statement): readonly Statement[];
  /** Whether to keep a simple statement even if no kept statement uses what it writes. */
  isRequired?(statement: Statement): boolean;
}

const createBlock = (body: readonly Statement[], { span }: Statement): Statement => ({ kind: "block", body, span });

/** Works backwards. An assignment is kept if a kept statement that can run later reads its variable. */
export class Slicer {
  /** The latest slice of each loop, which is valid until more symbols are needed. It keeps deep nesting polynomial. */
  private readonly loopSlices = new Map<Loop, { neededCount: number; slice: Statement | undefined }>();
  /** The number of enclosing `while` loops. A `reject` may be what ends one. */
  private whileDepth = 0;

  /** Each call of a method adds the variables that its kept statements reference to `neededSymbols`. */
  constructor(
    private readonly criterion: SliceCriterion,
    private readonly neededSymbols = new Set<VariableSymbol>(),
  ) {}

  /** `keepsJumps` is set in the body of a loop that is kept. */
  sliceStatements(statements: readonly Statement[], keepsJumps = false): Statement[] {
    const reversed: Statement[] = [];
    for (const statement of statements.toReversed()) {
      const sliced = this.sliceStatement(statement, keepsJumps);
      const insertions = this.criterion.getInsertions?.(statement) ?? [];
      this.markNeeded(insertions);
      reversed.push(...(sliced ? [sliced] : []), ...insertions.toReversed());
    }
    return reversed.reverse();
  }

  private markNeeded(...trees: Tree[]): void {
    for (const symbol of trees.flatMap(listReferencedSymbols)) this.neededSymbols.add(symbol);
  }

  private sliceStatement(s: Statement, keepsJumps: boolean): Statement | undefined {
    if (isLoop(s)) return this.sliceLoop(s);
    if (s.kind === "block") {
      const body = this.sliceStatements(s.body, keepsJumps);
      return body.length > 0 ? createBlock(body, s) : undefined;
    }
    if (s.kind === "if") {
      const [thenBody, elseBody] = [s.thenBranch, s.elseBranch].map((branch) =>
        branch ? this.sliceStatements([branch], keepsJumps) : [],
      );
      if (thenBody.length + elseBody.length === 0) return undefined;
      this.markNeeded(s.test);
      return { ...s, thenBranch: createBlock(thenBody, s), elseBranch: createBlock(elseBody, s) };
    }
    const isJump =
      s.kind === "break" ||
      s.kind === "continue" ||
      (this.whileDepth > 0 && (s.kind === "reject" || s.kind === "fatal_error"));
    const written = s.kind === "declare" ? [s.symbol] : s.kind === "assign" ? getAssignedSymbols(s.target) : [];
    const isKept =
      (isJump && keepsJumps) ||
      this.criterion.isRequired?.(s) ||
      written.some((symbol) => this.neededSymbols.has(symbol));
    if (!isKept) return undefined;
    this.markNeeded(s);
    return s;
  }

  private sliceLoop(loop: Loop): Statement | undefined {
    const { neededSymbols } = this;
    const latest = this.loopSlices.get(loop);
    if (latest?.neededCount === neededSymbols.size) return latest.slice;
    this.whileDepth += Number(loop.kind === "while");
    let slice: Statement | undefined;
    if (this.sliceStatements([loop.body]).length > 0) {
      this.markNeeded(...getControlExpressions(loop));
      for (let previousCount = -1; previousCount < neededSymbols.size;) {
        previousCount = neededSymbols.size;
        slice = { ...loop, body: createBlock(this.sliceStatements([loop.body], true), loop) };
      }
    }
    this.whileDepth -= Number(loop.kind === "while");
    this.loopSlices.set(loop, { neededCount: neededSymbols.size, slice });
    return slice;
  }
}
