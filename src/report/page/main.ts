// The script of a saved report.
import { CONTENT_ID, decodeContent } from "../encoding.js";
import { renderReport } from "./index.js";

void decodeContent(document.getElementById(CONTENT_ID)?.textContent ?? "").then((content) => {
  document.title = `${content.title} · stants report`;
  document.documentElement.style.colorScheme = "light dark";
  document.body.append(renderReport(content));
});
