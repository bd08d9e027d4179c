// `stanc --auto-format` and its variants. The layout is that of `stants format`, which always rewrites deprecations.
import { addBraces, inlineIncludes, removeParentheses, stripComments } from "../../../format/canonicalize.js";
import { formatSource } from "../../../format/index.js";
import type { Sources } from "../../../parser/diagnostic.js";
import { withCompileErrors } from "../../../parser/format-diagnostic.js";
import { UsageError } from "../../options.js";
import { getSourceOptions } from "./analyze.js";
import type { StancOptions } from "./options.js";

const CANONICAL_REWRITES = ["deprecations", "includes", "parentheses", "braces"];
const REWRITES = [...CANONICAL_REWRITES, "strip-comments"];

/** `sources` are those of the checked program, of which `source` is the first file. */
export async function formatProgram(source: string, sources: Sources, options: StancOptions): Promise<string> {
  const { canonicalize = [], "max-line-length": widthText = "78" } = options;
  const rewrites = canonicalize
    .flatMap((list) => list.split(","))
    .concat(options["print-canonical"] ? CANONICAL_REWRITES : []);
  const unknown = rewrites.find((name) => name !== "" && !REWRITES.includes(name));
  if (unknown) throw new UsageError(`stanc: --canonicalize takes ${REWRITES.join(", ")}, but is given "${unknown}".`);
  if (!/^[1-9]\d*$/.test(widthText))
    throw new UsageError(`stanc: --max-line-length takes a number of columns, but is given "${widthText}".`);

  const sourceOptions = { ...getSourceOptions(options), width: Number(widthText) };
  const [path] = sources.keys();
  let text = source;
  const applyRewrite = (name: string, rewrite: (text: string, path: string) => string): void => {
    if (rewrites.includes(name)) text = withCompileErrors(new Map([[path, text]]), () => rewrite(text, path));
  };
  applyRewrite("includes", (text) => inlineIncludes(text, path, sources, sourceOptions));
  applyRewrite("strip-comments", stripComments);
  // The remaining rewrites need current syntax.
  const formatted = (text = await formatSource(text, sourceOptions));
  applyRewrite("parentheses", removeParentheses);
  applyRewrite("braces", addBraces);
  return text === formatted ? text : formatSource(text, sourceOptions);
}
