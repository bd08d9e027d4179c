// bin/diagnose. Users' scripts search its output, so the thresholds and the messages are those of CmdStan 2.39.
import { readConfiguration } from "../../io/run/draws-csv.js";
import { MIN_E_BFMI } from "../../posterior/diagnostics/transitions.js";
import type { Fit } from "../../posterior/fit.js";
import { summarizeColumn } from "../../posterior/statistics/column-summary.js";
import { computeEBfmi } from "../../posterior/statistics/convergence.js";
import { isSamplerColumn } from "../../runtime/column-names.js";
import { poolChains, readChains, toCmdStanName } from "./chain-files.js";

/** Larger values round to more than 1.01. */
const MAX_RHAT = 1.01499;
const MIN_ESS_PER_DRAW = 0.001;
const DEFAULT_MAX_DEPTH = 10;

interface CheckResult {
  readonly hasFailed: boolean;
  readonly lines: readonly string[];
}

const createResult = (hasFailed: boolean, heading: string[], success: string, failure: string[]): CheckResult => ({
  hasFailed,
  lines: [...heading, ...(hasFailed ? failure : [success])],
});

const formatShare = (count: number, total: number): string =>
  `${count} of ${total} (${((100 * count) / total).toFixed(2)}%)`;

function checkTreeDepths(depths: Float64Array, maxDepth: number): CheckResult {
  const count = depths.filter((depth) => depth >= maxDepth).length;
  return createResult(
    count > 0,
    ["Checking sampler transitions treedepth."],
    "Treedepth satisfactory for all transitions.",
    [
      `${formatShare(count, depths.length)} transitions hit the maximum treedepth limit of ${maxDepth}, or 2^${maxDepth} leapfrog steps.`,
      "Trajectories that are prematurely terminated due to this limit will result in slow exploration.",
      "For optimal performance, increase this limit.",
    ],
  );
}

function checkDivergences(indicators: Float64Array): CheckResult {
  const count = indicators.filter(Boolean).length;
  return createResult(count > 0, ["Checking sampler transitions for divergences."], "No divergent transitions found.", [
    `${formatShare(count, indicators.length)} transitions ended with a divergence.`,
    "These divergent transitions indicate that HMC is not fully able to explore the posterior distribution.",
    "Try increasing adapt delta closer to 1.",
    "If this doesn't remove all divergences, try to reparameterize the model.",
  ]);
}

function checkEnergies(energies: Float64Array): CheckResult {
  const eBfmi = computeEBfmi(energies);
  return createResult(
    eBfmi < MIN_E_BFMI,
    ["Checking E-BFMI - sampler transitions HMC potential energy."],
    "E-BFMI satisfactory.",
    [
      `The E-BFMI, ${eBfmi.toFixed(2)}, is below the nominal threshold of ${MIN_E_BFMI.toFixed(2)} which suggests that HMC may have trouble exploring the target distribution.`,
      "If possible, try to reparameterize the model.",
    ],
  );
}

function checkMixing(fit: Fit): CheckResult[] {
  const [lowEssNames, highRhatNames]: string[][] = [[], []];
  const minEss = MIN_ESS_PER_DRAW * fit.chains * fit.drawsPerChain;
  for (const column of fit.columns.filter((name) => !isSamplerColumn(name))) {
    const { essBulk, essTail, rhat } = summarizeColumn(fit.draws(column), []);
    if (essBulk < minEss || essTail < minEss) lowEssNames.push(toCmdStanName(column));
    if (rhat > MAX_RHAT) highRhatNames.push(toCmdStanName(column));
  }
  return [
    createResult(
      lowEssNames.length > 0,
      [],
      "Rank-normalized split effective sample size satisfactory for all parameters.",
      [
        `The following parameters had fewer than ${MIN_ESS_PER_DRAW} effective draws per transition:`,
        `  ${lowEssNames.join(", ")}`,
        "Such low values indicate that the effective sample size estimators may be biased high and actual performance may be substantially lower than quoted.",
      ],
    ),
    createResult(highRhatNames.length > 0, [], "Rank-normalized split R-hat values satisfactory for all parameters.", [
      `The following parameters had rank-normalized split R-hat greater than ${MAX_RHAT.toFixed(2)}:`,
      `  ${highRhatNames.join(", ")}`,
      "Such high values indicate incomplete mixing and biased estimation.",
      "You should consider regularizing your model with additional prior information or a more effective parameterization.",
    ]),
  ];
}

export async function runTool(paths: string[]): Promise<boolean> {
  if (paths.length === 0 || paths.includes("--help")) {
    console.log("Usage: diagnose CSV_FILE...");
    return true;
  }
  const fit = await readChains(paths);
  const maxDepth = Number(readConfiguration(paths[0]).get("max_depth") ?? DEFAULT_MAX_DEPTH);
  const checkColumn = (column: string, check: (draws: Float64Array) => CheckResult): CheckResult[] =>
    fit.columns.includes(column) ? [check(poolChains(fit.draws(column)))] : [];
  const results = [
    ...checkColumn("treedepth__", (depths) => checkTreeDepths(depths, maxDepth)),
    ...checkColumn("divergent__", checkDivergences),
    ...checkColumn("energy__", checkEnergies),
    ...checkMixing(fit),
  ];
  for (const { lines } of results) console.log(`${lines.join("\n")}\n`);
  console.log(`Processing complete${results.some(({ hasFailed }) => hasFailed) ? "" : ", no problems detected"}.`);
  return true;
}
