// Collects the lines of one body of generated code, and tracks the names in scope at its end.
import type { Note } from "../../ir/statement.js";
import { NameScope } from "./names.js";

/** A string literal, or a space whose removal joins no tokens. */
const STRING_OR_SPACE = /("(?:[^"\\]+|\\.)*")|(?<=[\w)\]]) (?![\w$])|(?<=[,;:=(){}*/?&|]) /g;

/** Drops comments and line breaks. Generated code has comments only on lines of their own, and no line break in a string. */
export const toOneLine = (code: string): string => code.replaceAll(/^\/[/*].*\n|\n/gm, "");

/** Also drops most spaces. */
export const minifyCode = (code: string): string => toOneLine(code).replaceAll(STRING_OR_SPACE, "$1");

/** Indents by the depth of braces. Generated code opens a block only at the end of a line, and closes it at a start. */
export function indentCode(code: string): string {
  let depth = 0;
  const indentLine = (line: string): string => {
    if (line.startsWith("}")) depth--;
    const indented = line && "  ".repeat(depth) + line;
    if (line.endsWith("{") && !line.startsWith("//")) depth++;
    return indented;
  };
  return code.split("\n").map(indentLine).join("\n");
}

export class CodeWriter {
  readonly lines: string[] = [];
  /** The line index of the latest comment, if that is to be printed only above code. */
  private optionalCommentIndex: number | undefined = undefined;

  constructor(public names: NameScope) {}

  printComment({ text, isOptional }: Note): void {
    this.dropUnusedComment();
    if (isOptional) this.optionalCommentIndex = this.lines.length;
    this.lines.push(`// ${text}`);
  }

  dropUnusedComment(): void {
    if (this.optionalCommentIndex === this.lines.length - 1) this.lines.pop();
    this.optionalCommentIndex = undefined;
  }

  printNested(opening: string, print: () => void, closing = "}"): void {
    this.lines.push(opening);
    const outer = this.names;
    this.names = new NameScope(outer);
    print();
    this.names = outer;
    if (closing) this.lines.push(closing);
  }
}
