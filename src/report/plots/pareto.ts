// Each observation's Pareto k.
import { dot, plot, ruleY, text } from "@observablehq/plot";
import type { Prediction } from "../content.js";
import {
  AXIS_OPTIONS,
  createPlotOptions,
  PRIMARY_COLOR,
  WARNING_COLOR,
  type PlotElement,
  type PlotSize,
} from "./theme.js";

const MAX_LABEL_COUNT = 4;

export function renderParetoPlot({ name, points, paretoK: { threshold } }: Prediction, size: PlotSize): PlotElement {
  const finite = points.map(([, k]) => k).filter(Number.isFinite);
  const [bottom, top] = [Math.min(0, ...finite), Math.max(1, ...finite) + 0.05];
  // An infinite k is drawn at the edge.
  const clamped = points.map(([observation, k]) => [observation, Math.max(bottom, Math.min(k, top))]);
  const flagged = clamped.filter(([, k]) => k > threshold).sort((a, b) => b[1] - a[1]);
  const r = points.length > 500 ? 1.5 : 3;
  return plot({
    ...createPlotOptions(size),
    ariaLabel: `Pareto k of ${name}`,
    marginLeft: 44,
    marginTop: 18,
    marginBottom: 36,
    x: {
      ...AXIS_OPTIONS,
      label: "observation",
      labelArrow: false,
      labelAnchor: "center",
      inset: 12,
      ticks: Math.min(points.length, 10),
    },
    y: { ...AXIS_OPTIONS, domain: [bottom, top], ticks: 5, grid: true },
    marks: [
      ruleY([threshold], { stroke: WARNING_COLOR, strokeDasharray: "4,3" }),
      dot(
        clamped.filter(([, k]) => k <= threshold),
        { r, fill: PRIMARY_COLOR, fillOpacity: 0.7 },
      ),
      dot(flagged, { r: flagged.length > 50 ? r : 3, fill: WARNING_COLOR }),
      text(flagged.slice(0, MAX_LABEL_COUNT), { text: ([observation]) => String(observation), dy: -10 }),
    ],
  });
}
