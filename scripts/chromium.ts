// Starts the machine's own Chromium, for tests and benchmarks.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, type Browser } from "playwright-core";

export function launchChromium(): Promise<Browser> {
  const { CHROMIUM, PATH = "" } = process.env;
  const candidatePaths = PATH.split(delimiter).map((directory) => join(directory, "chromium"));
  const executablePath = CHROMIUM ?? candidatePaths.find(existsSync);
  if (!executablePath) throw new Error("There is no chromium on the PATH. Install it, or set CHROMIUM to its file.");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
