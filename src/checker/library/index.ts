// The names and signatures of Stan's library functions. Signature patterns are expanded lazily.
import { formatTypeList, getTypes, type Signature } from "../signature.js";
import { CONTAINER_SIGNATURES } from "./container-functions.js";
import { DISTRIBUTION_SIGNATURES } from "./distributions.js";
import { HIGHER_ORDER_SIGNATURES, LAPLACE_SIGNATURES } from "./higher-order.js";
import { expandPattern } from "./notation.js";
import { SCALAR_SIGNATURES } from "./scalar-functions.js";

const patternsByName = new Map<string, string[]>();
for (const [names, ...patterns] of [...SCALAR_SIGNATURES, ...CONTAINER_SIGNATURES, ...DISTRIBUTION_SIGNATURES])
  for (const name of names.trim().split(/\s+/))
    patternsByName.set(name, [...(patternsByName.get(name) ?? []), ...patterns]);

/** Whether library function `name` takes a callback. Such a function has no entry in `patternsByName`. */
export const isHigherOrderFunction = (name: string): boolean =>
  HIGHER_ORDER_SIGNATURES.has(name) || LAPLACE_SIGNATURES.has(name);

export const isLibraryName = (name: string): boolean => patternsByName.has(name) || isHigherOrderFunction(name);

export const getLibraryNames = (): string[] =>
  [...patternsByName.keys(), ...HIGHER_ORDER_SIGNATURES.keys(), ...LAPLACE_SIGNATURES.keys()].sort();

/** The signature patterns of `name`, in the notation of notation.ts. */
export const getLibraryPatterns = (name: string): readonly string[] => patternsByName.get(name) ?? [];

/**
 * The concrete signatures of `name`, with arrays of arbitrary rank expanded up to `maxRank`. Signatures that differ
 * only by promoting ints to reals are omitted.
 */
export function getLibrarySignatures(name: string, maxRank = 1): readonly Signature[] {
  const byArguments = new Map<string, Signature>();
  for (const signature of getLibraryPatterns(name).flatMap((pattern) => expandPattern(pattern, maxRank))) {
    const args = formatTypeList(getTypes(signature.parameters));
    if (!byArguments.has(args)) byArguments.set(args, signature);
  }
  return [...byArguments.values()];
}
