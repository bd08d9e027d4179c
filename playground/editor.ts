// The text editor, and the conversion of diagnostics to its lint markers.
import { indentWithTab } from "@codemirror/commands";
import { linter, lintGutter, type Diagnostic as LintMarker } from "@codemirror/lint";
import { Prec, type Extension, type Text } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { basicSetup } from "codemirror";
import type { Diagnostic } from "../src/entry/browser/index.js";

const THEME = {
  "&": { height: "100%" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "var(--code)" },
  ".cm-gutters": { color: "var(--faint)", background: "Canvas", border: "none" },
  ".cm-activeLine, .cm-activeLineGutter": { background: "transparent" },
  "&.cm-focused .cm-activeLine": { background: "#8881" },
  ".cm-diagnostic": { maxWidth: "520px", whiteSpace: "pre-wrap" },
};

/** A browser may deny storage, or exceed its quota. The editor works without it. */
function withStorage<Result>(action: (storage: Storage) => Result): Result | undefined {
  try {
    return action(localStorage);
  } catch {
    return undefined;
  }
}

/** Its text persists across reloads of the page. */
export class Editor {
  private readonly view: EditorView;

  constructor(parent: HTMLElement, initialText: string, onRun: () => void, ...extensions: Extension[]) {
    const key = `stants-playground-${parent.id}`;
    this.view = new EditorView({
      parent,
      doc: withStorage((storage) => storage.getItem(key)) ?? initialText,
      extensions: [
        basicSetup,
        Prec.highest(keymap.of([{ key: "Mod-Enter", run: () => (onRun(), true) }, indentWithTab])),
        EditorView.lineWrapping,
        EditorView.theme(THEME, { dark: matchMedia("(prefers-color-scheme: dark)").matches }),
        EditorView.contentAttributes.of({ "aria-label": parent.id }),
        ...extensions,
      ],
    });
    addEventListener("pagehide", () => withStorage((storage) => storage.setItem(key, this.text)));
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  /** Undo restores the previous text. */
  set text(insert: string) {
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert }, scrollIntoView: true });
  }
}

function toLintMarker(
  text: Text,
  { line, column, endLine, endColumn, severity, message, fix, code }: Diagnostic,
): LintMarker {
  const toOffset = (lineNumber: number, columnNumber: number): number => {
    const { from, to } = text.line(Math.min(lineNumber, text.lines));
    return Math.min(from + columnNumber - 1, to);
  };
  const [from, to] = [toOffset(line, column), toOffset(endLine, endColumn)];
  return { from, to, severity, source: code, message: fix ? `${message}\nFix: ${fix}` : message };
}

export const createLinter = (check: (source: string) => Promise<readonly Diagnostic[]>): Extension => [
  linter(
    async ({ state: { doc } }) => (await check(doc.toString())).map((diagnostic) => toLintMarker(doc, diagnostic)),
    {
      delay: 300,
    },
  ),
  lintGutter(),
];
