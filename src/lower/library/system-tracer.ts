// The tracers of a system of differential equations, whose point is the system's own input. They enter the functions that
// are not inlined, so that a recursive or very large function has signals too.
import { reachesNode } from "../../checker/call-graph.js";
import type { Callee, FunctionDefinition } from "../../checker/typed-tree.js";
import { int, type Node } from "../../ir/node.js";
import { add, mul, quotient } from "../../ir/operators.js";
import { createHeapVariable, type Block, type Call, type Procedure } from "../../ir/statement.js";
import { isBranchSignal } from "../../support/numerics/signals.js";
import { lowerCallbackProcedure } from "../callbacks.js";
import type { TypedArgument } from "../calls.js";
import type { Context } from "../context.js";
import { inlineFunction } from "../functions.js";
import { asTensor, createScalar, UnsupportedFeatureError } from "../value.js";
import type { LibraryCall } from "./call.js";
import { evaluateAtRoots, findUntracedSwitch } from "./nested-solvers.js";
import { listDependentNodes, VariableDependence } from "./signals.js";
import { getSubvector } from "./solver-systems.js";
import { findInputSignals, findSystemSignals, type SystemDependence } from "./system-signals.js";
import {
  createTracedCallee,
  createTracerBody,
  extractComputation,
  type TracePlan,
  type TracerFrame,
} from "./tracer.js";

// The library functions that may give a step, and those that give a kink. A branch inside any other only selects a
// numerical method.
const STEP_FUNCTIONS = /^(logical_[lg]te?|(int_)?step|floor|ceil|round|trunc|to_int|fmod|atan2|uniform_lu?pdf)$/;
const KINK_FUNCTIONS = /^(f?abs|f?min|f?max|fdim|uniform_l?c?cdf)$/;

const isStep = (callee: Callee): boolean => callee.kind === "library" && STEP_FUNCTIONS.test(callee.name);
const isNonSmooth = (callee: Callee): boolean =>
  isStep(callee) || (callee.kind === "library" && KINK_FUNCTIONS.test(callee.name));

type TracePurpose = "events" | "inputs";
type CallDependence = "none" | "time" | "state";

class SystemTracePlanner {
  /** True once a plan has a switching function or an input signal. */
  needsTracer = false;
  private readonly callees = new Map<Procedure, Map<CallDependence, Procedure>>();

  constructor(
    private readonly functions: readonly FunctionDefinition[],
    private readonly purpose: TracePurpose,
  ) {}

  createPlan(computation: Block, dependence: SystemDependence, isCallee: boolean): TracePlan {
    const tracesInputs = this.purpose === "inputs";
    const signalsByNode = (tracesInputs ? findInputSignals : findSystemSignals)(computation, dependence, isCallee);
    this.needsTracer ||= [...signalsByNode.values()].flat().some(({ kind }) => tracesInputs || isBranchSignal(kind));
    return { signalsByNode, getTracedCallee: (call) => this.getTracedCallee(call, dependence) };
  }

  private checkCallback(call: Call): void {
    const name = findUntracedSwitch(call)?.name;
    if (this.functions.some((definition) => definition.name === name && reachesNode(definition, { callee: isStep })))
      throw new UnsupportedFeatureError(
        `of a system that passes its time or state to a comparison inside ${name}, which an integral or an ODE solver calls,`,
      );
  }

  /** Inside a callee, every argument counts as depending on all that any argument depends on. */
  private getTracedCallee(call: Call, { onPoint, onState, onTime }: SystemDependence): Procedure | undefined {
    if (this.purpose === "inputs" && !onTime.hasDependentInput(call)) return undefined;
    if (this.purpose === "events" && onPoint.hasDependentInput(call)) this.checkCallback(call);
    if (call.callee.form !== "procedure" || call.callee.procedure.origin !== "user") return undefined;
    const original = call.callee.procedure;
    const level = onState.hasDependentInput(call) ? "state" : onPoint.hasDependentInput(call) ? "time" : "none";
    const copies = this.callees.getOrInsert(original, new Map());
    if (copies.has(level)) return copies.get(level);
    const body = evaluateAtRoots(original.body);
    return createTracedCallee({ ...original, body, needsSplit: false }, (copy) => {
      copies.set(level, copy);
      const computation = extractComputation(body);
      const analyze = (isDependent: boolean): VariableDependence =>
        new VariableDependence(computation, isDependent ? original.parameters : [], isDependent ? original.inputs : []);
      const onArguments = analyze(level !== "none");
      return this.createPlan(
        computation,
        { onPoint: onArguments, onState: analyze(level === "state"), onTime: onArguments },
        true,
      );
    });
  }
}

interface TracedSystem {
  readonly size: Node;
  /** 1 for an ODE, and 2 for a DAE, which also takes the state's derivative. */
  readonly vectorCount: number;
  /** The output length of the system's callback, whose table the tracer shares, divided by `size`. */
  readonly outputsPerState: number;
  readonly forwardedArgs: readonly TypedArgument[];
}

/** `tracer` is undefined if the system has no switching function, and `inputTracer` if it has no input signal. */
export function lowerSystemTracers(
  call: LibraryCall,
  { size, vectorCount, outputsPerState, forwardedArgs }: TracedSystem,
): Record<"tracer" | "inputTracer", Procedure | undefined> {
  const { functionArgument: system } = call;
  const { tracedSystems = [] } = call.context.compilation;
  // The tracer of a system that solves itself contains that solve, whose own tracer would be an infinite expansion.
  if (system?.kind !== "user" || tracedSystems.includes(system.definition))
    return { tracer: undefined, inputTracer: undefined };
  // Both forms of a program inline the tracer's functions, without using the inlining budget of the rest.
  const compilation = {
    ...call.context.compilation,
    outlinedFunctions: new Map(),
    inlined: { size: 0 },
    tracedSystems: [...tracedSystems, system.definition],
  };
  const context: Context = { ...call.context, compilation, isReadable: false, hasNotes: false };
  // The part of the input after the time has its own variable, which distinguishes the two kinds of dependence.
  const state = createHeapVariable("state", "real");

  let frame!: TracerFrame;
  const procedure = lowerCallbackProcedure(
    { ...call, context },
    {
      forwardedArgs,
      inputLength: add(1, mul(vectorCount, size)),
      outputLength: mul(outputsPerState, size),
      differentiatesInput: true,
      needsSplitProcedure: true,
      emitBody({ context: inner, emitter, input, output, forwardedArgs: forwarded }) {
        const n = size.op === "constant" ? size : quotient(output.dims[0], outputsPerState);
        const stateInput = { ...input, storage: { ...input.storage, variable: state } };
        const vectors = Array.from({ length: vectorCount }, (_, k) =>
          getSubvector(emitter, stateInput, add(1, mul(k, n)), n),
        );
        const leading = [createScalar(input.at(int(0))), ...vectors].map((value) => ({ value, isData: false }));
        const result = asTensor(inlineFunction(inner, system.definition, [...leading, ...forwarded])!);
        emitter.fill(getSubvector(emitter, output, int(0), result.dims[0]), result);
        frame = { input: input.storage, output: output.storage, pointLength: add(1, mul(vectorCount, n)) };
      },
    },
  );
  const systemBody = evaluateAtRoots(procedure.body);
  const computation = extractComputation(systemBody);
  const time = frame.input.variable!;
  const [onPoint, onState, onTime] = [[time, state], [state], [time]].map(
    (sources) => new VariableDependence(computation, [], sources),
  );
  const createTracer = (purpose: TracePurpose): Procedure | undefined => {
    const planner = new SystemTracePlanner(compilation.program.functions, purpose);
    const plan = planner.createPlan(computation, { onPoint, onState, onTime }, false);
    const body = createTracerBody(systemBody, plan, frame, onPoint.isOpaque);
    if (!planner.needsTracer) return undefined;
    const name = `${procedure.name}_${purpose === "events" ? "signals" : "inputs"}`;
    return { ...procedure, name, inputs: [...procedure.inputs, state], body, needsSplit: purpose === "events" };
  };
  return {
    tracer: reachesNode(system.definition, { callee: isNonSmooth }) ? createTracer("events") : undefined,
    inputTracer:
      onTime.isOpaque || listDependentNodes(computation, onTime).length > 0 ? createTracer("inputs") : undefined,
  };
}
