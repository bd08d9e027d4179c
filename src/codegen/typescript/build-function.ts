// Prints a module as one self-contained function, which binds the data and returns the model's entries.
import { ENTRY_NAMES, type AnyEntryName } from "../../abi/entries.js";
import { hasPrint } from "../../ir/analysis/effects.js";
import type { Node } from "../../ir/node.js";
import { takesLocation, walkStatements } from "../../ir/statement.js";
import type { Block, Entry, Module, Procedure } from "../../ir/statement.js";
import type { Linkage } from "../linkage.js";
import { toOneLine } from "./code-writer.js";
import { NameScope } from "./names.js";
import { BodyPrinter } from "./statements.js";
import { getTypeName, type PrintContext } from "./values.js";

const ENTRY_COMMENTS: Partial<Record<AnyEntryName, string>> = {
  gradient: "The log density as it is sampled. It leaves the gradient in the adjoints of `q`.",
  logDensity: "The log density, with or without its constants and its Jacobian.",
  constrain: "Writes the parameters and transformed parameters to `row`.",
  generate: "Writes all outputs to `row`, the generated quantities included.",
  unconstrain: "Writes `q` from the parameters in `row`, except for any whose first element is NaN.",
};

/** TypeScript fails to infer the type of a longer array of functions (TS2590). */
const MAX_INFERRED_CALLBACKS = 100;

/** The functions of the library that the blocks call. */
function findLibraryNames(blocks: readonly Block[], linkage: Linkage): string[] {
  const names = new Set<string>();
  for (const block of blocks) {
    const schedule = linkage.getSchedule(block);
    walkStatements(block, (s) => {
      if (s.op === "call" && s.callee.form !== "procedure" && s.callee.form !== "host") names.add(s.callee.name);
      for (const { op, callee } of schedule.getNodesBefore(s))
        if (op === "mulStrongZero" || callee) names.add(callee ?? op);
    });
  }
  return [...names].sort();
}

export interface BuildFunction {
  readonly text: string;
  readonly library: readonly string[];
}

export interface PrintOptions {
  readonly isTyped?: boolean;
  /** Whether a readable module has WebAssembly, which needs the values that each entry captures. */
  readonly hasWasm?: boolean;
}

class ModulePrinter {
  readonly library: readonly string[];
  private readonly context: PrintContext;
  /** The names in scope in callees. Callees use no value of `bind`, so their own names may shadow those. */
  private readonly globalNames: NameScope;
  private readonly bindNames: NameScope;

  constructor(
    private readonly module: Module,
    private readonly linkage: Linkage,
    private readonly options: PrintOptions,
  ) {
    const { isTyped } = options;
    const entryBlocks = [...module.entries.values()].flatMap(({ setup, procedure }) => [setup, procedure.body]);
    this.library = findLibraryNames(
      [module.bind, ...entryBlocks, ...linkage.procedures.map(({ body }) => body)],
      linkage,
    );
    this.context = {
      linkage,
      annotate: (type) => (isTyped ? `: ${type}` : ""),
      nonNull: isTyped ? "!" : "",
      shared: new Set<Node>(entryBlocks.flatMap((body) => linkage.getSchedule(body).captured)),
      narrowed: new Set(),
    };
    this.globalNames = new NameScope(new NameScope(), [...this.library, ...ENTRY_NAMES, ...module.entries.keys()]);
    for (const procedure of linkage.procedures) this.globalNames.define(procedure, procedure.name);
    this.bindNames = new NameScope(this.globalNames);
  }

  print(): string {
    const { module, linkage, library, globalNames } = this;
    const { annotate } = this.context;
    const { user = [], other = [] } = Object.groupBy(linkage.procedures, ({ origin }) =>
      origin === "user" ? "user" : "other",
    );
    const callbacks = linkage.callbacks.map((procedure) => globalNames.find(procedure)).join(", ");
    const needsElementType = annotate("number") !== "" && linkage.callbacks.length > MAX_INFERRED_CALLBACKS;
    const prelude = [
      "const { heap } = host;",
      "// A container is the address of its first element. Indices count from 0, and a matrix is stored by column.",
      "// The adjoint of a value `x`, the derivative of the result with respect to it, is named `x_adj`.",
      "const { reals, ints, adjoints } = heap;",
      library.length > 0 ? `const { ${library.join(", ")} } = library;` : [],
      callbacks
        ? `heap.callbacks = ${needsElementType ? `Array.of<Host["heap"]["callbacks"][0]>(${callbacks})` : `[${callbacks}]`};`
        : [],
    ];
    const sections = [
      prelude.flat().join("\n"),
      // In this order a function's derivative follows it.
      ...user.toSorted((a, b) => (a.name < b.name ? -1 : 1)).map((procedure) => this.printUserFunction(procedure)),
      new BodyPrinter(this.context, this.bindNames, module.bind).print(),
      ...(module.isReadable ? this.printReadableEntries() : this.printOptimizedEntries()),
      other.length > 0 ? "// The library functions that the program calls, and their derivatives." : "",
      other.map((procedure) => `// prettier-ignore\n${toOneLine(this.printCallee(procedure))}`).join("\n"),
    ];
    const name = module.isReadable ? "buildReference" : "build";
    const head = `function ${name}(host${annotate("Host")}, library${annotate("Library")})${annotate("Entries")}`;
    return `${head} {\n${sections.filter(Boolean).join("\n\n")}\n}`;
  }

  private printUserFunction(procedure: Procedure): string {
    const { description, activeParameters } = procedure;
    const names = activeParameters?.map(({ name }) => `\`${name}\``).join(", ");
    const comment = names ? `Its value, then its partial derivatives with respect to ${names}.` : description;
    return (comment ? `// ${comment}\n` : "") + this.printCallee(procedure);
  }

  private printCallee(procedure: Procedure): string {
    return this.printProcedure(procedure, this.globalNames.find(procedure)!, this.globalNames);
  }

  private printProcedure(procedure: Procedure, name: string, outer: NameScope): string {
    const { parameters, body, result, parameterAdjoints = [], isRoutine } = procedure;
    const { annotate } = this.context;
    const names = new NameScope(outer);
    const declared = parameters.map((node) => names.define(node, node.name!) + annotate(getTypeName(node.kind)));
    if (procedure.origin === "library" && takesLocation(procedure)) declared.push(`location${annotate("string")}`);
    const printer = new BodyPrinter(this.context, names, body);
    const results = result ? [result, ...parameterAdjoints] : [];
    for (const variable of results) printer.declareResult(variable);
    const mark = isRoutine && names.createName("mark");
    const lines = mark ? [`const ${mark} = heap.top;`, printer.print(), `heap.top = ${mark};`] : [printer.print()];
    const formatResults = (items: string[]): string => (items.length > 1 ? `[${items.join(", ")}]` : items[0]);
    if (result) lines.push(`return ${formatResults(results.map((variable) => names.find(variable)!))};`);
    const type = result ? formatResults(results.map(() => "number")) : "void";
    const text = lines.join("\n").replace(/^const (\w+) = (.*);\nreturn \1;$/m, "return $2;");
    return `function ${name}(${declared.join(", ")})${annotate(type)} {\n${text}\n}`;
  }

  /** The fields of the runtime's `Evaluator`. */
  private printEvaluator(name: AnyEntryName, { cost, procedure }: Entry, names: NameScope): string {
    const captured = this.linkage.captured.get(name)!.map((node) => names.find(node));
    const fields = [
      `evaluate: ${name}`,
      this.module.isReadable && !this.options.hasWasm ? [] : `captured: [${captured.join(", ")}]`,
      cost ? `cost: ${names.find(cost)}` : [],
      hasPrint(procedure.body) ? "hasPrint: true" : [],
      procedure.isSharded ? "isSharded: true" : [],
    ];
    return `{ ${fields.flat().join(", ")} }`;
  }

  /** The only setup is the gradient's estimate of its own cost. */
  private printReadableEntries(): string[] {
    const entries = [...this.module.entries];
    const names = this.bindNames;
    const functions = entries.map(
      ([name, { procedure }]) => `/** ${ENTRY_COMMENTS[name]} */\n${this.printProcedure(procedure, name, names)}`,
    );
    const setups = entries.map(([, { setup }]) => new BodyPrinter(this.context, names, setup).print()).join("");
    const fields = entries.map(([name, entry]) => `${name}: () => (${this.printEvaluator(name, entry, names)})`);
    return [
      ...functions,
      `// About how many operations a gradient takes.\n${setups}\nreturn { ${fields.join(", ")} };`,
    ];
  }

  /** Each entry is a function that runs its setup, and returns its `Evaluator`. */
  private printOptimizedEntries(): string[] {
    const fields = Array.from(this.module.entries, ([name, entry]) => {
      const names = new NameScope(this.bindNames);
      const setup = new BodyPrinter(this.context, names, entry.setup).print();
      const procedure = this.printProcedure(entry.procedure, name, names);
      return `${name}() {\n${setup}\n${procedure}\nreturn ${this.printEvaluator(name, entry, names)};\n}`;
    });
    return [`return {\n${fields.join(",\n")}\n};`];
  }
}

export function emitBuildFunction(module: Module, linkage: Linkage, options: PrintOptions = {}): BuildFunction {
  const printer = new ModulePrinter(module, linkage, options);
  return { text: printer.print(), library: printer.library };
}
