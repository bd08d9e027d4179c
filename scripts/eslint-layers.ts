// The ESLint rule that enforces the layers of src/: which directory may import which, and no cycles between directories.
import { globSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import type { Rule } from "eslint";

const COMPILER_LAYERS = ["abi", "math", "parser", "ir", "checker", "transform", "lower", "codegen", "runtime"];
const PORTABLE_LAYERS = [...COMPILER_LAYERS, "format", "compiler", "posterior", "inference", "io", "report"];

/** Every layer may also import `support`. */
const ALLOWED_IMPORTS: Readonly<Record<string, readonly string[]>> = {
  support: [],
  abi: [],
  math: [],
  parser: [],
  ir: [],
  checker: ["parser"],
  transform: ["checker", "parser", "abi"],
  format: ["checker", "parser"],
  lower: ["checker", "parser", "ir", "abi"],
  codegen: ["ir", "abi"],
  runtime: ["abi", "math"],
  compiler: COMPILER_LAYERS,
  posterior: ["math", "runtime"],
  inference: ["math", "runtime", "posterior"],
  io: ["runtime", "posterior"],
  report: ["runtime", "posterior"],
  platform: PORTABLE_LAYERS,
  cli: [...PORTABLE_LAYERS, "platform"],
  entry: [...PORTABLE_LAYERS, "platform", "cli"],
};
const ALLOWED_TYPE_IMPORTS: Readonly<Record<string, readonly string[]>> = { io: ["inference"] };
const NODE_DIRECTORIES = ["platform/node/", "io/run/", "cli/", "entry/"];

const SOURCE_ROOT = resolve(import.meta.dirname, "../src");

/** The directories from src/ to a file. */
const getDirectories = (file: string): string[] => relative(SOURCE_ROOT, file).split(sep).slice(0, -1);

/** The two sibling directories that an import connects, unless one file's directory contains the other's. */
function getSiblingEdge(importer: string, imported: string): [from: string, to: string] | undefined {
  const [from, to] = [importer, imported].map(getDirectories);
  const depth = from.findIndex((name, index) => name !== to[index]);
  if (depth < 0 || depth >= to.length) return undefined;
  return [from.slice(0, depth + 1).join("/"), to.slice(0, depth + 1).join("/")];
}

function buildDirectoryGraph(): Map<string, Set<string>> {
  const graph = new Map<string, Set<string>>();
  for (const file of globSync(join(SOURCE_ROOT, "**/*.ts")))
    for (const [, specifier] of readFileSync(file, "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g)) {
      const edge = getSiblingEdge(file, resolve(dirname(file), specifier));
      if (edge) graph.getOrInsert(edge[0], new Set()).add(edge[1]);
    }
  return graph;
}

let directoryGraph: Map<string, Set<string>> | undefined;

function isReachable(from: string, to: string): boolean {
  directoryGraph ??= buildDirectoryGraph();
  const reached = new Set([from]);
  for (const directory of reached) for (const next of directoryGraph.get(directory) ?? []) reached.add(next);
  return reached.has(to);
}

export function findViolation(file: string, specifier: string, isTypeOnly: boolean): string | undefined {
  const directories = getDirectories(file);
  const [layer] = directories;
  if (!Object.hasOwn(ALLOWED_IMPORTS, layer)) return "This file is in no layer of src/.";
  if (
    specifier.startsWith("node:") &&
    !NODE_DIRECTORIES.some((prefix) => `${directories.join("/")}/`.startsWith(prefix))
  )
    return `Only ${NODE_DIRECTORIES.join(", ")} may import ${specifier}.`;
  const edge = specifier.startsWith(".") ? getSiblingEdge(file, resolve(dirname(file), specifier)) : undefined;
  if (!edge) return undefined;
  const [from, to] = edge;
  // The table has no cycle, so only directories within one layer need the search.
  if (from !== layer) return isReachable(to, from) ? `${from} and ${to} import each other in a cycle.` : undefined;
  const allowed = ["support", ...ALLOWED_IMPORTS[layer], ...((isTypeOnly && ALLOWED_TYPE_IMPORTS[layer]) || [])];
  return allowed.includes(to) ? undefined : `${layer} may not import ${to}.`;
}

interface ImportNode {
  readonly source?: { readonly type: string; readonly value?: unknown } | null;
  readonly importKind?: string;
  readonly exportKind?: string;
}

export const importsRule: Rule.RuleModule = {
  create(context) {
    const checkImport = (node: Rule.Node): void => {
      const { source, importKind, exportKind } = node as ImportNode;
      if (typeof source?.value !== "string") return;
      const message = findViolation(context.filename, source.value, (importKind ?? exportKind) === "type");
      if (message) context.report({ node, message });
    };
    return { "ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration": checkImport };
  },
};
