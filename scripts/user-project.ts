// A user's project directory with the built package installed, whose pages are bundled as a user's bundler would.
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { build, type BuildOptions } from "esbuild";
import type * as Stants from "../src/entry/index.js";

export const builtPackage: typeof Stants = await import(new URL("../dist/index.js", import.meta.url).href);

/** A bundle is all that its page fetches: the workers fetch nothing. */
export const measureGzippedSize = (bundle: string): number => gzipSync(bundle).length;

export class UserProject {
  constructor(readonly directory: string) {
    mkdirSync(join(directory, "node_modules"), { recursive: true });
    symlinkSync(resolve("."), join(directory, "node_modules/stants"), "junction");
  }

  /** Writes model.ts, as `stants compile` does. */
  async compile(source: string): Promise<void> {
    writeFileSync(join(this.directory, "model.stan"), source);
    await builtPackage.writeModule(join(this.directory, "model.stan"));
  }

  async bundle(contents: string, options: BuildOptions = {}): Promise<string> {
    const { outputFiles } = await build({
      stdin: { contents, resolveDir: this.directory },
      ...{ bundle: true, minify: true, format: "esm", preserveSymlinks: true, logLevel: "error" },
      ...options,
      write: false,
    });
    return outputFiles[0].text;
  }

  /** A script that leaves the full package in the global `stants`. */
  bundleFullPackage(): Promise<string> {
    return this.bundle(`import * as stants from "stants"; self.stants = stants;`);
  }

  /** A script that samples the program, compiled ahead, and prints its summary. */
  async bundlePrecompiled(source: string): Promise<string> {
    await this.compile(source);
    return this.bundle(`import { sample } from "stants/runtime"; import program from "./model.ts";
      console.log(String((await sample(program.bind(self.data))).summary()));`);
  }
}
