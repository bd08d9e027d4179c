// Syntax highlighting and indentation for Stan.
import { HighlightStyle, StreamLanguage, syntaxHighlighting, type StringStream } from "@codemirror/language";
import { tags } from "@lezer/highlight";

/** The parser's keywords with their highlighting tags. scripts/playground.ts defines it. */
declare const KEYWORDS: Readonly<Record<string, "keyword" | "typeName">>;

interface State {
  inComment: boolean;
  depth: number;
}

function readToken(stream: StringStream, state: State): string | null {
  if (state.inComment || stream.match("/*")) {
    state.inComment = !stream.match(/^.*?\*\//);
    if (state.inComment) stream.skipToEnd();
    return "comment";
  }
  if (stream.match(/^(\/\/|#(?!include)).*/)) return "comment";
  if (stream.match(/^"[^"]*"?/)) return "string";
  if (stream.match(/^(\d[\d_]*\.?\d*|\.\d+)(e[+-]?\d+)?i?/i)) return "number";
  if (stream.match(/^[a-z]\w*/i)) {
    const word = stream.current();
    return Object.hasOwn(KEYWORDS, word) ? KEYWORDS[word] : stream.peek() === "(" ? "variableName.function" : null;
  }
  const symbol = stream.next();
  state.depth += Number(symbol === "{") - Number(symbol === "}");
  return null;
}

export const stanLanguage = [
  StreamLanguage.define<State>({
    startState: () => ({ inComment: false, depth: 0 }),
    token: readToken,
    indent: ({ depth }, line, { unit }) => unit * Math.max(0, depth - Number(line.startsWith("}"))),
    languageData: {
      commentTokens: { line: "//" },
      indentOnInput: /^\s*\}$/,
      // An apostrophe transposes.
      closeBrackets: { brackets: ["(", "[", "{", '"'] },
    },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.keyword, color: "light-dark(#7c3fc4, #c9a2ff)", fontWeight: "600" },
      { tag: tags.typeName, color: "light-dark(#147a58, #5fd3a8)" },
      { tag: tags.function(tags.variableName), color: "light-dark(#2a5bbd, #86b1ff)" },
      { tag: [tags.number, tags.string], color: "light-dark(#a35a00, #f0b35c)" },
      { tag: tags.comment, color: "var(--faint)" },
    ]),
  ),
];
