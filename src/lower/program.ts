// Lowers a checked program to IR: `bind` for the data blocks, and one procedure for each entry.
import { ENTRY_NAMES, type EntryName } from "../abi/entries.js";
import { GUARD_FAILURES_ADDRESS } from "../abi/heap-layout.js";
import { collectReferencedSymbols } from "../checker/tree-queries.js";
import type { BlockName, TypedProgram, VariableSymbol } from "../checker/typed-tree.js";
import { Builder } from "../ir/builder.js";
import { toLinearForm } from "../ir/linear-form.js";
import { bool, createPinned, getNextId, int, isConstant, type Node } from "../ir/node.js";
import { add, isNaNReal } from "../ir/operators.js";
import type { LoweredModule } from "../ir/optimize.js";
import { createAccumulator, createHeapVariable, type Procedure } from "../ir/statement.js";
import { reportUnsupported } from "./calls.js";
import { createEmitter, type Binding, type Compilation, type Context } from "./context.js";
import { emitHostCall, freezeValue, lowerDataRead } from "./data.js";
import { declareVariable, getLayoutShape, lowerLayout, type Layout, type LocatedDeclaration } from "./declarations.js";
import {
  computeUnconstrainedSize,
  constrainParameter,
  describeUnconstrainedShape,
  hasOutputLayout,
  unconstrainParameter,
  validateVariable,
} from "./declared-constraints.js";
import { Emitter } from "./emitter.js";
import { lowerScalar } from "./expressions.js";
import { countColumns, createOutputView, describeOutputShape, writeOutput } from "./outputs.js";
import { emitProfilePrologue, reachesProfileBlock } from "./profile-markers.js";
import { emitRowCompression } from "./row-compression.js";
import { ShardPlan } from "./sharding.js";
import { emitOptionalNote, emitSourceNote } from "./source-notes.js";
import { lowerStatements } from "./statements.js";
import { asScalar, evaluateIfScalar, mapLeaves, type Value } from "./value.js";

const OUTPUT_BLOCKS = ["parameters", "transformed parameters", "generated quantities"] as const;

export const getDeclarations = ({ blocks }: TypedProgram, block: BlockName): LocatedDeclaration[] =>
  blocks[block].filter((statement) => statement.kind === "declare");

/** Records that sizes which `bind` has checked are non-negative, so that later checks fold away. */
function markSizesNonNegative(layout: Layout): void {
  for (const size of layout.kind === "tuple" ? layout.arrayDims : getLayoutShape(layout).dims)
    if (size.op === "pinned") size.lowerBound = Math.max(size.lowerBound, 0);
}

const MAX_OFFSET_TERM_COUNT = 8;

/** Each address rebuilds the terms of its offset, so a sum over all earlier variables would make the work quadratic. */
function pinIfLong({ ir }: Context, offset: Node, name: string): Node {
  if (toLinearForm(offset).terms.size <= MAX_OFFSET_TERM_COUNT) return offset;
  const result = createPinned("int", name);
  ir.emit({ op: "define", result, value: offset });
  return result;
}

const hasNoConstraint = (layout: Layout): boolean => layout.kind !== "tuple" && layout.constraint.kind === "none";

export const createCompilation = (program: TypedProgram): Compilation => ({
  program,
  mainPath: [...program.sources.keys()][0],
  outlinedFunctions: new Map(),
  procedureCache: new Map(),
  inlined: { size: 0 },
});

/** Creates the context of a new procedure. */
export const createContext = (compilation: Compilation, settings: Partial<Context>): Context => ({
  compilation,
  ir: new Builder(),
  isDifferentiated: false,
  bindings: new Map(),
  localsAreData: false,
  target: createAccumulator("target"),
  propto: bool(false),
  jacobian: bool(false),
  ...settings,
});

export class ProgramLowerer {
  private readonly compilation: Compilation;
  private readonly data = new Map<VariableSymbol, Binding>();
  protected readonly layouts = new Map<LocatedDeclaration, Layout>();
  protected readonly unconstrainedPointers = new Map<LocatedDeclaration, Node>();
  private readonly columnOffsets = new Map<LocatedDeclaration, Node>();
  protected readonly unconstrained = createHeapVariable("q", "real");
  private readonly row = createHeapVariable("row", "real");
  private pointers = { unconstrained: int(0), row: int(0) };

  constructor(
    private readonly program: TypedProgram,
    private readonly isReadable: boolean,
    profileNames?: readonly string[],
  ) {
    this.compilation = { ...createCompilation(program), profileNames };
  }

  lowerModule(names: readonly EntryName[]): LoweredModule {
    const lowerers: Record<EntryName, () => Procedure> = {
      gradient: () => this.lowerDensityEntry("gradient", true),
      logDensity: () => this.lowerDensityEntry("logDensity", false),
      constrain: () => this.lowerOutputEntry("constrain", OUTPUT_BLOCKS.slice(0, 2)),
      generate: () => this.lowerOutputEntry("generate", OUTPUT_BLOCKS),
      unconstrain: () => this.lowerUnconstrainEntry(),
    };
    const needed = names.filter(
      (name) => name !== "generate" || this.program.blocks["generated quantities"].length > 0,
    );
    return this.assembleModule(() => new Map(needed.map((name) => [name, lowerers[name]()])));
  }

  /** `extendBind` appends to `bind`, after the data blocks and the sizes of the outputs. */
  protected assembleModule(
    lowerEntries: () => LoweredModule["procedures"],
    extendBind?: (context: Context) => void,
  ): LoweredModule {
    const context = this.createProcedureContext({ localsAreData: true });
    context.ir.declare(context.target);
    this.lowerData(context);
    const length = this.lowerSizes(context);
    extendBind?.(context);
    const firstNonDataId = getNextId();
    const procedures = lowerEntries();
    // The entries load the transformed data, so its heap variables must outlive `bind`.
    const bind = context.ir.finish().filter((s) => s.op !== "declare" || s.variable.space === "scalar");
    const parameters = { pointer: this.pointers.unconstrained, length };
    return {
      bind,
      firstNonDataId,
      procedures,
      parameters,
      guardAddress: int(GUARD_FAILURES_ADDRESS),
      emitRowCompression,
      isReadable: this.isReadable,
    };
  }

  protected createProcedureContext(settings: Partial<Context>): Context {
    const { isReadable } = this;
    const context = createContext(this.compilation, {
      bindings: new Map(this.data),
      isReadable,
      hasNotes: isReadable,
      ...settings,
    });
    if (this.compilation.profileNames) emitProfilePrologue(context.ir);
    return context;
  }

  private validateDeclaration(context: Context, declaration: LocatedDeclaration): void {
    const { symbol, span } = declaration;
    const { value } = context.bindings.get(symbol)!;
    reportUnsupported(context, span, symbol.name, () =>
      validateVariable(context, createEmitter(context, span), symbol.name, this.layouts.get(declaration)!, value),
    );
  }

  private registerLayout(context: Context, declaration: LocatedDeclaration): Layout {
    const layout = lowerLayout(context, declaration);
    markSizesNonNegative(layout);
    this.layouts.set(declaration, layout);
    return layout;
  }

  private lowerData(context: Context): void {
    for (const declaration of getDeclarations(this.program, "data")) {
      const { symbol, span } = declaration;
      emitSourceNote(context, declaration);
      const layout = this.registerLayout(context, declaration);
      const value = lowerDataRead(createEmitter(context, span), symbol.name, layout);
      context.bindings.set(symbol, { value, isData: true });
      this.validateDeclaration(context, declaration);
      this.recordLowerBound(context, layout, value);
    }
    this.lowerBlock(context, "transformed data");
    for (const { symbol, span } of [
      ...getDeclarations(this.program, "data"),
      ...getDeclarations(this.program, "transformed data"),
    ])
      this.data.set(symbol, {
        value: freezeValue(createEmitter(context, span), symbol.name, context.bindings.get(symbol)!.value),
        isData: true,
      });
  }

  private recordLowerBound(context: Context, layout: Layout, value: Value): void {
    if (
      layout.kind !== "int" ||
      layout.arrayDims.length > 0 ||
      layout.constraint.kind !== "bounds" ||
      !layout.constraint.lower
    )
      return;
    const lower = lowerScalar(context, layout.constraint.lower);
    if (isConstant(lower) && lower.value >= 0) asScalar(value).lowerBound = lower.value;
  }

  /** Lowers a block, and then validates its variables. */
  private lowerBlock(context: Context, block: BlockName): void {
    for (const statement of this.program.blocks[block]) {
      if (statement.kind !== "declare") lowerStatements(context, [statement]);
      else {
        emitSourceNote(context, statement);
        declareVariable(context, statement, this.layouts.get(statement) ?? this.registerLayout(context, statement));
      }
    }
    emitOptionalNote(context, `The constraints on the variables of the ${block} block.`);
    for (const declaration of getDeclarations(this.program, block)) this.validateDeclaration(context, declaration);
  }

  /** Declares the program's outputs to the host, and returns the number of unconstrained parameters. */
  private lowerSizes(context: Context): Node {
    let [dimension, columns] = [int(0), int(0)];
    emitOptionalNote(context, "The outputs, the unconstrained parameters `q`, and the `row` that holds one draw.");
    const unconstrainedOffsets = new Map<LocatedDeclaration, Node>();
    for (const block of OUTPUT_BLOCKS)
      for (const declaration of getDeclarations(this.program, block)) {
        const { symbol, span } = declaration;
        const [emitter, layout] = [createEmitter(context, span), this.registerLayout(context, declaration)];
        const shapes = [describeOutputShape(layout)];
        if (block === "parameters" && !hasOutputLayout(layout))
          shapes.push(reportUnsupported(context, span, symbol.name, () => describeUnconstrainedShape(emitter, layout)));
        emitHostCall(
          emitter,
          "declareOutput",
          [symbol.name, block, ...shapes].map((literal) => ({ form: "literal", literal })),
        );
        this.columnOffsets.set(declaration, columns);
        columns = pinIfLong(context, add(columns, countColumns(layout)), "column_offset");
        if (block !== "parameters") continue;
        unconstrainedOffsets.set(declaration, dimension);
        const size = reportUnsupported(context, span, symbol.name, () => computeUnconstrainedSize(emitter, layout));
        dimension = pinIfLong(context, add(dimension, size), "parameter_offset");
      }
    const emitter = new Emitter(context.ir, "", false, this.compilation.procedureCache);
    this.pointers = {
      unconstrained: emitHostCall(emitter, "reserveParameters", [dimension], ["int", "q"])!,
      row: emitHostCall(emitter, "reserveRow", [], ["int", "row"])!,
    };
    for (const [declaration, offset] of unconstrainedOffsets) {
      const { name, type } = declaration.symbol;
      const value = add(this.pointers.unconstrained, offset);
      const isUnconstrained = hasNoConstraint(this.layouts.get(declaration)!);
      const result =
        type.kind === "real" ? value : createPinned("int", isUnconstrained ? name : `${name}_unconstrained`);
      if (result !== value) context.ir.emit({ op: "define", result, value });
      this.unconstrainedPointers.set(declaration, result);
    }
    return dimension;
  }

  protected lowerParameters(context: Context): void {
    for (const declaration of getDeclarations(this.program, "parameters")) {
      const { symbol, span } = declaration;
      emitSourceNote(context, declaration);
      const pointer = this.unconstrainedPointers.get(declaration)!;
      const value = constrainParameter(
        context,
        createEmitter(context, span),
        symbol.name,
        this.layouts.get(declaration)!,
        this.unconstrained,
        pointer,
      );
      if (value.form === "tensor" && value.dims.length === 0) {
        asScalar(value).name ??= symbol.name;
        if (this.isReadable) context.ir.emit({ op: "note", assignment: { value: asScalar(value) } });
      }
      context.bindings.set(symbol, { value, isData: false });
    }
    this.lowerBlock(context, "transformed parameters");
  }

  /** The gradient always drops constants. Its Jacobian is a flag, which costs far less than a second gradient. */
  private lowerDensityEntry(name: EntryName, isDifferentiated: boolean): Procedure {
    const parameters = [createPinned("bool", "propto"), createPinned("bool", "jacobian")];
    const propto = isDifferentiated ? bool(true) : parameters[0];
    const target = createAccumulator("target");
    const shardPlan = isDifferentiated ? ShardPlan.create(this.program, target) : undefined;
    const context = this.createProcedureContext({
      isDifferentiated,
      propto,
      jacobian: parameters[1],
      target,
      shardPlan,
    });
    this.lowerParameters(context);
    lowerStatements(context, this.program.blocks.model);
    const body = context.ir.finish();
    const isSharded = shardPlan?.isUsed;
    return {
      name,
      parameters,
      inputs: [this.unconstrained],
      result: target,
      shard: shardPlan?.shard,
      isSharded,
      body: isSharded ? shardPlan.restrictUnshardedTerms(body) : body,
    };
  }

  private lowerOutputEntry(name: EntryName, blocks: readonly BlockName[]): Procedure {
    const context = this.createProcedureContext({});
    context.ir.declare(context.target);
    this.lowerParameters(context);
    if (blocks.includes("generated quantities")) {
      // Nothing is differentiated from here on, so everything counts as data.
      for (const [symbol, { value }] of context.bindings) context.bindings.set(symbol, { value, isData: true });
      this.lowerBlock({ ...context, localsAreData: true }, "generated quantities");
    }
    emitOptionalNote(context, "Copies each variable to its columns.");
    for (const declaration of blocks.flatMap((block) => getDeclarations(this.program, block))) {
      const pointer = add(this.pointers.row, this.columnOffsets.get(declaration)!);
      const { value } = context.bindings.get(declaration.symbol)!;
      writeOutput(createEmitter(context, declaration.span), this.layouts.get(declaration)!, value, this.row, pointer);
    }
    return { name, parameters: [], inputs: [], body: context.ir.finish() };
  }

  /** Maps the parameters' columns of the row to `q`. A parameter whose first column is NaN keeps its values in `q`. */
  private lowerUnconstrainEntry(): Procedure {
    const isRounded = createPinned("bool", "isRounded");
    const context = this.createProcedureContext({});
    const { ir } = context;
    ir.declare(context.target);
    const declarations = getDeclarations(this.program, "parameters");
    const boundSymbols = collectReferencedSymbols(declarations);
    for (const declaration of declarations) {
      const { symbol, span } = declaration;
      emitSourceNote(context, declaration);
      const [emitter, layout] = [createEmitter(context, span), this.layouts.get(declaration)!];
      const columns = add(this.pointers.row, this.columnOffsets.get(declaration)!);
      const region = { variable: this.unconstrained, pointer: this.unconstrainedPointers.get(declaration)! };
      const value = createOutputView(emitter, layout, this.row, columns);
      const isUsedByBounds = boundSymbols.has(symbol);
      const writeCurrentValue = (): void => {
        const currentValue = constrainParameter(context, emitter, symbol.name, layout, region.variable, region.pointer);
        writeOutput(emitter, layout, currentValue, this.row, columns);
      };
      ir.branch(isNaNReal(ir.read(this.row, columns)), isUsedByBounds ? writeCurrentValue : () => {}, () =>
        unconstrainParameter(context, emitter, symbol.name, layout, value, region, isRounded),
      );
      if (isUsedByBounds)
        context.bindings.set(symbol, {
          value: mapLeaves(value, (leaf) =>
            evaluateIfScalar(leaf.dims.length > 0 ? emitter.copy(leaf, symbol.name) : leaf),
          ),
          isData: false,
        });
    }
    return { name: "unconstrain", parameters: [isRounded], inputs: [], body: ir.finish() };
  }
}

export const lowerProgram = (program: TypedProgram, entries: readonly EntryName[] = ENTRY_NAMES): LoweredModule =>
  new ProgramLowerer(program, false).lowerModule(entries);

/** Lowers the instrumented form, with those of `entries` that reach a `profile` block. */
export function lowerInstrumentedProgram(
  program: TypedProgram,
  profileNames: readonly string[],
  entries: readonly EntryName[],
): LoweredModule {
  const lowered = new ProgramLowerer(program, false, profileNames).lowerModule(entries);
  const procedures = [...lowered.procedures].filter(
    ([name, { body }]) => name !== "unconstrain" && reachesProfileBlock(body),
  );
  return { ...lowered, procedures: new Map(procedures) };
}

/** Lowers the readable form of a compiled module. No pass except reverse mode may run on it. */
export const lowerReadableProgram = (program: TypedProgram): LoweredModule =>
  new ProgramLowerer(program, true).lowerModule(ENTRY_NAMES);
