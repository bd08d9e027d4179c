// The licences of the packages that a build has bundled.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Metafile } from "esbuild";

function readLicenseNotice(directory: string): string {
  const { name, version } = JSON.parse(readFileSync(join(directory, "package.json"), "utf8"));
  const files = readdirSync(directory).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  if (files.length === 0) throw new Error(`${name} is bundled, but has no licence file.`);
  return [
    `==== ${name} ${version} ====`,
    ...files.map((file) => readFileSync(join(directory, file), "utf8").trim()),
  ].join("\n\n");
}

export function writeLicenses(directory: string, metafiles: readonly Metafile[]): void {
  const inputs = metafiles.flatMap(({ outputs }) =>
    Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs)),
  );
  const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  // The sampler's WebAssembly includes part of AssemblyScript's standard library.
  packages.add("node_modules/assemblyscript");
  writeFileSync(
    join(directory, "THIRD-PARTY-LICENSES.txt"),
    `${[...packages].sort().map(readLicenseNotice).join("\n\n")}\n`,
  );
}
