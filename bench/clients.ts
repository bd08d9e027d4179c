// brms from formula to summary(), with CmdStan and with stants behind cmdstanr.
import { appendFileSync, cpSync, mkdtempSync } from "node:fs";
import { basename, join } from "node:path";
import {
  captureOutput,
  computeMedian,
  formatRatio,
  getProjectPath,
  getScratchPath,
  printTable,
  writeScratchFile,
} from "./support.js";

const MODEL_NAMES = ["sleepstudy", "epilepsy"];
const CORE_COUNTS = [1, 2];
const REPEAT_COUNT = 3;
/** In posterior standard deviations: 5 standard errors of the difference of two means, each with an ESS of 550. */
const MEAN_TOLERANCE = 0.3;

interface Call {
  readonly seconds: number;
  /** The CPU time of the R process itself. */
  readonly rSeconds: number;
  readonly means: readonly number[];
  readonly sds: readonly number[];
  readonly minEss: number;
}

interface Session {
  /** Starting R and loading its packages. */
  readonly loadSeconds: number;
  readonly calls: readonly Call[];
}

/** conda's CmdStan has its precompiled header disabled, so this copies it and restores CmdStan's default. */
function installCmdStan(prefix: string): string {
  const directory = getScratchPath("cmdstan");
  cpSync(join(prefix, "bin/cmdstan"), directory, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
  const compiler = join(prefix, "bin/x86_64-conda-linux-gnu-c++");
  appendFileSync(join(directory, "make/local"), `\nPRECOMPILED_HEADERS=true\nCXX=${compiler}\nCXX_TYPE=gcc\n`);
  return directory;
}

function installStants(): string {
  const directory = getScratchPath("stants");
  captureOutput(process.execPath, [getProjectPath("dist/cli.js"), "install-cmdstan", directory]);
  return directory;
}

/** Selects the installation, with an empty cache of generated code. */
const createEnvironment = (directory: string): object => ({
  CMDSTAN: directory,
  XDG_CACHE_HOME: mkdtempSync(getScratchPath("cache-")),
});

/** The first model of an installation also creates CmdStan's precompiled header, or Node's bytecode cache. */
function runFirstModel(directory: string): void {
  const executable = `${directory}-first`;
  writeScratchFile(`${basename(executable)}.stan`, "parameters { real x; } model { target += -x * x; }");
  captureOutput("make", ["-C", directory, executable], createEnvironment(directory));
  captureOutput(executable, ["sample", "output", `file=${executable}.csv`], createEnvironment(directory));
}

function checkAgreement(modelName: string, theirs: Call, ours: Call): void {
  if (!theirs.means.every((mean, index) => Math.abs(mean - ours.means[index]) < MEAN_TOLERANCE * theirs.sds[index]))
    throw new Error(`${modelName}: the means are ${theirs.means} with CmdStan, but ${ours.means} with stants.`);
}

const getMedian = (calls: readonly Call[], field: "seconds" | "rSeconds" | "minEss"): number =>
  computeMedian(calls.map((call) => call[field]));

const CALL_SELECTORS: Readonly<Record<string, (session: Session) => readonly Call[]>> = {
  "With the build": ({ calls }) => calls.slice(0, 1),
  "Already built": ({ calls }) => calls.slice(1),
  "With the build and R's start-up": ({ loadSeconds, calls: [first] }) => [
    { ...first, seconds: first.seconds + loadSeconds, rSeconds: first.rSeconds + loadSeconds },
  ],
};

export function compareClients(): void {
  const prefix = captureOutput(getProjectPath("test/clients/create-environment"), []);
  const installations = [installCmdStan(prefix), installStants()];
  installations.forEach(runFirstModel);
  const printRow = printTable("Model", "Cores", "Call", "CmdStan, s", "stants, s", "Ratio", "Of which R, s", "ESS");
  for (const modelName of MODEL_NAMES)
    for (const coreCount of CORE_COUNTS) {
      const args = [getProjectPath("bench/clients.R"), modelName, String(coreCount), String(REPEAT_COUNT)];
      const sessions = installations.map((directory): Session =>
        JSON.parse(captureOutput(join(prefix, "bin/Rscript"), args, createEnvironment(directory))),
      );
      checkAgreement(modelName, sessions[0].calls[0], sessions[1].calls[0]);
      for (const [label, selectCalls] of Object.entries(CALL_SELECTORS)) {
        const [theirs, ours] = sessions.map(selectCalls);
        const [theirSeconds, ourSeconds] = [getMedian(theirs, "seconds"), getMedian(ours, "seconds")];
        const [timeRatio, essRatio] = [
          theirSeconds / ourSeconds,
          getMedian(ours, "minEss") / getMedian(theirs, "minEss"),
        ].map(formatRatio);
        printRow(
          modelName,
          coreCount,
          label,
          theirSeconds,
          ourSeconds,
          timeRatio,
          getMedian(ours, "rSeconds"),
          essRatio,
        );
      }
    }
}
