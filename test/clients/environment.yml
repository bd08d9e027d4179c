channels:
  - conda-forge
dependencies:
  - cmdstan=2.39.0
  - cmdstanpy=1.3
  - pytest
  # The build of rstan for R 4.4, which brms loads, does not link with the current TBB.
  - r-base=4.5
  - r-brms=2.23
  - r-cmdstanr=0.9
  - r-lme4
  - r-testthat
