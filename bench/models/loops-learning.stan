// Choices between two options, whose values each player learns from rewards.
data {
  int<lower=1> J;
  int<lower=1> T;
  array[J, T] int<lower=1, upper=2> choice;
  array[J, T] real reward;
}
parameters {
  vector<lower=0, upper=1>[J] rate;
  vector<lower=0>[J] greed;
}
model {
  rate ~ beta(2, 2);
  greed ~ gamma(2, 1);
  for (j in 1:J) {
    vector[2] value = [0, 0]';
    for (t in 1:T) {
      choice[j, t] ~ categorical_logit(greed[j] * value);
      value[choice[j, t]] += rate[j] * (reward[j, t] - value[choice[j, t]]);
    }
  }
}
