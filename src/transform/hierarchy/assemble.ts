// Assembles a `HierarchyProgram` from sites: it slices the model for them, and then the data blocks.
import type { HierarchyProgram, SiteLimit } from "../../checker/hierarchy-program.js";
import { collectReferencedSymbols, getCalleeName, listReferencedSymbols } from "../../checker/tree-queries.js";
import type {
  Callee,
  Expression,
  FunctionDefinition,
  Statement,
  TypedProgram,
  VariableSymbol,
} from "../../checker/typed-tree.js";
import { createArrayType, getInnermostType, INT_TYPE, isComplex, REAL_TYPE } from "../../checker/types.js";
import { containsNode, rewriteTree, type Rewriter } from "../../checker/visitor.js";
import { createCall, createIndexed, createInt, createNumber, createReference } from "./expressions.js";
import type { Prior } from "./priors.js";
import type { Site } from "./site.js";
import { Slicer } from "./slice.js";

/** Each takes a slice of its own, so any more share the slice that always runs. */
const MAX_GUARDED_SITE_COUNT = 32;

/** The statement to put before `anchor`, or first of all. */
type Insertion = readonly [anchor: Statement | undefined, statement: Statement];

const guardStatement = (test: Expression, statement: Statement): Statement => ({
  kind: "if",
  test,
  thenBranch: statement,
  span: statement.span,
});

/** Returns the slice of each statement of `body`, with its insertions. */
function sliceEach(
  body: readonly Statement[],
  insertions: readonly Insertion[],
  isRequired?: (s: Statement) => boolean,
): Statement[][] {
  const byAnchor = Map.groupBy(insertions, ([anchor]) => anchor ?? body[0]);
  const getInsertions = (anchor: Statement): Statement[] =>
    byAnchor.get(anchor)?.map(([, statement]) => statement) ?? [];
  const slicer = new Slicer({ getInsertions, isRequired });
  return body
    .toReversed()
    .map((statement) => slicer.sliceStatements([statement]))
    .reverse();
}

/** Work that only sites with a limit need runs only if one of them is kept. */
function sliceForRecordings(
  body: readonly Statement[],
  sites: readonly Site[],
  limits: readonly (SiteLimit | undefined)[],
): Statement[] {
  const conditions = limits.map((limit) => limit && createReference(limit.conditionSymbol, limit.conditionSymbol.span));
  const insertions = sites.map(({ anchor, buildRecording }, k): Insertion => [
    anchor,
    conditions[k] ? guardStatement(conditions[k], buildRecording(k)) : buildRecording(k),
  ]);
  const guardedIndices = [...sites.keys()].filter((k) => limits[k]).slice(0, MAX_GUARDED_SITE_COUNT);
  const guardedSlices = guardedIndices.map((k) => sliceEach(body, [insertions[k]]));
  const unguardedSlice = sliceEach(
    body,
    insertions.filter((_, k) => !guardedIndices.includes(k)),
  );
  return sliceEach(body, insertions).flatMap((statements, index) => {
    const tests = guardedIndices.filter((_, n) => guardedSlices[n][index].length > 0).map((k) => conditions[k]!);
    if (unguardedSlice[index].length > 0 || tests.length === 0) return statements;
    const test = tests.reduce((left, right) => ({ kind: "or", left, right, type: INT_TYPE, span: left.span }));
    return statements.flatMap((s) => {
      if (s.kind !== "declare") return guardStatement(test, s);
      const { symbol, value, span } = s;
      return value
        ? [
            { ...s, value: undefined },
            guardStatement(test, { kind: "assign", target: createReference(symbol, span), value, span }),
          ]
        : s;
    });
  });
}

function sliceForPriors(body: readonly Statement[], priors: readonly Prior[], flags: Expression): Statement[] {
  const { span } = flags;
  const insertions = priors.map(({ anchor, densityStatement }, k): Insertion => {
    const flag = createIndexed(flags, [{ kind: "single", index: createInt(k + 1, span) }]);
    return [anchor, guardStatement(createCall("logical_neq", INT_TYPE, flag, createNumber(0, span)), densityStatement)];
  });
  return sliceEach(body, insertions, (s) => s.kind === "increment" && s.accumulator === "jacobian").flat();
}

/** Returns a rewriter that calls copies of the user functions, which neither print nor increment the target. */
function createEffectRemover(): Rewriter {
  const copies = new Map<FunctionDefinition, FunctionDefinition>();
  const isEffect = (s: Statement): boolean =>
    s.kind === "print" || s.kind === "tilde" || (s.kind === "increment" && s.accumulator === "target");
  const copyCallee = (callee: Callee): Callee | undefined => {
    if (callee.kind !== "user") return undefined;
    const { definition } = callee;
    if (!copies.has(definition)) {
      const copy = { ...definition };
      // Recorded first, since the function may call itself.
      copies.set(definition, copy);
      copy.body &&= [
        ...rewriteTree(copy.body, {
          callee: copyCallee,
          statement: (s) => (isEffect(s) ? { kind: "block", body: [], span: s.span } : undefined),
        }),
      ];
    }
    return { ...callee, definition: copies.get(definition)! };
  };
  return { callee: copyCallee };
}

const isRandomCallee = (callee: Callee): boolean => getCalleeName(callee).endsWith("_rng");

/** The data blocks that `neededSymbols` depend on. The model has validated them, so they have no constraints but those of ints. */
function sliceDataBlocks(
  { blocks }: TypedProgram,
  neededSymbols: Set<VariableSymbol>,
): [data: Statement[], transformedData: Statement[]] {
  const removeConstraints = (s: Statement): Statement =>
    s.kind === "declare" && s.symbol.type.kind === "int" ? s : rewriteTree(s, { constraint: () => ({ kind: "none" }) });
  const drawsRandom = (tree: Statement | Statement[]): boolean => containsNode(tree, { callee: isRandomCallee });
  const original = blocks["transformed data"].map(removeConstraints);
  let transformedData = new Slicer({}, neededSymbols).sliceStatements(original);
  // A draw's value depends on all earlier draws.
  if (drawsRandom(transformedData))
    transformedData = new Slicer({ isRequired: drawsRandom }, neededSymbols).sliceStatements(original);
  const data = blocks.data.toReversed().map((s): Statement => {
    const isSingleRead =
      s.kind === "declare" && getInnermostType(s.symbol.type).kind !== "tuple" && !isComplex(s.symbol.type);
    // An unused variable becomes a scalar, which keeps the order of the reads and copies nothing.
    if (isSingleRead && !neededSymbols.has(s.symbol))
      return {
        ...s,
        symbol: { ...s.symbol, type: REAL_TYPE },
        sizedType: { kind: "real", sizes: [], constraint: { kind: "none" } },
      };
    const declaration = removeConstraints(s);
    for (const symbol of listReferencedSymbols(declaration)) neededSymbols.add(symbol);
    return declaration;
  });
  return [data.reverse(), transformedData];
}

/** `body` holds the anchors of the sites, and is not empty. The priors take the first site indices. */
export function assembleProgram(
  program: TypedProgram,
  body: readonly Statement[],
  priors: readonly Prior[],
  effects: readonly Site[],
): Omit<HierarchyProgram, "unconstrainedSymbols"> {
  const { span } = body[0];
  const sites = [...priors, ...effects];
  const flagsSymbol: VariableSymbol = { name: "flags", type: createArrayType(REAL_TYPE), block: "model", span };
  const limits = sites.map(({ variables, maxSizeRatio: ratio }): SiteLimit | undefined => {
    const conditionSymbol: VariableSymbol = { name: "isKept", type: INT_TYPE, block: "model", span };
    return ratio === undefined ? undefined : { parameters: [...variables], ratio, conditionSymbol };
  });
  const slices = [
    program.blocks.parameters,
    sliceForRecordings(body, sites, limits),
    sliceForPriors(body, priors, createReference(flagsSymbol, span)),
  ];
  const neededSymbols = collectReferencedSymbols(slices.flat());
  const effectRemover = createEffectRemover();
  const [data, transformedData, parameters, recordingStatements, priorStatements] = [
    ...sliceDataBlocks(program, neededSymbols),
    ...slices,
  ].map((block) => rewriteTree(block, effectRemover));
  const blocks = {
    data,
    "transformed data": transformedData,
    parameters,
    "transformed parameters": [],
    model: [],
    "generated quantities": [],
  };
  return { program: { ...program, blocks }, limits, recordingStatements, priorStatements, flagsSymbol };
}
