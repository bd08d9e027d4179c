parameters {
  real position;
}
model {
  reject("no position is valid");
}
