// The version of CmdStan whose interface stants implements. Clients enable their features by it.

export const CMDSTAN_VERSION = "2.39.0";

/** The output of the method `info`. `makeOptions` are the variables that were set for the build. */
export function formatInfo(hasThreads: boolean, makeOptions: readonly string[] = []): string {
  const [major, minor, patch] = CMDSTAN_VERSION.split(".");
  return `stan_version_major = ${major}
stan_version_minor = ${minor}
stan_version_patch = ${patch}
STAN_THREADS=${hasThreads}
STAN_MPI=false
STAN_OPENCL=false
STAN_NO_RANGE_CHECKS=${makeOptions.includes("STAN_NO_RANGE_CHECKS")}
STAN_CPP_OPTIMS=${makeOptions.includes("STAN_CPP_OPTIMS")}`;
}
