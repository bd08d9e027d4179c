# Rscript clients.R MODEL CORE_COUNT REPEAT_COUNT
# Times `summary(brm(...))` with the installation that CMDSTAN names, and prints the results as JSON. The first call
# builds the model, and the REPEAT_COUNT others reuse it.
suppressMessages(library(brms))
# brm() would load these on its first call in a session, with either installation.
invisible(lapply(c("cmdstanr", "rstan", "lme4"), loadNamespace))
load_seconds <- proc.time()[["elapsed"]]

arguments <- commandArgs(trailingOnly = TRUE)
options(brms.backend = "cmdstanr", mc.cores = as.integer(arguments[2]))
fit_model <- switch(arguments[1],
  sleepstudy = \(seed) brm(Reaction ~ Days + (Days | Subject), lme4::sleepstudy, seed = seed),
  epilepsy = \(seed) brm(count ~ zAge + zBase * Trt + (1 | patient), epilepsy, family = poisson(), seed = seed)
)

measure_call <- function(seed) {
  capture.output(time <- system.time(estimates <- suppressMessages(summary(fit_model(seed)))$fixed))
  list(
    seconds = time[["elapsed"]], rSeconds = time[["user.self"]] + time[["sys.self"]],
    means = estimates$Estimate, sds = estimates$Est.Error, minEss = min(estimates$Bulk_ESS)
  )
}
calls <- lapply(seq_len(1 + as.integer(arguments[3])), measure_call)
cat(jsonlite::toJSON(list(loadSeconds = load_seconds, calls = calls), auto_unbox = TRUE, digits = NA))
