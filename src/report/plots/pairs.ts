// Two quantities against each other, with the divergent draws marked.
import { dot, frame as border, plot, type ScaleOptions } from "@observablehq/plot";
import type { Quantity } from "../quantity.js";
import { needsLogScale } from "./statistics.js";
import { sortFiniteValues } from "../../posterior/statistics/order-statistics.js";
import {
  AXIS_OPTIONS,
  computeAxisMargin,
  createPlotOptions,
  PRIMARY_COLOR,
  WARNING_COLOR,
  type PlotElement,
  type PlotSize,
} from "./theme.js";

const MAX_POINT_COUNT = 1500;

const getSortedValues = ({ chains, divergences }: Quantity): Float64Array =>
  sortFiniteValues([...chains.flat(), ...divergences.map(([, value]) => value)]);

export const hasLogScale = (quantity: Quantity): boolean => needsLogScale(getSortedValues(quantity));

/** The scale depends only on `quantity`, so that the panels of a row or column are aligned. */
function createScale(quantity: Quantity): ScaleOptions {
  const sorted = getSortedValues(quantity);
  const [low, high] = [sorted[0], sorted[sorted.length - 1]];
  const scale = { ...AXIS_OPTIONS, domain: [low, high], inset: 6 };
  if (!needsLogScale(sorted)) return { ...scale, ticks: 4 };
  const [first, last] = [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
  const stride = Math.ceil((last - first) / 5);
  const powers = Array.from({ length: last - first + 1 }, (_, k) => first + k).filter((power) => power % stride === 0);
  const ticks = powers.flatMap((power) => (high / low < 300 ? [1, 3] : [1]).map((lead) => lead * 10 ** power));
  return { ...scale, type: "log", ticks: ticks.filter((tick) => tick >= low && tick <= high) };
}

export function renderPairPlot(x: Quantity, y: Quantity, size: PlotSize): PlotElement {
  const [xs, ys] = [x.chains.flat(), y.chains.flat()];
  const step = Math.ceil(xs.length / MAX_POINT_COUNT);
  const points = xs.map((value, k) => [value, ys[k]]).filter((_, k) => k % step === 0);
  const divergent = x.divergences.map(([, value], k) => [value, y.divergences[k][1]]);
  return plot({
    ...createPlotOptions(size),
    ariaLabel: `${y.name} against ${x.name}`,
    marginLeft: computeAxisMargin(getSortedValues(y)),
    marginRight: 6,
    x: createScale(x),
    y: createScale(y),
    marks: [
      border({ strokeOpacity: 0.2 }),
      dot(points, { r: 1.5, fill: PRIMARY_COLOR, fillOpacity: 0.3 }),
      dot(divergent, { r: divergent.length > 100 ? 2 : 3, fill: WARNING_COLOR, fillOpacity: 0.8 }),
    ],
  });
}
