// Saving a report. It is the only file of src/report that needs Node.
import { existsSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readLines, readText, runFileAction } from "../../io/run/files.js";
import { StantsError } from "../../support/errors.js";
import type { Fit } from "../../posterior/fit.js";
import type { Warning } from "../../posterior/diagnostics/warning.js";
import type { ReportOptions } from "../../report/content.js";
import { PREAMBLE, renderReportHtml } from "../../report/html.js";

export function requireReplaceable(path: string): void {
  if (!existsSync(path) || !statSync(path).isFile()) return;
  const [first = "", second = ""] = readLines(path);
  if (first !== "" && (first + second).replaceAll("\r", "") !== PREAMBLE)
    throw new StantsError(`${path} exists, and is not a report. Choose another name, or remove it.`);
}

/** Writes one HTML file, and resolves to the warnings in it. It replaces an earlier report, and no other file. */
export async function writeReport(fit: Fit, path: string, options: ReportOptions = {}): Promise<readonly Warning[]> {
  requireReplaceable(path);
  const { createReportContent: reportContent } = await import("../../report/content.js");
  const content = reportContent(fit, options);
  const html = await renderReportHtml(content, readText(join(import.meta.dirname, "report-page.js")));
  runFileAction(`write ${path}`, () => writeFileSync(path, html));
  return content.warnings;
}
