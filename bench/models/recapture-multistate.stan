// Animals that move between two sites, or die, by the forward algorithm.
data {
  int<lower=1> N;
  int<lower=2> T;
  array[N, T] int<lower=1, upper=3> y;
}
parameters {
  vector<lower=0, upper=1>[2] survival, movement, detection;
}
transformed parameters {
  matrix[3, 3] change = [
    [
      survival[1] * (1 - movement[1]),
      survival[1] * movement[1],
      1 - survival[1]
    ],
    [
      survival[2] * movement[2],
      survival[2] * (1 - movement[2]),
      1 - survival[2]
    ],
    [0, 0, 1]
  ];
  matrix[3, 3] observe = [
    [detection[1], 0, 1 - detection[1]],
    [0, detection[2], 1 - detection[2]],
    [0, 0, 1]
  ];
}
model {
  for (n in 1:N) {
    array[T] vector[3] forward;
    array[3] real paths;
    forward[1] = [0.5, 0.5, 0]';
    for (t in 2:T)
      for (k in 1:3) {
        for (j in 1:3)
          paths[j] = forward[t - 1, j] * change[j, k] * observe[k, y[n, t]];
        forward[t, k] = sum(paths);
      }
    target += log(sum(forward[T]));
  }
}
