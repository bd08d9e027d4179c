// bin/stanc: checks, describes or formats a program. Its exit codes and its use of the streams are stanc's.
import { existsSync, writeFileSync } from "node:fs";
import { readText, runFileAction } from "../../../io/run/files.js";
import { readStrictUtf8 } from "../../../platform/node/source-files.js";
import { CMDSTAN_VERSION } from "../../cmdstan-version.js";
import { UsageError } from "../../options.js";
import { readPackageJson } from "../../package-json.js";
import { checkProgram } from "./check.js";
import { printStancMessages, withStancErrors } from "./messages.js";
import { getProgramLabel, parseStancArguments, STANC_HELP, type StancOptions } from "./options.js";

const USAGE_EXIT_CODE = 124;

/** Without a marked function, cmdstanr's expose_functions() would report that the program has none. */
const CPP_PLACEHOLDER = `#error "This model was checked by stants, which generates no C++."
// [[stan::function]]
double unavailable(std::ostream* pstream__ = nullptr) {
  return 0;
}
`;

const writeOutput = (path: string, text: string): void =>
  runFileAction(`write ${path}`, () => writeFileSync(path, text));

async function processProgram(options: StancOptions): Promise<void> {
  const { paths, output } = options;
  const path = paths[0] === "-" ? "/dev/stdin" : paths[0];
  if (!existsSync(path)) throw new UsageError(`stanc: there is no file ${path}.`);
  const shouldFormat = !options.info && (options["auto-format"] || options["print-canonical"]);
  // Clients replace the file by the formatted text, so no byte may be lost in decoding.
  const source = shouldFormat ? readStrictUtf8(path).replace(/^\ufeff/, "") : readText(path);
  const programText = path.endsWith(".stanfunctions") ? `functions {${source}\n}` : source;
  const { includes, warnings, info } = await checkProgram(programText, options);
  if (options.info) return console.log(JSON.stringify(info, undefined, 2));
  if (shouldFormat) {
    const sources = new Map([[getProgramLabel(options), source], ...includes]);
    const text = await (await import("./format.js")).formatProgram(source, sources, options);
    return output ? writeOutput(output, text) : void process.stdout.write(text);
  }
  printStancMessages(warnings);
  if (output) writeOutput(output, CPP_PLACEHOLDER);
}

export async function runTool(args: string[]): Promise<boolean | number> {
  try {
    const options = parseStancArguments(args);
    if (options.help) console.log(STANC_HELP);
    else if (options.version) console.log(`stanc3 v${CMDSTAN_VERSION} (stants ${readPackageJson().version})`);
    else if (options.paths.length !== 1) throw new UsageError("stanc: give exactly one MODEL_FILE.");
    else return await withStancErrors(() => processProgram(options));
    return true;
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    console.error(`${error.message}\nSee "stanc --help".`);
    return USAGE_EXIT_CODE;
  }
}
