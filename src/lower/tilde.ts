// Distribution statements: `y ~ distribution(...)`, with an optional truncation.
import type { Call, Truncation } from "../checker/typed-tree.js";
import { REAL_TYPE } from "../checker/types.js";
import type { Span } from "../parser/diagnostic.js";
import { applyCallee, lowerArguments } from "./calls.js";
import { createEmitter, type Context } from "./context.js";
import { lowerTruncation } from "./truncation.js";
import { asScalar, mapLeaves } from "./value.js";

export function lowerTilde(context: Context, density: Call, truncation: Truncation | undefined, span: Span): void {
  let args = lowerArguments(context, density);
  const isTruncated = truncation?.lower ?? truncation?.upper;
  if (isTruncated)
    args = args.map((arg) => ({
      ...arg,
      value: mapLeaves(arg.value, (leaf) => createEmitter(context, span).materialize(leaf)),
    }));
  context.ir.increment(
    context.target,
    asScalar(applyCallee(context, density.callee, args, span, REAL_TYPE, density.functionArgument)!),
  );
  if (isTruncated) lowerTruncation(context, density, args, truncation!, span);
}
