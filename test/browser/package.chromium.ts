// The built package in a page, served as static files.
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { Node, Project, SyntaxKind } from "ts-morph";
import { build as viteBuild } from "vite";
import { afterAll, expect, test } from "vitest";
import { launchChromium } from "../../scripts/chromium.js";
import { builtPackage, UserProject } from "../../scripts/user-project.js";
import { createSchoolsProgram, SCHOOLS_DATA } from "../diagnostics/support.js";
import { createUserProject } from "./project.js";

declare const stants: any, program: any;

const project = createUserProject();
const browser = await launchChromium();
let servedFiles = { script: "", policy: "", isIsolated: false };
const server = createServer(({ url }, response) => {
  response.setHeader("Content-Type", url === "/" ? "text/html" : "text/javascript");
  if (servedFiles.policy) response.setHeader("Content-Security-Policy", servedFiles.policy);
  if (servedFiles.isIsolated) {
    response.setHeader("Cross-Origin-Opener-Policy", "same-origin");
    response.setHeader("Cross-Origin-Embedder-Policy", "require-corp");
  }
  if (url === "/") response.end('<link rel="icon" href="data:,"><script type="module" src="main.js"></script>');
  else response.end(url!.startsWith("/dist/browser/") ? readFileSync(`.${url}`) : servedFiles.script);
}).listen(0, "127.0.0.1");
afterAll(async () => {
  await browser.close();
  server.close();
});

async function openPage(script: string, policy = "", isIsolated = false) {
  servedFiles = { script, policy, isIsolated };
  const page = await browser.newPage();
  const fetchedUrls: string[] = [];
  page.on(
    "request",
    (request) => request.url().startsWith("http") && fetchedUrls.push(new URL(request.url()).pathname),
  );
  await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  return Object.assign(page, { fetchedUrls });
}

const fullBundle = await project.bundleFullPackage();

const COUNTS = `
data { int N; array[N] int y; }
parameters { real<lower=0> rate; }
model { rate ~ gamma(2, 1); y ~ poisson(rate); }
generated quantities { int next = poisson_rng(rate); real log_gamma = lgamma(rate); }`;
const PRECOMPILED = `import { sample } from "stants/runtime"; import program from "./model.ts";
  Object.assign(self, { stants: { sample }, program });`;
await project.compile(COUNTS);

async function sampleCountMeans() {
  const fit = await stants.sample(program.bind({ y: [3, 5, 4, 6] }), { seed: 1 });
  return fit.summary({ variables: ["rate", "next"] }).rows.map(({ mean }: any) => mean);
}

// The posterior is gamma(20, 5).
const EXPECTED_MEANS = [expect.closeTo(4, 0.6), expect.closeTo(4, 0.4)];

test("a precompiled model samples without eval, and fetches only its bundle", async () => {
  const page = await openPage(
    await project.bundle(PRECOMPILED),
    "script-src 'self' 'wasm-unsafe-eval'; worker-src blob:",
  );
  expect(await page.evaluate(sampleCountMeans)).toEqual(EXPECTED_MEANS);
  expect(await page.evaluate(() => crossOriginIsolated)).toBe(false);
  expect(page.fetchedUrls).toEqual(["/", "/main.js"]);
});

test.each([{ keepNames: true }, { keepNames: true, minify: false }, { target: "es2016" }])(
  "it still does when the bundler is given %o",
  async (options) => {
    const page = await openPage(await project.bundle(PRECOMPILED, options));
    expect(await page.evaluate(sampleCountMeans)).toEqual(EXPECTED_MEANS);
  },
);

test.each([{}, { target: "es2016" }, { output: { keepNames: true } }, { output: { keepNames: true }, minify: false }])(
  "it still does when Vite builds it with %o",
  async ({ output, ...options }) => {
    writeFileSync(join(project.directory, "main.js"), PRECOMPILED);
    const { output: files }: any = await viteBuild({
      root: project.directory,
      logLevel: "error",
      build: { ...options, write: false, rolldownOptions: { input: "main.js", output } },
    });
    expect(await (await openPage(files[0].code)).evaluate(sampleCountMeans)).toEqual(EXPECTED_MEANS);
  },
);

test("it still does when every function is instrumented, and Function.prototype.toString throws", async () => {
  const file = new Project({ useInMemoryFileSystem: true }).createSourceFile(
    "main.js",
    await project.bundle(PRECOMPILED),
  );
  const bodyStarts = file
    .getDescendantsOfKind(SyntaxKind.Block)
    .filter((block) => Node.isParametered(block.getParent()))
    .map((block) => block.getStart() + 1);
  const text = file.getFullText();
  const segments = [0, ...bodyStarts].map((start, index) => text.slice(start, bodyStarts[index]));
  const page = await openPage(`self.coverage = { callCount: 0 };
    Function.prototype.toString = () => { throw new Error("Function.prototype.toString was called"); };
    ${segments.join("coverage.callCount++;")}`);
  expect(await page.evaluate(sampleCountMeans)).toEqual(EXPECTED_MEANS);
  expect(await page.evaluate("coverage.callCount")).toBeGreaterThan(0);
});

test("a precompiled model's workers time its profile blocks, without eval", async () => {
  const profiledProject = new UserProject(join(project.directory, "profiled"));
  await profiledProject.compile(COUNTS.replace("y ~ poisson(rate);", 'profile("term") { target += -lgamma(rate); }'));
  const policy = "script-src 'self' 'wasm-unsafe-eval'; worker-src blob:";
  const page = await openPage(await profiledProject.bundle(PRECOMPILED), policy);
  const { profiles, gradientEvaluations } = await page.evaluate(() =>
    stants.sample(program.bind({ y: [3] }), { seed: 1 }),
  );
  expect(profiles).toMatchObject([{ name: "term", autodiffCalls: gradientEvaluations, noAutodiffCalls: 0 }]);
});

test("a precompiled model's workers reparameterise a centred hierarchy, without eval", async () => {
  const schoolsProject = new UserProject(join(project.directory, "schools"));
  await schoolsProject.compile(createSchoolsProgram());
  const policy = "script-src 'self' 'wasm-unsafe-eval'; worker-src blob:";
  const page = await openPage(await schoolsProject.bundle(PRECOMPILED), policy);
  const [singleThreaded, multiThreaded] = await page.evaluate(async (data) => {
    const runs = [];
    for (const threads of [1, 3]) {
      const fit = await stants.sample(program.bind(data), { seed: 1, threads });
      runs.push({ notes: fit.notes, row: fit.summary({ variables: ["tau"] }).rows[0] });
    }
    return runs;
  }, SCHOOLS_DATA);
  expect(multiThreaded).toEqual(singleThreaded);
  expect(singleThreaded.notes).toEqual([expect.stringContaining("reparameterised theta")]);
  expect(singleThreaded.row.essBulk).toBeGreaterThan(1000);
});

test("a policy that forbids its workers is named", async () => {
  const page = await openPage(await project.bundle(PRECOMPILED), "script-src 'self' 'wasm-unsafe-eval'");
  await expect(page.evaluate(sampleCountMeans)).rejects.toThrow("must allow worker-src blob:");
});

test("the package's files load with no bundler", async () => {
  const page = await openPage(`import * as stants from "/dist/browser/index.js"; self.stants = stants;`);
  await page.evaluate(async (source) => Object.assign(self, { program: await stants.compile(source) }) && 0, COUNTS);
  expect(await page.evaluate(sampleCountMeans)).toEqual(EXPECTED_MEANS);
});

test("draws do not depend on threads, and no chain runs on the page's", async () => {
  const page = await openPage(fullBundle, "script-src 'self' 'unsafe-eval'; worker-src blob:");
  const [singleThreaded, multiThreaded] = await page.evaluate(async (source) => {
    const model = (await stants.compile(source)).bind(await stants.parseData("y\n3\n5\n4\n6\n"));
    model.gradient = () => {
      throw new Error("A gradient on the page's thread");
    };
    const runs = [];
    for (const threads of [1, 3]) {
      const usedThreads = new Set();
      const fit = await stants.sample(model, {
        seed: 1,
        threads,
        onProgress: ({ thread }: any) => usedThreads.add(thread),
      });
      runs.push({ used: [...usedThreads], draws: fit.draws("rate").map((chain: any) => [...chain]) });
    }
    return runs;
  }, COUNTS);
  expect(singleThreaded.draws).toHaveLength(4);
  expect(multiThreaded.draws).toEqual(singleThreaded.draws);
  expect(singleThreaded.used).toEqual([1]);
  expect(multiThreaded.used).not.toContain(0);
});

test("an isolated page shares a large likelihood between workers, which changes no draw", async () => {
  const page = await openPage(fullBundle, "", true);
  const { draws, completedEpochs } = await page.evaluate(async () => {
    const source = "data { vector[30000] x; } parameters { real a; } model { x ~ logistic(a, 1); }";
    const model = (await stants.compile(source)).bind({ x: Array.from({ length: 30_000 }, (_, k) => Math.sin(k)) });
    let epochs: Int32Array | undefined;
    const { postMessage } = Worker.prototype;
    Worker.prototype.postMessage = function (request) {
      epochs ??= request.shards?.epochs;
      postMessage.call(this, request);
    };
    const draws = [];
    for (const threads of [1, 2])
      draws.push([...(await stants.sample(model, { chains: 1, draws: 300, seed: 1, threads })).draws("a")[0]]);
    return { draws, completedEpochs: epochs?.at(-1) };
  });
  expect(draws[1]).toEqual(draws[0]);
  expect(completedEpochs).toBeGreaterThan(300);
});

test("workers give Node's values, prints and rejections from the library's scripts", async () => {
  const source = `
  functions {
    vector decay(real t, vector y, real k) { return -k * y; }
    real bell(real x, real xc, array[] real k, array[] real r, array[] int i) { return exp(-k[1] * x^2); }
  }
  parameters { real k; }
  generated quantities {
    real left = ode_rk45(decay, [1]', 0, {2.0}, k)[1, 1];
    real area = integrate_1d(bell, negative_infinity(), positive_infinity(), {k}, {0.0}, {0});
    vector[2] roots = eigenvalues_sym([[2, k], [k, 1]]);
    real tails = gamma_lcdf(k | 2, 3) + student_t_lccdf(k | 4, 0, 1) + bessel_first_kind(1, k) + beta_rng(2, k);
    print("k is ", k);
    if (bernoulli_rng(0.5)) left = ode_rk45_tol(decay, [1]', 0, {200.0}, 1e-9, 1e-9, 1, k)[1, 1];
  }`;
  const runProgram = async ({ compile, sample }: any, source: string) => {
    const lines: string[] = [];
    const model = (await compile(source)).bind({}, { print: (line: string) => lines.push(line) });
    const fit = await sample(model, { seed: 1, chains: 1, draws: 8, fixedParam: true, init: { k: 0.7 } });
    const values = model.columns.flatMap((name: string) => [...fit.draws(name)[0]].map((x) => x.toPrecision(10)));
    return { lines, values, failures: fit.reports[0].generatedFailures };
  };
  const expected = await runProgram(builtPackage, source);
  expect(expected.failures).toHaveLength(1);
  expect(await (await openPage(fullBundle)).evaluate(`(${runProgram})(stants, ${JSON.stringify(source)})`)).toEqual(
    expected,
  );
});

test("a chain's error keeps its class and source location", async () => {
  const error = await (
    await openPage(fullBundle)
  ).evaluate(async () => {
    const program = await stants.compile(
      "parameters { vector[2] x; }\nmodel { x[x[1] > -99 ? 3 : 1] ~ normal(0, 1); }",
    );
    const error = await stants.sample(program.bind({})).catch((error: Error) => error);
    return [error instanceof stants.ProgramError, error.message];
  });
  expect(error).toEqual([true, expect.stringContaining("line 2")]);
});

test("an abort keeps the draws so far, and ends even an endless loop", async () => {
  const page = await openPage(fullBundle);
  const abortOn = (model: string, isEarly: boolean) =>
    page.evaluate(
      async ({ model, isEarly }) => {
        const program = await stants.compile(`parameters { real x; } model { ${model} }`);
        const controller = new AbortController();
        if (isEarly) setTimeout(() => controller.abort(), 1000);
        const onProgress = ({ iteration, warmup }: any) => iteration > warmup && controller.abort();
        const options = { draws: 1e6, thin: 100, chains: 1, signal: controller.signal, onProgress };
        const error = await stants.sample(program.bind({}), options).catch((error: Error) => error);
        return [error instanceof stants.AbortError, error.fit?.drawsPerChain > 0];
      },
      { model, isEarly },
    );
  expect(await abortOn("x ~ std_normal();", false)).toEqual([true, true]);
  expect(await abortOn("while (x < 1e9) target += sin(x);", true)).toEqual([true, false]);
  await expect.poll(() => page.workers().length, { timeout: 20_000 }).toBe(0);
});

test("concurrent calls share a bounded number of workers, and an abort affects only its own call", async () => {
  const page = await openPage(fullBundle);
  const { means, abortName, maxCount, coreCount } = await page.evaluate(async () => {
    let [liveCount, maxCount] = [0, 0];
    self.Worker = class extends Worker {
      constructor(url: string, options: WorkerOptions) {
        super(url, options);
        maxCount = Math.max(maxCount, ++liveCount);
      }
      terminate() {
        liveCount--;
        super.terminate();
      }
    };
    const compileModel = (body: string) => stants.compile(`data { real mu; } parameters { real x; } model { ${body} }`);
    const programs = [await compileModel("x ~ normal(mu, 0.1);"), await compileModel("x ~ normal(-mu, 0.1);")];
    const endless = await compileModel("while (x < 1e9) target += sin(x);");
    const aborted = stants.sample(endless.bind({ mu: 0 }), { signal: AbortSignal.timeout(500) }).catch((e: Error) => e);
    const sampleMean = async (_: unknown, mu: number) =>
      (await stants.sample(programs[mu % 3 ? 0 : 1].bind({ mu }), { seed: 1, draws: 100 })).summary({
        variables: ["x"],
      }).rows[0].mean;
    const means = await Promise.all(Array.from({ length: 12 }, sampleMean));
    return { means, abortName: (await aborted).name, maxCount, coreCount: navigator.hardwareConcurrency };
  });
  expect(means).toEqual(Array.from({ length: 12 }, (_, mu) => expect.closeTo(mu % 3 ? mu : -mu, 1)));
  expect([abortName, maxCount <= coreCount]).toEqual(["AbortError", true]);
  await expect.poll(() => page.workers().length, { timeout: 20_000 }).toBe(0);
});

test("the other algorithms and a program's functions run in the page", async () => {
  const results = await (
    await openPage(fullBundle)
  ).evaluate(async (source) => {
    const model = (await stants.compile(source)).bind({ y: [3, 5, 4, 6] });
    const { twice } = await stants.compileFunctions("functions { real twice(real x) { return 2 * x; } }");
    const paths = await stants.pathfinder(model, { seed: 1 });
    return [(await stants.optimize(model)).values.rate, paths.summary({ variables: ["rate"] }).rows[0].mean, twice(2)];
  }, COUNTS);
  expect(results).toEqual([expect.closeTo(19 / 5, 3), expect.closeTo(4, 0.3), 4]);
});

test("includes come through readFile", async () => {
  const page = await openPage(fullBundle);
  const results = await page.evaluate(async () => {
    const source = "#include part.stan\nmodel { x ~ std_normal(); }";
    const program = await stants.compile(source, { readFile: () => "parameters { real x; }" });
    return [program.bind({}).columns, stants.check(source)[0].message];
  });
  expect(results).toEqual([["x"], expect.stringContaining("part.stan")]);
});
