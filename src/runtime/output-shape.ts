// CmdStan's names for the columns of a variable.
import type { OutputShape } from "../abi/output-shape.js";

export function countColumns([dims, element]: OutputShape): number {
  const elementColumnCount =
    element === "complex" ? 2 : (element?.reduce((sum, shape) => sum + countColumns(shape), 0) ?? 1);
  return dims.reduce((count, size) => count * size, elementColumnCount);
}

/** Appends names such as "theta.2.1", "z.real" and "pair:2.1". The first index varies fastest. */
export function appendColumnNames(columns: string[], name: string, [dims, element]: OutputShape): void {
  if (countColumns([dims, element]) === 0) return;
  let suffixes = [""];
  for (const size of dims)
    suffixes = Array.from({ length: size }, (_, k) => suffixes.map((suffix) => `${suffix}.${k + 1}`)).flat();
  for (const suffix of suffixes) {
    if (!element) columns.push(name + suffix);
    else if (element === "complex") columns.push(`${name}${suffix}.real`, `${name}${suffix}.imag`);
    else element.forEach((shape, k) => appendColumnNames(columns, `${name}${suffix}:${k + 1}`, shape));
  }
}
