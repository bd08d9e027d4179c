// Sorting. It returns indices, so that generated code, which reverse mode differentiates, gathers the elements.
import { implementPrimitive } from "./implement.js";

export const sortIndices = implementPrimitive(
  "sortIndices",
  ({ reals, ints }, { length, direction, values, order }) => {
    for (let k = 0; k < length; k++) ints[order + k] = k;
    // The sort is stable, so equal values keep their order. NaN sorts last.
    ints.subarray(order, order + length).sort((i, j) => {
      const x = reals[values + i];
      const y = reals[values + j];
      return x < y ? -direction : x > y ? direction : Number(Number.isNaN(x)) - Number(Number.isNaN(y));
    });
  },
);
