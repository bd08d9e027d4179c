// Suggestions for misspelt names.
import { distance } from "fastest-levenshtein";

/** Returns the closest of `candidates` to `name` by case-insensitive edit distance, if any is close enough. */
export function suggestName(name: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let minDistance = Math.min(3, Math.floor((name.length + 2) / 3), name.length - 1) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - name.length) >= minDistance) continue;
    const editDistance = distance(name.toLowerCase(), candidate.toLowerCase());
    if (editDistance < minDistance) [best, minDistance] = [candidate, editDistance];
  }
  return best;
}
