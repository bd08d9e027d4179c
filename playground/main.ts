// The playground's page. Every operation that can be slow runs on a worker.
import type { Diagnostic } from "../src/entry/browser/index.js";
import { formatCount } from "../src/support/format-text.js";
import { createLinter, Editor } from "./editor.js";
import { getElement, RunView } from "./run-view.js";
import { stanLanguage } from "./stan-language.js";
import { WorkerClient } from "./worker-client.js";

/** scripts/playground.ts reads them from their files. */
declare const EXAMPLES: readonly { name: string; source: string; data: string }[];

const [checker, sampler] = [new WorkerClient(), new WorkerClient()];
const toolbar = getElement<HTMLFormElement>("toolbar");

async function checkSource(source: string): Promise<readonly Diagnostic[]> {
  const response = await checker.sendRequest({ kind: "check", source });
  if (response?.kind !== "checked") return [];
  const { diagnostics } = response;
  const errorCount = diagnostics.filter(({ severity }) => severity === "error").length;
  const warningCount = diagnostics.length - errorCount;
  const textContent = errorCount
    ? formatCount(errorCount, "error")
    : warningCount
      ? formatCount(warningCount, "warning")
      : "No errors";
  Object.assign(getElement("verdict"), { textContent, className: errorCount ? "failed" : "" });
  return diagnostics;
}

const submitForm = (): void => toolbar.requestSubmit();
const program = new Editor(
  getElement("program"),
  EXAMPLES[0].source,
  submitForm,
  stanLanguage,
  createLinter(checkSource),
);
const data = new Editor(getElement("data"), EXAMPLES[0].data, submitForm);

function setRunning(isRunning: boolean): void {
  getElement("run").hidden = isRunning;
  getElement("stop").hidden = !isRunning;
}

toolbar.onsubmit = async (event) => {
  event.preventDefault();
  if (getElement("run").hidden) return;
  const filledInputs = Array.from(toolbar.querySelectorAll("input")).filter(({ value }) => value !== "");
  const settings = Object.fromEntries(filledInputs.map(({ name, valueAsNumber }) => [name, valueAsNumber]));
  const runView = new RunView(settings.chains);
  setRunning(true);
  const job = { source: program.text, data: data.text, settings };
  runView.showResponse(await sampler.sendRequest({ kind: "sample", ...job }, (update) => runView.showUpdate(update)));
  setRunning(false);
};
getElement("stop").onclick = () => sampler.stop();

const examples = getElement<HTMLSelectElement>("examples");
examples.append(...EXAMPLES.map(({ name }, k) => new Option(name, String(k))));
examples.onchange = () => {
  ({ source: program.text, data: data.text } = EXAMPLES[Number(examples.value)]);
  examples.value = "";
};

const file = getElement<HTMLInputElement>("file");
getElement("open").onclick = () => file.click();
file.onchange = async () => {
  data.text = await file.files![0].text();
  file.value = "";
};
