// The manual's pages, and what the tests need from their Markdown.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const PAGES = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter((page) =>
  page.endsWith(".md"),
);

export interface Block {
  readonly language: string;
  readonly line: number;
  readonly text: string;
}

const FENCE = /^ *```(\w*)\n([^]*?)^ *```$/gm;
const readPage = (page: string): string => readFileSync(join(ROOT, page), "utf8").replaceAll("\r\n", "\n");
const readProse = (page: string): string => readPage(page).replace(FENCE, "");

export const readCodeBlocks = (page: string): Block[] =>
  [...readPage(page).matchAll(FENCE)].map(({ 1: language, 2: text, index, input }) => ({
    language,
    text,
    line: input.slice(0, index).split("\n").length,
  }));

export function readLinks(page: string): string[] {
  const prose = readProse(page).replace(/`[^`\n]*`/g, "");
  return [...prose.matchAll(/\]\(([^)\s]+)\)|^\[[^\]]+\]: (\S+)/gm)].map((match) => match[1] ?? match[2]);
}

/** The anchors that GitHub derives from the page's headings. */
export function readAnchors(page: string): string[] {
  const names = [...readProse(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/\]\([^)]*\)|[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return names.map((name, index) => {
    const duplicateCount = names.slice(0, index).filter((other) => other === name).length;
    return duplicateCount > 0 ? `${name}-${duplicateCount}` : name;
  });
}
