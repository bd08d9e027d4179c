// The terms that a hierarchy form declares when it is bound, and the positions of their outputs.
import type { HierarchyTerm } from "./hierarchy.js";

interface TermSize {
  readonly siteIndex: number;
  readonly blockCount: number;
  readonly blockSize: number;
  /** The number of precision matrices: 0 for an effect, 1 if the blocks share one, and otherwise `blockCount`. */
  readonly precisionCount: number;
}

const countValues = ({ blockCount, blockSize }: TermSize): number => blockCount * blockSize;
const countOutputs = (size: TermSize): number => countValues(size) + size.precisionCount * size.blockSize ** 2;

/** Each term's values are followed by its precisions, and then by the next term. */
export class TermTable {
  private sizes: TermSize[] = [];

  addTerm(siteIndex: number, blockCount: number, blockSize: number, precisionCount: number): void {
    this.sizes.push({ siteIndex, blockCount, blockSize, precisionCount });
  }

  limitSite(siteIndex: number, maxValueCount: number): boolean {
    const valueCount = this.sizes.reduce(
      (sum, size) => sum + (size.siteIndex === siteIndex ? countValues(size) : 0),
      0,
    );
    if (valueCount <= maxValueCount) return true;
    this.sizes = this.sizes.filter((size) => size.siteIndex !== siteIndex);
    return false;
  }

  get outputCount(): number {
    return this.sizes.reduce((sum, size) => sum + countOutputs(size), 0);
  }

  /** Omits the terms that have no value. */
  listTerms(): HierarchyTerm[] {
    let outputCount = 0;
    return this.sizes.flatMap((size) => {
      const { siteIndex, blockCount, blockSize, precisionCount } = size;
      const [firstValue, valueCount] = [outputCount, countValues(size)];
      outputCount += countOutputs(size);
      if (valueCount === 0) return [];
      const precisionStride = precisionCount > 1 ? blockSize ** 2 : 0;
      return { siteIndex, firstValue, blockCount, blockSize, firstPrecision: firstValue + valueCount, precisionStride };
    });
  }
}
