// Parses R's dump format, as rstan's stan_rdump and R's dump and dput write it. The text is never executed.
import { formatExcerpt, formatShape, parseNonFinite } from "../../runtime/data/input-values.js";
import { checkValueCount, countNestedLists } from "../../runtime/data/limits.js";
import { countElements } from "../../runtime/data/read-dense.js";
import type { Values } from "../../runtime/model.js";
import { DataError } from "../../support/errors.js";
import { checkDelimiterCount } from "./delimiter-count.js";
import { NumericJsonParser } from "./numeric-json.js";

/** A vector or a list of R. */
interface RValue {
  readonly items: readonly unknown[];
  readonly isScalar?: boolean;
  /** The names of a list's items. */
  readonly names?: readonly (string | undefined)[];
  readonly isList?: boolean;
  readonly dim?: readonly number[];
}

const SPACE = /\s*/y;
const COMMENT = /#.*/y;
const SIGN = /[+-]/y;
const NUMBER = /(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?L?(?![\w.])/iy;
const WORD = /[\p{L}.][\p{L}\p{N}._]*/uy;
const QUOTED = /"[^"\\]*(?:\\[^][^"\\]*)*"|'[^'\\]*(?:\\[^][^'\\]*)*'|`[^`]*`/y;
const NUMBER_LIST = /[\d\s,.eEL+-]*\)/y;
const VECTOR_CONSTRUCTORS = new Set(["integer", "double", "numeric", "logical", "character"]);
const CONSTANTS = new Map<string, unknown>([
  ...["TRUE", "T"].map((word) => [word, true] as const),
  ...["FALSE", "F"].map((word) => [word, false] as const),
  ...["NA", "NA_integer_", "NA_real_", "NA_character_"].map((word) => [word, "NA"] as const),
]);
const MAX_DEPTH = 100;

const isCount = (item: unknown): item is number => Number.isInteger(item) && (item as number) >= 0;

/** Converts the column-major `items` of an array with dimensions `dim` to nested lists. */
function nestItems(items: readonly unknown[], dim: readonly number[], axis = 0, start = 0, stride = 1): unknown[] {
  const list = new Array<unknown>(dim[axis]);
  if (axis === dim.length - 1) for (let k = 0; k < list.length; k++) list[k] = items[start + k * stride];
  else
    for (let k = 0; k < list.length; k++)
      list[k] = nestItems(items, dim, axis + 1, start + k * stride, stride * dim[axis]);
  return list;
}

const isNamedList = ({ names, items }: RValue): boolean => items.length > 0 && items.every((_, k) => names?.[k]);

function convertRValue(value: RValue): unknown {
  const { items, isScalar, names, dim } = value;
  if (dim) return nestItems(items, dim);
  if (isNamedList(value)) return Object.fromEntries(items.map((item, k) => [names?.[k], item]));
  return isScalar ? items[0] : items;
}

class DumpParser {
  private offset = 0;
  private depth = 0;
  private valueCount = 0;
  private readonly encoder = new TextEncoder();

  constructor(
    private readonly text: string,
    private readonly source: string,
  ) {}

  parse(): Values {
    const variables = new Map<string, RValue>();
    for (let start; (start = this.skipSpace()) < this.text.length; this.accept(";")) {
      const name = this.parseNameBefore("<-") ?? this.parseNameBefore("=");
      const isBareList = variables.size === 0 && /^(list|structure)\s*\(/.test(this.text.slice(start, start + 20));
      if (name === undefined && !isBareList) this.throwExpected('a name and "<-"');
      if (variables.has(name ?? "")) this.throwSyntaxError(`${formatExcerpt(name ?? "")} is given twice`, start);
      variables.set(name ?? "", this.parseValue());
    }
    // If the file has only one list or data frame, its items are the variables.
    const [first] = variables.values();
    if (variables.size === 1 && isNamedList(first) && !first.dim) return convertRValue(first) as Values;
    if (variables.has(""))
      this.throwSyntaxError("a value that has no name must be alone, and a list of named variables", 0);
    return Object.fromEntries(Array.from(variables, ([name, value]) => [name, convertRValue(value)]));
  }

  private throwSyntaxError(message: string, offset = this.offset): never {
    const lines = this.text.slice(0, offset).split(/\r\n?|\n/);
    throw new DataError(`${this.source}:${lines.length}:${lines[lines.length - 1].length + 1}: ${message}.`);
  }

  private throwExpected(expected: string): never {
    const [found] = /^[^\s,()]+|^./u.exec(this.text.slice(this.skipSpace(), this.offset + 30)) ?? [];
    this.throwSyntaxError(`expected ${expected}, but ${found ? `found ${formatExcerpt(found)}` : "the file ends"}`);
  }

  private match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.offset;
    return pattern.test(this.text) ? this.text.slice(this.offset, (this.offset = pattern.lastIndex)) : undefined;
  }

  private skipSpace(): number {
    do this.match(SPACE);
    while (this.match(COMMENT));
    return this.offset;
  }

  private accept(symbol: string): boolean {
    if (!this.text.startsWith(symbol, this.skipSpace())) return false;
    this.offset += symbol.length;
    return true;
  }

  private parseNameBefore(symbol: string): string | undefined {
    const start = this.skipSpace();
    const name = this.match(WORD) ?? this.match(QUOTED)?.slice(1, -1);
    if (name && this.accept(symbol)) return name;
    this.offset = start;
    return undefined;
  }

  private addValueCount(values: number): void {
    checkValueCount((this.valueCount += values), this.source);
  }

  private parseNumber(): number | undefined {
    const start = this.skipSpace();
    const sign = this.match(SIGN) === "-" ? -1 : 1;
    this.skipSpace();
    const digits = this.match(NUMBER);
    const number = digits ? parseFloat(digits) : parseNonFinite(this.match(WORD) ?? "");
    if (digits && number === Infinity) this.throwSyntaxError(`${formatExcerpt(digits)} is too large for a real`, start);
    if (number === undefined) this.offset = start;
    return number === undefined ? undefined : sign * number;
  }

  private parseValue(): RValue {
    const start = this.skipSpace();
    const number = this.parseNumber();
    if (number !== undefined && this.accept(":")) return this.parseRange(number, start);
    this.addValueCount(1);
    const scalar = number ?? this.match(QUOTED)?.slice(1, -1);
    if (scalar !== undefined) return { items: [scalar], isScalar: true };
    const word = this.match(WORD);
    if (word && CONSTANTS.has(word)) return { items: [CONSTANTS.get(word)], isScalar: true };
    if (word === "NULL") return { items: [] };
    if (!word || !this.accept("(")) {
      this.offset = start;
      this.throwExpected("a value");
    }
    if (++this.depth > MAX_DEPTH) this.throwSyntaxError("values are nested too deeply", start);
    const value = this.parseCall(word, start);
    this.depth--;
    return value;
  }

  private parseRange(from: number, start: number): RValue {
    const to = this.parseNumber() ?? this.throwExpected("a number");
    if (!Number.isInteger(from) || !Number.isInteger(to)) this.throwSyntaxError("a range needs integers", start);
    const length = Math.abs(to - from) + 1;
    this.addValueCount(length);
    const items: number[] = [];
    for (let k = 0; k < length; k++) items.push(from + k * Math.sign(to - from));
    return { items };
  }

  private forEachArgument(visit: (value: RValue, name: string | undefined) => void): void {
    if (this.accept(")")) return;
    do {
      const name = this.parseNameBefore("=");
      visit(this.parseValue(), name);
    } while (this.accept(","));
    if (!this.accept(")")) this.throwExpected('a comma or ")"');
  }

  private parseCall(name: string, start: number): RValue {
    if (name === "c") return this.parseNumberList() ?? this.parseVector();
    if (name === "list") return this.parseList();
    if (name === "structure") return this.parseStructure(start);
    if (!VECTOR_CONSTRUCTORS.has(name))
      this.throwSyntaxError(
        `${formatExcerpt(name)}() is R code, which stants does not run. Have R write the values with dump`,
        start,
      );
    const lengths: unknown[] = [];
    this.forEachArgument(({ items }) => lengths.push(items.length === 1 ? items[0] : undefined));
    const [length] = lengths.length > 0 ? lengths : [0];
    if (lengths.length > 1 || !isCount(length)) this.throwSyntaxError(`${name}() needs one length`, start);
    this.addValueCount(length);
    return { items: new Array(length).fill(name === "character" ? "" : 0) };
  }

  /** A fast path: most of a large file is lists of numbers, which are JSON except for their brackets and L suffixes. */
  private parseNumberList(): RValue | undefined {
    const start = this.offset;
    const body = this.match(NUMBER_LIST)?.slice(0, -1);
    if (body !== undefined && !(body.includes("L") && /L[^\s,]|(?<!\d)L/.test(body))) {
      const items = new NumericJsonParser(this.encoder.encode(`[${body.replaceAll("L", "")}]`)).readList();
      this.addValueCount(items?.length ?? 0);
      if (items) return { items };
    }
    this.offset = start;
    return undefined;
  }

  private parseVector(): RValue {
    const items: unknown[] = [];
    this.forEachArgument((value) => {
      if (!value.isScalar) this.addValueCount(value.items.length);
      for (const item of value.items) items.push(item);
    });
    return { items };
  }

  private parseList(): RValue {
    const [items, names, visitedNames] = [[] as unknown[], [] as (string | undefined)[], new Set<string>()];
    this.forEachArgument((value, name) => {
      if (name && visitedNames.has(name)) this.throwSyntaxError(`${formatExcerpt(name)} is given twice`);
      if (name) visitedNames.add(name);
      items.push(convertRValue(value));
      names.push(name);
    });
    return { items, names, isList: true };
  }

  /** Attributes other than dimensions and names are ignored: a factor gives its codes, as in R's interfaces to Stan. */
  private parseStructure(start: number): RValue {
    const attributes = new Map<string | undefined, RValue>();
    this.forEachArgument((value, name) => {
      if (attributes.has(name)) this.throwSyntaxError("structure() takes one value, then attributes by name", start);
      attributes.set(name, value);
    });
    const value =
      attributes.get(undefined) ?? attributes.get(".Data") ?? this.throwSyntaxError("structure() needs a value", start);
    const dim = (attributes.get(".Dim") ?? attributes.get("dim"))?.items;
    if (!dim) {
      const names = (attributes.get(".Names") ?? attributes.get("names"))?.items.map(String);
      return value.isList && names ? { ...value, names } : value;
    }
    if (dim.length === 0 || dim.length > MAX_DEPTH || !dim.every(isCount))
      this.throwSyntaxError("the dimensions must be integers, none negative", start);
    if (countElements(dim) !== value.items.length)
      this.throwSyntaxError(
        `dimensions ${formatShape(dim)} need ${countElements(dim)} values, but there are ${value.items.length}`,
        start,
      );
    if (attributes.has(".Data") && dim.filter((size) => size > 1).length > 1)
      this.throwSyntaxError(
        '".Data =" marks a file for BUGS, which fills an array by row, where R fills it by column',
        start,
      );
    this.addValueCount(countNestedLists(dim));
    return { items: value.items, dim };
  }
}

export function parseRDump(text: string, source: string): Values {
  checkDelimiterCount(text, ",", source);
  try {
    return new DumpParser(text, source).parse();
  } catch (error) {
    throw error instanceof RangeError ? new DataError(`${source} holds a string that is too long.`) : error;
  }
}
