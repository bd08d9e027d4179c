import { parseJsonObject } from "../io/json.js";
import { readText } from "../io/run/files.js";
import { isDirectory } from "../io/run/reader.js";
import { readFit } from "../platform/node/saved-run.js";
import type { Fit } from "../posterior/fit.js";
import { parsePublishedTable, type PublishedTable } from "../posterior/verification/published-table.js";
import { verifyRun, type VerificationRow } from "../posterior/verification/verify.js";
import { formatCount, formatNumber, formatTable } from "../support/format-text.js";
import type { CommandHandler } from "./commands.js";
import { UsageError, type Options } from "./options.js";
import { printJson, printWarnings } from "./output.js";

async function obtainFit(path: string, table: PublishedTable, options: Options): Promise<Fit> {
  const variables = [...table.summary, ...table.waic].map(({ name }) => name);
  if (isDirectory(path)) {
    const unusedFlag = Object.keys(options).find((name) => name !== "expect" && name !== "json");
    if (unusedFlag) throw new UsageError(`--${unusedFlag} is for a new run, but ${path} is a saved one.`);
    return readFit(path, { variables });
  }
  const { prepareJob, sampleInMemory } = await import("./sampling.js");
  return sampleInMemory(await prepareJob(path, options, variables, table.run));
}

function formatRowFields({
  name,
  statistic,
  published,
  actual,
  tolerance,
  decimals,
  ok,
  problem,
}: VerificationRow): string[] {
  const values = [actual, actual - published, tolerance].map((value) => formatNumber(value, decimals + 1));
  const verdict = ok ? "ok" : `MISMATCH${problem ? `: ${problem}` : ""}`;
  return [name, statistic, formatNumber(published, decimals), ...values, verdict];
}

export const runCommand: CommandHandler = async ([path], options) => {
  const expectedPath = options.expect as string;
  const table = parsePublishedTable(parseJsonObject(readText(expectedPath), expectedPath), expectedPath);
  const fit = await obtainFit(path, table, options);
  const names = table.waic.map(({ name }) => name);
  const waics = fit.waic(names);
  const result = verifyRun(table, { draws: (name) => fit.draws(name), waic: (name) => waics[names.indexOf(name)] });
  const { warnings } = fit.summary({ variables: table.summary.map(({ name }) => name) });

  const { chains, drawsPerChain: draws, seed } = fit;
  if (options.json) printJson({ chains, draws, seed, ...result, warnings });
  else {
    const heading = ["variable", "figure", "published", "stants", "difference", "allowed", "verdict"];
    const total = formatCount(result.rows.length, "figure");
    const verdict = result.ok
      ? `Verified: all of ${total} agree`
      : `Not verified: ${result.mismatches} of ${total} differ`;
    const size = `${formatCount(chains, "chain")} of ${formatCount(draws, "draw")}, with seed ${seed}`;
    console.log(`${formatTable([heading, ...result.rows.map(formatRowFields)])}\n\n${verdict} (${size}).`);
  }
  printWarnings(warnings);
  return result.ok;
};
