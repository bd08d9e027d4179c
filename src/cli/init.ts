// Reads --init, whose values are files of initial values and at most one radius for random ones.
import { readData } from "../platform/node/read-data.js";
import type { Values } from "../runtime/model.js";
import { UsageError, type Options } from "./options.js";

export async function readInitOptions({
  init = [],
}: Options): Promise<{ init?: Values | Values[]; initRadius?: number }> {
  const isNumber = (text: string): boolean => Number.isFinite(Number(text));
  const radii = init.filter(isNumber).map(Number);
  if (radii.length > 1 || radii[0] < 0) throw new UsageError("--init takes files, and one radius of at least 0.");
  const values = await Promise.all(init.filter((text) => !isNumber(text)).map((path) => readData(path)));
  return { init: values.length > 1 ? values : values[0], initRadius: radii[0] };
}
