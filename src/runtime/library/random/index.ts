// The generators that generated code may call.
export * from "./continuous.js";
export * from "./discrete.js";
export { drawBetaLogit, drawLogGamma } from "../../../math/random/variates.js";
