// The flags that belong to the command alone. Those of an algorithm derive from its option declarations.

export interface Flag {
  /** The name of the value in the help. A switch has none. */
  readonly placeholder?: string;
  readonly short?: string;
  readonly isRepeatable?: boolean;
  readonly help: string;
  readonly defaultText?: string;
}

export const FLAGS = {
  data: {
    placeholder: "FILE",
    short: "d",
    isRepeatable: true,
    help: "the data, as CmdStan JSON, an R dump or a CSV table, or one NAME=VALUE",
  },
  categories: {
    placeholder: "COLUMN",
    isRepeatable: true,
    help: "number its categories from 1; A,B share the numbers, and A=low,mid,high sets the order",
  },
  encoding: {
    placeholder: "LABEL",
    help: "of the data files, such as shift_jis, latin1 or utf-16le",
    defaultText: "utf-8",
  },
  "include-path": {
    placeholder: "DIR",
    short: "I",
    isRepeatable: true,
    help: "another directory to search for #include",
  },
  output: { placeholder: "PATH", short: "o", help: "where to write" },
  "diagnostic-file": { placeholder: "FILE", help: "a new file for the algorithm's diagnostics" },
  save: {
    placeholder: "auto|all",
    help: "all keeps generated quantities in the CSVs even past 100 MB",
    defaultText: "auto",
  },
  expect: { placeholder: "FILE", help: "the published figures, as JSON" },
  variable: { placeholder: "NAME", short: "v", isRepeatable: true, help: "a variable, or an element such as theta[1]" },
  quantiles: {
    placeholder: "P,P...",
    help: "the summary's quantiles, as probabilities",
    defaultText: "0.025,0.25,0.5,0.75,0.975",
  },
  "log-lik": {
    placeholder: "NAME",
    isRepeatable: true,
    help: "a pointwise log-likelihood",
    defaultText: "log_lik, if there is one",
  },
  check: { help: "change nothing; list the files that would change, and exit with 1 if there are any" },
  print: { help: "change nothing; print the result" },
  width: { placeholder: "N", help: "the target line length", defaultText: "80" },
  "rename-all": { help: "also rename data and outputs whose names are now keywords" },
  json: { help: "print JSON instead of text" },
  help: { short: "h", help: "show this help" },
} as const satisfies Record<string, Flag>;

export type FlagName = keyof typeof FLAGS;

/** The flags that locate a program's includes and its data. */
export const MODEL_FLAGS = ["data", "categories", "encoding", "include-path"] as const;
