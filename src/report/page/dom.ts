// Building the page. A string child is always a text node, so that no name or message is ever read as HTML.
import { formatNumber } from "../../support/format-text.js";

export type Child = Node | string | false | undefined;

export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML">> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

export const createDiv = (className: string, ...children: Child[]): HTMLElement =>
  createElement("div", { className }, ...children);

export const createNote = (...children: Child[]): HTMLElement => createElement("p", { className: "note" }, ...children);

export const createSection = (title: string, ...children: Child[]): HTMLElement =>
  createElement("section", { ariaLabel: title }, createElement("h2", {}, title), ...children);

export const createCell = (text: string, isFlagged = false): HTMLElement =>
  createElement("td", { className: isFlagged ? "flagged" : "" }, text);

export function createTable(heading: readonly string[], rows: readonly (readonly HTMLElement[])[]): HTMLElement {
  const head = createElement("tr", {}, ...heading.map((title) => createElement("th", {}, title)));
  return createDiv(
    "scroll",
    createElement("table", {}, head, ...rows.map((cells) => createElement("tr", {}, ...cells))),
  );
}

export function createLegendItem(color: string, label: string): HTMLElement {
  const swatch = createElement("i");
  swatch.style.background = color;
  return createElement("span", { className: "key" }, swatch, label);
}

export const formatInteger = (count: number): string =>
  Number.isFinite(count) ? Math.round(count).toLocaleString("en") : formatNumber(count, 0);

/** Shows a long list a page at a time. */
export class Pager<Item> {
  readonly controls = createDiv("pager");

  constructor(
    private readonly pageSize: number,
    private readonly render: (items: readonly Item[]) => void,
  ) {}

  /** Shows the page that has the item at `index`. */
  showPage(items: readonly Item[], index = 0): void {
    const start = index - (index % this.pageSize);
    const end = Math.min(start + this.pageSize, items.length);
    const createPageButton = (label: string, to: number): HTMLElement =>
      createElement(
        "button",
        { disabled: to < 0 || to >= items.length, onclick: () => this.showPage(items, to) },
        label,
      );
    const rangeLabel =
      items.length > 0
        ? `${formatInteger(start + 1)}–${formatInteger(end)} of ${formatInteger(items.length)}`
        : "No match";
    const buttons =
      items.length > this.pageSize
        ? [createPageButton("Previous", start - this.pageSize), createPageButton("Next", end)]
        : [];
    this.controls.replaceChildren(rangeLabel, ...buttons);
    this.render(items.slice(start, end));
  }
}

/** A search field that selects the names that start with its text if any do, and otherwise those that contain it. */
export function createNameFilter<Item>(
  items: () => readonly Item[],
  getName: (item: Item) => string,
  show: (items: Item[]) => void,
): HTMLInputElement {
  const input = createElement("input", { type: "search", placeholder: "Filter by name", ariaLabel: "Filter by name" });
  input.oninput = () => {
    const text = input.value.replaceAll(" ", "").toLowerCase();
    const containing = items().filter((item) => getName(item).toLowerCase().includes(text));
    const starting = containing.filter((item) => getName(item).toLowerCase().startsWith(text));
    show(starting.length > 0 ? starting : containing);
  };
  return input;
}
