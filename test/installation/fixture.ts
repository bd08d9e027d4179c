// An installation in a scratch directory, and functions that use it as CmdStan's clients do.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { beforeAll, expect } from "vitest";
import { CLI } from "../cli/command.js";
import { createScratchDirectory } from "../scratch.js";

export const NORMAL = "data { int N; vector[N] y; } parameters { real mu; } model { y ~ normal(mu, 1); }";

export function createInstallationFixture(name = "cmdstan") {
  const { directory, write } = createScratchDirectory();
  const installation = join(directory, name);
  const cacheHome = join(directory, "cache");
  const environment = { PATH: process.env.PATH, HOME: directory, XDG_CACHE_HOME: cacheHome, CXX: "false" };
  const runProgram = (command: string, args: string[] = [], env = {}, cwd = directory) => {
    const { status, stdout, stderr, error } = spawnSync(command, args, {
      cwd,
      env: { ...environment, ...env },
      encoding: "utf8",
    });
    if (error) throw error;
    expect(stderr).not.toMatch(/^\s+at /m);
    return { code: status, stdout, stderr };
  };
  const runInstall = (...args: string[]) => runProgram(process.execPath, [CLI, "install-cmdstan", ...args]);
  const runMake = (...args: string[]) => runProgram("make", args, {}, installation);
  const runTool = (tool: string, ...args: string[]) => runProgram(join(installation, "bin", tool), args);
  /** Returns the path of the executable. */
  const buildModel = (stem: string, source: string, ...args: string[]) => {
    const path = write(`${stem}.stan`, source).slice(0, -".stan".length);
    const { code, stderr } = runMake(path, ...args);
    expect(code, stderr).toBe(0);
    return path;
  };
  beforeAll(() => expect(runInstall(installation)).toMatchObject({ code: 0, stderr: "" }));
  return {
    directory,
    installation,
    cacheHome,
    environment,
    write,
    runProgram,
    runInstall,
    runMake,
    runTool,
    buildModel,
  };
}
