// Function signatures, and their ranking against argument types.
import type { Type, VariableSymbol } from "./typed-tree.js";
import { formatType, getArrayRank, getInnermostType, getPromotionCost } from "./types.js";

export interface FormalParameter {
  readonly type: Type;
  /** Whether the argument must not depend on parameters. */
  readonly dataOnly: boolean;
  /** The parameter's symbol, if it belongs to a user function. */
  readonly symbol?: VariableSymbol;
}

export interface Signature {
  readonly parameters: readonly FormalParameter[];
  readonly returnType: Type | undefined;
}

export const getTypes = (values: readonly { readonly type: Type }[]): Type[] => values.map(({ type }) => type);

export const formatTypeList = (types: readonly Type[]): string => types.map(formatType).join(", ");

export const formatFormalParameter = ({ type, dataOnly }: FormalParameter): string =>
  (dataOnly ? "data " : "") + formatType(type);

export const formatReturnType = (returnType: Type | undefined): string =>
  returnType ? formatType(returnType) : "void";

export const formatSignature = (name: string, { parameters, returnType }: Signature): string =>
  `${name}(${parameters.map(formatFormalParameter).join(", ")}) => ${formatReturnType(returnType)}`;

/** The `candidates` that accept `types` at the minimum promotion cost, in their original order. */
export function findBestSignatures<S extends Signature>(candidates: readonly S[], types: readonly Type[]): S[] {
  let best: S[] = [];
  let minCost = Infinity;
  for (const candidate of candidates) {
    const { parameters } = candidate;
    let cost = parameters.length === types.length ? 0 : Infinity;
    for (let i = 0; i < types.length && cost < Infinity; i++) cost += getPromotionCost(types[i], parameters[i].type);
    if (cost < minCost) [best, minCost] = [[candidate], cost];
    else if (cost === minCost && cost < Infinity) best.push(candidate);
  }
  return best;
}

function computeSignatureDistance({ parameters }: Signature, types: readonly Type[]): number {
  const distances = parameters.slice(0, types.length).map(({ type }, i) => {
    const cost = getPromotionCost(types[i], type);
    if (cost < Infinity) return cost;
    const hasOtherKind = getInnermostType(type).kind !== getInnermostType(types[i]).kind;
    return 10 + Math.abs(getArrayRank(type) - getArrayRank(types[i])) + Number(hasOtherKind);
  });
  return distances.reduce((sum, distance) => sum + distance, 30 * Math.abs(parameters.length - types.length));
}

/** The `candidates` most similar to `types`, for an error message. */
export function findNearestSignatures<S extends Signature>(candidates: readonly S[], types: readonly Type[]): S[] {
  const ranked = candidates.map((candidate) => ({ candidate, distance: computeSignatureDistance(candidate, types) }));
  return ranked
    .sort((a, b) => a.distance - b.distance)
    .slice(0, 4)
    .map(({ candidate }) => candidate);
}
