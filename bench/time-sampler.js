// node time-sampler.js MODEL.stan DATA.json SEED
// Plain JavaScript in a new process, so that the run pays for V8's warming up as a user's first one does.
import console from "node:console";
import { performance } from "node:perf_hooks";
import { argv } from "node:process";
import { compileFile, readData, sample } from "../dist/index.js";

const [path, dataPath, seed] = argv.slice(2);
const model = (await compileFile(path)).bind(await readData(dataPath), { seed: 1 });
const scored = model.variables.filter(({ block, columnCount }) => block !== "generated quantities" && columnCount > 0);
const width = scored.reduce((sum, { columnCount }) => sum + columnCount, 0);

const start = performance.now();
const fit = await sample(model, { threads: 1, seed: Number(seed) });
for (const column of model.columns.slice(0, width)) fit.draws(column);
const seconds = (performance.now() - start) / 1000;

const variables = scored.map(({ name }) => name);
const divergent = fit.draws("divergent__").map((chain) => [...chain]);
const { rows } = fit.summary({ variables });
console.log(JSON.stringify({ seconds, gradients: fit.gradientEvaluations, variables, rows, divergent }));
