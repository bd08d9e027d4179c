// Computes a costly function of one int of the data once for each distinct value of that int, which is called its key:
//
//   for (n) target += lgamma(y[n] + phi) + f(n)
//     =>    for (k) table[k] = lgamma(distinct[k] + phi);  for (n) target += table[group[n]] + f(n)
//
// The setup finds the distinct values. The function may have branches and loops that write only local scalars. Its checks
// stay in the original loop. Valid when it reads only what the loop does not write. It changes no rounding but that of
// the adjoints' sums.
import { getEffects } from "../analysis/effects.js";
import { Builder } from "../builder.js";
import { toLinearForm } from "../linear-form.js";
import { bool, createPinned, getNextId, int, visitNodes, type Node } from "../node.js";
import { add, and, eq, isCostly, isTranscendental, load, lt, max, mod, mul, neg, not, select } from "../operators.js";
import { createSubstitution, Rewriter } from "../rewriter.js";
import { createHeapVariable, getOperands, isCompound, listResults, walkStatements } from "../statement.js";
import type { Block, For, Statement, Variable } from "../statement.js";
import type { SetupResult } from "./setup-result.js";

/** In operations. A cheaper function does not repay the gather from its table, and the scatter of its adjoint. */
const MIN_COST = 40;
const TRANSCENDENTAL_COST = 16;
/** A function of an element that its key selects has a gather and a scatter already. */
const GATHER_COST = MIN_COST - TRANSCENDENTAL_COST;
const DIVISION_COST = 4;

/** What a value depends on in a loop: nothing that varies, one key, or anything else. */
type Dependence = "invariant" | Node | "mixed";

const joinDependences = (a: Dependence, b: Dependence): Dependence =>
  a === "invariant" || a === b ? b : b === "invariant" ? a : "mixed";

/** The values of a loop that depend only on `key`, and the statements of its body that they may need. */
interface Slice {
  readonly key: Node;
  readonly values: Node[];
  readonly statements: Block;
}

class SliceFinder {
  private readonly dependences = new Map<Node | Variable | Statement, Dependence>();
  private readonly visited = new Set<Node>();
  /** A key that indexes data is probably a row number, with no repeats. */
  private readonly rowNumbers = new Set<Dependence>();
  /** The scalars that a loop computes, and the values that are read from them. */
  private readonly loopResults = new Set<Node | Variable>();

  constructor(
    private readonly loop: For,
    private readonly isData: (node: Node) => boolean,
  ) {
    this.dependences.set(loop.index, "mixed");
    const { writes, declares } = getEffects(loop);
    for (const variable of writes.union(declares))
      if (!declares.has(variable) || variable.space !== "scalar") this.dependences.set(variable, "mixed");
    for (const s of loop.body) this.classifyStatement(s);
  }

  private readonly isInvariant = (node: Node): boolean => node.latestDefinitionId < this.loop.start;
  private readonly getDependence = (subject: Node | Variable | Statement): Dependence =>
    this.dependences.get(subject) ?? "invariant";

  private readonly classifyNode = (node: Node): void => {
    if (node.op === "pinned") return;
    const dependence = node.args.map(this.getDependence).reduce(joinDependences, "invariant");
    if (node.op === "load" && node.latestDefinitionId === this.loop.index.id) {
      this.rowNumbers.add(dependence);
      visitNodes(node.args, (operand) => this.rowNumbers.add(operand), undefined, this.isInvariant);
    }
    const isKey = node.op === "load" && node.kind === "int" && node.latestDefinitionId === this.loop.index.id;
    this.dependences.set(node, isKey ? node : dependence);
  };

  /** A branch or loop is classified as a whole, with the variables that it writes. */
  private classifyStatement(root: Statement): void {
    const { reads, writes } = getEffects(root);
    let dependence = [...reads, ...writes].map(this.getDependence).reduce(joinDependences, "invariant");
    let hasLoop = [...reads].some((variable) => this.loopResults.has(variable));
    walkStatements([root], (s) => {
      if (s.op === "check") return;
      visitNodes(getOperands(s), this.classifyNode, this.visited, this.isInvariant);
      const isMovable = ["read", "write", "declare", "if", "for"].includes(s.op);
      dependence = getOperands(s)
        .map(this.getDependence)
        .reduce(joinDependences, isMovable ? dependence : "mixed");
      hasLoop ||= s.op === "for";
    });
    const results = [...writes, ...(isCompound(root) ? [] : listResults(root))];
    for (const subject of [root, ...results]) this.dependences.set(subject, dependence);
    if (hasLoop) for (const result of results) this.loopResults.add(result);
  }

  private estimateCost(value: Node): number {
    let [cost, hasGather, hasTranscendental] = [0, false, false];
    const addCost = (node: Node): void => {
      hasTranscendental ||= isTranscendental(node);
      hasGather ||= node.op === "pinned";
      if (this.loopResults.has(node)) cost += MIN_COST;
      else if (node.kind === "real")
        cost += isTranscendental(node) ? TRANSCENDENTAL_COST : isCostly(node) ? DIVISION_COST : 1;
    };
    visitNodes([value], addCost, undefined, (node) => this.getDependence(node) === "invariant" || this.isData(node));
    return cost + (hasGather && hasTranscendental ? GATHER_COST : 0);
  }

  findSlices(): Slice[] {
    const values: Node[] = [];
    const tryTabulate = (node: Node): boolean => {
      const dependence = this.getDependence(node);
      if (dependence === "mixed" || (dependence !== "invariant" && node.kind !== "real")) return false;
      if (
        dependence !== "invariant" &&
        !this.rowNumbers.has(dependence) &&
        !values.includes(node) &&
        this.estimateCost(node) >= MIN_COST
      )
        values.push(node);
      return true;
    };
    const writes = this.loop.body.filter((s) => s.op === "write" && this.getDependence(s) === "mixed");
    visitNodes(writes.flatMap(getOperands), () => {}, undefined, tryTabulate);
    return Array.from(Map.groupBy(values, this.getDependence), ([key, group]) => ({
      key: key as Node,
      values: group,
      statements: this.loop.body.filter((s) => joinDependences(this.getDependence(s), key) === key),
    }));
  }
}

/** The number of distinct keys, and the addresses of those keys and of each row's index among them. */
type Groups = Readonly<Record<"count" | "keys" | "indices", Node>>;

/** Emits the setup that groups the first `rowCount` rows of `loop` by `key`, in a hash table with linear probing. */
function emitGroups(setup: Builder, loop: For, rowCount: Node, key: Node): Groups {
  const [keyArray, indexArray, slotArray] = ["keys", "groups", "slots"].map((name) => createHeapVariable(name, "int"));
  const slotCount = add(mul(2, rowCount), 1);
  const [keys, indices] = [keyArray, indexArray].map((variable) => setup.reserve(variable, rowCount));
  const slots = setup.reserve(slotArray, slotCount);
  setup.loop(slotCount, (slot) => setup.write(slotArray, int(-1), add(slots, slot)));
  const groupCount = setup.declareScalar("groupCount", int(0));
  setup.loop(rowCount, (row) => {
    const value = createSubstitution((node) => (node === loop.index ? row : undefined))(key);
    // The multiplier scatters consecutive keys, which would otherwise make one long run of full slots.
    const hash = mod(mul(0x9e3779b1 | 0, value), slotCount);
    const slot = setup.declareScalar("slot", max(hash, neg(hash)));
    const isSearching = setup.declareScalar("isSearching", bool(true));
    setup.repeatWhile(isSearching, () => {
      const address = add(slots, setup.read(slot));
      setup.branch(lt(setup.read(slotArray, address), 0), () => {
        setup.write(keyArray, value, add(keys, setup.read(groupCount)));
        setup.write(slotArray, setup.read(groupCount), address);
        setup.increment(groupCount, 1);
        setup.write(isSearching, bool(false));
      });
      const group = setup.read(slotArray, address);
      setup.write(indexArray, group, add(indices, row));
      setup.write(isSearching, and(setup.read(isSearching), not(eq(setup.read(keyArray, add(keys, group)), value))));
      setup.write(slot, mod(add(setup.read(slot), 1), slotCount));
    });
  });
  const count = createPinned("int", "groupCount");
  setup.emit({ op: "define", result: count, value: setup.read(groupCount) });
  return { count, keys, indices };
}

type Plan = readonly (Slice & { readonly groups: Groups })[];

class DistinctTabulator extends Rewriter {
  private isFilling = false;

  constructor(private readonly plans: Map<Statement, Plan>) {
    super();
  }

  protected override rewriteStatement(s: Statement): void {
    if (!this.isFilling || s.op !== "check") super.rewriteStatement(s);
  }

  protected override rewriteLoop(loop: For): void {
    const { builder, rewriteNode } = this;
    const plan = this.plans.get(loop);
    if (!plan) return super.rewriteLoop(loop);
    this.isFilling = true;
    const tables = plan.flatMap(({ key, values, statements, groups }) => {
      const sliceTables = values.map((value) => ({
        value,
        groups,
        ...builder.allocate("table", "real", groups.count),
      }));
      const fillElement = (group: Node): void => {
        this.bind(key, load("int", add(groups.keys, group)));
        this.rewriteBlock(statements);
        for (const { value, variable, pointer } of sliceTables)
          builder.write(variable, rewriteNode(value), add(pointer, group));
      };
      builder.loop(groups.count, (group) => this.runIsolated(() => fillElement(group)));
      return sliceTables;
    });
    this.isFilling = false;
    const copyRow = (row: Node): void => {
      this.bind(loop.index, row);
      const readTables = (): void => {
        for (const { value, groups, variable, pointer } of tables)
          this.bind(value, builder.read(variable, add(pointer, load("int", add(groups.indices, row)))));
      };
      readTables();
      for (const s of loop.body) {
        this.rewriteStatement(s);
        // A tabulated value may be the result of a read, which has just bound it again.
        if (s.op === "read" && tables.some(({ value }) => value === s.result)) readTables();
      }
    };
    builder.loop(rewriteNode(loop.count), (row) => this.runIsolated(() => copyRow(row)), {
      name: loop.index.name,
      writtenVariables: this.getWrittenVariables(loop),
    });
  }
}

/** `earlierSetup` is that of the passes before this one. */
export function tabulateDistinct(
  body: Block,
  earlierSetup: Block,
  isData: (node: Node) => boolean,
): SetupResult | undefined {
  // The arrays that those passes build are lists of rows, which have no repeats.
  const rowLists = new Set(earlierSetup.flatMap((s) => (s.op === "allocate" || s.op === "read" ? [s.result] : [])));
  const canRepeat = (key: Node): boolean => isData(key) && rowLists.isDisjointFrom(toLinearForm(key.args[0]).terms);
  const setup = new Builder();
  const plans = new Map<Statement, Plan>();
  const planBlock = (block: Block, isReached: Node): void => {
    for (const s of block) {
      if (s.op === "check" && isData(s.condition)) isReached = and(isReached, s.condition);
      if (s.op === "if" && isData(s.test)) {
        planBlock(s.thenBlock, and(isReached, s.test));
        planBlock(s.elseBlock, and(isReached, not(s.test)));
      }
      if (s.op !== "for" || !isData(s.count) || getEffects(s).hasMarker) continue;
      const slices = new SliceFinder(s, isData).findSlices().filter(({ key }) => canRepeat(key));
      const rowCount = select(isReached, max(s.count, 0), 0);
      if (slices.length > 0)
        plans.set(
          s,
          slices.map((slice) => ({ ...slice, groups: emitGroups(setup, s, rowCount, slice.key) })),
        );
    }
  };
  planBlock(body, bool(true));
  return plans.size > 0
    ? { setup: setup.finish(), firstNonDataId: getNextId(), body: new DistinctTabulator(plans).run(body) }
    : undefined;
}
