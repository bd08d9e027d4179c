import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { PAGES, readAnchors, readLinks, ROOT } from "./markdown.js";

function isBroken(page: string, link: string): boolean {
  const [path, anchor] = decodeURI(link).split("#");
  const target = path ? join(dirname(page), path) : page;
  return !existsSync(join(ROOT, target)) || (anchor !== undefined && !readAnchors(target).includes(anchor));
}

test.each([...PAGES, "CHANGELOG.md"])("the links of %s resolve", (page) => {
  expect(readLinks(page).filter((link) => !/^[a-z]+:/.test(link) && isBroken(page, link))).toEqual([]);
});

test("the README links every page", () => {
  const linked = readLinks("README.md").map((link) => link.split("#")[0]);
  expect(PAGES.filter((page) => page !== "README.md" && !linked.includes(page))).toEqual([]);
});
