// One block under construction, and what is known of variables and checks at its end.
import { splitOffset } from "./linear-form.js";
import { int, visitNodes, type Node } from "./node.js";
import type { Block, Statement, Variable, Write } from "./statement.js";

/** A map over the elements of one variable, keyed by the base and offset of their addresses. */
class ElementMap<T> {
  private readonly byBase = new Map<Node, Map<number, T>>();

  /** It also has the entries of `inherited`, which must not change. Copying them for each block would be quadratic. */
  constructor(private inherited?: ElementMap<T>) {}

  get(address: Node | undefined): T | undefined {
    const [base, offset] = splitOffset(address ?? int(0));
    return this.find(base, offset);
  }

  private find(base: Node, offset: number): T | undefined {
    return this.byBase.get(base)?.get(offset) ?? this.inherited?.find(base, offset);
  }

  set(address: Node | undefined, item: T): void {
    const [base, offset] = splitOffset(address ?? int(0));
    this.getElements(base).set(offset, item);
  }

  /** Also deletes the entries that may alias `address`: those with a different base. */
  overwrite(address: Node | undefined, item: T | undefined): void {
    const [base, offset] = splitOffset(address ?? int(0));
    for (const other of this.byBase.keys()) if (other !== base) this.byBase.delete(other);
    this.copyInherited(base);
    if (item === undefined) this.getElements(base).delete(offset);
    else this.getElements(base).set(offset, item);
  }

  deleteWhere(shouldDelete: (item: T) => boolean): void {
    this.copyInherited();
    for (const elements of this.byBase.values())
      for (const [offset, item] of elements) if (shouldDelete(item)) elements.delete(offset);
  }

  private getElements(base: Node): Map<number, T> {
    return this.byBase.getOrInsertComputed(base, () => new Map());
  }

  /** Ends the inheritance, and keeps the entries with `onlyBase`, or all of them. */
  private copyInherited(onlyBase?: Node): void {
    for (; this.inherited; this.inherited = this.inherited.inherited)
      for (const base of onlyBase ? [onlyBase] : this.inherited.byBase.keys())
        for (const [offset, item] of this.inherited.byBase.get(base) ?? [])
          this.getElements(base).getOrInsert(offset, item);
  }
}

/** Whether computing `root` takes an operation on reals. */
function usesReals(root: Node): boolean {
  let isFound = false;
  visitNodes(
    [root],
    ({ kind, op }) => (isFound ||= kind === "real" && op !== "constant"),
    undefined,
    () => isFound,
  );
  return isFound;
}

export class Scope {
  private readonly statements: Statement[] = [];
  private readonly overwritten = new Set<Statement>();
  /** Null if nothing is known of the variable, whatever `parent` knows. */
  private readonly values = new Map<Variable, ElementMap<Node> | null>();
  /** The writes of this block that nothing has read yet. */
  private readonly unread = new Map<Variable, ElementMap<Write>>();
  private readonly checked = new Set<Node>();

  /** In a loop body, the values that `parent` knows for `writtenVariables` are not forwarded. */
  constructor(
    readonly parent?: Scope,
    private readonly writtenVariables?: ReadonlySet<Variable> | "any",
  ) {}

  push(statement: Statement): void {
    this.statements.push(statement);
  }

  finish(): Block {
    if (this.overwritten.size === 0) return this.statements.slice();
    return this.statements.filter((statement) => !this.overwritten.has(statement));
  }

  private getVisibleValues(variable: Variable): ElementMap<Node> | undefined {
    const ownValues = this.values.get(variable);
    if (ownValues !== undefined || this.writtenVariables === "any" || this.writtenVariables?.has(variable))
      return ownValues ?? undefined;
    return this.parent?.getVisibleValues(variable);
  }

  private getOwnValues(variable: Variable): ElementMap<Node> {
    let values = this.values.get(variable);
    if (!values) this.values.set(variable, (values = new ElementMap(this.getVisibleValues(variable))));
    return values;
  }

  getValue(variable: Variable, address?: Node): Node | undefined {
    return this.getVisibleValues(variable)?.get(address);
  }

  recordRead(variable: Variable, address: Node | undefined, value: Node): void {
    this.getOwnValues(variable).set(address, value);
    this.unread.delete(variable);
  }

  /** Returns the last write to the element, if nothing can have read it. */
  findUnreadWrite(variable: Variable, address?: Node): Write | undefined {
    return this.unread.get(variable)?.get(address);
  }

  /** Removes and returns the write that `findUnreadWrite` finds. */
  retractWrite(variable: Variable, address?: Node): Write | undefined {
    const write = this.findUnreadWrite(variable, address);
    if (write) this.overwritten.add(write);
    return write;
  }

  /** Prevents every earlier write from being removed, or merged into a later one. */
  keepWrites(): void {
    this.unread.clear();
  }

  /**
   * Keeps the work on reals so far apart from later work: earlier values must be written here and read again, so a later
   * expression shares no node with an earlier one. Sizes and indices are still forwarded.
   */
  stopForwarding(): void {
    this.keepWrites();
    for (const variable of this.listKnownVariables()) this.getOwnValues(variable).deleteWhere(usesReals);
  }

  private listKnownVariables(): Variable[] {
    return [...this.values.keys(), ...(this.parent?.listKnownVariables() ?? [])];
  }

  /** Appends `write`. `value` is the element's value afterwards, if known. */
  pushWrite(write: Write, value: Node | undefined): void {
    const { variable, address } = write;
    this.push(write);
    this.getOwnValues(variable).overwrite(address, value);
    this.unread.getOrInsertComputed(variable, () => new ElementMap()).overwrite(address, write);
  }

  /** Records accesses to whole variables, whose elements are not tracked individually. */
  recordAccess(reads: Iterable<Variable>, writes: Iterable<Variable>): void {
    for (const variable of reads) this.unread.delete(variable);
    for (const variable of writes) {
      this.unread.delete(variable);
      this.values.set(variable, null);
    }
  }

  assume(condition: Node): void {
    this.checked.add(condition);
    if (condition.op === "and") condition.args.forEach((operand) => this.assume(operand));
  }

  isAssumed(condition: Node): boolean {
    return this.checked.has(condition) || (this.parent?.isAssumed(condition) ?? false);
  }
}
