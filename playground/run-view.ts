// Shows a run's progress, and then its result.
import { createDiv, createElement } from "../src/report/page/dom.js";
import { renderReport } from "../src/report/page/index.js";
import { getChainColor } from "../src/report/plots/index.js";
import type { Stage, StatusUpdate, WorkerResponse } from "./protocol.js";

export const getElement = <Found = HTMLElement>(id: string): Found => document.getElementById(id) as Found;

export class RunView {
  private readonly stageStartTimes: [Stage, milliseconds: number][] = [];
  private readonly chains: { bar: HTMLProgressElement; phase: HTMLElement }[];

  constructor(chainCount: number) {
    this.chains = Array.from({ length: chainCount }, (_, k) => {
      const bar = createElement("progress", { value: 0, ariaLabel: `Chain ${k + 1}` });
      bar.style.color = getChainColor(k);
      return { bar, phase: createElement("span", {}, "waiting") };
    });
    getElement("chains").replaceChildren(
      ...this.chains.map(({ bar, phase }, k) => createDiv("", `Chain ${k + 1}`, phase, bar)),
    );
    for (const id of ["error", "printed", "report"]) getElement(id).replaceChildren();
    getElement("status").textContent = "Starting…";
    getElement("activity").scrollIntoView({ block: "nearest" });
  }

  showUpdate(update: StatusUpdate): void {
    if (update.kind === "print") getElement("printed").append(`${update.line}\n`);
    else if (update.kind === "stage") {
      this.stageStartTimes.push([update.stage, performance.now()]);
      getElement("status").textContent = `${update.stage}…`;
    } else {
      const { chain, iteration, iterations, warmup } = update.progress;
      const { bar, phase } = this.chains[chain - 1];
      bar.value = iteration / iterations;
      phase.textContent = iteration < warmup ? `warmup ${iteration}` : `${iteration - warmup} draws`;
    }
  }

  showResponse(response: WorkerResponse | undefined): void {
    if (response?.kind === "sampled") {
      const times = this.stageStartTimes.map(([stage, start], k) => {
        const end = this.stageStartTimes[k + 1]?.[1] ?? performance.now();
        return `${stage.toLowerCase()} ${((end - start) / 1000).toFixed(2)} s`;
      });
      getElement("status").textContent = `Done: ${times.join(", ")}.`;
      getElement("report").replaceChildren(renderReport(response.content));
      return;
    }
    getElement("status").textContent = response ? "Failed." : "Stopped.";
    getElement("chains").replaceChildren();
    if (response?.kind === "failed") getElement("error").textContent = response.message;
  }
}
