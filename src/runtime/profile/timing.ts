// The timings of a program's `profile` blocks.

/** The totals of the `profile` blocks that have one name. Times include those of nested blocks. */
export interface ProfileTiming {
  readonly name: string;
  /** The sum of `forwardSeconds` and `reverseSeconds`. */
  readonly totalSeconds: number;
  /** It includes the derivative of a loop that only adds to the target, which is computed in the same iterations. */
  readonly forwardSeconds: number;
  readonly reverseSeconds: number;
  /** The number of executions with derivatives. */
  readonly autodiffCalls: number;
  readonly noAutodiffCalls: number;
}

export const scaleTiming = (timing: ProfileTiming, timeFactor: number, callFactor: number): ProfileTiming => ({
  name: timing.name,
  totalSeconds: timing.forwardSeconds * timeFactor + timing.reverseSeconds * timeFactor,
  forwardSeconds: timing.forwardSeconds * timeFactor,
  reverseSeconds: timing.reverseSeconds * timeFactor,
  autodiffCalls: timing.autodiffCalls * callFactor,
  noAutodiffCalls: timing.noAutodiffCalls * callFactor,
});

/** Returns one timing for each name, in the order of their first occurrences. */
export function sumTimings(timings: readonly ProfileTiming[]): ProfileTiming[] {
  return Array.from(
    Map.groupBy(timings, ({ name }) => name),
    ([name, group]) => {
      const sumField = (field: Exclude<keyof ProfileTiming, "name">): number =>
        group.reduce((sum, timing) => sum + timing[field], 0);
      const [forwardSeconds, reverseSeconds] = [sumField("forwardSeconds"), sumField("reverseSeconds")];
      return {
        name,
        totalSeconds: forwardSeconds + reverseSeconds,
        forwardSeconds,
        reverseSeconds,
        autodiffCalls: sumField("autodiffCalls"),
        noAutodiffCalls: sumField("noAutodiffCalls"),
      };
    },
  );
}
