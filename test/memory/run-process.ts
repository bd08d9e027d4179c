import { spawnSync } from "node:child_process";

export const INDEX_URL = JSON.stringify(new URL("../../dist/index.js", import.meta.url));

/** Runs Node with `args`, with its address space limited to `limitGib` if that is given. */
export function runNode(args: string[], { limitGib, cwd }: { limitGib?: number; cwd?: string } = {}) {
  const prefix = limitGib === undefined ? "" : `ulimit -v ${limitGib * 2 ** 20} && `;
  const options = { cwd, encoding: "utf8", timeout: 100_000 } as const;
  const { status, stdout, stderr } = spawnSync(
    "sh",
    ["-c", `${prefix}exec "$@"`, "sh", process.execPath, ...args],
    options,
  );
  return { status, stdout, stderr };
}

/** Runs `script` as a module in which `stants` is the package, and parses its output as JSON. */
export function runScript(script: string, { limitGib, flags = [] }: { limitGib?: number; flags?: string[] } = {}) {
  const source = `import * as stants from ${INDEX_URL}; ${script}`;
  const { status, stdout, stderr } = runNode([...flags, "--input-type=module", "-e", source], { limitGib });
  if (status !== 0) throw new Error(`The script exited with status ${status}.\n${stderr}`);
  return JSON.parse(stdout);
}
