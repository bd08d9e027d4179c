import { createType } from "../../support/option-types.js";
import { defineOption, type OptionDeclaration } from "../../support/options.js";

/** Declares `onProgress`. If translation validation repeats a run, its progress starts again. */
export const defineProgressOption = <Progress>(): OptionDeclaration<(progress: Progress) => void> =>
  defineOption(createType<(progress: Progress) => void>("a function", (value) => typeof value === "function"));
