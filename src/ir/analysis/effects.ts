// The side effects of a statement, and whether a variable is written after a statement.
import {
  getBlocks,
  isCompound,
  isMarker,
  isPureCall,
  findReachableProcedures,
  getRegions,
  walkStatements,
} from "../statement.js";
import type { Block, Statement, Variable } from "../statement.js";

export interface Effects {
  readonly reads: ReadonlySet<Variable>;
  readonly writes: ReadonlySet<Variable>;
  readonly declares: ReadonlySet<Variable>;
  /** It may print or draw random numbers, so it cannot be reordered with another such statement. */
  readonly isOrdered: boolean;
  readonly canFail: boolean;
  readonly hasMarker: boolean;
}

const NO_VARIABLES: ReadonlySet<Variable> = new Set();

const createEffects = ({
  reads = NO_VARIABLES,
  writes = NO_VARIABLES,
  declares = NO_VARIABLES,
  isOrdered = false,
  canFail = false,
  hasMarker = false,
}: Partial<Effects>): Effects => ({ reads, writes, declares, isOrdered, canFail, hasMarker });

const [NO_EFFECTS, CHECK_EFFECTS, MESSAGE_EFFECTS] = [{}, { canFail: true }, { isOrdered: true }].map(createEffects);

const cache = new WeakMap<Statement, Effects>();

/** The effects of a statement and everything inside it. */
export function getEffects(s: Statement): Effects {
  switch (s.op) {
    case "declare":
      return createEffects({ declares: new Set<Variable>().add(s.variable) });
    case "read":
      return createEffects({ reads: new Set<Variable>().add(s.variable) });
    case "write":
      return createEffects({ writes: new Set<Variable>().add(s.variable) });
    case "check":
      return CHECK_EFFECTS;
    case "appendMessage":
      return MESSAGE_EFFECTS;
    case "call":
    case "for":
    case "while":
    case "if":
      return cache.getOrInsertComputed(s, collectEffects);
    default:
      return NO_EFFECTS;
  }
}

function collectEffects(root: Statement): Effects {
  const [reads, writes, declares] = [new Set<Variable>(), new Set<Variable>(), new Set<Variable>()];
  let [isOrdered, canFail, hasMarker] = [false, false, false];
  const addStatement = (s: Statement): void => {
    if (s.op === "read") reads.add(s.variable);
    else if (s.op === "write") writes.add(s.variable);
    else if (s.op === "declare") declares.add(s.variable);
    else if (s.op === "check") canFail = true;
    else if (s.op === "appendMessage") isOrdered = true;
    else if (s.op === "call") {
      for (const { variable, isWritten } of getRegions(s)) (isWritten ? writes : reads).add(variable);
      canFail = true;
      isOrdered ||= !isPureCall(s);
      hasMarker ||= isMarker(s);
    } else if (s !== root && isCompound(s)) {
      const inner = getEffects(s);
      for (const variable of inner.reads) reads.add(variable);
      for (const variable of inner.writes) writes.add(variable);
      for (const variable of inner.declares) declares.add(variable);
      isOrdered ||= inner.isOrdered;
      canFail ||= inner.canFail;
      hasMarker ||= inner.hasMarker;
    } else {
      if (s.op === "while") reads.add(s.running);
      for (const block of getBlocks(s)) block.forEach(addStatement);
    }
  };
  addStatement(root);
  return createEffects({ reads, writes, declares, isOrdered, canFail, hasMarker });
}

/** Whether the block, or a procedure that it reaches, has a `print`. */
export function hasPrint(block: Block): boolean {
  let found = false;
  for (const body of [block, ...findReachableProcedures([block]).map((procedure) => procedure.body)])
    walkStatements(body, (s) => (found ||= s.op === "appendMessage" && s.isPrint));
  return found;
}

export function readsVariable(block: Block, variable: Variable): boolean {
  let found = false;
  walkStatements(block, (s) => (found ||= s.op === "read" && s.variable === variable));
  return found;
}

/** The order of the statements of one procedure. */
export class ProgramOrder {
  private readonly position = new Map<Statement, number>();
  private readonly enclosingLoop = new Map<Statement, Statement>();
  private readonly declaredAt = new Map<Variable, number>();
  private readonly lastWrite = new Map<Variable, number>();

  constructor(body: Block) {
    this.numberStatements(body, undefined);
  }

  private numberStatements(block: Block, loop: Statement | undefined): void {
    for (const s of block) {
      const position = this.position.size;
      this.position.set(s, position);
      if (loop) this.enclosingLoop.set(s, loop);
      if (s.op === "declare") this.declaredAt.set(s.variable, position);
      if (s.op === "write") this.lastWrite.set(s.variable, position);
      if (s.op === "call")
        for (const region of getRegions(s)) if (region.isWritten) this.lastWrite.set(region.variable, position);
      for (const inner of getBlocks(s)) this.numberStatements(inner, s.op === "if" ? loop : s);
    }
  }

  /** The outermost loop that repeats the statement within one lifetime of the variable, or else the statement. */
  getRepeatingLoop(statement: Statement, variable: Variable): Statement {
    const declared = this.declaredAt.get(variable) ?? -1;
    for (;;) {
      const loop = this.enclosingLoop.get(statement);
      if (!loop || this.position.get(loop)! < declared) return statement;
      statement = loop;
    }
  }

  /** Whether the variable may be written once the statement has begun. */
  isWrittenAfter(statement: Statement, variable: Variable): boolean {
    return (this.lastWrite.get(variable) ?? -1) >= this.position.get(this.getRepeatingLoop(statement, variable))!;
  }

  precedes(a: Statement, b: Statement): boolean {
    return this.position.get(a)! < this.position.get(b)!;
  }
}
