// No parameters, and one output of each kind of container.
transformed data {
  print("transformed data ran");
}
generated quantities {
  int successes = binomial_rng(10, 0.3);
  matrix[2, 3] grid = [[1, 2, 3], [4, 5, 6]];
  complex point = to_complex(1.5, -2);
  tuple(real, array[2] int) pair = (0.25, {7, 8});
  array[2] real limits = {negative_infinity(), not_a_number()};
}
