import { compileSamplerEngine } from "../scripts/sampler-engine.js";

export const setup = () => compileSamplerEngine({ hasBoundsChecks: true });
