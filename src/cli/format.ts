import { formatSource, type FormatOptions } from "../format/index.js";
import { addFileReader, check } from "../platform/node/check.js";
import { findStanFiles, readStrictUtf8, replaceText } from "../platform/node/source-files.js";
import { StantsError } from "../support/errors.js";
import { formatCount } from "../support/format-text.js";
import type { CommandHandler } from "./commands.js";
import { printDiagnostics } from "./diagnostics.js";
import { UsageError, type Options } from "./options.js";

const RENAME_FIX = "Add --rename-all to rename it, and then rename it in your data and scripts too.";

/** Prints the deprecated syntax that remains in `text`, or the reason why it could not be checked. */
function reportDeprecatedSyntax(text: string, settings: FormatOptions): void {
  const diagnostics = check(text, settings);
  const error = diagnostics.find(({ severity }) => severity === "error");
  // The formatter has parsed the text, so a syntax error means only that it is a fragment for #include.
  if (error && error.code !== "syntax")
    console.error(`${settings.path} has errors, so old functions and names in it are left. See "stants check".`);
  if (error) return;
  const deprecations = diagnostics.filter(({ code }) => code.startsWith("old-"));
  const suggestsRename = (code: string): boolean => code === "old-keyword-name" && !settings.renameAll;
  printDiagnostics(
    deprecations.map((warning) => (suggestsRename(warning.code) ? { ...warning, fix: RENAME_FIX } : warning)),
  );
}

/** Resolves to true if formatting changes the file's text. */
async function formatFile(path: string, options: Options): Promise<boolean> {
  const width = Number(options.width ?? 80);
  const settings = addFileReader({
    path,
    width,
    includePaths: options["include-path"],
    renameAll: options["rename-all"],
  });
  const originalText = readStrictUtf8(path);
  const formattedText = await formatSource(originalText, settings);
  if (options.print) process.stdout.write(formattedText);
  else if (formattedText !== originalText) {
    if (!options.check) replaceText(path, originalText, formattedText);
    console.log(path);
  }
  if (!options.check) reportDeprecatedSyntax(formattedText, settings);
  return formattedText !== originalText;
}

export const runCommand: CommandHandler = async (operands, options) => {
  if (options.width && !/^[1-9]\d{0,5}$/.test(options.width))
    throw new UsageError(`--width takes a number of columns, but is given "${options.width}".`);
  if (options.check && options.print) throw new UsageError("Give either --check or --print.");
  const paths = [...new Set(operands.flatMap(findStanFiles))];
  if (paths.length === 0) throw new StantsError(`There are no .stan files in ${operands.join(" or ")}.`);
  if (options.print && paths.length > 1) throw new UsageError("--print takes one file.");

  let [changedCount, failedCount] = [0, 0];
  for (const path of paths) {
    try {
      if (await formatFile(path, options)) changedCount++;
    } catch (error) {
      if (!(error instanceof StantsError)) throw error;
      console.error(`${error.message}\n`);
      failedCount++;
    }
  }
  const outcome = `${changedCount} of ${formatCount(paths.length, "file")} ${options.check ? "would change" : "changed"}`;
  if (!options.print) console.error(`${outcome}${failedCount > 0 ? `; ${failedCount} could not be formatted` : ""}.`);
  return failedCount === 0 && !(options.check && changedCount > 0);
};
