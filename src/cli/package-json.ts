import { readFileSync } from "node:fs";

/** The package's manifest. The path is relative to the bundle. */
export const readPackageJson = (): { readonly version: string; readonly buildDigest?: string } =>
  JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8"));
