# Every method of cmdstanr, compared with exact posteriors.
suppressMessages(library(cmdstanr))

directory <- file.path(tempdir(), "my programs")
dir.create(directory)
file.copy(list.files("programs", full.names = TRUE), directory, recursive = TRUE)

build_model <- function(name, ...) run_silently(cmdstan_model(file.path(directory, name), ...))
run_sampler <- function(model, data = regression_data, chains = 2, ...) {
  run_silently(model$sample(data, seed = 1, chains = chains, parallel_chains = 2, ...))
}

regression <- build_model("regression.stan")
counts <- build_model("counts.stan",
  include_paths = file.path(directory, "include"), cpp_options = list(stan_threads = TRUE)
)
counts_shape <- 3 + sum(counts_data$y)
counts_rate <- 2 + counts_data$N
counts_posterior <- list(mean = counts_shape / counts_rate, sd = sqrt(counts_shape) / counts_rate)
fit <- run_sampler(regression, output_dir = directory)

test_that("the installation is stants", {
  expect_equal(cmdstan_version(), "2.39.0")
  expect_match(readLines(fit$output_files()[1]), "generator = stants", all = FALSE)
})

test_that("sample gives the posterior, diagnostics and times", {
  expect_equal(dim(fit$draws("beta")), c(1000, 2, 2))
  expect_posterior(fit$draws("beta"))
  expect_lt(max(fit$summary()$rhat), 1.01)
  expect_equal(fit$diagnostic_summary()$num_divergent, c(0, 0))
  expect_equal(fit$return_codes(), c(0, 0))
  expect_true(all(fit$time()$chains$total >= 0))
  expect_near(fit$loo()$estimates["elpd_loo", "Estimate"], regression_elpd, 0.3)
})

test_that("a healthy run prints progress and no warning", {
  console <- capture_console(regression$sample(regression_data, seed = 1, chains = 2, iter_warmup = 500, refresh = 500))
  expect_match(console, "Chain 2 Iteration: 1500 / 1500 [100%]  (Sampling)", fixed = TRUE)
  expect_match(console, "Both chains finished successfully")
  expect_no_match(console, "warning", ignore.case = TRUE)
})

test_that("a centred hierarchy is reparameterised, unless the environment forbids it", {
  hierarchy <- build_model("hierarchy.stan")
  console <- capture_console(reparameterized <- hierarchy$sample(seed = 1, chains = 2))
  expect_match(console, "Chain 2 Warmup reparameterised theta", fixed = TRUE)
  expect_no_match(console, "warning", ignore.case = TRUE)
  expect_match(capture_console(reparameterized$cmdstan_diagnose()), "no problems detected")

  withr::local_envvar(STANTS_DISABLE_REPARAMETERIZATION = "1")
  expect_no_match(capture_console(hierarchy$sample(seed = 1, chains = 1)), "reparameterised")
})

test_that("stansummary and diagnose read the output", {
  expect_match(capture_console(fit$cmdstan_summary()), "beta[2]", fixed = TRUE)
  expect_match(capture_console(fit$cmdstan_diagnose()), "no problems detected")
})

test_that("a fit is restored from its CSV files or from an RDS file", {
  expect_equal(as_cmdstan_fit(fit$output_files())$draws(), fit$draws())
  fit$save_object(file.path(directory, "fit.rds"))
  expect_equal(readRDS(file.path(directory, "fit.rds"))$draws(), fit$draws())
})

test_that("warmup is saved and thinned, with the configuration and the metric", {
  fit <- run_sampler(regression,
    iter_warmup = 200, iter_sampling = 100, thin = 4, save_warmup = TRUE, metric = "dense_e",
    save_cmdstan_config = TRUE, save_metric = TRUE, save_latent_dynamics = TRUE
  )
  expect_equal(posterior::niterations(fit$draws(inc_warmup = TRUE)), 75)
  expect_equal(jsonlite::read_json(fit$config_files()[2])$method$sample$thin, 4)
  expect_near(jsonlite::fromJSON(fit$metric_files()[2])$inv_metric, fit$inv_metric()[[2]], 1e-4)
  expect_equal(nrow(read.csv(fit$latent_dynamics_files()[2], comment.char = "#")), 75)
})

test_that("the metric and step size of one run are usable without warmup in the next", {
  for (adapted in list(fit, run_sampler(regression, iter_sampling = 0))) {
    step_size <- adapted$metadata()$step_size_adaptation
    restarted <- run_sampler(regression,
      inv_metric = adapted$inv_metric(matrix = FALSE), step_size = step_size, init = fit,
      adapt_engaged = FALSE, iter_warmup = 0, iter_sampling = 3000
    )
    diagnostics <- restarted$sampler_diagnostics(format = "df")
    expect_near(unique(diagnostics$stepsize__), step_size, 1e-5)
    expect_equal(sum(diagnostics$divergent__), 0)
    expect_gt(mean(diagnostics$accept_stat__), 0.7)
    expect_posterior(restarted$draws("beta"))
  }
})

test_that("profiles count every gradient", {
  profile <- fit$profiles()[[1]]
  expect_setequal(profile$name, c("prior", "likelihood"))
  expect_true(all(profile$total_time > 0))
  expect_true(all(profile$autodiff_calls >= sum(fit$sampler_diagnostics()[, 1, "n_leapfrog__"])))
})

test_that("a threaded model with an include samples", {
  expect_equal(counts$variables()$data$y, list(type = "int", dimensions = 1))
  expect_posterior(run_sampler(counts, counts_data, chains = 4, threads_per_chain = 2)$draws("rate"), counts_posterior)
})

test_that("fixed_param writes containers and prints", {
  model <- build_model("simulate.stan")
  # cmdstanr parses the suffix of CmdStan's column `point.real` as an index, and warns.
  fit <- suppressWarnings(run_silently(model$sample(seed = 1, chains = 1, fixed_param = TRUE)))
  draws <- suppressWarnings(fit$draws())
  expect_near(mean(draws[, , "successes"]), 3, 0.2)
  expect_near(posterior::subset_draws(draws, "grid")[1, 1, ], c(1, 4, 2, 5, 3, 6), 0)
  expect_match(capture_console(fit$output(1)), "transformed data ran")
})

test_that("generate_quantities uses each draw", {
  generated <- run_silently(build_model("predict.stan")$generate_quantities(fit, seed = 1))
  expect_near(generated$draws("mean_at_20"), fit$draws("beta", format = "matrix") %*% c(1, 20), 1e-3)
  expect_near(sd(as.numeric(generated$draws("y_at_20")) - as.numeric(generated$draws("mean_at_20"))), 2, 0.15)
})

test_that("each optimizer finds the mode, with and without the Jacobian", {
  for (algorithm in c("lbfgs", "bfgs", "newton")) {
    for (jacobian in c(FALSE, TRUE)) {
      optimum <- run_silently(
        counts$optimize(counts_data, seed = 1, threads = 1, algorithm = algorithm, jacobian = jacobian)
      )
      expect_near(optimum$mle("rate"), (counts_shape - 1 + jacobian) / counts_rate, 5e-3)
    }
  }
})

test_that("laplace is exact for a normal posterior", {
  expect_posterior(run_silently(regression$laplace(regression_data, seed = 1, draws = 2000))$draws("beta"))
})

test_that("pathfinder approximates the posterior and initializes the sampler", {
  approximation <- run_silently(regression$pathfinder(regression_data, seed = 1, draws = 2000))
  expect_posterior(approximation$draws("beta"))
  expect_posterior(run_sampler(regression, init = approximation)$draws("beta"))
})

test_that("variational approximates the posterior", {
  for (algorithm in c("meanfield", "fullrank")) {
    approximation <- run_silently(
      counts$variational(counts_data, seed = 1, threads = 1, algorithm = algorithm, grad_samples = 20)
    )
    expect_posterior(approximation$draws("rate"), counts_posterior, tolerance = 0.5)
  }
})

test_that("diagnose gives the exact gradient", {
  gradients <- run_silently(regression$diagnose(regression_data, init = list(list(beta = c(1, 0.5)))))$gradients()
  expect_near(gradients$model, solve(regression_posterior$covariance, regression_posterior$mean - c(1, 0.5)), 1e-3)
})

test_that("methods that need C++ say so, and the executable's log_prob replaces them", {
  expect_match(tryCatch(fit$init_model_methods(), error = \(error) error$stderr), "generates no C++", fixed = TRUE)
  output_file <- tempfile(fileext = ".csv")
  processx::run(regression$exe_file(), c(
    "log_prob", paste0("constrained_params=", fit$output_files()[1]),
    "data", paste0("file=", fit$data_file()), "output", paste0("file=", output_file)
  ))
  expect_near(read.csv(output_file, comment.char = "#")$lp__, fit$draws("lp__")[, 1, ], 1e-4)
})

test_that("a program is checked and formatted", {
  model <- cmdstan_model(write_stan_file("parameters{real z;real unused;}model{z~normal(0,1);}"), compile = FALSE)
  expect_match(capture_console(model$check_syntax(pedantic = TRUE)), "unused")
  expect_match(capture_console(model$format()), "model {\n  z ~ normal(0, 1);\n}", fixed = TRUE)
})

test_that("errors in the program, the data and the initialization name their cause", {
  misspelled <- write_stan_file("parameters { real scale; }\nmodel { scael ~ normal(0, 1); }")
  expect_match(capture_console(cmdstan_model(misspelled)), "line 2.*scael")
  console <- capture_console(counts$sample(list(N = 2, y = c(4, -7)), chains = 1, threads_per_chain = 1))
  expect_match(console, "y\\[2\\].*-7")
  console <- capture_console(failed <- build_model("reject.stan")$sample(chains = 1))
  expect_match(console, "no position is valid")
  expect_gt(failed$return_codes(), 0)
})
