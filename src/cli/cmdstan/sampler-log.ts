// The lines that CmdStan prints while it samples. cmdstanr and cmdstanpy follow a chain's progress by them.
import type { Progress } from "../../inference/mcmc/settings.js";
import { formatTimingLines } from "../../io/csv-format.js";
import type { ChainStatistics } from "../../posterior/draws/chain-statistics.js";

export interface IterationPlan {
  readonly chainCount: number;
  /** The number of warmup iterations in the header. An automatic warmup may take fewer. */
  readonly warmupCount: number;
  readonly sampleCount: number;
  readonly refresh: number;
}

export class SamplerLog {
  /** By chain, the last iteration that has been reported. Sampling is numbered from `warmupCount` + 1. */
  private readonly reportedIterations = new Map<number, number>();
  private readonly totalCount: number;

  constructor(
    private readonly plan: IterationPlan,
    private readonly log: (text: string) => void,
  ) {
    this.totalCount = plan.warmupCount + plan.sampleCount;
  }

  /** cmdstanr hides what follows a chain's last line, so for a single chain that waits for `finishChain`. */
  readonly update = ({ chain, iteration, iterations, warmup }: Progress): void => {
    const { chainCount, warmupCount } = this.plan;
    const isFinished = iteration === iterations;
    const plannedIteration = isFinished ? Infinity : iteration > warmup ? iteration - warmup + warmupCount : iteration;
    this.printProgress(chain, warmup, Math.min(plannedIteration, this.totalCount - (chainCount === 1 ? 1 : 0)));
  };

  clear(): void {}

  finishChain(statistics: ChainStatistics): void {
    this.printProgress(statistics.chain, statistics.warmupIterations, this.totalCount);
    this.log(formatTimingLines(statistics).join("\n"));
  }

  /** Prints the lines up to `lastIteration`, but for the warmup iterations after `warmupLength`, which were not run. */
  private printProgress(chain: number, warmupLength: number, lastIteration: number): void {
    const { totalCount, plan } = this;
    const { chainCount, warmupCount, refresh } = plan;
    if (refresh === 0) return;
    const prefix = chainCount > 1 ? `Chain [${chain}] ` : "";
    const width = Math.ceil(Math.log10(totalCount));
    const lines: string[] = [];
    for (let iteration = (this.reportedIterations.get(chain) ?? 0) + 1; iteration <= lastIteration; iteration++) {
      const isWarmup = iteration <= warmupCount;
      if (isWarmup && warmupLength > 0 && iteration > warmupLength) {
        if (iteration === warmupLength + 1) lines.push(`${prefix}Warmup converged after ${warmupLength} iterations.`);
        if (iteration < totalCount) continue;
      }
      const phaseIteration = isWarmup ? iteration : iteration - warmupCount;
      if (phaseIteration !== 1 && phaseIteration % refresh !== 0 && iteration !== totalCount) continue;
      const percentage = String(Math.floor((100 * iteration) / totalCount)).padStart(3);
      const count = `${String(iteration).padStart(width)} / ${totalCount}`;
      lines.push(`${prefix}Iteration: ${count} [${percentage}%]  (${isWarmup ? "Warmup" : "Sampling"})`);
    }
    this.reportedIterations.set(chain, lastIteration);
    if (lines.length > 0) this.log(lines.join("\n"));
  }
}
