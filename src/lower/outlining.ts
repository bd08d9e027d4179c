// Lowers recursive and very large functions as procedures of their own.
//
// Ints, data reals, and the addresses and sizes of containers are passed by value. Other reals are passed on the heap,
// where they have adjoints. Results are returned in two frames: one of reals, and one of ints, which includes the
// addresses and sizes of containers.
import { readsTarget } from "../checker/call-graph.js";
import type { FunctionDefinition } from "../checker/typed-tree.js";
import { Builder } from "../ir/builder.js";
import { bool, createPinned, int, isConstant, real, type Node } from "../ir/node.js";
import { add } from "../ir/operators.js";
import {
  createHeapVariable,
  createScalarVariable,
  type Argument,
  type Procedure,
  type Region,
  type Variable,
} from "../ir/statement.js";
import type { Span } from "../parser/diagnostic.js";
import { createEmitter, type Binding, type Context } from "./context.js";
import type { Emitter } from "./emitter.js";
import { readCurrentTarget } from "./expressions.js";
import { inlineFunction } from "./functions.js";
import { formatSignature } from "./source-notes.js";
import {
  computeStrides,
  countElements,
  createScalar,
  createValueOfType,
  createVectorShape,
  getLeaves,
  mapLeaves,
  type ElementKind,
  type Tensor,
  type Value,
} from "./value.js";

/** Writes or reads consecutive elements of a frame. */
class FrameCursor {
  private offset = 0;

  constructor(
    private readonly ir: Builder,
    private readonly variable: Variable,
    private readonly pointer: Node,
  ) {}

  writeNext(value: Node): void {
    this.ir.write(this.variable, value, add(this.pointer, this.offset++));
  }

  readNext(): Node {
    return this.ir.read(this.variable, add(this.pointer, this.offset++));
  }
}

export const changesTarget = ({ name }: FunctionDefinition): boolean => /_(lp|jacobian)$/.test(name);
const getAxisName = ({ dims, isMatrix }: Tensor, axis: number): string =>
  (isMatrix && ["columns", "rows"][dims.length - 1 - axis]) || "size";
const isPassedOnHeap = (leaf: Tensor, isData: boolean): boolean => leaf.kind === "real" && !isData;

export function describeFunction(
  { compilation }: Context,
  definition: FunctionDefinition,
): Pick<Procedure, "name" | "origin" | "description"> {
  return {
    name: definition.name,
    origin: "user",
    description: formatSignature(definition, compilation.program.sources),
  };
}

function outlineFunction(caller: Context, definition: FunctionDefinition, args: readonly Binding[]): Procedure {
  const { outlinedFunctions: outlined } = caller.compilation;
  const flags = [caller.propto, caller.jacobian];
  const key = [
    caller.isDifferentiated,
    caller.isInCallback,
    ...flags.map((flag) => flag.value),
    ...args.map(({ isData }) => isData),
  ].join();
  if (!outlined.has(definition)) outlined.set(definition, new Map());
  if (outlined.get(definition)!.has(key)) return outlined.get(definition)!.get(key)!;

  const ir = new Builder();
  const [parameters, inputs]: [Node[], Variable[]] = [[], []];
  const addParameter = (kind: Node["kind"], name: string): Node => (
    parameters.push(createPinned(kind, name)),
    parameters.at(-1)!
  );
  const addFrame = (name: string, kind: ElementKind): [Variable, FrameCursor] => {
    const variable = createHeapVariable(name, kind);
    return [variable, new FrameCursor(ir, variable, addParameter("int", name))];
  };
  const [[argumentFrame, argumentReals], [, reals], [, ints]] = [
    addFrame("args", "real"),
    addFrame("realResults", "real"),
    addFrame("intResults", "int"),
  ];
  inputs.push(argumentFrame);
  const [propto, jacobian] = flags.map((flag, k) =>
    isConstant(flag) ? flag : addParameter("bool", k ? "jacobian" : "propto"),
  );
  const target = createScalarVariable("target", "real");
  const emitter = createEmitter({ ...caller, ir }, definition.span);
  // Every parameter's node must be created before the first statement's, so the statements are deferred.
  const receivers = args.map(({ value, isData }, k) => {
    const { name } = definition.parameters[k];
    return getLeaves(value).map((leaf): (() => Tensor) => {
      if (leaf.dims.length === 0) {
        const direct = isPassedOnHeap(leaf, isData) ? undefined : addParameter(leaf.kind, name);
        return () => createScalar(direct ?? argumentReals.readNext());
      }
      const pointer = addParameter("int", name);
      const shape = {
        dims: leaf.dims.map((_, axis) => addParameter("int", `${name}_${getAxisName(leaf, axis)}`)),
        isMatrix: leaf.isMatrix,
      };
      for (const size of shape.dims) size.lowerBound = 0;
      const variable = isPassedOnHeap(leaf, isData) ? createHeapVariable(name, "real") : undefined;
      if (variable) inputs.push(variable);
      return () => emitter.createView(leaf.kind, shape, { variable, pointer, strides: computeStrides(shape) });
    });
  });
  const procedure: Procedure = { ...describeFunction(caller, definition), parameters, inputs, body: [] };
  outlined.get(definition)!.set(key, procedure);

  const received = args.map(({ value, isData }, k) => ({
    value: mapLeaves(value, () => receivers[k].shift()!()),
    isData,
  }));
  const callerTarget = readsTarget(definition) ? argumentReals.readNext() : undefined;
  ir.declare(target);
  const result = inlineFunction({ ...caller, ir, target, callerTarget, propto, jacobian }, definition, received);
  for (const leaf of result ? getLeaves(result) : []) {
    if (leaf.dims.length === 0) (leaf.kind === "real" ? reals : ints).writeNext(leaf.at());
    else {
      const variable = createHeapVariable("result", leaf.kind);
      const pointer = ir.reserve(variable, countElements(leaf));
      emitter.fill(emitter.createView(leaf.kind, leaf, { variable, pointer, strides: computeStrides(leaf) }), leaf);
      for (const part of [pointer, ...leaf.dims]) ints.writeNext(part);
    }
  }
  if (changesTarget(definition)) reals.writeNext(ir.read(target));
  procedure.body = ir.finish();
  return procedure;
}

function passArguments(
  context: Context,
  emitter: Emitter,
  definition: FunctionDefinition,
  args: readonly Binding[],
): [Argument, Argument[]] {
  const heapArguments: Node[] = [];
  const direct = args.flatMap(({ value, isData }) =>
    getLeaves(value).flatMap((leaf): Argument[] => {
      if (leaf.dims.length > 0) return [emitter.toInputRegion(leaf), ...leaf.dims];
      return isPassedOnHeap(leaf, isData) ? (heapArguments.push(leaf.at()), []) : [leaf.at()];
    }),
  );
  if (readsTarget(definition)) heapArguments.push(readCurrentTarget(context));
  const argumentFrame = emitter.allocate("args", createVectorShape(int(heapArguments.length)));
  heapArguments.forEach((value, k) => argumentFrame.set([int(k)], value));
  const flags = [context.propto, context.jacobian].filter((flag) => !isConstant(flag));
  return [emitter.toInputRegion(argumentFrame), [...flags, ...direct]];
}

export function callOutlinedFunction(
  context: Context,
  definition: FunctionDefinition,
  args: readonly Binding[],
  span: Span,
): Value | undefined {
  // A callback has no access to its caller's `propto` and `jacobian`, and calls only functions that ignore them.
  if (!changesTarget(definition)) {
    const isDensity = /_lp[dm]f$/.test(definition.name);
    context = { ...context, propto: isDensity ? context.propto : bool(false), jacobian: bool(false) };
  }
  const { ir } = context;
  const emitter = createEmitter(context, span);
  const procedure = outlineFunction(context, definition, args);
  const [argumentFrame, direct] = passArguments(context, emitter, definition, args);

  const sizes = { real: Number(changesTarget(definition)), int: 0 };
  const containers: Region[] = [];
  if (definition.returnType)
    createValueOfType(definition.returnType, ({ kind, rank }) => {
      if (rank === 0) sizes[kind]++;
      else {
        sizes.int += 1 + rank;
        const variable = ir.declare(createHeapVariable(definition.name, kind));
        containers.push({
          form: "region",
          variable,
          pointer: int(0),
          length: int(0),
          isWritten: true,
          isImplicit: true,
        });
      }
      return createScalar(real(0));
    });
  const frames = (["real", "int"] as const).map((kind) =>
    emitter.toOutputRegion(emitter.allocate("results", createVectorShape(int(sizes[kind])), kind)),
  );
  ir.emit({
    op: "call",
    callee: { form: "procedure", procedure },
    args: [argumentFrame, ...frames, ...direct, ...containers],
  });

  const [reals, ints] = frames.map(({ variable, pointer }) => new FrameCursor(ir, variable, pointer));
  const result =
    definition.returnType &&
    createValueOfType(definition.returnType, ({ kind, rank, isMatrix }) => {
      if (rank === 0) return createScalar((kind === "real" ? reals : ints).readNext());
      const pointer = ints.readNext();
      const shape = { dims: Array.from({ length: rank }, () => ints.readNext()), isMatrix };
      return emitter.createView(kind, shape, {
        variable: containers.shift()!.variable,
        pointer,
        strides: computeStrides(shape),
      });
    });
  if (changesTarget(definition)) ir.increment(context.target, reals.readNext());
  return result;
}
