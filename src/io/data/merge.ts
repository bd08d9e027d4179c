// Merges several sources of data.
import { AmbiguousValue, areValuesEqual, getValueOrigin } from "../../runtime/data/input-values.js";
import { toVariables } from "../../runtime/data/table-rows.js";
import type { Values } from "../../runtime/model.js";

/**
 * The variables of all the sources. None overrides another: `bind` throws on a variable that two of them give different
 * values, if the program uses it. So two tables may each have their own column `id`.
 */
export function mergeData<Data = Values>(...sources: readonly object[]): Data {
  const merged = new Map<string, unknown>();
  const firstSources = new Map<string, string>();
  sources.forEach((input, k) => {
    const values = toVariables(input, `source ${k + 1}`);
    for (const [name, value] of Object.entries(values)) {
      if (value === undefined) continue;
      const source = (getValueOrigin(value) ?? getValueOrigin(values))?.source ?? `source ${k + 1}`;
      const existing = merged.get(name);
      if (existing === undefined) {
        merged.set(name, value);
        firstSources.set(name, source);
      } else if (!(existing instanceof AmbiguousValue) && !areValuesEqual(existing, value)) {
        const formatValue = (input: unknown): string => (typeof input === "number" ? String(input) : "another value");
        const [existingText, newText] = [typeof existing === "number" ? existing : "one value", formatValue(value)];
        const reason = `is given twice: as ${existingText} in ${firstSources.get(name)}, and as ${newText} in ${source}.`;
        merged.set(name, new AmbiguousValue(`${reason} Keep one.`));
      }
    }
  });
  return Object.fromEntries(merged) as Data;
}
