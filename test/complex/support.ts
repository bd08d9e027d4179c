import { bind, computeOutputs } from "../stan.js";

/** The outputs of a program of generated quantities, as a list. */
export async function generateOutputs(statements: string, declarations = "", data = {}) {
  const model = await bind(`data { ${declarations} } generated quantities { ${statements} }`, data);
  return Object.values(computeOutputs(model));
}

/** Runs the statements in the model block, where an error is thrown and not turned into NaN. */
export async function runModelBlock(statements: string) {
  return (await bind(`parameters { real x; } model { ${statements} }`)).logDensity([0]);
}
