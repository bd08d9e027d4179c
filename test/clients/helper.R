# Exact posteriors, and the expectations that compare draws with them.

regression_data <- jsonlite::read_json("programs/regression.data.json", simplifyVector = TRUE)
counts_data <- jsonlite::read_json("programs/counts.data.json", simplifyVector = TRUE)

# The posterior of the coefficients for independent normal noise and normal(0, prior_sd) priors.
compute_normal_posterior <- function(design, y, noise_sd = 2, prior_sd = 5) {
  covariance <- solve(crossprod(design) / noise_sd^2 + diag(1 / prior_sd^2, ncol(design)))
  mean <- drop(covariance %*% crossprod(design, y)) / noise_sd^2
  list(mean = mean, sd = sqrt(diag(covariance)), covariance = covariance)
}

# The distribution of a new observation whose row of the design matrix is `row`.
compute_predictive <- function(posterior, row, noise_sd = 2) {
  list(mean = sum(row * posterior$mean), sd = sqrt(noise_sd^2 + drop(row %*% posterior$covariance %*% row)))
}

regression_design <- cbind(1, regression_data$x)
regression_posterior <- compute_normal_posterior(regression_design, regression_data$y)

# The sum of the exact leave-one-out log predictive densities of the regression.
regression_elpd <- sum(sapply(seq_len(regression_data$N), function(index) {
  posterior <- compute_normal_posterior(regression_design[-index, ], regression_data$y[-index])
  predictive <- compute_predictive(posterior, regression_design[index, ])
  dnorm(regression_data$y[index], predictive$mean, predictive$sd, log = TRUE)
}))

expect_near <- function(actual, expected, tolerance) {
  expect_gt(length(actual), 0)
  expect_lte(max(abs(as.numeric(actual) - as.numeric(expected))), tolerance)
}

# `tolerance` is in posterior standard deviations. The default is 4 standard errors at an ESS of 700.
expect_posterior <- function(draws, expected = regression_posterior, tolerance = 0.15) {
  draws <- unclass(posterior::as_draws_matrix(draws))
  expect_near((colMeans(draws) - expected$mean) / expected$sd, 0, tolerance)
  expect_near(apply(draws, 2, sd) / expected$sd, 1, tolerance)
}

# Returns the value of `expression`, without its printed output and messages. Warnings still propagate.
run_silently <- function(expression) {
  capture.output(value <- suppressMessages(expression))
  value
}

# Returns all that `expression` prints, including its messages and its warnings or error, as one string.
capture_console <- function(expression) {
  result <- evaluate_promise(tryCatch(expression, error = function(error) message(conditionMessage(error))))
  paste(c(result$output, result$messages, result$warnings), collapse = "\n")
}
