export { compareModels, computeLoo, computeLooPoint, type Loo, type LooPoint, type ModelComparison } from "./loo.js";
export { DEFAULT_PROBABILITIES, summarizeColumn, type ColumnSummary } from "./column-summary.js";
export { computeWaic, WaicAccumulator, type Waic, type WaicState } from "./waic.js";
