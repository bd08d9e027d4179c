// Dispatches to the tools that an installation's scripts start. A tool's module is loaded only when it runs.
import { runToExitCode } from "../exit-code.js";

interface Tool {
  runTool(args: string[]): Promise<boolean | number>;
}

const TOOLS: Readonly<Record<string, () => Promise<Tool>>> = {
  run: () => import("./run-executable.js"),
  make: () => import("./make.js"),
  stanc: () => import("./stanc/main.js"),
  stansummary: () => import("./stansummary/main.js"),
  diagnose: () => import("./diagnose.js"),
};

export const main = ([name, ...args]: string[]): Promise<number> =>
  runToExitCode(async () => (await TOOLS[name]()).runTool(args));
