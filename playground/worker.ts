// Checks, compiles, binds and summarises, any of which may be slow or endless. The chains run on workers of this one.
import { check, compile, parseData, sample, StantsError } from "../src/entry/browser/index.js";
import { createReportContent } from "../src/report/content.js";
import type { Job, StatusUpdate, WorkerRequest, WorkerResponse } from "./protocol.js";

const MAX_PRINTED_LINES = 1000;
const SOURCE_OPTIONS = { path: "program" };

const postToPage = (message: StatusUpdate | WorkerResponse): void => self.postMessage(message);

async function runJob({ source, data, settings }: Job): Promise<WorkerResponse> {
  let lineCount = 0;
  const print = (line: string): void => {
    if (++lineCount <= MAX_PRINTED_LINES) postToPage({ kind: "print", line });
    if (lineCount === MAX_PRINTED_LINES + 1)
      postToPage({ kind: "print", line: `Only the first ${MAX_PRINTED_LINES} lines are shown.` });
  };
  postToPage({ kind: "stage", stage: "Compiling" });
  const program = await compile(source, SOURCE_OPTIONS);
  const values = data.trim() ? await parseData(data) : {};
  const seed = settings.seed ?? Math.floor(Math.random() * 1e6);
  const model = program.bind(values, { seed, print });
  postToPage({ kind: "stage", stage: "Sampling" });
  const fit = await sample(model, {
    ...settings,
    seed,
    onProgress: (progress) => postToPage({ kind: "progress", progress }),
  });
  postToPage({ kind: "stage", stage: "Summarising" });
  return { kind: "sampled", content: createReportContent(fit) };
}

self.onmessage = async ({ data: request }: MessageEvent<WorkerRequest>) => {
  try {
    postToPage(
      request.kind === "check"
        ? { kind: "checked", diagnostics: check(request.source, SOURCE_OPTIONS) }
        : await runJob(request),
    );
  } catch (error) {
    if (!(error instanceof StantsError)) console.error(error);
    postToPage({ kind: "failed", message: error instanceof StantsError ? error.message : String(error) });
  }
};
