real sum_poisson_lpmf(array[] int y_slice, int start, int end, real rate) {
  return poisson_lupmf(y_slice | rate);
}
