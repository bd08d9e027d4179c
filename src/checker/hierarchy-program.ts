// The program that `transform/hierarchy` derives from another, and that `lower/hierarchy.ts` lowers.
import type { Statement, TypedProgram, VariableSymbol } from "./typed-tree.js";

/**
 * A _recording_ is a call statement with one of these library callees. Its first argument is the site's index, as a
 * literal. The others are broadcast:
 *
 *   record_effect(index, operand, factor, location)     outputs location + factor * operand
 *   record_prior(index, variate, location, precision)   outputs variate - location, then the precision
 *   record_blocks(index, variate, location, precision)  the same, for vectors or arrays of them and one matrix
 */
export type RecordingName = "record_effect" | "record_prior" | "record_blocks";

/** A site is dropped if it has over `ratio` times as many values as its `parameters` have elements. */
export interface SiteLimit {
  readonly parameters: readonly VariableSymbol[];
  readonly ratio: number;
  /** An int that is nonzero unless the site is dropped. No statement declares it. */
  readonly conditionSymbol: VariableSymbol;
}

export interface HierarchyProgram {
  /** Has only data, transformed data and parameters. It reads as many data values as the original, in the same order. */
  readonly program: TypedProgram;
  /** By site index. Undefined if the site needs no limit. */
  readonly limits: readonly (SiteLimit | undefined)[];
  /** Executes the recordings. */
  readonly recordingStatements: readonly Statement[];
  /** Adds the density of each prior whose element of `flagsSymbol` is nonzero to the target. */
  readonly priorStatements: readonly Statement[];
  /** An array of reals, with an element for each site. No statement declares it. */
  readonly flagsSymbol: VariableSymbol;
  /** By parameter: a variable of the same shape that holds its unconstrained values. No statement declares it. */
  readonly unconstrainedSymbols: ReadonlyMap<VariableSymbol, VariableSymbol>;
}
