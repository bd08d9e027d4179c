// The constrained vector and matrix types.
import type { Structure } from "../../../checker/typed-tree.js";
import { matrixTransforms } from "./structure-matrices.js";
import { vectorTransforms } from "./structure-vectors.js";
import type { StructureTransform } from "./structure.js";

export const getStructureTransform = (kind: Structure): StructureTransform =>
  ({ ...vectorTransforms, ...matrixTransforms })[kind];
