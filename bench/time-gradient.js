// node time-gradient.js MODEL.stan DATA.json Q.txt [uncompressed]
// Plain JavaScript, so that a process starts as a user's does. It times its batches as the CmdStan probe does.
import console from "node:console";
import { readFileSync } from "node:fs";
import { performance } from "node:perf_hooks";
import { argv } from "node:process";
import { compileFile, readData } from "../dist/index.js";

const [path, dataPath, pointPath, uncompressed] = argv.slice(2);
const q = Float64Array.from(readFileSync(pointPath, "utf8").split(" "));
const gradient = new Float64Array(q.length);
const [program, data] = [await compileFile(path), await readData(dataPath)];

function measureNanoseconds(model) {
  const batches = Array.from({ length: 14 }, () => {
    const start = performance.now();
    let calls = 0;
    do {
      for (let i = 0, n = 1 + calls / 4; i < n; i++, calls++) {
        q[calls % q.length] += 1e-13;
        model.gradient(q, gradient);
      }
    } while (performance.now() - start < 30);
    return ((performance.now() - start) * 1e6) / calls;
  });
  return batches.slice(7).sort((a, b) => a - b)[3];
}

const model = program.bind(data, { seed: 1, collapse: !uncompressed });
const density = model.gradient(q, gradient);
const readySeconds = performance.now() / 1000;
console.log(JSON.stringify({ readySeconds, density, gradient: [...gradient], nanoseconds: measureNanoseconds(model) }));
