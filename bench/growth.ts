// How the cost of compiling grows, for each way that a program can be long.
import { compile } from "../src/compiler/compile.js";
import { LONG_PROGRAMS } from "../test/limits/program-generators.js";
import { printTable } from "./support.js";

const SIZES = [250, 1000];

async function measureMicroseconds(source: string): Promise<number> {
  const start = process.cpuUsage();
  const model = (await compile(source)).bind({ N: 1 });
  model.gradient(new Float64Array(model.dimension), new Float64Array(model.dimension));
  const { user, system } = process.cpuUsage(start);
  return user + system;
}

/** CPU time from source to a first gradient. */
export async function measureGrowth(): Promise<void> {
  const printRow = printTable("Construct", ...SIZES.map((size) => `µs for each of ${size}`));
  for (const [name, program] of Object.entries(LONG_PROGRAMS)) {
    const costs: number[] = [];
    for (const size of SIZES) costs.push((await measureMicroseconds(program(size))) / size);
    printRow(name, ...costs);
  }
}
