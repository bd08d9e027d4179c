// Infers omitted sizes from the containers in the input.
import type { DataBlock, DataType, Term } from "../../abi/data-block.js";
import { getOwnProperty, isList, getLabels, getValueOrigin, inferShape } from "./input-values.js";
import { solveForVariable } from "./terms.js";

/**
 * By the name of a size: each value that a container requires of it, with the first variable that requires that value.
 */
export type SizeCandidates = Map<string, Map<number, string>>;

/**
 * Returns the sizes of `value`, or none if its rank differs from the declared one in a way that leaves them ambiguous.
 */
function getUnambiguousSizes(value: unknown, { sizes, element }: DataType): readonly number[] {
  const shape = inferShape(value);
  const rank = sizes.length + Number(element === "complex");
  if (shape.length === rank || (shape.length < rank && shape.at(-1) === 0 && shape.length > 1)) return shape;
  // One number is a container of one, and one column of a table is a matrix of one column. But a flat list could be a
  // matrix of any shape, and `[]` could be empty along any dimension.
  if (shape.length === 0 && rank === 1) return [1];
  return shape.length === 1 && rank === 2 && getValueOrigin(value)?.locate ? [shape[0], 1] : [];
}

export function collectSizeCandidates(block: DataBlock, values: ReadonlyMap<string, unknown>): SizeCandidates {
  const candidates: SizeCandidates = new Map();
  const addCandidate = (variable: string, term: Term, value: number): void => {
    const [name, size] = solveForVariable(term, value) ?? [];
    if (name === undefined || size === undefined) return;
    const sizes = candidates.get(name) ?? new Map<number, string>();
    candidates.set(name, sizes.set(size, sizes.get(size) ?? variable));
  };
  const visit = (variable: string, value: unknown, type: DataType): void => {
    if (value === undefined || value === null || typeof value === "string") return;
    const lengths = getUnambiguousSizes(value, type);
    type.sizes.slice(0, lengths.length).forEach((term, axis) => addCandidate(variable, term, lengths[axis]));
    // The labels give the number of categories, which the maximum of a column does not.
    const labels = getLabels(value);
    if (labels && typeof type.upper === "string") addCandidate(variable, type.upper, labels.length);
    if (typeof type.element === "string") return;
    const first = type.sizes.reduce((list: unknown) => (isList(list) ? list[0] : list), value);
    type.element.forEach((elementType, k) => visit(variable, getOwnProperty(first, String(k + 1)), elementType));
  };
  for (const declaration of block) visit(declaration.name, values.get(declaration.name), declaration);
  return candidates;
}

/** The names of the sizes that the data may omit. */
export function getInferableNames(block: DataBlock): Set<string> {
  const getSolvableNames = ({ sizes, element }: DataType): string[] => [
    ...sizes.flatMap((term) => solveForVariable(term, 0)?.[0] ?? []),
    ...(typeof element === "string" ? [] : element.flatMap(getSolvableNames)),
  ];
  return new Set(block.flatMap(getSolvableNames));
}
