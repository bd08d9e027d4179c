// The self-contained HTML file of a report.
import type { ReportContent } from "./content.js";
import { CONTENT_ID, encodeContent } from "./encoding.js";

/** The first two lines of every report. */
export const PREAMBLE = '<!doctype html>\n<html lang="en" data-generator="stants">\n';

/** `script` is the bundle of page/main.ts. The content security policy blocks all network requests. */
export async function renderReportHtml(content: ReportContent, script: string): Promise<string> {
  return `${PREAMBLE}<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>stants report</title>
</head>
<body>
<noscript>This report draws itself with JavaScript, which is switched off. It needs no network.</noscript>
<script type="text/plain" id="${CONTENT_ID}">${await encodeContent(content)}</script>
<script>${script}</script>
</body>
</html>
`;
}
