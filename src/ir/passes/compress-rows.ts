// Row compression: weighted deduplication and sufficient statistics for the rows of a likelihood.
//
//   for (i in rows) target += f(data[i])    =>    for (k in compressed rows) target += weight[k] * f(compressed[k])
//
// Iterations that read equal data values are merged. Where `f` is at most quadratic in a value, as a normal density
// with a linear mean is, iterations that differ in that value are also merged, into a few rows with the same mean and
// covariance. Where the quadratic terms are the same in every iteration, as with random intercepts, one group carries the
// covariance of all, and each of the others needs only its mean. The setup decides from the data whether this reduces the
// row count, so both versions of the loop are kept.
//
// The backward error is about sqrt(rows) units in the last place of each column's norm. The runtime keeps the original
// rows of a group in which that error would be significant beside a column's standard deviation. A loop with a sum that
// must be exact is not compressed.
import { Builder } from "../builder.js";
import { isConstant, createLoopIndex, getNextId, type Node } from "../node.js";
import { add, load, lt, mul, rebuildNode } from "../operators.js";
import { simplifyBlock, createSubstitution } from "../rewriter.js";
import { IMMUTABLE_DATA, mapBlocks, mapOperands, getRegions, walkStatements } from "../statement.js";
import type { Block, Call, For, Procedure, Read, Statement, Variable } from "../statement.js";
import { getEffects } from "../analysis/effects.js";
import { createExactSumTest } from "../analysis/exactness.js";
import type { SetupResult } from "./setup-result.js";
import { findRowRoles, type RowRoles } from "./row-roles.js";

/** A data matrix times a vector, whose elements only one loop reads, one for each iteration. */
interface Product {
  readonly call: Call;
  readonly read: Read;
  readonly matrix: Node;
  readonly columns: Node;
}

/** The data that a loop reads. Each column maps a row index to its element. */
export interface RowTable {
  readonly rowCount: Node;
  readonly keys: readonly ((rowIndex: Node) => Node)[];
  readonly moments: readonly ((rowIndex: Node) => Node)[];
  /** The number of `moments`, at their end, whose covariance any group may carry. */
  readonly pooledCount?: number;
  /** Further columns, which are already on the heap in column-major order. */
  readonly matrix?: {
    readonly address: Node;
    readonly columnCount: Node;
    readonly isKey: boolean;
    readonly isPooled?: boolean;
  };
}

/** The number of compressed rows, and the addresses of four arrays that have those rows. */
export type CompressedRows = Readonly<Record<"rowCount" | "sourceIndices" | "weights" | "moments" | "matrix", Node>>;

/** Emits into `setup` the call of the runtime that compresses `table`. Lowering supplies it, since it knows the ABI. */
export type RowCompressionEmitter = (setup: Builder, table: RowTable) => CompressedRows;

class RowCompressor {
  readonly setup = new Builder();
  private readonly uses = new Map<Variable, Statement[]>();
  /** For each product that is compressed with its loop, the substitution of its row count and matrix. */
  private readonly resized = new Map<Statement | Variable, (node: Node) => Node>();

  constructor(
    body: Block,
    private readonly isData: (node: Node) => boolean,
    private readonly isExactSum: (sum: Variable) => boolean,
    private readonly emitRowCompression: RowCompressionEmitter,
  ) {
    walkStatements(body, (s) => {
      const accesses = s.op === "call" ? getRegions(s) : s.op === "read" || s.op === "write" ? [s] : [];
      for (const { variable } of accesses) this.uses.getOrInsert(variable, []).push(s);
    });
  }

  compressBlock(block: Block): Block {
    const compressed = block.map((s) =>
      s.op === "for"
        ? this.compressLoop(s, block)
        : s.op === "if"
          ? mapBlocks(s, (branch) => this.compressBlock(branch))
          : s,
    );
    return compressed.map((s) => {
      const resize = this.resized.get(s.op === "allocate" ? s.variable : s);
      return resize ? mapOperands(s, resize) : s;
    });
  }

  private findProduct(loop: For, block: Block): Product | undefined {
    for (const read of loop.body) {
      if (read.op !== "read") continue;
      const [call, ...readers] = this.uses.get(read.variable)!;
      if (call.op !== "call" || call.callee.form !== "procedure" || readers.length > 1 || !block.includes(call))
        continue;
      const [matrix, vector, result] = getRegions(call);
      const isDataProduct =
        call.callee.procedure.isMatrixTimesVector && matrix.variable === IMMUTABLE_DATA && result.length === loop.count;
      const isResizable =
        isDataProduct &&
        !isConstant(loop.count) &&
        vector.length !== loop.count &&
        this.isData(matrix.pointer) &&
        this.isData(vector.length);
      if (isResizable && read.address === add(result.pointer, loop.index))
        return { call, read, matrix: matrix.pointer, columns: vector.length };
    }
    return undefined;
  }

  private emitSetup(loop: For, roles: RowRoles, product: Product | undefined): CompressedRows {
    const [keys, moments] = [roles.keys, roles.moments].map((inputs) =>
      inputs
        .filter((input) => input !== product?.read.result)
        .map(
          (input) => (rowIndex: Node) =>
            createSubstitution((node) => (node === loop.index ? rowIndex : undefined))(input),
        ),
    );
    const matrix = product && {
      address: product.matrix,
      columnCount: product.columns,
      isKey: roles.keys.includes(product.read.result),
      isPooled: roles.pooledMoments.includes(product.read.result),
    };
    const pooledCount = roles.pooledMoments.length - Number(matrix?.isPooled === true);
    return this.emitRowCompression(this.setup, { rowCount: loop.count, keys, moments, pooledCount, matrix });
  }

  private compressLoop(loop: For, block: Block): Statement {
    const product = this.findProduct(loop, block);
    const roles = this.isData(loop.count) && findRowRoles(loop, this.isData, product?.read);
    const { writes, declares } = getEffects(loop);
    if (!roles || writes.difference(declares).values().some(this.isExactSum)) return loop;
    const { rowCount, sourceIndices, weights, moments: momentsAddress, matrix } = this.emitSetup(loop, roles, product);
    const index = createLoopIndex(rowCount, "row");
    const sourceIndex = load("int", add(sourceIndices, index));
    const substituteSourceIndex = createSubstitution((node) => (node === loop.index ? sourceIndex : undefined));
    const moments = roles.moments.filter((input) => input !== product?.read.result);
    const substituteRow = createSubstitution((node) => {
      if (moments.includes(node))
        return load("real", add(add(momentsAddress, mul(moments.indexOf(node), rowCount)), index));
      return node.latestDefinitionId === loop.index.id && this.isData(node) ? substituteSourceIndex(node) : undefined;
    });
    // An invariant term, such as the log of a scale, is weighted separately, so that `split-sums` can factor it out.
    const applyWeight = (weight: Node, value: Node): Node => {
      const isInvariant = (node: Node): boolean => node.latestDefinitionId < loop.start;
      const isDistributive =
        value.op === "neg" || ((value.op === "add" || value.op === "sub") && value.args.some(isInvariant));
      return isDistributive && !isInvariant(value)
        ? rebuildNode(
            value,
            value.args.map((arg) => applyWeight(weight, arg)),
          )
        : mul(weight, value);
    };
    const applyWeights = (body: Block): Block =>
      body.map((s) => {
        if (s === product?.read) return { ...s, address: add(getRegions(product.call)[2].pointer, index) };
        const copy = mapBlocks(mapOperands(s, substituteRow), applyWeights);
        return copy.op === "write" && !declares.has(copy.variable)
          ? { ...copy, value: applyWeight(load("real", add(weights, index)), copy.value) }
          : copy;
      });
    if (product) {
      const resize = (node: Node): Node => (node === loop.count ? rowCount : node === product.matrix ? matrix : node);
      this.resized.set(product.call, resize).set(product.read.variable, resize);
    }
    const compressed: For = { op: "for", start: index.id, index, count: rowCount, body: applyWeights(loop.body) };
    return { op: "if", start: loop.start, test: lt(rowCount, loop.count), thenBlock: [compressed], elseBlock: [loop] };
  }
}

export function compressRows(
  procedure: Procedure,
  isData: (node: Node) => boolean,
  emitRowCompression: RowCompressionEmitter,
): SetupResult | undefined {
  const { body } = procedure;
  const compressor = new RowCompressor(body, isData, createExactSumTest(procedure), emitRowCompression);
  const compressed = compressor.compressBlock(body);
  const [setup, firstNonDataId] = [compressor.setup.finish(), getNextId()];
  return setup.length > 0 ? { setup, firstNonDataId, body: simplifyBlock(compressed) } : undefined;
}
