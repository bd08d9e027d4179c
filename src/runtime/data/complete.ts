// Validates all the data against the data block before any generated code runs, so that all errors are reported at
// once. Checks that need the program's code, such as a simplex or a call of a user's function, run there afterwards.
import { DataError, type VariableError } from "../../support/errors.js";
import { formatList } from "../../support/format-text.js";
import type { Values } from "../model.js";
import { suggestName } from "../../support/suggest-name.js";
import { convertValue, formatDeclaredType } from "./convert.js";
import { isScalar, type DataBlock, type DataDeclaration } from "../../abi/data-block.js";
import {
  AmbiguousValue,
  DenseArray,
  ENCODING_ADVICE,
  getOwnProperty,
  isMissing,
  isUndecodable,
  getValueOrigin,
} from "./input-values.js";
import { DataMismatch } from "./read-dense.js";
import { toVariables } from "./table-rows.js";
import { selectValues, type SelectedValues } from "./select.js";
import { collectSizeCandidates, type SizeCandidates } from "./infer-sizes.js";
import { collectTermNames, evaluateSize } from "./terms.js";

const quoteName = (name: string): string => JSON.stringify(name.slice(0, 60));

const PANDAS_ADVICE = 'Save the table with to_json(orient="records") or to_csv().';

function getMismatchAdvice(
  { value, additionalCount }: DataMismatch,
  name: string,
  isFromFile: boolean,
  isTableField: boolean,
): string {
  if (isMissing(value)) return " Stan has no missing values: leave them out, or model them.";
  if (isUndecodable(value)) return ` ${ENCODING_ADVICE}`;
  if (getOwnProperty(value, "0") !== undefined)
    return ` This column is keyed by row index, as pandas writes it. ${PANDAS_ADVICE}`;
  if (typeof value !== "string") return "";
  if (/\d/.test(value) && !/^\p{L}/u.test(value))
    return ` Write a number alone, like -1234.5${isTableField ? "" : ", without quotes"}.`;
  if (additionalCount === 0) return isTableField ? " Keep to numbers, with one row of names above them." : "";
  return isFromFile
    ? ` To number its categories from 1, add --categories ${name}, or in JavaScript the option categories.`
    : " Number its categories from 1.";
}

function describeMismatch(mismatch: DataMismatch, name: string, value: unknown): string {
  const origin = getValueOrigin(value);
  const fieldLocation = mismatch.found.startsWith("has") ? undefined : origin?.locate?.(mismatch.path as number[]);
  const location = origin ? ` (${origin.source}${fieldLocation ? `, ${fieldLocation}` : ""})` : "";
  return (
    mismatch.formatMessage(name, location) +
    getMismatchAdvice(mismatch, name, origin !== undefined, fieldLocation !== undefined)
  );
}

class DataValidator {
  readonly values = new Map<string, unknown>();
  readonly errors: VariableError[] = [];
  /** Whether a variable is missing, and no similar name can be suggested for it. */
  hasUnexplainedMissing = false;
  private readonly validated = new Map<string, number | DenseArray>();
  private readonly sizeCandidates: SizeCandidates;

  constructor(
    private readonly block: DataBlock,
    private readonly input: SelectedValues,
  ) {
    this.sizeCandidates = collectSizeCandidates(block, input.values);
  }

  validateVariable(declaration: DataDeclaration): void {
    const { name } = declaration;
    const value = this.input.values.get(name);
    if (value instanceof AmbiguousValue) return this.reportError(name, `${name} ${value.reason}`);
    if (value !== undefined) return this.validateValue(declaration, value);
    if (isScalar(declaration) && declaration.element === "int") return this.inferSize(declaration);
    const sizes = declaration.sizes.map((term) => evaluateSize(term, this.validated));
    if (sizes.includes(0)) return this.validateValue(declaration, undefined);
    if (!this.mayBeEmpty(declaration)) this.reportMissing(declaration);
  }

  /** Whether the variable is empty, or has sizes that only the generated code can evaluate. */
  private mayBeEmpty({ sizes, element }: Omit<DataDeclaration, "name">): boolean {
    const unknownSizes = sizes.filter((term) => evaluateSize(term, this.validated) === undefined);
    if (unknownSizes.flatMap(collectTermNames).some((name) => !this.input.values.has(name))) return true;
    if (sizes.some((term) => evaluateSize(term, this.validated) === 0)) return true;
    return typeof element !== "string" && element.every((elementType) => this.mayBeEmpty(elementType));
  }

  private validateValue(declaration: DataDeclaration, value: unknown, inferredFrom?: string): void {
    const { name, sizes, element } = declaration;
    try {
      const converted = convertValue([], value, declaration, this.validated);
      this.values.set(name, converted);
      const isSized = sizes.every((term) => evaluateSize(term, this.validated) !== undefined);
      if (isSized && (element === "int" || element === "real"))
        this.validated.set(name, converted as number | DenseArray);
    } catch (error) {
      if (!(error instanceof DataMismatch)) throw error;
      this.reportError(
        name,
        inferredFrom
          ? error.formatMessage(name, ` (from the size of ${inferredFrom})`)
          : describeMismatch(error, name, value),
      );
    }
  }

  private inferSize(declaration: DataDeclaration): void {
    const { name } = declaration;
    const sizes = [...(this.sizeCandidates.get(name) ?? [])];
    if (sizes.length === 1) return this.validateValue(declaration, ...sizes[0]);
    if (sizes.length === 0) return this.reportMissing(declaration, " No container that is given shows its value.");
    const requirements = sizes.map(([size, variable]) => `${variable} needs ${size}`);
    this.reportError(
      name,
      `${name} is not given, and the sizes of the data disagree on it: ${formatList(requirements, 6)}.`,
    );
  }

  private reportMissing(declaration: DataDeclaration, inferenceNote = ""): void {
    const { name } = declaration;
    const suggestion = suggestName(name, this.input.unusedNames);
    const isSize = this.block.some(({ sizes }) => sizes.flatMap(collectTermNames).includes(name));
    const advice = suggestion ? ` The data do have ${quoteName(suggestion)}.` : isSize ? inferenceNote : "";
    this.hasUnexplainedMissing ||= !suggestion;
    this.reportError(
      name,
      `${name} is missing: the program declares ${formatDeclaredType(declaration, this.validated)}.${advice}`,
    );
  }

  private reportError(variable: string, message: string): void {
    this.errors.push({ variable, message });
  }
}

/** Maps each result of `completeData` to its block, so that the several callers before `bind` validate only once. */
const completedData = new WeakMap<object, DataBlock>();

/**
 * Returns only the declared variables, validated, with omitted sizes inferred. The result is for `bind` and
 * `formatData`.
 */
export function completeData(block: DataBlock, data: unknown = {}): Values {
  if (completedData.get(data as object) === block) return data as Values;
  const input = selectValues(block, toVariables(data, "the data"));
  const validator = new DataValidator(block, input);
  for (const declaration of block) validator.validateVariable(declaration);
  const { errors, values, hasUnexplainedMissing } = validator;
  if (errors.length === 0) {
    const result = Object.freeze(Object.fromEntries(values));
    completedData.set(result, block);
    return result;
  }
  const lines = errors.map(({ message }) => message);
  if (hasUnexplainedMissing && input.unusedNames.length > 0)
    lines.push(`The program does not use ${formatList(input.unusedNames.map(quoteName), 10)}.`);
  if (hasUnexplainedMissing && ["columns", "data"].every((name) => input.unusedNames.includes(name)))
    lines.push(`The names are in "columns" and the rows in "data", as pandas writes orient="split". ${PANDAS_ADVICE}`);
  throw new DataError(`The data do not match the program:\n  ${lines.join("\n  ")}`, errors);
}
