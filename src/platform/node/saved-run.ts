// What reading a saved run needs the compiler for. The compiler is loaded only then.
import { join } from "node:path";
import { parseData } from "../../io/data/parse.js";
import { readText } from "../../io/run/files.js";
import { computeDigest, type Manifest } from "../../io/run/manifest.js";
import { getDataPath } from "../../io/run/paths.js";
import { readSavedFit, type ReadFitOptions } from "../../io/run/reader.js";
import type { Fit } from "../../posterior/fit.js";
import { bindReplacement } from "../../posterior/miscompilation.js";
import type { BindOptions, Model } from "../../runtime/model.js";
import { StantsError } from "../../support/errors.js";

/** Binds the program in `directory` to its data. By default `print` is silent: the run has shown that output. */
export async function rebindModel(
  directory: string,
  { program, data, settings, mismatch }: Manifest,
  print: BindOptions["print"] = () => {},
): Promise<Model> {
  const { compileFile } = await import("./compile.js");
  const includePaths = program.includePaths.map((path) => join(directory, path));
  const compiled = await compileFile(join(directory, program.main), { includePaths });
  const dataText = readText(getDataPath(directory));
  if (computeDigest(compiled.sources.values()) !== program.digest || computeDigest([dataText]) !== data.digest)
    throw new StantsError(
      `The program or data in ${directory} has changed since the run, and this command needs to run the original.`,
    );
  const model = compiled.bind(await parseData(dataText, { source: getDataPath(directory), packed: true }), {
    seed: settings.seed,
    print,
  });
  return mismatch === undefined ? model : bindReplacement(model, mismatch);
}

/** Reads a run directory, several runs of one program and its data, or one CSV file for each chain. */
export const readFit = (paths: string | readonly string[], options: ReadFitOptions = {}): Promise<Fit> =>
  readSavedFit([paths].flat(), options, rebindModel);
