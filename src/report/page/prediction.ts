// Leave-one-out scores, and each observation's Pareto k.
import { formatNumber } from "../../support/format-text.js";
import type { Prediction } from "../content.js";
import { renderParetoPlot } from "../plots/index.js";
import { createDiv, createCell, createElement, createNote, createSection, createTable, formatInteger } from "./dom.js";

export function renderPredictionSection(predictions: readonly Prediction[]): HTMLElement {
  const rows = predictions.map(({ name, elpd, elpdSe, pLoo, looic, paretoK }) => [
    createCell(name),
    ...[elpd, elpdSe, pLoo, looic].map((value) => createCell(formatNumber(value, 1))),
    createCell(formatInteger(paretoK.good)),
    ...[paretoK.bad, paretoK.veryBad].map((count) => createCell(formatInteger(count), count > 0)),
  ]);
  const plots = predictions.map((prediction) => {
    const { name, points, paretoK: k } = prediction;
    const observationCount = k.good + k.bad + k.veryBad;
    const thinningNote =
      points.length < observationCount &&
      `the highest, and an even sample of the ${formatInteger(observationCount)} observations`;
    return createDiv(
      "quantity",
      createElement("h3", {}, `Pareto k of ${name}`, createElement("small", {}, thinningNote)),
      renderParetoPlot(prediction, { width: 1040, height: 220 }),
    );
  });
  return createSection(
    "Prediction",
    createNote(
      "Leave-one-out cross-validation. An observation above the dashed line sways the posterior so much that its score is unreliable.",
    ),
    createTable(["variable", "elpd", "se", "p_loo", "looic", "good k", "bad k", "k above 1"], rows),
    ...plots,
  );
}
