// Time per gradient, against CmdStan's at the same point.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  buildCmdStan,
  getProjectPath,
  captureOutput,
  formatOverall,
  printTable,
  formatRatio,
  writeScratchFile,
} from "./support.js";

export interface Case {
  readonly name: string;
  readonly model: string;
  readonly data: string;
  /** Relative to the largest of the values compared. */
  readonly tolerance: number;
}

interface Timing {
  readonly readySeconds: number;
  readonly nanoseconds: number;
  readonly density: number;
  readonly gradient: number[];
}

/** `timeStants` also checks that the density and gradient agree with CmdStan's. */
function createTimers({ name, model, data, tolerance }: Case, probe: string) {
  const [point] = JSON.parse(captureOutput(probe, ["values", data, "1"])).points;
  const q = writeScratchFile("q.txt", point.q.join(" "));
  const timeStants = (...flags: string[]): Timing => {
    const timing: Timing = JSON.parse(
      captureOutput(process.execPath, [getProjectPath("bench/time-gradient.js"), model, data, q, ...flags]),
    );
    const isClose = (actual: number[], expected: number[]): boolean => {
      const size = expected.reduce((max, x) => Math.max(max, Math.abs(x)), 1);
      return expected.every((x, k) => Math.abs(actual[k] - x) <= tolerance * size);
    };
    if (isClose([timing.density], [point.logDensityPropto]) && isClose(timing.gradient, point.gradient)) return timing;
    throw new Error(`${name}: stants and CmdStan disagree`);
  };
  return {
    timeStants,
    timeCmdStan: (executable = probe): number => Number(captureOutput(executable, ["time", data, q])),
  };
}

export function compareGradients(cases: readonly Case[]): Map<Case, number> {
  const printRow = printTable("Model", "CmdStan, ns", "stants, ns", "Ratio", "Uncompressed", "Ready, s");
  const [ratios, uncompressed, ready] = [[] as number[], [] as number[], new Map<Case, number>()];
  for (const item of cases) {
    const { timeStants, timeCmdStan } = createTimers(item, join(buildCmdStan(item.model), "probe"));
    const [{ nanoseconds, readySeconds }, cmdStanNanoseconds] = [timeStants(), timeCmdStan()];
    ratios.push(cmdStanNanoseconds / nanoseconds);
    uncompressed.push(cmdStanNanoseconds / timeStants("uncompressed").nanoseconds);
    ready.set(item, readySeconds);
    printRow(
      item.name,
      cmdStanNanoseconds,
      nanoseconds,
      formatRatio(ratios.at(-1)!),
      formatRatio(uncompressed.at(-1)!),
      readySeconds.toFixed(2),
    );
  }
  console.log(`\n${cases.length} cases: ${formatOverall(ratios)}. Uncompressed: ${formatOverall(uncompressed)}.`);
  return ready;
}

export function compareWithBest(cases: readonly Case[]): void {
  const printRow = printTable("Model", "Against the default", "Against the best");
  const ratios = cases.map((item) => {
    const { timeStants, timeCmdStan } = createTimers(item, join(buildCmdStan(item.model), "probe"));
    const best = join(buildCmdStan(item.model, ["--O1"], { EXTRA_CXXFLAGS: "-march=native" }), "probe");
    const { nanoseconds } = timeStants();
    const modelRatios = [timeCmdStan() / nanoseconds, timeCmdStan(best) / nanoseconds];
    printRow(item.name, ...modelRatios.map(formatRatio));
    return modelRatios;
  });
  console.log(
    `\nDefault: ${formatOverall(ratios.map((modelRatios) => modelRatios[0]))}. Best: ${formatOverall(ratios.map((modelRatios) => modelRatios[1]))}.`,
  );
}

/** Returns a command that builds a unique copy of `model`, so that the build cache misses. */
export function createColdBuildCommand(model: string): string {
  const copy = writeScratchFile("fresh/model.stan", `${readFileSync(model, "utf8")}\n// ${crypto.randomUUID()}\n`);
  return `NO_PROBE=1 ${getProjectPath("bench/cmdstan/build")} ${copy}`;
}
