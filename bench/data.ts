// Reading and binding a million rows in each format.
import { buildCmdStan, getProjectPath, STANTS, printTable, measureMedian, writeScratchFile } from "./support.js";

const ROW_COUNT = 1e6;
const COLUMNS = [1, 2, 3, 4, 5];
const MODEL = `data { int N; int K; matrix[N, K] X; array[N] int<lower=0, upper=1> y; vector[N] w; }
generated quantities { real last = X[N, K]; }`;

function formatDataFiles(N: number): Record<string, string> {
  const X = Array.from({ length: N }, (_, n) => COLUMNS.map((k) => Number((10 * Math.sin(5 * n + k)).toPrecision(15))));
  const [y, w] = [X.map(([x]) => Number(x > 0)), X.map(([, x]) => Number((x * x).toFixed(2)))];
  const byColumn = COLUMNS.map((k) => X.map((row) => row[k - 1]).join(", ")).join(",\n");
  return {
    json: JSON.stringify({ N, K: 5, X, y, w }),
    R: `N <- ${N}\nK <- 5\nX <- structure(c(${byColumn}), .Dim = c(${N}, 5))\ny <- c(${y})\nw <- c(${w})\n`,
    csv: `${COLUMNS.map((k) => `X.${k}`)},y,w\n${X.map((row, n) => `${row},${y[n]},${w[n]}\n`).join("")}`,
  };
}

/** Whole processes. The library only binds; the command also makes one draw, and copies the data into its run directory. */
export function compareData(): void {
  const printRow = printTable(
    "Format",
    "CmdStan, s",
    "Library, s",
    "Command, s",
    "CmdStan, MB",
    "Library, MB",
    "Command, MB",
  );
  const model = writeScratchFile("data.stan", MODEL);
  const script = writeScratchFile(
    "bind.mjs",
    `import { compileFile, readData } from ${JSON.stringify(getProjectPath("dist/index.js"))};
    (await compileFile(process.argv[2])).bind(await readData(process.argv[3]));`,
  );
  const cmdstan = `${buildCmdStan(model)}/cmdstan sample algorithm=fixed_param num_warmup=0 num_samples=1`;
  for (const [extension, text] of Object.entries(formatDataFiles(ROW_COUNT))) {
    const data = writeScratchFile(`rows.${extension}`, text);
    const usages = [
      extension === "csv" ? undefined : measureMedian(() => `${cmdstan} data file=${data}`),
      measureMedian(() => `${process.execPath} ${script} ${model} ${data}`),
      measureMedian(() => `${STANTS} sample ${model} -d ${data} --chains 1 --draws 1`),
    ];
    printRow(
      extension,
      ...usages.map((usage) => usage?.seconds ?? ""),
      ...usages.map((usage) => usage?.megabytes ?? ""),
    );
  }
}
