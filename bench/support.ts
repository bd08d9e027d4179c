// Running CmdStan and stants as processes, and printing what they took.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const getProjectPath = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

const scratchDirectory = mkdtempSync(join(tmpdir(), "stants-bench-"));
process.on("exit", () => rmSync(scratchDirectory, { recursive: true }));

export const getScratchPath = (name: string): string => join(scratchDirectory, name);

export function writeScratchFile(name: string, content: string | object): string {
  mkdirSync(dirname(getScratchPath(name)), { recursive: true });
  writeFileSync(getScratchPath(name), typeof content === "string" ? content : JSON.stringify(content));
  return getScratchPath(name);
}

export const captureOutput = (command: string, args: string[], env = {}): string =>
  execFileSync(command, args, { encoding: "utf8", maxBuffer: 2 ** 29, env: { ...process.env, ...env } }).trim();

/** Returns the directory of CmdStan's executables for the program. */
export const buildCmdStan = (model: string, stancFlags: string[] = [], env = {}): string =>
  captureOutput(getProjectPath("bench/cmdstan/build"), [model, ...stancFlags], env);

export interface Usage {
  readonly seconds: number;
  readonly megabytes: number;
  readonly stdout: string;
}

/** Wall time and peak memory of a shell command. It needs GNU time. */
export function measureProcess(command: string): Usage {
  const start = performance.now();
  const args = ["-f", "%M", "-o", getScratchPath("memory"), "bash", "-c", command];
  const { status, stdout, stderr } = spawnSync("time", args, {
    cwd: scratchDirectory,
    encoding: "utf8",
    maxBuffer: 2 ** 29,
  });
  const seconds = (performance.now() - start) / 1000;
  if (status !== 0) throw new Error(`${command}\n${stderr}`);
  return { seconds, megabytes: Number(readFileSync(getScratchPath("memory"), "utf8")) / 1024, stdout };
}

export const computeMedian = (values: readonly number[]): number =>
  values.toSorted((a, b) => a - b)[values.length >> 1];

export function measureMedian(command: () => string, times = 3): Usage {
  const runs = Array.from({ length: times }, () => measureProcess(command()));
  return runs.toSorted((a, b) => a.seconds - b.seconds)[times >> 1];
}

export const STANTS = `${process.execPath} ${getProjectPath("dist/cli.js")}`;

export const formatRounded = (value: number): string => Number(value.toPrecision(3)).toLocaleString("en");
export const formatRatio = (ratio: number): string =>
  `${ratio < 10 ? ratio.toFixed(1) : formatRounded(Math.round(ratio))}×`;

export const computeGeometricMean = (ratios: readonly number[]): number =>
  Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);

export function formatOverall(ratios: readonly number[]): string {
  return `geometric mean ${computeGeometricMean(ratios).toFixed(1)}×, median ${computeMedian(ratios).toFixed(1)}×, worst ${formatRatio(Math.min(...ratios))}`;
}

/** Starts a Markdown table, and returns a function that prints a row of it. */
export function printTable(...headings: string[]): (...cells: (string | number)[]) => void {
  const printRow = (...cells: (string | number)[]): void =>
    console.log(`| ${cells.map((cell) => (typeof cell === "number" ? formatRounded(cell) : cell)).join(" | ")} |`);
  printRow(...headings);
  printRow(...headings.map((_, k) => (k === 0 ? "---" : "--:")));
  return printRow;
}
