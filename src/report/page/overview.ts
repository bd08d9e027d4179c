// The report's header and diagnostics.
import { formatCount } from "../../support/format-text.js";
import type { Warning } from "../../posterior/diagnostics/warning.js";
import type { ReportContent } from "../content.js";
import { createDiv, createElement, createNote, createSection, formatInteger } from "./dom.js";

const WARNING_TITLES: Partial<Record<Warning["code"], string>> = {
  divergences: "Divergences",
  "tree-depth": "Tree depth",
  "e-bfmi": "Energy",
  rejections: "Rejections",
  "generated-quantities": "Generated quantities",
  "stuck-chain": "Stuck chain",
  modes: "Several modes",
  "unbounded-scale": "Unbounded scale",
  rhat: "R-hat",
  ess: "Effective size",
  "non-finite": "Undefined values",
  "pareto-k": "Pareto k",
};

const createTile = (label: string, value: string, detail: string, isFlagged: boolean): HTMLElement =>
  createDiv(
    isFlagged ? "tile flagged" : "tile",
    createDiv("label", label),
    createDiv("value", value),
    createDiv("detail", detail),
  );

/** Returns the maximum in the summary's columns `titles`, or the minimum if `sign` is -1. */
function findExtremum(
  { heading, rows }: ReportContent,
  titles: readonly string[],
  sign: number,
): { value: number; name: string } | undefined {
  const values = titles.flatMap((title) =>
    rows.map((row) => ({ value: Number(row[heading.indexOf(title)]), name: row[0] })),
  );
  return values.filter(({ value }) => !Number.isNaN(value)).sort((a, b) => sign * (b.value - a.value))[0];
}

function renderTiles(content: ReportContent): HTMLElement {
  const { chains, limits } = content;
  const rhat = findExtremum(content, ["rhat"], 1);
  const ess = findExtremum(content, ["ess_bulk", "ess_tail"], -1);
  const divergenceCounts = chains.flatMap(({ divergenceCount = [] }) => divergenceCount);
  const divergences = divergenceCounts.reduce((sum, count) => sum + count, 0);
  const divergentChainCount = divergenceCounts.filter((count) => count > 0).length;
  const [energy] = chains.filter((chain) => chain.eBfmi >= 0).sort((a, b) => a.eBfmi - b.eBfmi);
  const chainDetail = `in ${divergentChainCount > 0 ? `${divergentChainCount} of ` : ""}${formatCount(chains.length, "chain")}`;
  return createDiv(
    "tiles",
    divergenceCounts.length > 0 && createTile("Divergences", formatInteger(divergences), chainDetail, divergences > 0),
    rhat && createTile("Highest R-hat", rhat.value.toFixed(3), rhat.name, rhat.value > limits.rhat),
    ess && createTile("Lowest effective size", formatInteger(ess.value), ess.name, ess.value < limits.ess),
    energy &&
      createTile("Lowest E-BFMI", energy.eBfmi.toFixed(2), `chain ${energy.chain}`, energy.eBfmi < limits.eBfmi),
  );
}

export function renderHeader({ title, chainNumbers, drawsPerChain, seed, rows }: ReportContent): HTMLElement {
  const details = [
    `${formatCount(chainNumbers.length, "chain")} of ${formatInteger(drawsPerChain)} draws`,
    `${formatInteger(rows.length)} ${rows.length === 1 ? "quantity" : "quantities"}`,
    ...(Number.isFinite(seed) ? [`seed ${seed}`] : []),
  ];
  return createElement("header", {}, createElement("h1", {}, title), createNote(details.join(" · ")));
}

export function renderDiagnosticsSection(content: ReportContent): HTMLElement {
  const findings = content.warnings.map(({ code, message }) =>
    createDiv(
      "finding flagged",
      createElement("b", {}, WARNING_TITLES[code] ?? "The run"),
      createElement("p", {}, message),
    ),
  );
  const noWarningsText =
    "The diagnostics found nothing wrong with the draws. They cannot tell whether the model fits the data.";
  if (findings.length === 0)
    findings.push(createDiv("finding", createElement("b", {}, "No warnings"), createElement("p", {}, noWarningsText)));
  return createSection(
    "Diagnostics",
    renderTiles(content),
    ...findings,
    ...content.notes.map((note) => createNote(note)),
  );
}
