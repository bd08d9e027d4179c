// CmdStan's profile CSV.
import type { ProfileTiming } from "../runtime/profile/timing.js";

const HEADER =
  "name,thread_id,total_time,forward_time,reverse_time,chain_stack,no_chain_stack,autodiff_calls,no_autodiff_calls";

/** The timings of one chain, or of a run of another algorithm. */
export interface ThreadTimings {
  readonly threadId: number;
  readonly profiles: readonly ProfileTiming[];
}

/** A Stan string has no double quote and no line break. R would read an unquoted "#" as the start of a comment. */
const formatName = (name: string): string => (/[,#]|^\s|\s$/.test(name) ? `"${name}"` : name);

/** `chain_stack` and `no_chain_stack` count the nodes of a run-time tape, and are 0 since there is none. */
export function formatProfileCsv(
  threads: readonly ThreadTimings[],
  formatSeconds: (seconds: number) => string,
): string {
  const rows = threads.flatMap(({ threadId, profiles }) =>
    profiles.map(({ name, totalSeconds, forwardSeconds, reverseSeconds, autodiffCalls, noAutodiffCalls }) => {
      const times = [totalSeconds, forwardSeconds, reverseSeconds].map((seconds) => formatSeconds(seconds));
      return [formatName(name), threadId, ...times, 0, 0, autodiffCalls, noAutodiffCalls].join();
    }),
  );
  return `${[HEADER, ...rows].join("\n")}\n`;
}
