// The lines about the run that surround stansummary's table, from the comments of its CSVs.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { readConfiguration } from "../../../io/run/draws-csv.js";
import { runFileAction } from "../../../io/run/files.js";
import type { Fit } from "../../../posterior/fit.js";
import { sum } from "../../../posterior/statistics/moments.js";
import { formatNumber, getDecimalCount } from "../../../support/format-text.js";

/** More than the timing comments that end a CSV. */
const TRAILER_BYTES = 2048;

function readTrailer(path: string): string {
  return runFileAction(`read ${path}`, () => {
    const file = openSync(path, "r");
    try {
      const bytes = Buffer.alloc(TRAILER_BYTES);
      const position = Math.max(0, fstatSync(file).size - TRAILER_BYTES);
      return bytes.toString("utf8", 0, readSync(file, bytes, { position }));
    } finally {
      closeSync(file);
    }
  });
}

const formatTime = (value: number): string => formatNumber(value, getDecimalCount(value, 2));

function describeTimes(phase: string, seconds: readonly number[]): string {
  const total = sum(seconds);
  const [divisor, unit] = total > 3600 ? [3600, "hours"] : total > 60 ? [60, "minutes"] : [1, "seconds"];
  const totalText = `${formatTime(total / divisor)} ${unit}`;
  return `${phase} took ${seconds.length === 1 ? totalText : `(${seconds.map(formatTime).join(", ")}) seconds, ${totalText} total`}`;
}

export function describeRun(
  paths: readonly string[],
  fit: Fit,
): { header: string[]; footer: string[]; samplingSeconds: number } {
  const configuration = readConfiguration(paths[0]);
  const {
    model = "",
    algorithm,
    engine,
    num_samples = fit.drawsPerChain,
    num_warmup = 0,
    thin = 1,
  } = Object.fromEntries(configuration);
  const trailers = paths.map(readTrailer);
  const [warmupSeconds, samplingSeconds] = [/(\S+) seconds \(Warm-up\)/, /(\S+) seconds \(Sampling\)/].map((pattern) =>
    trailers.map((text) => Number(pattern.exec(text)?.[1] ?? 0)),
  );
  return {
    header: [
      `Inference for Stan model: ${model}`,
      `${fit.chains} chains: each with iter=${num_samples}; warmup=${num_warmup}; thin=${thin}; ${fit.drawsPerChain} iterations saved.`,
      "",
      describeTimes("Warmup", warmupSeconds),
      describeTimes("Sampling", samplingSeconds),
    ],
    footer: [
      ...(algorithm ? [`Samples were drawn using ${algorithm}${engine ? ` with ${engine}` : ""}.`] : []),
      "ESS_bulk and ESS_tail are the effective sample sizes for the centre and for the 5% and 95% quantiles.",
      "R_hat is the rank-normalized split R-hat, which approaches 1 as the chains converge.",
    ],
    samplingSeconds: sum(samplingSeconds),
  };
}
