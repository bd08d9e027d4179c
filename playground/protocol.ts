// The messages between the page and its workers.
import type { Diagnostic, Progress, SampleOptions } from "../src/entry/browser/index.js";
import type { ReportContent } from "../src/report/content.js";

export interface Job {
  readonly source: string;
  readonly data: string;
  readonly settings: Pick<SampleOptions, "chains" | "draws" | "adaptDelta" | "seed">;
}

export type WorkerRequest = { readonly kind: "check"; readonly source: string } | ({ readonly kind: "sample" } & Job);

export type Stage = "Compiling" | "Sampling" | "Summarising";

export type StatusUpdate =
  | { readonly kind: "stage"; readonly stage: Stage }
  | { readonly kind: "progress"; readonly progress: Progress }
  | { readonly kind: "print"; readonly line: string };

export type WorkerResponse =
  | { readonly kind: "checked"; readonly diagnostics: readonly Diagnostic[] }
  | { readonly kind: "sampled"; readonly content: ReportContent }
  | { readonly kind: "failed"; readonly message: string };
