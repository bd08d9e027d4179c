// Prints the timings of `profile` blocks.
import type { ProfileTiming } from "../runtime/profile/timing.js";
import { formatTable } from "../support/format-text.js";

const HEADING = ["profile", "total (s)", "forward (s)", "reverse (s)", "autodiff calls", "other calls"];

const formatSeconds = (seconds: number): string => seconds.toFixed(6);

/** Prints to standard error, with the longest time first. Prints nothing if `profiles` is empty. */
export function printProfileTable(profiles: readonly ProfileTiming[]): void {
  if (profiles.length === 0) return;
  const rows = profiles
    .toSorted((a, b) => b.totalSeconds - a.totalSeconds)
    .map(({ name, totalSeconds, forwardSeconds, reverseSeconds, autodiffCalls, noAutodiffCalls }) => [
      name,
      ...[totalSeconds, forwardSeconds, reverseSeconds].map(formatSeconds),
      ...[autodiffCalls, noAutodiffCalls].map(String),
    ]);
  console.error(`\n${formatTable([HEADING, ...rows])}`);
}

/** The fields that --json adds: none for a program without `profile` blocks. */
export const getProfileFields = (profiles: readonly ProfileTiming[]): object =>
  profiles.length > 0 ? { profiles } : {};
