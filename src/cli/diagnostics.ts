import type { Diagnostic } from "../parser/diagnostic.js";
import { formatDiagnostic } from "../parser/format-diagnostic.js";
import { formatList } from "../support/format-text.js";

export function printDiagnostics(diagnostics: readonly Diagnostic[]): void {
  for (const diagnostic of diagnostics) console.error(`${formatDiagnostic(diagnostic)}\n`);
}

/** It excludes the warnings about names, which are printed in full because they say what a name resolves to. */
const isDeprecatedSyntax = ({ code }: Diagnostic): boolean => code.startsWith("old-") && !code.endsWith("-name");

/** For commands other than `check`. Deprecated syntax changes no result, so its warnings are reduced to one line. */
export function printCompilerWarnings(warnings: readonly Diagnostic[]): void {
  const paths = [...new Set(warnings.filter(isDeprecatedSyntax).map(({ path }) => path))];
  if (paths.length > 0)
    console.error(
      `There is old syntax in ${formatList(paths)}. It works; "stants check" lists it, and "stants format" rewrites it.\n`,
    );
  printDiagnostics(warnings.filter((warning) => !isDeprecatedSyntax(warning)));
}
