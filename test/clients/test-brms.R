# brms with the cmdstanr backend, compared with exact posteriors.
suppressMessages(library(brms))
options(brms.backend = "cmdstanr", mc.cores = 2)
set.seed(1)

# The model of programs/regression.stan.
observations <- data.frame(x = regression_data$x, y = regression_data$y, noise_sd = 2)
fit_regression <- function(...) {
  formula <- y | se(noise_sd) ~ 0 + Intercept + x
  run_silently(brm(formula, observations, prior = prior(normal(0, 5)), chains = 2, seed = 1, ...))
}
get_coefficients <- function(fit) as_draws_matrix(fit, variable = "^b_", regex = TRUE)
fit <- fit_regression()

test_that("brm gives the posterior, and summary does not warn", {
  expect_posterior(get_coefficients(fit))
  expect_no_warning(estimates <- summary(fit)$fixed)
  expect_near((estimates$Estimate - regression_posterior$mean) / regression_posterior$sd, 0, 0.15)
  expect_equal(sum(subset(nuts_params(fit), Parameter == "divergent__")$Value), 0)
})

test_that("posterior_predict gives the predictive distribution", {
  expected <- compute_predictive(regression_posterior, c(1, 20))
  expect_posterior(posterior_predict(fit, data.frame(x = 20, noise_sd = 2)), expected)
})

test_that("loo and kfold give the exact leave-one-out density", {
  expect_near(loo(fit)$estimates["elpd_loo", "Estimate"], regression_elpd, 0.3)
  refitted <- run_silently(kfold(fit, folds = "loo", chains = 1))
  expect_near(refitted$estimates["elpd_kfold", "Estimate"], regression_elpd, 0.3)
})

test_that("update refits with new data or a new formula", {
  expected <- compute_normal_posterior(regression_design[1:6, ], regression_data$y[1:6])
  expect_posterior(get_coefficients(run_silently(update(fit, newdata = observations[1:6, ], seed = 1))), expected)
  expected <- compute_normal_posterior(regression_design[, 1, drop = FALSE], regression_data$y)
  expect_posterior(get_coefficients(run_silently(update(fit, . ~ . - x, seed = 1))), expected)
})

test_that("threading gives the same posterior", {
  expect_posterior(get_coefficients(fit_regression(threads = threading(2, grainsize = 3))))
})

test_that("the prior is sampled alone", {
  expect_posterior(get_coefficients(fit_regression(sample_prior = "only")), list(mean = 0, sd = 5))
})

test_that("pathfinder, laplace and variational approximate the posterior", {
  expect_posterior(get_coefficients(fit_regression(algorithm = "pathfinder")), tolerance = 0.25)
  expect_posterior(get_coefficients(fit_regression(algorithm = "laplace")))
  for (algorithm in c("meanfield", "fullrank")) {
    means <- colMeans(get_coefficients(fit_regression(algorithm = algorithm, grad_samples = 20)))
    expect_near((means - regression_posterior$mean) / regression_posterior$sd, 0, 1)
  }
})

test_that("a multilevel model agrees with its exact posterior", {
  # With a known group scale of 5, the group effects are coefficients with the same prior as the slope.
  observations$group <- factor(rep(1:3, 4))
  multilevel <- run_silently(brm(y | se(noise_sd) ~ 0 + x + (1 | group), observations,
    prior = prior(normal(0, 5)) + prior(constant(5), class = sd), chains = 4, seed = 1
  ))
  expected <- compute_normal_posterior(model.matrix(~ 0 + x + group, observations), observations$y)
  expect_posterior(as_draws_matrix(multilevel, variable = "^[br]_", regex = TRUE), expected)
})

test_that("divergences reach brms's warning", {
  diverging <- fit_regression(adapt_engaged = FALSE, step_size = 50, iter = 200)
  expect_match(capture_console(summary(diverging)), "divergent transitions")
})

test_that("an error in a stanvar names its cause", {
  invalid_code <- stanvar(scode = "real z = undeclared;", block = "genquant")
  expect_match(capture_console(brm(y ~ x, observations, stanvars = invalid_code)), "Semantic error.*undeclared")
})
