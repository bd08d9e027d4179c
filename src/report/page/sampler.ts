// The sampler's statistics for each chain.
import { formatNumber, roundSignificant } from "../../support/format-text.js";
import type { ReportContent } from "../content.js";
import { renderEnergyPlot, PRIMARY_COLOR } from "../plots/index.js";
import type { Quantity } from "../quantity.js";
import {
  createDiv,
  createCell,
  createLegendItem,
  createNote,
  createSection,
  createTable,
  formatInteger,
} from "./dom.js";

export function renderSamplerSection({ chains, limits }: ReportContent, energy: Quantity): HTMLElement {
  const rows = chains.map(({ chain, stepSize, acceptance, meanLeapfrogSteps, divergenceCount, eBfmi }) => [
    createCell(String(chain)),
    createCell(String(roundSignificant(stepSize, 3))),
    createCell(formatNumber(acceptance, 2)),
    createCell(formatNumber(meanLeapfrogSteps ?? NaN, 1)),
    divergenceCount === undefined ? createCell("-") : createCell(formatInteger(divergenceCount), divergenceCount > 0),
    createCell(formatNumber(eBfmi, 2), eBfmi < limits.eBfmi),
  ]);
  const legend = createDiv(
    "keys",
    createLegendItem(`${PRIMARY_COLOR}60`, "energy about its mean"),
    createLegendItem("currentColor", "its change in one draw"),
  );
  return createSection(
    "Sampler",
    createNote(
      "If the energy's changes are much narrower than the energy itself, the sampler is slow to reach the tails.",
    ),
    createDiv(
      "halves",
      createTable(["chain", "step size", "acceptance", "steps a draw", "divergences", "E-BFMI"], rows),
      createDiv("", legend, renderEnergyPlot(energy, { width: 460, height: 150 })),
    ),
  );
}
