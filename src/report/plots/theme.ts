// The colours, margins and axes that all plots share. Text and rules inherit the page's colour.
import type { PlotOptions } from "@observablehq/plot";

export type PlotElement = SVGSVGElement | HTMLElement;

export interface PlotSize {
  readonly width: number;
  readonly height: number;
}

/** None is red, which is `WARNING_COLOR`. */
const CHAIN_COLORS = ["#3b6fd4", "#e0a410", "#2fa37a", "#9a62e0", "#4fbde0", "#8c6d4f", "#8ab833", "#8a909c"];
export const WARNING_COLOR = "#e0322f";
export const PRIMARY_COLOR = CHAIN_COLORS[0];

/** `chain` counts from 0. */
export const getChainColor = (chain: number): string => CHAIN_COLORS[chain % CHAIN_COLORS.length];

export const createPlotOptions = ({ width, height }: PlotSize): PlotOptions => ({
  width,
  height,
  marginTop: 8,
  marginRight: 14,
  marginBottom: 22,
  marginLeft: 14,
  style: { fontSize: "11px", fontFamily: "inherit", overflow: "visible" },
});

/** With no more digits than it needs, and in exponent form if it would still be long. */
function formatTick(value: number): string {
  const decimal = String(Number(value.toPrecision(12)));
  const exponential = value.toExponential(6).replace(/\.?0*e\+?/, "e");
  return (
    decimal.length > 6 && exponential.length < decimal.length && Number(exponential) === Number(decimal)
      ? exponential
      : decimal
  ).replace("-", "−");
}

/** The margin, in pixels, that the tick labels of a vertical axis over `sorted` need. */
export function computeAxisMargin(sorted: Float64Array): number {
  const [low, high] = [sorted[0], sorted[sorted.length - 1]];
  const unit = 10 ** Math.floor(Math.log10((high - low) / 3 || 1));
  const labels = [low, high].flatMap((end) => [0, 1].map((next) => formatTick((Math.round(end / unit) + next) * unit)));
  return Math.max(46, 10 + 7 * Math.max(...labels.map((label) => label.length)));
}

export const AXIS_OPTIONS = { label: null, tickSize: 3, tickFormat: formatTick } as const;
