// Supplies a file's tokens to the printer in order, each with its trivia (comments and includes). A comment therefore
// stays between the same two tokens, and the printer chooses only the whitespace.
import type { IToken } from "chevrotain";
import type { Doc } from "prettier";
import { builders } from "prettier/doc";
import { isInclude, type SourceFile } from "./source-file.js";

const { hardline, indent, join, line, lineSuffix, literalline, softline } = builders;

/** The trivia between two tokens. */
interface Gap {
  /** Trivia that stays on the line of the first token. */
  readonly trailing: Doc;
  /** Whether the second token must start a line. */
  breaks: boolean;
  /** Trivia on separate lines, without a line break at either end. */
  ownLines?: Doc;
  /** Trivia that stays on the line of the second token. */
  readonly leading: Doc;
  /** Whether the source has an empty line before `ownLines`, and whether it has one before `leading`. */
  readonly hasBlankAbove: boolean;
  readonly hasBlankBelow: boolean;
}

const isBlockComment = ({ image }: IToken): boolean => image.startsWith("/*");

/**
 * A block comment whose lines all start with `*` is reindented. Any other keeps its indentation, which may be
 * significant.
 */
function printTrivia({ image }: IToken): Doc {
  const [first, ...rest] = image.split("\n").map((text) => text.trimEnd());
  if (!rest.every((text) => text.trimStart().startsWith("*"))) return join(literalline, [first, ...rest]);
  return join(hardline, [first, ...rest.map((text) => ` ${text.trimStart()}`)]);
}

function readGap(before: IToken | undefined, trivia: readonly IToken[], after: IToken | undefined): Gap {
  // The number of line breaks before each trivia token, and finally before `after`. An include starts a line, and no
  // code follows it on that line.
  const sequence = [before, ...trivia, after];
  const breaks = sequence.slice(1).map((next, i) => {
    const previous = sequence[i];
    if (!previous || !next) return 1;
    const needsOwnLine = isInclude(next) || (next === after && (isInclude(previous) || (i > 0 && next.image === "}")));
    return Math.max(Number(needsOwnLine), next.startLine! - previous.endLine!);
  });
  // Block comments that share a line with code stay inline, so that a comma or bracket is not forced onto the next
  // line.
  const isAttached = /^[,;)\]]$/.test(after?.image ?? "") && trivia.every(isBlockComment);
  const firstBreak = breaks.findIndex((count) => count > 0);
  const lastBreak = breaks.map((count) => count > 0).lastIndexOf(true);
  const isInline = isAttached && firstBreak === lastBreak && (firstBreak <= 0 || firstBreak === trivia.length);
  const from = isInline ? trivia.length : Math.max(0, firstBreak);
  const to = isInline ? from : Math.max(from, lastBreak);

  const trailing = trivia.slice(0, from).map((token) => [" ", printTrivia(token)]);
  const endsLine = !isInline && to > 0;
  const isSingleLine = trivia.slice(0, from).every(({ startLine, endLine }) => startLine === endLine);
  const ownLines = trivia.slice(from, to).map((token, i) => {
    const count = breaks[from + i];
    return [i === 0 ? "" : count === 0 ? " " : count === 1 ? hardline : [hardline, hardline], printTrivia(token)];
  });
  return {
    // As a suffix, a long comment does not count against the width of the code before it.
    trailing: endsLine && isSingleLine && from > 0 ? lineSuffix(trailing) : trailing,
    breaks: endsLine,
    ownLines: to > from ? ownLines : undefined,
    leading: trivia.slice(to).map((token) => [printTrivia(token), " "]),
    hasBlankAbove: breaks[from] > 1,
    hasBlankBelow: to > from && breaks[to] > 1,
  };
}

export class TokenCursor {
  private index = 0;
  private gap: Gap;
  private flatDepth = 0;

  constructor(private readonly file: SourceFile) {
    this.gap = readGap(undefined, file.trivia[0], file.tokens[0]);
  }

  /** The text of the next token. */
  get nextText(): string | undefined {
    return this.file.tokens[this.index]?.image;
  }

  /** Whether the next token starts a line in the source. */
  get startsLine(): boolean {
    return this.file.tokens[this.index].startLine !== this.file.tokens[this.index - 1].endLine;
  }

  /**
   * Prints the next token. If trivia requires a line break that the caller did not print, adds an indented continuation
   * line.
   */
  printToken(): Doc {
    const { tokens, trivia } = this.file;
    const token = tokens[this.index++];
    const { breaks, leading } = this.gap;
    const start = breaks ? this.printNewline() : undefined;
    this.gap = readGap(token, trivia[this.index], tokens[this.index]);
    const doc = [leading, token.image, this.gap.trailing];
    return start ? indent([start, doc]) : doc;
  }

  /** The next token between spaces. */
  printSpacedToken(): Doc {
    return [this.printSpace(), this.printToken(), this.printSpace()];
  }

  printSpace(): Doc {
    return this.gap.breaks ? "" : " ";
  }

  /** A space, or a line break at the same indentation if trivia requires one. */
  printSpaceOrNewline(): Doc {
    return this.gap.breaks ? this.printNewline() : " ";
  }

  /** A space, or a new line if the enclosing group does not fit. */
  printLine(): Doc {
    return this.printOptionalBreak(line, " ");
  }

  printSoftline(): Doc {
    return this.printOptionalBreak(softline, "");
  }

  private printOptionalBreak(breakable: Doc, flat: Doc): Doc {
    if (this.flatDepth > 0) return this.gap.breaks ? "" : flat;
    return this.gap.breaks ? this.printNewline() : breakable;
  }

  /** Starts a line for the next token, after any trivia on separate lines. */
  printNewline(shouldKeepBlankLine = false): Doc {
    return [shouldKeepBlankLine && this.gap.hasBlankAbove ? hardline : "", hardline, this.printLeadingTrivia()];
  }

  /** Prints the trivia on the lines above the next token. The output must be at the start of a line. */
  printLeadingTrivia(): Doc {
    const { ownLines, hasBlankBelow } = this.gap;
    this.gap.breaks = false;
    this.gap.ownLines = undefined;
    return ownLines ? [ownLines, hasBlankBelow ? hardline : "", hardline] : "";
  }

  /** Prints the trivia above a closing bracket, which is indented with the bracket's contents. */
  printDanglingTrivia(shouldKeepBlankLine = false): Doc {
    const { ownLines, hasBlankAbove } = this.gap;
    if (this.flatDepth > 0) return "";
    this.gap.ownLines = undefined;
    return ownLines ? [shouldKeepBlankLine && hasBlankAbove ? hardline : "", hardline, ownLines] : "";
  }

  /** Runs `print` with optional line breaks disabled, as for an index. */
  printFlat(print: () => Doc): Doc {
    this.flatDepth++;
    const doc = print();
    this.flatDepth--;
    return doc;
  }

  /**
   * Returns the result of `print`, or the source text of the tokens it consumed if `// prettier-ignore` precedes them.
   */
  printUnlessIgnored(print: () => Doc): Doc {
    const { text, tokens, trivia } = this.file;
    const [first, { leading }] = [this.index, this.gap];
    const doc = print();
    if (!/^\/\/\s*prettier-ignore\s*$/.test(trivia[first].at(-1)?.image ?? "")) return doc;
    const verbatim = text.slice(tokens[first].startOffset, tokens[this.index - 1].endOffset! + 1);
    return [leading, join(literalline, verbatim.split("\n")), this.gap.trailing];
  }
}
