// bin/stansummary: the columns, row order and CSV layout of CmdStan 2.39's, with the statistics of src/posterior.
import { writeFileSync } from "node:fs";
import { formatComments } from "../../../io/csv-format.js";
import { formatGeneral } from "../../../io/number-format.js";
import { runFileAction } from "../../../io/run/files.js";
import type { Fit } from "../../../posterior/fit.js";
import { isSamplerColumn } from "../../../runtime/column-names.js";
import { formatNumber, formatTable, getDecimalCount } from "../../../support/format-text.js";
import { formatFlags } from "../../commands.js";
import { readChains, toCmdStanName } from "../chain-files.js";
import { FLAGS, parseSummaryRequest } from "./options.js";
import { describeRun } from "./run-description.js";
import { computeAutocorrelations, computeStatistics, getHeadings, selectModelColumns } from "./statistics.js";

/** It keeps trailing zeros, and every digit before the decimal point. */
const formatForTable = (value: number, digits: number): string =>
  Number.isFinite(value) ? formatNumber(value, getDecimalCount(value || 1, digits)) : formatGeneral(value);

function formatAutocorrelations(fit: Fit, columns: readonly string[], chain: number): string {
  const series = columns.map((column) => computeAutocorrelations(fit.draws(column)[chain - 1]));
  const rows = Array.from(series[0], (_, lag) => [
    String(lag),
    ...series.map((values) => (Number.isNaN(values[lag]) ? "nan" : formatNumber(values[lag], 2))),
  ]);
  return `Displaying the autocorrelations for chain ${chain}:\n\n${formatTable([["Lag", ...columns.map(toCmdStanName)], ...rows])}`;
}

export async function runTool(args: string[]): Promise<boolean> {
  const request = parseSummaryRequest(args);
  if (!request) {
    console.log(`Usage: stansummary [options] CSV_FILE...\n\n${formatFlags(FLAGS)}`);
    return true;
  }
  const { paths, percentiles, significantDigits, csvPath, autocorrelationChain } = request;
  const fit = await readChains(paths);
  const { header, footer, samplingSeconds } = describeRun(paths, fit);
  const samplerColumns = fit.columns.filter(isSamplerColumn);
  const columns = [...samplerColumns, ...selectModelColumns(fit, request.requestedNames)];
  const probabilities = percentiles.map((percentile) => Number(percentile) / 100);
  // In the files' order, since large files are read in blocks of adjacent columns.
  const selected = new Set(columns);
  const statistics = new Map(
    fit.columns
      .filter((column) => selected.has(column))
      .map((column) => [column, computeStatistics(fit, column, probabilities, samplingSeconds)]),
  );
  const formatRows = (formatValue: (value: number) => string): string[][] =>
    columns.map((column) => [toCmdStanName(column), ...statistics.get(column)!.map(formatValue)]);
  const headings = getHeadings(percentiles);

  if (csvPath) {
    const rows = formatRows((value) => formatGeneral(value, significantDigits ?? 6));
    const lines = [
      ["name", ...headings],
      ...rows.map(([name, ...values]) => [`"${name.replaceAll('"', '""')}"`, ...values]),
    ];
    const text = `${lines.join("\n")}\n${formatComments([...header, ...footer])}`;
    runFileAction(`write ${csvPath}`, () => writeFileSync(csvPath, text, { flag: "wx" }));
  }
  const rows = formatRows((value) => formatForTable(value, significantDigits ?? 2));
  const [headingLine, ...lines] = formatTable([["", ...headings], ...rows]).split("\n");
  const sections = [
    header,
    [headingLine],
    lines.slice(0, samplerColumns.length),
    lines.slice(samplerColumns.length),
    footer,
  ];
  console.log(
    sections
      .filter(({ length }) => length > 0)
      .map((section) => section.join("\n"))
      .join("\n\n"),
  );
  if (autocorrelationChain)
    console.log(
      `\n${formatAutocorrelations(
        fit,
        fit.columns.filter((column) => selected.has(column)),
        autocorrelationChain,
      )}`,
    );
  return true;
}
