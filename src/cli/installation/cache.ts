import { CodeCache, getCacheDirectory } from "../../platform/node/code-cache.js";
import { readPackageJson } from "../package-json.js";

export function openCodeCache(): CodeCache {
  const { buildDigest } = readPackageJson();
  return new CodeCache(buildDigest && getCacheDirectory(), `${buildDigest}`);
}
