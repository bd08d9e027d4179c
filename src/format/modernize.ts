// Rewrites a file's deprecated syntax, and verifies that the result is equivalent.
import { parseFile } from "../parser/index.js";
import type { SourceOptions } from "../parser/lexer.js";
import { getFileStartSpan } from "../parser/limits.js";
import { DiagnosticError, throwDiagnostic } from "../parser/reporter.js";
import type { FileContents } from "../parser/syntax-tree.js";
import { canonicalizeSyntaxTree, canonicalizeTypedTree } from "./canonical-form.js";
import { checkSourceFile, type CheckedFile } from "./checked-file.js";
import { addColumnsFunction, addDataQualifiers, rewriteDeprecatedNode } from "./deprecated-functions.js";
import { getPublicVariables, NO_RENAMES, planRenames, rewriteName, type Renames } from "./deprecated-names.js";
import { rewriteDeprecatedSyntax } from "./deprecated-syntax.js";
import { normalizeTrivia, readSourceFile, type SourceFile } from "./source-file.js";
import { TokenRewriter } from "./token-rewriter.js";
import { walkSyntax, type SyntaxNode } from "./walk-syntax.js";

export interface ModernizeOptions extends Omit<SourceOptions, "path"> {
  /** Whether to rename data and output variables too, which changes the names in data files and output columns. */
  readonly renameAll?: boolean;
}

export interface ParsedFile {
  readonly file: SourceFile;
  /** The syntax error, if the file does not parse without its includes. */
  readonly contents: FileContents | DiagnosticError;
}

function parseSourceFile(text: string, path: string): ParsedFile {
  const file = readSourceFile(text, path);
  try {
    return { file, contents: parseFile(file.tokens) };
  } catch (error) {
    if (error instanceof DiagnosticError) return { file, contents: error };
    throw error;
  }
}

const checkParsedFile = ({ file, contents }: ParsedFile, options: SourceOptions): CheckedFile | undefined =>
  checkSourceFile(file, contents instanceof DiagnosticError ? undefined : contents, options);

export function throwSemanticChange(path: string): never {
  const fix = 'Manually rewrite the syntax that "stants check" warns about, and format the file again.';
  throwDiagnostic(
    getFileStartSpan(path),
    "cannot-format",
    "Formatting would change what this program means, so it is unchanged.",
    fix,
  );
}

function rewriteFile({ file, contents }: ParsedFile, checked: CheckedFile | undefined, renames: Renames): string {
  const rewriter = new TokenRewriter(file);
  walkSyntax<SyntaxNode>(checked?.syntax ?? contents, (node, parent) => {
    if (!("span" in node) || !rewriter.containsNode(node)) return;
    if (checked) {
      rewriteName(node, renames, checked, rewriter);
      rewriteDeprecatedNode(node, parent, checked, rewriter);
    }
    rewriteDeprecatedSyntax(node, parent, rewriter);
  });
  if (checked) {
    addDataQualifiers(checked, rewriter);
    addColumnsFunction(checked, contents instanceof DiagnosticError || contents.kind === "program", rewriter);
  }
  return rewriter.toString();
}

const serializeTrivia = ({ file }: ParsedFile): string =>
  JSON.stringify(file.trivia.flat().map(normalizeTrivia).sort());

function computeCanonicalForm(checked: CheckedFile, { variables }: Renames): string {
  const names = getPublicVariables(checked).map(({ name }) => variables.get(name) ?? name);
  return `${names} ${canonicalizeTypedTree(checked.typed)}`;
}

/** Calls and names are rewritten only if the file type-checks. Otherwise only the purely syntactic rewrites apply. */
export function modernizeSource(text: string, path: string, options: ModernizeOptions): ParsedFile {
  const before = parseSourceFile(text, path);
  const checked = checkParsedFile(before, options);
  const { contents } = before;
  if (!checked && contents instanceof DiagnosticError) throw contents;

  const isEquivalent = (after: ParsedFile, renames: Renames): boolean => {
    if (serializeTrivia(after) !== serializeTrivia(before)) return false;
    if (!checked)
      return (
        !(after.contents instanceof DiagnosticError) &&
        canonicalizeSyntaxTree(after.contents) === canonicalizeSyntaxTree(contents as FileContents)
      );
    const rechecked = checkParsedFile(after, options);
    return (
      rechecked !== undefined && computeCanonicalForm(rechecked, NO_RENAMES) === computeCanonicalForm(checked, renames)
    );
  };

  // A file with only functions is an include file, and its callers cannot be updated, so its names are kept.
  const mayRename = checked && checked.syntax.blocks.length > 0;
  const plans = mayRename ? [planRenames(checked, new TokenRewriter(before.file), options.renameAll ?? false)] : [];
  for (const renames of [...plans, NO_RENAMES]) {
    const rewritten = rewriteFile(before, checked, renames);
    if (rewritten === text) return before;
    const after = parseSourceFile(rewritten, path);
    if (isEquivalent(after, renames)) return after;
  }
  throwSemanticChange(path);
}
