import { setFlagsFromString } from "node:v8";
import { checkOrThrow } from "../compiler/compile.js";
import { readText } from "../io/run/files.js";
import { describeDataBlock } from "../lower/data-block.js";
import { addFileReader } from "../platform/node/check.js";
import { writeModule } from "../platform/node/compile.js";
import type { Values } from "../runtime/model.js";
import type { CommandHandler } from "./commands.js";
import { printCompilerWarnings } from "./diagnostics.js";
import { loadData } from "./load-model.js";
import type { Options } from "./options.js";

async function loadDataSet(path: string, options: Options): Promise<Values> {
  const { program } = checkOrThrow(readText(path), addFileReader({ path, includePaths: options["include-path"] }));
  return (await loadData(describeDataBlock(program), options)).data;
}

/**
 * V8 lets its heap reach four times the live size before it collects garbage, and most of a large program's IR soon is
 * garbage. The flag is restored, since V8 rejects bytecode that was cached under other flags.
 */
function runWithLimitedHeapGrowth<T>(action: () => Promise<T>): Promise<T> {
  setFlagsFromString("--heap-growing-percent=150");
  return action().finally(() => setFlagsFromString("--heap-growing-percent=0"));
}

export const runCommand: CommandHandler = async ([path], options) => {
  const dataSets = options.data ? [await loadDataSet(path, options)] : [];
  const { written, warnings } = await runWithLimitedHeapGrowth(() =>
    writeModule(path, options.output, { includePaths: options["include-path"], dataSets }),
  );
  printCompilerWarnings(warnings);
  console.error(`Wrote ${written.join(" and ")}.`);
  return true;
};
