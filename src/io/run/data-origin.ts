// The origin of the transformed data of saved draws: whether they are random, and from which seed.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { requireSameSeed, type DataOrigin, type NamedOrigin } from "../../posterior/draws/data-origin.js";
import { DATA_SEED_SETTING } from "../csv-format.js";
import { readManifest, type Manifest, type ModelBinder } from "./manifest.js";
import { getManifestPath } from "./paths.js";

export const getRunOrigin = ({ hasRandomData, settings }: Manifest): DataOrigin => ({
  isRandom: hasRandomData,
  seed: settings.seed,
});

/** As `getRunOrigin`, but binds the run's model if its manifest has no `hasRandomData`. */
export async function resolveRunOrigin(
  directory: string,
  manifest: Manifest,
  bindModel: ModelBinder,
): Promise<DataOrigin> {
  const isRandom = manifest.hasRandomData ?? (await bindModel(directory, manifest)).hasRandomData;
  return { ...getRunOrigin(manifest), isRandom };
}

/** `configuration` is the `name = value` comments of a CSV. */
export function getCsvOrigin(configuration: ReadonlyMap<string, string>): DataOrigin {
  const isRandom = configuration.has(DATA_SEED_SETTING) || undefined;
  const seed = Number(configuration.get(isRandom ? DATA_SEED_SETTING : "seed"));
  return {
    isRandom,
    seed: configuration.get("generator") === "stants" && Number.isSafeInteger(seed) ? seed : undefined,
  };
}

/** As `getCsvOrigin`, but consults the run directory that contains `path`, if there is one. */
export async function resolveCsvOrigin(
  path: string,
  configuration: ReadonlyMap<string, string>,
  bindModel: ModelBinder,
): Promise<DataOrigin> {
  const origin = getCsvOrigin(configuration);
  if (origin.isRandom || origin.seed === undefined || !existsSync(getManifestPath(dirname(path)))) return origin;
  const manifest = readManifest(dirname(path));
  return manifest.settings.seed === origin.seed ? resolveRunOrigin(dirname(path), manifest, bindModel) : origin;
}

/** The origin of pooled chains. Throws if they were fitted to different transformed data. */
export function poolOrigins(origins: readonly NamedOrigin[]): DataOrigin {
  const randomOrigin = origins.find(([, { isRandom }]) => isRandom);
  if (randomOrigin) requireSameSeed(origins, "pooled");
  return (randomOrigin ?? origins.find(([, { seed }]) => seed === undefined) ?? origins[0])[1];
}
