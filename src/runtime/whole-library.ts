// The library for code that is evaluated from text. scripts/browser-worker.ts replaces this file in the browser's build.
import * as library from "./library/index.js";

export const getWholeLibrary = (): object => library;
