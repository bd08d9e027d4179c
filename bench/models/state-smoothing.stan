// Exponential smoothing with a damped trend and seasons.
data {
  int<lower=1> T;
  int<lower=2> period;
  vector[T] y;
}
parameters {
  real<lower=0, upper=1> alpha, beta, gamma, damping;
  vector[period] start;
  real<lower=0> sigma;
}
transformed parameters {
  vector[T] forecast;
  {
    vector[T + period] season;
    real level = y[1];
    real trend = 0;
    season[1:period] = start;
    for (t in 1:T) {
      forecast[t] = level + damping * trend + season[t];
      real error = y[t] - forecast[t];
      level += damping * trend + 0.5 * alpha * error;
      trend = damping * trend + 0.01 * alpha * beta * error;
      season[t + period] = season[t] + 0.3 * gamma * error;
    }
  }
}
model {
  start ~ std_normal();
  y ~ student_t(5, forecast, sigma);
}
