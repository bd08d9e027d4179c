// What the scripts that make fixtures from CmdStan 2.39 share. No test needs CmdStan.
//
// Each script runs as `npx tsx make.ts BUILD`. `BUILD model.stan` compiles a program with CmdStan and prints a directory,
// whose `probe values data.json N` prints a `ProbeResult` as JSON, for the first N seeded points where the density is finite.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export interface Point {
  q: number[];
  logDensity: number;
  logDensityPropto: number;
  logDensityNoJacobian: number;
  gradient: number[];
  /** At the first point only. */
  outputs: number[];
}

export interface ProbeResult {
  columns: string[];
  points: Point[];
}

const scratchDirectory = mkdtempSync(join(tmpdir(), "stants-fixtures-"));
process.on("exit", () => rmSync(scratchDirectory, { recursive: true }));

const runCommand = (command: string, ...args: string[]) => execFileSync(command, args, { encoding: "utf8" }).trim();

function writeScratchFile(name: string, text: string) {
  writeFileSync(join(scratchDirectory, name), text);
  return join(scratchDirectory, name);
}

export function buildProbe(source: string): (data: object, count?: number) => ProbeResult {
  const probe = join(runCommand(process.argv[2], writeScratchFile("model.stan", source)), "probe");
  return (data, count = 1) =>
    JSON.parse(runCommand(probe, "values", writeScratchFile("data.json", JSON.stringify(data)), String(count)));
}

export const roundValues = (x: number) => Number(Number(x).toPrecision(13));

/** JSON with a line for each entry, so that a change to one case is a change to one line. */
export function formatByLine(entries: [string, unknown][]) {
  return `{\n${entries.map(([key, value]) => `${JSON.stringify(key)}:${JSON.stringify(value)}`).join(",\n")}\n}`;
}

/** Writes NAME.json for each NAME.stan beside a script, with the data there. Delete a file to have it made again. */
export function writeReferences(script: string, names: string[], pointCount: number, data = "data.json") {
  const readFixture = (name: string) => readFileSync(new URL(name, script), "utf8");
  for (const name of names) {
    const path = new URL(`${name}.json`, script);
    if (existsSync(path)) continue;
    const result = buildProbe(readFixture(`${name}.stan`))(JSON.parse(readFixture(data)), pointCount);
    writeFileSync(path, `${JSON.stringify(result)}\n`);
  }
}
