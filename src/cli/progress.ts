// A progress line that is redrawn in place. It writes nothing unless the stream is a terminal.
import type { Progress } from "../inference/mcmc/settings.js";

const REDRAW_INTERVAL_MS = 100;
const BAR_WIDTH = 20;
const CLEAR_LINE = "\r\x1b[K";

interface Terminal {
  readonly isTTY?: boolean;
  readonly columns?: number;
  write(text: string): unknown;
}

export class ProgressLine {
  private readonly progressByChain = new Map<number, Progress>();
  private readonly startTime = performance.now();
  private lastDrawTime = this.startTime;
  private isVisible = false;

  constructor(
    private readonly chains: number,
    private readonly terminal: Terminal = process.stderr,
  ) {}

  readonly update = (progress: Progress): void => {
    this.progressByChain.set(progress.chain, progress);
    const now = performance.now();
    if (!this.terminal.isTTY || now - this.lastDrawTime < REDRAW_INTERVAL_MS) return;
    this.lastDrawTime = now;
    const chains = [...this.progressByChain.values()].sort((a, b) => a.chain - b.chain);
    const fraction = chains.reduce((sum, { iteration, iterations }) => sum + iteration / iterations, 0) / this.chains;
    const bar = "#".repeat(Math.floor(fraction * BAR_WIDTH)).padEnd(BAR_WIDTH, "-");
    const chainStatuses = chains
      .filter(({ iteration, iterations }) => iteration < iterations)
      .map(({ chain, iteration, iterations, warmup }) =>
        iteration < warmup
          ? `chain ${chain} warmup ${iteration}/${warmup}`
          : `chain ${chain} draw ${iteration - warmup}/${iterations - warmup}`,
      );
    const line = `[${bar}] ${Math.floor(100 * fraction)}%  ${Math.round((now - this.startTime) / 1000)} s  ${chainStatuses.join(", ")}`;
    this.terminal.write(CLEAR_LINE + line.slice(0, (this.terminal.columns || 80) - 1));
    this.isVisible = true;
  };

  clear(): void {
    if (this.isVisible) this.terminal.write(CLEAR_LINE);
    this.isVisible = false;
  }
}
