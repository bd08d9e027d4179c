import { extname } from "node:path";
import { PATHFINDER_OPTIONS } from "../../inference/pathfinder/options.js";
import { pathfinder } from "../../inference/pathfinder/pathfinder.js";
import { writeNewFile } from "../../io/run/new-file.js";
import { requireNewFiles, writeResult } from "../../io/run/result-csv.js";
import { applyDefaults } from "../../support/options.js";
import type { CommandHandler } from "../commands.js";
import { prepareAlgorithm, reportApproximation } from "./common.js";
import { formatPathChunks } from "./diagnostic-json.js";
import { createPathfinderCsv } from "./result-csvs.js";

function getPathFiles(output: string, id: number): [csv: string, json: string] {
  const stem = `${output.slice(0, output.length - extname(output).length)}_path_${id}`;
  return [`${stem}.csv`, `${stem}.json`];
}

export const runCommand: CommandHandler = async ([path], options) => {
  const { model, input } = await prepareAlgorithm(path, options, PATHFINDER_OPTIONS);
  const { saveSinglePaths, pathId, numPaths } = applyDefaults(PATHFINDER_OPTIONS, input);
  if (saveSinglePaths && options.output)
    for (let id = pathId; id < pathId + numPaths; id++)
      for (const file of getPathFiles(options.output, id)) requireNewFiles(file);

  const fit = await pathfinder(model, input);
  const output = reportApproximation(path, options, model, fit, createPathfinderCsv(fit));
  for (const singlePath of fit.paths) {
    const [csvPath, jsonPath] = getPathFiles(output, singlePath.id);
    if (singlePath.fit) writeResult(path, [createPathfinderCsv(singlePath.fit)], csvPath, model);
    writeNewFile(jsonPath, formatPathChunks(singlePath));
  }
  return true;
};
