// Forward substitution of a matrix with a few cheap columns, such as `X * B` for a small `B`:
//
//   for (j < 3) for (n) m[n, j] = x[n] * b[j];  for (n) ... m[n, 2] ...    =>    for (n) ... x[n] * b[2] ...
//
// The reading loop then depends on the data directly, so its rows can be compressed. Valid when that nest is the only
// write to the matrix, every read is in a later loop over a column, and nothing later writes what the nest reads.
import { computeFootprint } from "../analysis/dependence.js";
import { getEffects, ProgramOrder } from "../analysis/effects.js";
import { toLinearForm } from "../linear-form.js";
import { int, isConstant, visitNodes, type Node } from "../node.js";
import { isCostly } from "../operators.js";
import { createSubstitution, Rewriter } from "../rewriter.js";
import { getRegions, walkStatements } from "../statement.js";
import type { Block, For, Read, Statement, Variable, Write } from "../statement.js";
import { MAX_UNROLL_COUNT } from "./unroll.js";

/** `columns` has `reads`, and then the loop `rows`, which has only `write`. */
interface Nest {
  readonly columns: For;
  readonly reads: readonly Read[];
  readonly rows: For;
  readonly write: Write;
}

/** The iteration of `nest` that writes the element of a read. */
interface Source {
  readonly nest: Nest;
  readonly column: Node;
  readonly row: Node;
}

function matchNest(columns: Statement): Nest | undefined {
  if (columns.op !== "for" || !isConstant(columns.count) || columns.count.value > MAX_UNROLL_COUNT) return undefined;
  const [reads, rows] = [columns.body.filter((s) => s.op === "read"), columns.body.at(-1)!];
  if (reads.length !== columns.body.length - 1 || rows.op !== "for" || rows.count.latestDefinitionId >= columns.start)
    return undefined;
  const [write, ...rest] = rows.body;
  if (rest.length > 0 || write.op !== "write" || write.isIncrement || !write.address) return undefined;
  let isCheap = true;
  visitNodes(
    [write.value],
    (node) => (isCheap &&= !isCostly(node)),
    undefined,
    (node) => node.latestDefinitionId < rows.start,
  );
  const hasDistinctAddresses = computeFootprint(write.address, columns) !== undefined;
  return isCheap && hasDistinctAddresses ? { columns, reads, rows, write } : undefined;
}

function findSource(nest: Nest, { address }: Read): Source | undefined {
  const { columns, rows, write } = nest;
  const row = toLinearForm(address!)
    .terms.keys()
    .find((atom) => atom.tripCount === rows.count);
  const getAddress = (column: Node): Node =>
    createSubstitution((node) => (node === columns.index ? column : node === rows.index ? row : undefined))(
      write.address!,
    );
  const column =
    row && Array.from({ length: columns.count.value }, (_, k) => int(k)).find((k) => getAddress(k) === address);
  return column && { nest, column, row };
}

class ColumnForwarder extends Rewriter {
  constructor(private readonly sources: Map<Statement, Source>) {
    super();
  }

  protected override rewriteStatement(s: Statement): void {
    const source = this.sources.get(s);
    if (!source || s.op !== "read") return super.rewriteStatement(s);
    const { columns, reads, rows, write } = source.nest;
    const row = this.rewriteNode(source.row);
    let value!: Node;
    this.runIsolated(() => {
      this.bind(columns.index, source.column);
      this.bind(rows.index, row);
      this.rewriteBlock(reads);
      value = this.rewriteNode(write.value);
    });
    this.bind(s.result, value);
  }
}

export function forwardColumns(body: Block): Block {
  const nests = body.flatMap((s) => matchNest(s) ?? []);
  if (nests.length === 0 || body.some((s) => getEffects(s).hasMarker)) return body;
  const order = new ProgramOrder(body);
  const uses = new Map<Variable, Statement[]>();
  walkStatements(body, (s) => {
    const accesses = s.op === "call" ? getRegions(s) : s.op === "read" || s.op === "write" ? [s] : [];
    for (const { variable } of accesses) uses.getOrInsert(variable, []).push(s);
  });
  const sources = new Map<Statement, Source>();
  for (const nest of nests) {
    const [first, ...readers] = uses.get(nest.write.variable)!;
    const found = readers.map((s) => s.op === "read" && findSource(nest, s));
    const isStable = [...getEffects(nest.columns).reads].every(
      (variable) => !order.isWrittenAfter(nest.columns, variable),
    );
    if (first === nest.write && isStable && found.every(Boolean))
      readers.forEach((s, k) => sources.set(s, found[k] as Source));
  }
  return sources.size > 0 ? new ColumnForwarder(sources).run(body) : body;
}
