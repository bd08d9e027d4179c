// Renders a report as an element that any page can embed.
import type { ReportContent } from "../content.js";
import { renderChainSection } from "./chains.js";
import { createElement, createSection } from "./dom.js";
import { renderDiagnosticsSection, renderHeader } from "./overview.js";
import { renderPairsSection } from "./pairs.js";
import { renderPredictionSection } from "./prediction.js";
import { renderSamplerSection } from "./sampler.js";
import { STYLE } from "./style.js";
import { renderSummarySection } from "./summary.js";

export function renderReport(content: ReportContent): HTMLElement {
  const { quantities, energy, source } = content;
  const plots = quantities.length > 0 ? renderChainSection(content) : undefined;
  const sections = [
    renderDiagnosticsSection(content),
    renderSummarySection(content, (name) => plots?.reveal(name)),
    plots?.view,
    quantities.length > 1 && renderPairsSection(content),
    energy && renderSamplerSection(content, energy),
    content.predictions.length > 0 && renderPredictionSection(content.predictions),
    source !== undefined && createSection("Program", createElement("pre", {}, source)),
  ].filter((section) => section instanceof HTMLElement);
  const links = sections.map((section) =>
    createElement("button", { className: "link", onclick: () => section.scrollIntoView() }, section.ariaLabel ?? ""),
  );
  return createElement(
    "main",
    { className: "stants-report" },
    createElement("style", {}, STYLE),
    renderHeader(content),
    createElement("nav", {}, ...links),
    ...sections,
  );
}
