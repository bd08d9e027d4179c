// The optimisation passes, in order. Each is correct without the others, so any set of them can be disabled to bisect a
// miscompilation. The file of each pass states when it is valid, and its error bound if it changes rounding.
import { createDataOnlyTest } from "../analysis/data-only.js";
import type { Node } from "../node.js";
import { simplifyBlock } from "../rewriter.js";
import { collectOperands, type Block, type Procedure } from "../statement.js";
import { replaceCarriedElements } from "./scalar-replacement.js";
import { coalesceCopies } from "./coalesce-copies.js";
import { collapseLoops } from "./collapse-loops.js";
import { compressRows, type RowCompressionEmitter } from "./compress-rows.js";
import type { SetupResult } from "./setup-result.js";
import { eliminateDeadCode } from "./dead-code.js";
import { deferFills } from "./defer-fills.js";
import { distributeLoops } from "./distribute-loops.js";
import { applyFastMath } from "./fast-math.js";
import { flattenBranches } from "./flatten-branches.js";
import { forwardColumns } from "./forward-columns.js";
import { fuseLoops } from "./fuse.js";
import { guardRareBranches } from "./guard-rare-branches.js";
import { hoistInvariants } from "./hoist.js";
import { applyIdentities } from "./identities.js";
import { splitIndexSets } from "./split-index-sets.js";
import { rewritePowers } from "./powers.js";
import { shardLoops } from "./shard-loops.js";
import { sinkSums } from "./sink-sums.js";
import { branchOnOutcomes, selectByOutcomes } from "./specialize-outcomes.js";
import { splitSums } from "./split-sums.js";
import { precomputeDataArrays, precomputeDataOnly } from "./precompute.js";
import { tabulateValues } from "./tabulate.js";
import { tabulateDistinct } from "./tabulate-distinct.js";
import { tabulateFactorials } from "./tabulate-factorials.js";
import { unrollShortLoops } from "./unroll.js";
import { versionShortLengths } from "./version-short-lengths.js";

/** The state of one procedure between passes. */
export interface CompilationUnit extends Procedure {
  /** A `callee` is called by other procedures, and a `differentiatedCallee` is its copy for reverse mode. */
  readonly role: "gradient" | "logDensity" | "outputs" | "callee" | "differentiatedCallee";
  /** The data-only work, which runs once. */
  readonly setup: Block;
  readonly isData: (node: Node) => boolean;
  readonly guardAddress: Node;
  readonly emitRowCompression: RowCompressionEmitter;
}

type Role = CompilationUnit["role"];

export interface Pass {
  readonly name: string;
  readonly roles: readonly Role[];
  /** Returns the parts of the unit that change. */
  run(unit: CompilationUnit): Partial<CompilationUnit>;
}

const DENSITIES = ["gradient", "logDensity"] as const;
const ENTRIES = [...DENSITIES, "outputs"] as const;
const PRIMALS = [...ENTRIES, "callee"] as const;

const definePass = <Name extends string>(
  name: Name,
  roles: readonly Role[],
  transform: (unit: CompilationUnit) => Block,
): Pass & { name: Name } => ({ name, roles, run: (unit) => ({ body: transform(unit) }) });

const defineDataPass = <Name extends string>(
  name: Name,
  transform: (unit: CompilationUnit) => SetupResult | undefined,
): Pass & { name: Name } => ({
  name,
  roles: DENSITIES,
  run(unit) {
    const result = transform(unit);
    if (!result) return {};
    const { body, setup, firstNonDataId, ...flags } = result;
    const isData = createDataOnlyTest(firstNonDataId, unit.parameters);
    return { ...flags, body: eliminateDeadCode(body), setup: [...unit.setup, ...setup], isData };
  },
});

function precomputeUnit(unit: CompilationUnit): Partial<CompilationUnit> {
  const precomputed = precomputeDataOnly(unit, unit.role === "gradient" ? 2 : 1);
  const body = eliminateDeadCode(simplifyBlock(precomputed.body));
  return { body, setup: [...unit.setup, ...eliminateDeadCode(precomputed.setup, collectOperands(body))] };
}

/** These run before reverse mode, so that the derivative is taken of the rewritten formulas. */
export const PRIMAL_PASSES = [
  // First, since rewriting a branch clears `isRare`.
  definePass("guard-rare-branches", DENSITIES, ({ body, guardAddress }) => guardRareBranches(body, guardAddress)),
  definePass("branch-on-outcomes", DENSITIES, ({ body }) => branchOnOutcomes(body)),
  definePass("version-short-lengths", ["gradient"], ({ body, isData }) => versionShortLengths(body, isData)),
  // Early, since it exposes constants to all the others.
  definePass("unroll", PRIMALS, ({ body, role }) =>
    eliminateDeadCode(unrollShortLoops(body, role === "callee", role === "gradient" || role === "logDensity")),
  ),
  definePass("select-by-outcomes", DENSITIES, ({ body }) => eliminateDeadCode(selectByOutcomes(body))),
  // Before fusion, which would mix a sum with other work.
  definePass("sink-sums", PRIMALS, sinkSums),
  definePass("flatten-branches", PRIMALS, ({ body }) => eliminateDeadCode(flattenBranches(body))),
  defineDataPass("precompute-arrays", precomputeDataArrays),
  definePass("fuse", PRIMALS, ({ body }) => fuseLoops(body)),
  // After fusion, which brings a row's expressions together.
  definePass("identities", ["gradient"], (unit) => applyIdentities(unit, unit.guardAddress)),
  definePass("hoist", PRIMALS, ({ body }) => eliminateDeadCode(hoistInvariants(body))),
  // Before `collapse-loops`, which hides rows, and the passes that list rows, so that each shard lists its own.
  defineDataPass("shard-loops", shardLoops),
  // After `fuse`, which merges nests that it could not once only one of them is collapsed.
  definePass("collapse-loops", PRIMALS, ({ body }) => collapseLoops(body)),
  definePass("coalesce-copies", PRIMALS, ({ body }) => coalesceCopies(body)),
  // After `hoist`, which leaves the nest's reads outside its inner loop.
  definePass("forward-columns", DENSITIES, ({ body }) => eliminateDeadCode(forwardColumns(body))),
  definePass("distribute-loops", ENTRIES, ({ body, result, isData }) =>
    eliminateDeadCode(distributeLoops(body, result, isData)),
  ),
  // Before `compress-rows`, which needs flat loops.
  defineDataPass("split-index-sets", ({ body, isData }) => splitIndexSets(body, isData)),
  defineDataPass("compress-rows", (unit) => compressRows(unit, unit.isData, unit.emitRowCompression)),
  // Before `fast-math`, which would hide its powers and quotients.
  definePass("powers", ENTRIES, ({ body, isData }) => rewritePowers(body, isData)),
  defineDataPass("tabulate-distinct", ({ body, setup, isData }) => tabulateDistinct(body, setup, isData)),
  definePass("tabulate", ["gradient"], ({ body, isData }) => tabulateValues(body, isData)),
  definePass("fast-math", ["gradient", "differentiatedCallee"], (unit) =>
    applyFastMath(unit, unit.role === "gradient" ? unit.isData : () => false, unit.guardAddress),
  ),
] as const;

/** These run after reverse mode, so that they apply to the derivative too. */
export const FINAL_PASSES = [
  // Before `precompute`, which moves the data-only sums that this pass separates.
  definePass("split-sums", DENSITIES, (unit) =>
    eliminateDeadCode(
      simplifyBlock(splitSums({ ...unit, body: eliminateDeadCode(unit.body) }, unit.isData, unit.guardAddress)),
    ),
  ),
  { name: "precompute", roles: ENTRIES, run: precomputeUnit },
  {
    name: "tabulate-factorials",
    roles: ENTRIES,
    run(unit: CompilationUnit): Partial<CompilationUnit> {
      const { setup, body } = tabulateFactorials(unit.body);
      return { setup: [...unit.setup, ...setup], body };
    },
  },
  definePass("defer-fills", ENTRIES, ({ body }) => deferFills(body)),
  // Last, since a scalar that is carried between iterations hides the loop's accesses from the others.
  definePass("scalar-replacement", ENTRIES, ({ body }) => replaceCarriedElements(body)),
] as const;

export const PASS_NAMES = [...PRIMAL_PASSES, ...FINAL_PASSES].map(({ name }) => name);
export type PassName = (typeof PASS_NAMES)[number];
