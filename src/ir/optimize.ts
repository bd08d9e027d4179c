// Runs the passes and reverse mode on each procedure: from a lowered module to the one that the back ends print.
import { protectCallInputs, stripDerivativeHints } from "./autodiff/prepare.js";
import { ReverseDifferentiator, type SplitProcedure } from "./autodiff/reverse.js";
import { ProcedureCopier } from "./copy-procedures.js";
import { estimateCost } from "./analysis/cost.js";
import { createDataOnlyTest } from "./analysis/data-only.js";
import { createPinned, type Node } from "./node.js";
import { eliminateDeadCode } from "./passes/dead-code.js";
import { FINAL_PASSES, PRIMAL_PASSES, type CompilationUnit, type Pass } from "./passes/pipeline.js";
import { collectOperands, createScalarVariable, RARE_ENTRIES } from "./statement.js";
import type { Block, Entry, EntryName, Module, Procedure } from "./statement.js";
import type { RowCompressionEmitter } from "./passes/compress-rows.js";

/** A module as lowering leaves it. Its `gradient` procedure computes only the density so far. */
export interface LoweredModule {
  readonly bind: Block;
  /** The first id after those of `bind`'s values. */
  readonly firstNonDataId: number;
  readonly procedures: ReadonlyMap<EntryName, Procedure>;
  /** The heap region of the unconstrained parameters. */
  readonly parameters: { readonly pointer: Node; readonly length: Node };
  /** The heap address of the real that counts failed guards. */
  readonly guardAddress: Node;
  readonly emitRowCompression: RowCompressionEmitter;
  readonly isReadable?: boolean;
}

/** `step` is the name of a pass, "lowering" or "reverse-mode". The unit may use the values that `bind` defines. */
export type PassObserver = (step: string, unit: CompilationUnit, bind: Block) => void;

/** Called after each step of every compilation. Tests add the verifier, and `scripts/print-ir.ts` the printer. */
export const passObservers = new Set<PassObserver>();

const ENTRY_ROLES: Record<EntryName, CompilationUnit["role"]> = {
  gradient: "gradient",
  logDensity: "logDensity",
  constrain: "outputs",
  generate: "outputs",
  unconstrain: "outputs",
  siteValues: "outputs",
  siteGradient: "gradient",
  priorGradient: "gradient",
};

function addCost({ setup, procedure }: Entry): Entry {
  const [value, cost] = [estimateCost(procedure), createPinned("real", "cost")];
  return { setup: [...setup, { op: "define", result: cost, value }], procedure, cost };
}

const finishBody = (body: Block): Block => eliminateDeadCode(stripDerivativeHints(body));

class Optimizer {
  private readonly isData: (node: Node) => boolean;
  private readonly splitProcedures = new Map<Procedure, SplitProcedure>();

  constructor(
    private readonly lowered: LoweredModule,
    private readonly disabledPasses: readonly string[],
  ) {
    this.isData = createDataOnlyTest(lowered.firstNonDataId);
  }

  run(): Module {
    const { copyBlock, copies } = new ProcedureCopier();
    const bind = copyBlock(this.lowered.bind);
    const procedures = Array.from(
      this.lowered.procedures,
      ([name, procedure]) => [name, { ...procedure, body: copyBlock(procedure.body) }] as const,
    );
    const callees = [...copies.values()];
    for (const callee of callees) callee.body = this.runPrimalPasses(callee, "callee").body;
    const entries = new Map(procedures.map(([name, procedure]) => [name, this.compileEntry(name, procedure)]));
    for (const callee of callees) {
      if (!callee.needsSplit) continue;
      const { forward, reverse } = this.getSplitProcedure(callee);
      callee.splitCallback = { form: "callback", procedure: forward, reverse };
    }
    for (const callee of callees) {
      if (callee.activeParameters) Object.assign(callee, this.createDifferentiator(callee).buildScalarGradient());
      callee.body = finishBody(callee.body);
    }
    const exported = [...entries.values()].flatMap(({ setup, procedure }) =>
      collectOperands([...setup, ...procedure.body]),
    );
    return { bind: eliminateDeadCode(bind, exported), entries, isReadable: this.lowered.isReadable };
  }

  private notifyObservers(step: string, unit: CompilationUnit): CompilationUnit {
    for (const observe of passObservers) observe(step, unit, this.lowered.bind);
    return unit;
  }

  private runPasses(passes: readonly Pass[], unit: CompilationUnit): CompilationUnit {
    for (const { name, roles, run } of passes)
      if (roles.includes(unit.role) && !this.disabledPasses.includes(name))
        unit = this.notifyObservers(name, { ...unit, ...run(unit) });
    return unit;
  }

  private runPrimalPasses(procedure: Procedure, role: CompilationUnit["role"]): CompilationUnit {
    const [{ isData }, { guardAddress, emitRowCompression }] = [this, this.lowered];
    const unit = {
      ...procedure,
      body: eliminateDeadCode(procedure.body),
      role,
      setup: [],
      isData,
      guardAddress,
      emitRowCompression,
    };
    return this.runPasses(PRIMAL_PASSES, this.notifyObservers("lowering", unit));
  }

  private compileEntry(name: EntryName, procedure: Procedure): Entry {
    const role = ENTRY_ROLES[name];
    const differentiate = (primal: Procedure): Block => {
      const { pointer, length } = this.lowered.parameters;
      return finishBody(this.createDifferentiator(primal).buildGradient(pointer, length));
    };
    if (RARE_ENTRIES.has(name)) {
      const body = role === "gradient" ? differentiate(procedure) : finishBody(procedure.body);
      return { setup: [], procedure: { ...procedure, body } };
    }
    let unit = this.runPrimalPasses(procedure, role);
    if (role === "gradient") unit = this.notifyObservers("reverse-mode", { ...unit, body: differentiate(unit) });
    const { setup, body, isSharded } = this.runPasses(FINAL_PASSES, unit);
    const entry = { setup, procedure: { ...procedure, body, isSharded } };
    return role === "gradient" || name === "siteValues" ? addCost(entry) : entry;
  }

  private createDifferentiator(procedure: Procedure): ReverseDifferentiator {
    const body = eliminateDeadCode(protectCallInputs(procedure.body));
    return new ReverseDifferentiator(
      { ...procedure, body },
      (callee) => this.getSplitProcedure(callee),
      !this.lowered.isReadable,
    );
  }

  private getSplitProcedure(procedure: Procedure): SplitProcedure {
    if (this.splitProcedures.has(procedure)) return this.splitProcedures.get(procedure)!;
    const { name, parameters, origin, description } = procedure;
    const [lastTapeFrame, tapeFrame] = [createScalarVariable("tapeFrame", "int"), createPinned("int", "tapeFrame")];
    const forward: Procedure = {
      name: `${name}_forward`,
      origin,
      description,
      parameters,
      inputs: [],
      result: lastTapeFrame,
      body: [],
    };
    const reverse: Procedure = {
      name: `${name}_reverse`,
      origin,
      parameters: [...parameters, tapeFrame],
      inputs: [],
      body: [],
    };
    // Recorded first, since the procedure may call itself.
    this.splitProcedures.set(procedure, { forward, reverse });
    const unit = this.runPrimalPasses(procedure, "differentiatedCallee");
    const sweeps = this.createDifferentiator(unit).buildSplitSweeps(lastTapeFrame);
    forward.body = finishBody(sweeps.forward);
    reverse.body = finishBody([{ op: "define", result: sweeps.tapeFrame, value: tapeFrame }, ...sweeps.reverse]);
    for (const sweep of [forward, reverse])
      this.notifyObservers("reverse-mode", { ...unit, result: undefined, ...sweep });
    return { forward, reverse };
  }
}

/** With every pass disabled only reverse mode runs, which gives the reference form. `lowered` is not changed. */
export const optimizeModule = (lowered: LoweredModule, disabledPasses: readonly string[] = []): Module =>
  new Optimizer(lowered, disabledPasses).run();
