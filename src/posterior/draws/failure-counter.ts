// Counts failures by reason and source location, so that each is reported once however often it occurs.
import type { EvaluationError } from "../../support/errors.js";

export interface FailureCount {
  readonly reason: string;
  /** The source location. The API and run.json have this name for it. */
  readonly place: string | undefined;
  /** The full message of the first occurrence. */
  readonly example: string;
  readonly count: number;
}

export class FailureCounter {
  private readonly counts = new Map<string, FailureCount>();

  constructor(counts: readonly FailureCount[] = []) {
    for (const count of counts) this.add(count);
  }

  readonly record = ({ reason, sourceLocation, message }: EvaluationError): void => {
    this.add({ reason, place: sourceLocation, example: message, count: 1 });
  };

  add(failure: FailureCount): void {
    const key = `${failure.place}\n${failure.reason}`;
    const previous = this.counts.get(key);
    this.counts.set(key, previous ? { ...previous, count: previous.count + failure.count } : failure);
  }

  /** The most frequent first. */
  getCounts(): FailureCount[] {
    return [...this.counts.values()].sort((a, b) => b.count - a.count);
  }

  /** Returns the counts, and resets them. */
  drain(): FailureCount[] {
    const counts = this.getCounts();
    this.counts.clear();
    return counts;
  }
}
