import { PATHFINDER_OPTIONS, type PathfinderProgress } from "../../../inference/pathfinder/options.js";
import { pathfinder } from "../../../inference/pathfinder/pathfinder.js";
import { formatGeneral } from "../../../io/number-format.js";
import type { CsvContents, ResultCsv } from "../../../io/run/result-csv.js";
import { formatPathChunks } from "../../algorithms/diagnostic-json.js";
import { createPathfinderCsv } from "../../algorithms/result-csvs.js";
import { reportApproximation } from "../approximation-report.js";
import { IterationTable, OPTIMIZER_COLUMNS } from "../iteration-table.js";
import type { MethodHandler, MethodRun } from "../method-run.js";
import { reportProfiles } from "../profile-file.js";

function createProgressLogger(run: MethodRun): (progress: PathfinderProgress) => void {
  const table = new IterationTable<PathfinderProgress>(run, [
    ...OPTIMIZER_COLUMNS,
    ["ELBO", ({ elbo }) => formatGeneral(elbo)],
    ["Best ELBO", ({ bestElbo }) => formatGeneral(bestElbo)],
  ]);
  return (progress) => {
    const { path, iteration, lp, isFinal, bestIteration, bestElbo } = progress;
    const logLine = (text: string): void => run.log(`Path [${path}] :${text}`);
    if (isFinal) {
      table.end();
      logLine(bestIteration > 0 ? `Best Iter: [${bestIteration}] ELBO (${bestElbo.toFixed(6)})` : "No approximation");
    } else if (iteration === 0) logLine(`Initial log joint density = ${lp.toFixed(6)}`);
    else table.addRow(progress);
  };
}

/** Each path's files. A single path's CSV is the output itself. */
function listPathFiles(run: MethodRun, count: number): { csvPaths: string[]; jsonPaths: string[] } {
  const diagnosticName = run.globalArgs.getText("output diagnostic_file");
  if (!diagnosticName && !run.args.getBoolean("save_single_paths")) return { csvPaths: [], jsonPaths: [] };
  const naming = { count, tag: count > 1 ? "_path" : "" };
  return {
    csvPaths: count > 1 ? run.listOutputPaths(naming) : [],
    jsonPaths: run.listPaths(diagnosticName || run.globalArgs.getText("output file"), {
      ...naming,
      extension: ".json",
    }),
  };
}

/** brms 2.23 fails to read a CSV that has `path__`. */
const BRMS_HEADER_PATTERN = /^\s*\/\/ generated with brms\b/;

function omitColumn({ columns, forEachRow }: ResultCsv, name: string): CsvContents {
  const omittedIndex = columns.indexOf(name);
  return {
    columns: columns.toSpliced(omittedIndex, 1),
    forEachRow: (visit) =>
      forEachRow((row) =>
        visit(
          row
            .slice()
            .copyWithin(omittedIndex, omittedIndex + 1)
            .subarray(0, -1),
        ),
      ),
  };
}

export const runMethod: MethodHandler = async (run) => {
  const options = run.args.readOptions(PATHFINDER_OPTIONS);
  const pathCount = run.args.getNumber("num_paths");
  const init = await run.readInit(pathCount);
  const [output] = run.listOutputPaths();
  const { csvPaths, jsonPaths } = listPathFiles(run, pathCount);
  run.files.reserve([output, ...csvPaths, ...jsonPaths]);
  const { model, sources } = await run.loadProgram();
  const startTime = performance.now();
  const fit = await pathfinder(model, {
    ...options,
    ...init,
    seed: run.seed,
    pathId: run.id,
    saveSinglePaths: jsonPaths.length > 0,
    onProgress: run.refresh > 0 ? createProgressLogger(run) : undefined,
  });

  const seconds = ((performance.now() - startTime) / 1000).toFixed(6);
  const trailer = ["", `Elapsed Time: ${seconds} seconds (Pathfinder)`, `              ${seconds} seconds (Total)`, ""];
  const csv = createPathfinderCsv(fit);
  const isForBrms = !run.isDirect && BRMS_HEADER_PATTERN.test([...sources.values()][0]);
  run.writeCsv(output, { ...(isForBrms ? omitColumn(csv, "path__") : csv), trailer });
  fit.paths.forEach((path, index) => {
    const contents = path.fit ? createPathfinderCsv(path.fit) : { columns: fit.columns };
    if (csvPaths.length > 0) run.writeCsv(csvPaths[index], { ...contents, trailer });
    run.files.writeChunks(jsonPaths[index], formatPathChunks(path));
  });
  reportApproximation(run, fit, PATHFINDER_OPTIONS);
  reportProfiles(run, fit.profiles);
  return true;
};
