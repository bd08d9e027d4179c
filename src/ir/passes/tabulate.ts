// Computes a costly value ahead of its loop, as a table, where the loop would repeat it or could not use SIMD for it:
//
//   for (n) for (k) ... log(p[k]) ...      =>    for (k) table[k] = log(p[k]);  for (n) for (k) ... table[k] ...
//   for (n) s = f(s, exp(x[n]))            =>    for (n) table[n] = exp(x[n]);  for (n) s = f(s, table[n])
//
// Valid when the value reads only what the nest does not write. The table is empty unless the nest runs.
import { isIndependent } from "../analysis/dependence.js";
import { getEffects } from "../analysis/effects.js";
import { int, visitNodes, type Node } from "../node.js";
import { add, and, gt, isTranscendental, mul, product, select } from "../operators.js";
import { Rewriter } from "../rewriter.js";
import {
  getOperands,
  walkStatements,
  type Block,
  type For,
  type Read,
  type Statement,
  type Variable,
} from "../statement.js";

interface Table {
  readonly value: Node;
  /** The loops that enclose `value`, and those among them that it depends on. Both are ordered outermost first. */
  readonly path: readonly For[];
  readonly axes: readonly For[];
}

class TableAnalysis {
  readonly tables = new Map<Node, Table>();
  readonly reads = new Map<Node, Read>();
  /** The loop indices that a value depends on, or null if it depends on what the nest computes. */
  private readonly indices = new Map<Node, Set<Node> | null>();
  private readonly costly = new Set<Node>();
  private readonly seen = new Set<Node>();

  constructor(
    private readonly nest: For,
    private readonly isData: (node: Node) => boolean,
  ) {
    const { writes, declares } = getEffects(nest);
    walkStatements(
      nest.body,
      (s) =>
        s.op === "read" &&
        s.address &&
        !writes.has(s.variable) &&
        !declares.has(s.variable) &&
        this.reads.set(s.result, s),
    );
    this.findTables([nest]);
  }

  private getIndices(root: Node): Set<Node> | null {
    const isInvariant = (node: Node): boolean => node.latestDefinitionId < this.nest.start;
    const recordIndices = (node: Node): void => {
      const address = this.reads.get(node)?.address;
      const sources = (address ? [address] : node.args).map((source) => this.getIndices(source));
      const isComputed = sources.includes(null) || (node.op === "pinned" && !address && !node.tripCount);
      this.indices.set(
        node,
        isComputed ? null : new Set(node.tripCount ? [node] : sources.flatMap((set) => [...set!])),
      );
      if (node.args.some((arg) => this.costly.has(arg)) || (isTranscendental(node) && !this.isData(node)))
        this.costly.add(node);
    };
    visitNodes([root], recordIndices, undefined, (node) => this.indices.has(node) || isInvariant(node));
    return isInvariant(root) ? new Set() : this.indices.get(root)!;
  }

  /** Considers only the values that every iteration computes, and so none in a branch. */
  private findTables(path: For[]): void {
    const loop = path.at(-1)!;
    const isRecurrence = path.length === 1 && !isIndependent(loop);
    const tryTabulate = (node: Node): boolean => {
      if (node.latestDefinitionId < this.nest.start) return true;
      const indices = this.getIndices(node);
      if (!indices || node.kind !== "real" || !this.costly.has(node)) return indices !== null && !this.costly.has(node);
      // A node that depends on the outermost index may still have an operand that does not.
      if (indices.has(this.nest.index) && !isRecurrence) return false;
      const axes = path.filter(({ index }) => indices.has(index));
      this.tables.set(node, { value: node, path: path.slice(0, path.indexOf(axes.at(-1) ?? this.nest) + 1), axes });
      return true;
    };
    for (const s of loop.body) {
      if (s.op === "write") visitNodes(getOperands(s), () => {}, this.seen, tryTabulate);
      if (s.op === "for" && s.count.latestDefinitionId < this.nest.start) this.findTables([...path, s]);
    }
  }
}

class Tabulator extends Rewriter {
  private readonly tables = new Map<Node, Table & { variable: Variable; pointer: Node }>();

  constructor(private readonly analyses: Map<Statement, TableAnalysis>) {
    super();
  }

  private getElementAddress({ axes }: Table, pointer: Node): Node {
    return add(
      pointer,
      axes.reduce(
        (offset, { index, count }) => add(mul(offset, this.rewriteNode(count)), this.rewriteNode(index)),
        int(0),
      ),
    );
  }

  protected override rewriteOperation(original: Node, args: Node[]): Node {
    const table = this.tables.get(original);
    return table
      ? this.builder.read(table.variable, this.getElementAddress(table, table.pointer))
      : super.rewriteOperation(original, args);
  }

  /** A table read that is emitted in this block is out of scope after it. */
  protected override rewriteBlock(block: Block): void {
    this.runIsolated(() => super.rewriteBlock(block));
  }

  protected override rewriteLoop(loop: For): void {
    const analysis = this.analyses.get(loop);
    const newTables = [...(analysis?.tables.values() ?? [])].filter(({ value }) => !this.tables.has(value));
    // Tables with the same axes are filled in one loop, and so share their common subexpressions.
    const groups = new Map<string, Table[]>();
    for (const table of newTables) {
      const key = [table.path, table.axes].map((loops) => loops.map(({ start }) => start)).join("/");
      groups.set(key, [...(groups.get(key) ?? []), table]);
    }
    const filled = [...groups.values()].flatMap((group) => this.fillTables(group, analysis!.reads));
    for (const table of filled) this.tables.set(table.value, table);
    super.rewriteLoop(loop);
    for (const { value } of filled) this.tables.delete(value);
  }

  private fillTables(group: Table[], reads: Map<Node, Read>): (Table & { variable: Variable; pointer: Node })[] {
    const { builder, rewriteNode } = this;
    const [{ path, axes }] = group;
    const hasIterations = and(...path.map(({ count }) => gt(rewriteNode(count), 0)));
    const counts = axes.map(({ count }, k) =>
      k > 0 || path.length === 1 ? rewriteNode(count) : select(hasIterations, rewriteNode(count), 0),
    );
    const tables = group.map((table) => ({ ...table, ...builder.allocate("table", "real", product(counts)) }));
    const visited = new Set<Node>();
    const emitReads = (root: Node): void =>
      visitNodes(
        [root],
        (operand) =>
          reads.has(operand) && (emitReads(reads.get(operand)!.address!), this.rewriteStatement(reads.get(operand)!)),
        visited,
      );
    const emitAxis = (depth: number): void => {
      if (depth < axes.length)
        return builder.loop(counts[depth], (index) => (this.bind(axes[depth].index, index), emitAxis(depth + 1)));
      for (const table of tables) emitReads(table.value);
      for (const table of tables)
        builder.write(table.variable, rewriteNode(table.value), this.getElementAddress(table, table.pointer));
    };
    this.runIsolated(() => emitAxis(0));
    return tables;
  }
}

export function tabulateValues(body: Block, isData: (node: Node) => boolean): Block {
  const analyses = new Map<Statement, TableAnalysis>();
  walkStatements(body, (s) => {
    if (s.op !== "for" || getEffects(s).hasMarker) return;
    const analysis = (s.body.some(({ op }) => op === "for") || !isIndependent(s)) && new TableAnalysis(s, isData);
    if (analysis && analysis.tables.size > 0) analyses.set(s, analysis);
  });
  return analyses.size > 0 ? new Tabulator(analyses).run(body) : body;
}
