// Index-set splitting and loop flattening: replaces data-controlled branches and inner loops by flat loops over arrays
// of indices, which the setup builds:
//
//   for (i) if (y[i] == 0) A(i) else B(i)      =>    for (i in zeros) A(i);  for (i in others) B(i)
//   for (i) { A(i); for (t < n[i]) B(i, t) }   =>    for (i) A(i);  for ((i, t) in pairs) B(i, t)
//
// A flat loop can use SIMD and row compression. Valid when the nest only increments variables that it does not read.
import { Builder } from "../builder.js";
import { isReductionLoop, getUsages } from "../analysis/dependence.js";
import { getEffects } from "../analysis/effects.js";
import { int, getNextId, createPinned, visitNodes, type Node } from "../node.js";
import { add, and, isCostly, load, not } from "../operators.js";
import { Rewriter, createSubstitution } from "../rewriter.js";
import {
  createHeapVariable,
  isCompound,
  collectOperands,
  walkStatements,
  type Block,
  type For,
  type Statement,
} from "../statement.js";
import type { SetupResult } from "./setup-result.js";

const MAX_REGIONS = 6;
const MAX_CASE_COUNT = 12;

/** A straight-line `body`, and the `path` of loops and conditions that enclose it. */
interface StraightRegion {
  readonly path: readonly (For | Node)[];
  readonly body: Block;
}

const isLoop = (step: For | Node): step is For => step.op === "for";

class Planner {
  readonly regions: StraightRegion[] = [];
  private maxRegionCount = MAX_REGIONS;

  constructor(
    private readonly nest: For,
    private readonly isData: (node: Node) => boolean,
  ) {}

  /** Returns false if `body` cannot be split into straight-line regions. */
  plan(path: StraightRegion["path"], body: Block): boolean {
    if (body.some((s) => s.op === "call" || s.op === "allocate")) return false;
    const compoundIndex = body.findIndex(isCompound);
    if (compoundIndex < 0)
      return body.every((s) => s.op === "read") || this.regions.push({ path, body }) <= this.maxRegionCount;
    const s = body[compoundIndex];
    if (s.op === "if") {
      // A branch that ends the body, as in a chain of cases, has no later statements to copy.
      if (compoundIndex === body.length - 1 && this.maxRegionCount < MAX_CASE_COUNT) this.maxRegionCount++;
      const planBranch = (test: Node, block: Block): boolean =>
        this.plan([...path, test], body.toSpliced(compoundIndex, 1, ...block));
      return this.isData(s.test) && planBranch(s.test, s.thenBlock) && planBranch(not(s.test), s.elseBlock);
    }
    if (s.op !== "for" || !this.canFlatten(s)) return false;
    const reads = body.slice(0, compoundIndex).filter((earlier) => earlier.op === "read");
    // The trip count may be loaded from an index that is out of range. The outer region then fails its check, so the
    // inner one needs no rows.
    const guards = body
      .slice(0, compoundIndex)
      .flatMap((earlier) => (earlier.op === "check" && this.isData(earlier.condition) ? [earlier.condition] : []));
    return (
      this.plan(path, body.toSpliced(compoundIndex, 1)) && this.plan([...path, ...guards, s], [...reads, ...s.body])
    );
  }

  /** A rectangular nest without branches is not flattened, unless it reads only data and so may be compressed. */
  private canFlatten(inner: For): boolean {
    const { declares, reads } = getEffects(this.nest);
    const isIrregular =
      inner.count.latestDefinitionId >= this.nest.start || inner.body.some(isCompound) || reads.size === 0;
    let [isProfitable, usesOuterWork] = [false, false];
    const localReads = new Set(this.findLocalReads());
    const classifyNode = (node: Node): void => {
      const isCostlyAndDynamic = isCostly(node) && !this.isData(node);
      if (node.latestDefinitionId >= inner.start) isProfitable ||= isCostlyAndDynamic;
      else usesOuterWork ||= (isCostlyAndDynamic && node.op !== "div") || localReads.has(node);
    };
    visitNodes(
      collectOperands(inner.body),
      classifyNode,
      undefined,
      (node) => node.latestDefinitionId < this.nest.start,
    );
    const isSelfContained = [...getUsages(inner).keys()].every((variable) => !declares.has(variable));
    return this.isData(inner.count) && isIrregular && isProfitable && !usesOuterWork && isSelfContained;
  }

  private findLocalReads(): Node[] {
    const results: Node[] = [];
    walkStatements(
      this.nest.body,
      (s) => s.op === "read" && getEffects(this.nest).declares.has(s.variable) && results.push(s.result),
    );
    return results;
  }
}

/** Emits the setup for a region, and returns its row count and the address of each loop's array of indices. */
function listRows(setup: Builder, { path }: StraightRegion): { count: Node; indexArrays: Node[] } {
  const forEachRow = (visit: (row: Node, indices: Node[]) => void): Node => {
    const rows = setup.declareScalar("rows", int(0));
    const emitStep = (depth: number, indices: Map<Node, Node>): void => {
      const [step, substituteIndices] = [path[depth], createSubstitution((node) => indices.get(node))];
      if (!step) {
        visit(setup.read(rows), [...indices.values()]);
        setup.increment(rows, 1);
      } else if (!isLoop(step)) setup.branch(substituteIndices(step), () => emitStep(depth + 1, indices));
      else
        setup.loop(substituteIndices(step.count), (index) =>
          emitStep(depth + 1, new Map(indices).set(step.index, index)),
        );
    };
    emitStep(0, new Map());
    const count = createPinned("int", "rowCount");
    setup.emit({ op: "define", result: count, value: setup.read(rows) });
    return count;
  };
  const count = forEachRow(() => {});
  const variable = createHeapVariable("rowIndices", "int");
  const indexArrays = path.filter(isLoop).map(() => setup.reserve(variable, count));
  forEachRow((row, indices) => indices.forEach((index, k) => setup.write(variable, index, add(indexArrays[k], row))));
  return { count, indexArrays };
}

class IndexSetSplitter extends Rewriter {
  constructor(private readonly plans: Map<Statement, (StraightRegion & ReturnType<typeof listRows>)[]>) {
    super();
  }

  protected override rewriteLoop(loop: For): void {
    const regions = this.plans.get(loop);
    if (!regions) return super.rewriteLoop(loop);
    for (const { path, body, count, indexArrays } of regions) {
      const copyRow = (row: Node): void => {
        path.filter(isLoop).forEach(({ index }, k) => this.bind(index, load("int", add(indexArrays[k], row))));
        this.rewriteBlock(body);
      };
      this.builder.loop(count, (row) => this.runIsolated(() => copyRow(row)), {
        name: "row",
        writtenVariables: this.getWrittenVariables(loop),
      });
    }
  }
}

export function splitIndexSets(body: Block, isData: (node: Node) => boolean): SetupResult | undefined {
  const setup = new Builder();
  const plans: ConstructorParameters<typeof IndexSetSplitter>[0] = new Map();
  const planBlock = (block: Block, tests: Node[]): void => {
    for (const s of block) {
      if (s.op === "check" && isData(s.condition)) tests = [and(...tests, s.condition)];
      if (s.op === "if" && isData(s.test)) {
        planBlock(s.thenBlock, [...tests, s.test]);
        planBlock(s.elseBlock, [...tests, not(s.test)]);
      }
      if (s.op !== "for" || !s.body.some(isCompound) || !isData(s.count) || !isReductionLoop(s)) continue;
      const planner = new Planner(s, isData);
      if (planner.plan([...tests, s], s.body))
        plans.set(
          s,
          planner.regions.map((region) => ({ ...region, ...listRows(setup, region) })),
        );
    }
  };
  planBlock(body, []);
  return plans.size > 0
    ? { setup: setup.finish(), firstNonDataId: getNextId(), body: new IndexSetSplitter(plans).run(body) }
    : undefined;
}
