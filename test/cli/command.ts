// Runs the bundled command in a scratch directory.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, vi } from "vitest";
import { createScratchDirectory } from "../scratch.js";

export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

export const NORMAL = `
data { int N; vector[N] y; }
parameters { real mu; }
model { y ~ normal(mu, 1); }
generated quantities {
  vector[N] log_lik;
  real y_new = normal_rng(mu, 1);
  for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | mu, 1);
}`;
/** With NORMAL, mu's posterior is normal(2, 0.5). */
export const Y = [0.5, 1.5, 2.5, 3.5];

export function createCommandFixture() {
  const { directory, write } = createScratchDirectory();
  write("normal.stan", NORMAL);
  write("y.json", JSON.stringify({ N: Y.length, y: Y }));
  const runStants = (line: string) =>
    new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
      const args = [CLI, ...line.split(" ").filter(Boolean)];
      execFile(process.execPath, args, { cwd: directory, maxBuffer: 1e8 }, (error, stdout, stderr) =>
        resolve({ code: Number(error?.code ?? 0), stdout, stderr }),
      );
    });
  const runJson = async (line: string) => {
    const { code, stdout, stderr } = await runStants(`${line} --json`);
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  };
  /** Runs the command until `file` exists, then calls `beforeKill`, and kills the command. */
  const runAndKill = async (line: string, file: string, beforeKill = async () => {}) => {
    const child = spawn(process.execPath, [CLI, ...line.split(" ")], { cwd: directory, stdio: "ignore" });
    const exit = once(child, "exit");
    try {
      await vi.waitFor(() => expect(existsSync(join(directory, file))).toBe(true), { timeout: 60_000, interval: 10 });
      await beforeKill();
    } finally {
      child.kill("SIGKILL");
      await exit;
    }
  };
  /** Expects this exit code and message, and no stack trace. */
  const expectFailure = async (line: string, code: number, message: string | RegExp) => {
    const result = await runStants(line);
    expect(result.stderr).toMatch(message);
    expect(result.stderr).not.toMatch(/^\s+at /m);
    expect(result.code).toBe(code);
  };
  return { directory, write, runStants, runJson, runAndKill, expectFailure };
}
