// Concatenates a worker's script from strings, which a user's build tools leave unchanged. So there is no worker file for
// a bundler to find or a server to serve, and the worker needs no `eval`. scripts/browser-worker.ts builds the strings.
import type { SerializedModel } from "../../runtime/model.js";
import * as errors from "../../support/errors.js";

/** The bundle of worker.ts. */
declare const WORKER_BUNDLE: string;

/** By function name: a script that adds the function to the worker's `library`. */
const libraryScripts = new Map<string, string>();

/**
 * Returns `implementation`. The browser's `stants/library` exports each function through a call of this that is marked
 * pure, so a bundler keeps `script` only if it keeps the function.
 */
export function registerLibraryFunction<T>(name: string, implementation: T, script: string): T {
  libraryScripts.set(name, script);
  return implementation;
}

/**
 * Returns the functions that `script` defines, and registers them. The compiler needs `eval` anyway, so it takes its
 * library from the workers' script, and its bundle has no second copy.
 */
export function evaluateLibraryScript(script: string): object {
  const library = {};
  new Function("library", "errors", script)(library, errors);
  for (const name of Object.keys(library)) libraryScripts.set(name, script);
  return library;
}

export function createWorkerScript({ code, referenceCode, instrumentedForm, hierarchyForm }: SerializedModel): Blob {
  const identifiers = `${code} ${referenceCode} ${instrumentedForm?.code} ${hierarchyForm?.code}`.match(/\w+/g)!;
  const parts = [
    `"use strict"; const library = {}, errors = {}, build = ${code}, buildReference = ${referenceCode};`,
    `const buildInstrumented = ${instrumentedForm?.code}, buildHierarchy = ${hierarchyForm?.code};`,
    WORKER_BUNDLE,
    ...new Set(identifiers.flatMap((name) => libraryScripts.get(name) ?? [])),
  ];
  return new Blob(parts, { type: "text/javascript" });
}
