// The command line of stansummary.
import { existsSync } from "node:fs";
import { parseOptions, UsageError } from "../../options.js";

export const FLAGS = {
  autocorr: { short: "a", placeholder: "N", help: "also print the autocorrelations of the Nth file" },
  csv_filename: { short: "c", placeholder: "FILE", help: "also write the statistics to this new CSV file" },
  include_param: { short: "i", placeholder: "NAME", isRepeatable: true, help: "summarise only these elements" },
  percentiles: { short: "p", placeholder: "LIST", help: "increasing numbers from 0 to 100", defaultText: "5,50,95" },
  sig_figs: { short: "s", placeholder: "N", help: "significant figures, 1 to 18", defaultText: "2; 6 in the CSV" },
  help: { short: "h", help: "show this help" },
} as const;

export interface SummaryRequest {
  readonly paths: string[];
  /** As given, since they are also column headings. */
  readonly percentiles: string[];
  readonly requestedNames: string[];
  readonly significantDigits?: number;
  readonly csvPath?: string;
  /** 1-based. */
  readonly autocorrelationChain?: number;
}

function parseInteger(flag: string, text: string | undefined, max: number): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= max) return Number(text);
  throw new UsageError(`--${flag} takes an integer from 1 to ${max}, but is given "${text}".`);
}

function parsePercentiles(text: string): string[] {
  const percentiles = text.split(/[,\s]+/).filter(Boolean);
  const values = percentiles.map(Number);
  if (values.every((value, k) => value >= (values[k - 1] ?? 0) && value <= 100)) return percentiles;
  throw new UsageError(`--percentiles takes increasing numbers from 0 to 100, but is given "${text}".`);
}

/** Undefined if `args` ask for help. */
export function parseSummaryRequest(args: string[]): SummaryRequest | undefined {
  // An empty list of percentiles is valid, but `parseOptions` refuses an empty value.
  const parsed = parseOptions(
    args.map((word) => word.replace(/^(--percentiles=|)$/, "$1 ")),
    FLAGS,
  );
  const options = parsed.options as { [Name in keyof typeof FLAGS]?: Name extends "include_param" ? string[] : string };
  if (options.help) return undefined;
  // As in CmdStan, several names may follow one --include_param.
  const isName = (word: string): boolean =>
    options.include_param !== undefined && !existsSync(word) && !/\.csv$/i.test(word);
  const paths = parsed.paths.filter((word) => !isName(word));
  if (paths.length === 0) throw new UsageError("stansummary needs a CSV file for each chain.");
  return {
    paths,
    percentiles: parsePercentiles(options.percentiles ?? FLAGS.percentiles.defaultText),
    requestedNames: [...(options.include_param ?? []), ...parsed.paths.filter(isName)],
    significantDigits: parseInteger("sig_figs", options.sig_figs, 18),
    csvPath: options.csv_filename,
    autocorrelationChain: parseInteger("autocorr", options.autocorr, paths.length),
  };
}
