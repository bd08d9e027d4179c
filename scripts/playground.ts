// tsx scripts/playground.ts [DIRECTORY]
// Builds the playground as static files, which work from any web server or straight from the disk.
import { cpSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build, type BuildOptions } from "esbuild";
import { ALL_TOKEN_TYPES, TOKEN_CATEGORIES } from "../src/parser/tokens.js";
import { createBrowserOptions } from "./browser.js";
import { EXAMPLES } from "./examples.js";
import { writeLicenses } from "./licenses.js";

const typeCategories = Object.entries(TOKEN_CATEGORIES).flatMap(([name, token]) =>
  name.includes("type") ? [token] : [],
);
const KEYWORDS = Object.fromEntries(
  ALL_TOKEN_TYPES.filter(({ name }) => /^"\w+"$/.test(name)).map(({ name, CATEGORIES }) => [
    JSON.parse(name),
    CATEGORIES?.some((owner) => typeCategories.includes(owner)) ? "typeName" : "keyword",
  ]),
);

const bundleEntry = (entry: string, options: BuildOptions) =>
  build({ ...options, entryPoints: [entry], bundle: true, minify: true, write: false, metafile: true });

const worker = await bundleEntry("playground/worker.ts", await createBrowserOptions());
const constants = Object.entries({ WORKER_SOURCE: worker.outputFiles[0].text, EXAMPLES, KEYWORDS });
const page = await bundleEntry("playground/main.ts", {
  define: Object.fromEntries(constants.map(([name, value]) => [name, JSON.stringify(value)])),
});

const [directory = "dist/playground"] = process.argv.slice(2);
for (const name of ["index.html", "style.css"]) cpSync(join("playground", name), join(directory, name));
writeFileSync(join(directory, "main.js"), page.outputFiles[0].text);
writeLicenses(directory, [worker.metafile, page.metafile]);
console.log(`Open ${resolve(directory, "index.html")}`);
