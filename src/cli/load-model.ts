// Compiles the program and binds the data that the command line names.
import { existsSync } from "node:fs";
import type { DataBlock } from "../abi/data-block.js";
import type { CompiledProgram } from "../compiler/compile.js";
import { encodeCategories, type Labels } from "../io/data/categories.js";
import { formatDataChunks } from "../io/data/format.js";
import { mergeData } from "../io/data/merge.js";
import { isLargeInput, parseValues, type ParseDataOptions } from "../io/data/parse.js";
import { readDataBytes } from "../platform/node/read-data.js";
import { completeData } from "../runtime/data/complete.js";
import type { Model, Values } from "../runtime/model.js";
import { DataError, StantsError } from "../support/errors.js";
import { suggestName } from "../support/suggest-name.js";
import { collectColumnLabels, parseCategory, printLabels } from "./categories.js";
import { UsageError, type Options } from "./options.js";

export type LoadedProgram = Omit<CompiledProgram, "warnings">;

/** A model that `make` has built in an installation. Its source files need not exist any longer. */
export interface BuiltModel {
  /** Such as "bernoulli_model". */
  readonly name: string;
  readonly stancFlags: string;
  /** Whether it was built with STAN_THREADS. */
  readonly hasThreads: boolean;
  loadProgram(): Promise<LoadedProgram>;
}

export interface LoadedModel {
  readonly model: Model;
  readonly sources: ReadonlyMap<string, string>;
  readonly categories: Labels;
  /** The data as CmdStan JSON, for the run directory. */
  formatDataChunks(): Iterable<string>;
}

/** `argument` is a path, or else NAME=VALUE. `packed` applies only to a large file. */
async function readSource(
  argument: string,
  dataBlock: DataBlock,
  { packed, ...options }: ParseDataOptions,
): Promise<Values> {
  const [, name, value] = /^([a-z]\w*)=(.*)$/is.exec(argument) ?? [];
  if (!name || existsSync(argument)) {
    const bytes = readDataBytes(argument);
    return parseValues(bytes, { ...options, source: argument, packed: packed && isLargeInput(bytes) });
  }
  const source = `--data ${argument.slice(0, 40)}`;
  const declaredNames = dataBlock.map((declaration) => declaration.name);
  if (!declaredNames.includes(name)) {
    const suggestion = suggestName(name, declaredNames);
    throw new DataError(`${source}: the data block has no ${name}.${suggestion ? ` Did you mean ${suggestion}?` : ""}`);
  }
  const values = await parseValues(`{"${name}": ${value}}`, { source, format: "json" }).catch((error) => {
    if (!(error instanceof DataError)) throw error;
  });
  if (values && Object.keys(values).length === 1) return values;
  throw new UsageError(`${source}: the value must be JSON, such as 3, 0.5 or [1,2].`);
}

export async function loadData(dataBlock: DataBlock, options: Options): Promise<{ data: Values; categories: Labels }> {
  const { data = [], encoding } = options;
  const categoryGroups = options.categories?.map(parseCategory);
  const sources: Values[] = [];
  const parseOptions = { encoding, categories: categoryGroups, packed: data.length === 1 && !categoryGroups };
  for (const argument of data) sources.push(await readSource(argument, dataBlock, parseOptions));
  try {
    const input = encodeCategories(mergeData(...sources), categoryGroups);
    const categories = collectColumnLabels(input);
    printLabels(categories);
    return { data: completeData(dataBlock, input), categories };
  } catch (error) {
    if (error instanceof DataError && data.length === 0) error.message += "\nGive the data with --data FILE.";
    throw error;
  }
}

/** The compiler is loaded only here, since a built model may not need it. */
async function compileProgram(path: string, options: Options): Promise<LoadedProgram> {
  const [{ compileFile }, { printCompilerWarnings }] = await Promise.all([
    import("../platform/node/compile.js"),
    import("./diagnostics.js"),
  ]);
  const program = await compileFile(path, { includePaths: options["include-path"] });
  // An empty program is valid Stan, but is more likely the result of a failed save.
  if ([...program.sources.values()][0].trim() === "") throw new StantsError(`${path} is empty.`);
  printCompilerWarnings(program.warnings);
  return program;
}

export async function loadModel(
  path: string,
  options: Options,
  seed: number,
  beforePrint?: () => void,
): Promise<LoadedModel> {
  const program = await (options.builtModel?.loadProgram() ?? compileProgram(path, options));
  const { data, categories } = await loadData(program.dataBlock, options);
  const print = (line: string): void => {
    beforePrint?.();
    (options.json ? console.error : console.log)(line);
  };
  return {
    model: program.bind(data, { seed, print }),
    sources: program.sources,
    categories,
    formatDataChunks: () => formatDataChunks(program, data),
  };
}
