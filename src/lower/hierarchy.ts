// Lowers a hierarchy form. Its recordings are lowered three times: `bind` declares the size of each term, `siteValues`
// writes the outputs to a buffer, and `siteGradient` multiplies them by the adjoints in that buffer.
import type { HierarchyProgram, RecordingName } from "../checker/hierarchy-program.js";
import { getCalleeName } from "../checker/tree-queries.js";
import type { Call, Statement } from "../checker/typed-tree.js";
import { bool, int, visitNodes, type Node } from "../ir/node.js";
import { add, le, max, mul, product, sub, sum, toReal } from "../ir/operators.js";
import type { LoweredModule } from "../ir/optimize.js";
import { eliminateDeadCode } from "../ir/passes/dead-code.js";
import { createAccumulator, createHeapVariable, mapBlocks } from "../ir/statement.js";
import type { Block, Call as IrCall, Check, EntryName, Procedure, Statement as IrStatement } from "../ir/statement.js";
import { createEmitter, type Context } from "./context.js";
import { emitHostCall } from "./data.js";
import { getLayoutShape, type BaseLayout } from "./declarations.js";
import { Emitter } from "./emitter.js";
import { lowerExpression, lowerScalar } from "./expressions.js";
import { countColumns } from "./outputs.js";
import { getDeclarations, ProgramLowerer } from "./program.js";
import { lowerStatements } from "./statements.js";
import {
  asTensor,
  computeAddress,
  computeStrides,
  countElements,
  createScalar,
  createTensor,
  createVectorShape,
  type Tensor,
} from "./value.js";

/** One execution of a site. */
interface Term {
  readonly siteIndex: Node;
  readonly values: Tensor;
  readonly blockCount: Node;
  readonly blockSize: Node;
  readonly precision?: Tensor;
  /** The number of matrices, of `blockSize` rows, in `precision`. */
  readonly precisionCount: Node;
}

/** An operand of lower rank is aligned with the trailing dimensions. */
function broadcastOperands(operands: readonly Tensor[], combine: (...elements: Node[]) => Node): Tensor {
  const shape = operands.reduce((a, b) => (b.dims.length > a.dims.length ? b : a));
  return createTensor("real", shape, (...indices) =>
    combine(...operands.map((operand) => toReal(operand.at(...indices.slice(indices.length - operand.dims.length))))),
  );
}

function lowerTerm(context: Context, { callee, args }: Call): Term {
  const siteIndex = lowerScalar(context, args[0]);
  const name = getCalleeName(callee) as RecordingName;
  const operands = args.slice(1).map((arg) => asTensor(lowerExpression(context, arg)));
  if (name === "record_effect") {
    const values = broadcastOperands(operands, (operand, factor, location) => add(location, mul(factor, operand)));
    return { siteIndex, values, blockCount: countElements(values), blockSize: int(1), precisionCount: int(0) };
  }
  const precision = operands[2];
  const values = broadcastOperands(name === "record_prior" ? operands : operands.slice(0, 2), (a, b) => sub(a, b));
  if (name === "record_prior") {
    const precisionCount = countElements(precision);
    return { siteIndex, values, blockCount: countElements(values), blockSize: int(1), precision, precisionCount };
  }
  const [blockCount, blockSize] = [product(values.dims.slice(0, -1)), values.dims.at(-1)!];
  return { siteIndex, values, blockCount, blockSize, precision, precisionCount: int(1) };
}

/** Whether `check` is a library function's test of the domain of a real, and not an index check or a `reject`. */
function isRealDomainCheck({ condition, failure }: Check): boolean {
  let hasReal = false;
  visitNodes([condition], (node) => (hasReal ||= node.kind === "real"));
  return hasReal && failure.kind === "rejection" && failure.segments.length > 0;
}

const isModelCall = ({ callee }: IrCall): boolean => callee.form !== "host";

/** Removes the statements that satisfy `isOmitted`, and then all code that has no use, including calls. */
function pruneBlock(body: Block, isOmitted: (statement: IrStatement) => boolean): Block {
  const filterBlock = (block: Block): Block => block.filter((s) => !isOmitted(s)).map((s) => mapBlocks(s, filterBlock));
  return eliminateDeadCode(filterBlock(body), [], isModelCall);
}

class HierarchyLowerer extends ProgramLowerer {
  private readonly buffer = createHeapVariable("buffer", "real");
  private bufferPointer = int(0);
  private outputCount = int(0);
  /** By site index: whether the site is within its limit. It is empty while the terms are counted. */
  private siteConditions: readonly Node[] = [];

  constructor(private readonly hierarchy: HierarchyProgram) {
    super(hierarchy.program, false);
  }

  lowerForm(): LoweredModule {
    return this.assembleModule(
      () => new Map([this.lowerSiteEntry("siteValues"), this.lowerSiteEntry("siteGradient"), this.lowerPriorEntry()]),
      (context) => this.lowerTermSizes(context),
    );
  }

  private lowerBody(context: Context, statements: readonly Statement[]): void {
    this.lowerParameters(context);
    for (const declaration of getDeclarations(this.hierarchy.program, "parameters")) {
      const symbol = this.hierarchy.unconstrainedSymbols.get(declaration.symbol);
      if (!symbol) continue;
      const shape = getLayoutShape(this.layouts.get(declaration) as BaseLayout);
      const value = createEmitter(context, declaration.span).createView("real", shape, {
        variable: this.unconstrained,
        pointer: this.unconstrainedPointers.get(declaration)!,
        strides: computeStrides(shape),
      });
      context.bindings.set(symbol, { value, isData: false });
    }
    lowerStatements(context, statements);
  }

  private lowerRecordings(base: Context, emitTerm: (emitter: Emitter, term: Term) => void): void {
    const context: Context = {
      ...base,
      lowerRecording: (call, span) => emitTerm(createEmitter(context, span), lowerTerm(context, call)),
    };
    for (const [siteIndex, limit] of this.hierarchy.limits.entries()) {
      const value = createScalar(this.siteConditions[siteIndex] ?? bool(true));
      if (limit) context.bindings.set(limit.conditionSymbol, { value, isData: true });
    }
    context.ir.declare(context.target);
    this.lowerBody(context, this.hierarchy.recordingStatements);
  }

  /** The sizes depend on no parameter, so without the checks all computation on parameters is dead code. */
  private lowerTermSizes(bind: Context): void {
    const context = this.createProcedureContext({});
    this.lowerRecordings(context, (emitter, { siteIndex, blockCount, blockSize, precisionCount }) =>
      emitHostCall(emitter, "declareTerm", [siteIndex, blockCount, blockSize, precisionCount]),
    );
    for (const statement of pruneBlock(context.ir.finish(), ({ op }) => op === "check" || op === "appendMessage"))
      bind.ir.emit(statement);

    const { program, limits } = this.hierarchy;
    const emitter = new Emitter(bind.ir, "", false, bind.compilation.procedureCache);
    this.siteConditions = limits.map((limit, siteIndex) => {
      if (!limit) return bool(true);
      const declarations = getDeclarations(program, "parameters").filter(({ symbol }) =>
        limit.parameters.includes(symbol),
      );
      const elementCount = sum(declarations.map((declaration) => countColumns(this.layouts.get(declaration)!)));
      return emitHostCall(emitter, "limitSite", [int(siteIndex), mul(limit.ratio, elementCount)], ["bool", "isKept"])!;
    });
    this.outputCount = emitHostCall(emitter, "countSiteOutputs", [], ["int", "outputCount"])!;
    const length = max(this.outputCount, limits.length);
    this.bufferPointer = emitHostCall(emitter, "reserveSiteBuffer", [length], ["int", "buffer"])!;
  }

  private lowerSiteEntry(name: "siteValues" | "siteGradient"): [EntryName, Procedure] {
    const isDifferentiated = name === "siteGradient";
    const context = this.createProcedureContext({ isDifferentiated });
    const { ir } = context;
    const result = isDifferentiated ? createAccumulator("total") : undefined;
    const cursor = ir.declareScalar("cursor", int(0));
    const emitOutputs = (emitter: Emitter, outputs: Tensor): void => {
      const start = ir.read(cursor);
      const end = add(start, countElements(outputs));
      emitter.emitFatalCheck(le(end, this.outputCount), "the sites have more outputs than they declared");
      const storage = { pointer: add(this.bufferPointer, start), strides: computeStrides(outputs) };
      emitter.forEach(outputs, (...indices) => {
        const [value, address] = [toReal(outputs.at(...indices)), computeAddress(storage, indices)];
        if (result) ir.increment(result, mul(ir.read(this.buffer, address), value));
        else ir.write(this.buffer, value, address);
      });
      ir.write(cursor, end);
    };
    this.lowerRecordings(context, (emitter, { values, precision }) => {
      emitOutputs(emitter, values);
      if (precision) emitOutputs(emitter, precision);
    });
    return this.finishEntry(name, context, result);
  }

  private lowerPriorEntry(): [EntryName, Procedure] {
    const context = this.createProcedureContext({ isDifferentiated: true, propto: bool(true), jacobian: bool(true) });
    const { flagsSymbol, limits, priorStatements } = this.hierarchy;
    const value = createEmitter(context, flagsSymbol.span).createView("real", createVectorShape(int(limits.length)), {
      variable: this.buffer,
      pointer: this.bufferPointer,
      strides: [int(1)],
    });
    context.bindings.set(flagsSymbol, { value, isData: true });
    this.lowerBody(context, priorStatements);
    return this.finishEntry("priorGradient", context, context.target);
  }

  /** The model's own gradient rejects a point outside a domain, so an entry omits those checks. */
  private finishEntry(name: EntryName, { ir }: Context, result: Procedure["result"]): [EntryName, Procedure] {
    const body = pruneBlock(ir.finish(), (s) => s.op === "check" && isRealDomainCheck(s));
    return [name, { name, parameters: [], inputs: result ? [this.unconstrained] : [], result, body }];
  }
}

export const lowerHierarchyProgram = (hierarchy: HierarchyProgram): LoweredModule =>
  new HierarchyLowerer(hierarchy).lowerForm();
