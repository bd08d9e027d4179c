"""Every method of cmdstanpy, compared with exact posteriors."""

import json
import shutil
from pathlib import Path

import cmdstanpy
import numpy as np
import pytest
from cmdstanpy import CmdStanModel
from numpy.testing import assert_allclose, assert_array_equal

PROGRAMS = Path(__file__).parent / "programs"
REGRESSION_DATA = json.loads((PROGRAMS / "regression.data.json").read_text())
COUNTS_DATA = json.loads((PROGRAMS / "counts.data.json").read_text())

DESIGN = np.column_stack([np.ones(REGRESSION_DATA["N"]), REGRESSION_DATA["x"]])
COVARIANCE = np.linalg.inv(DESIGN.T @ DESIGN / 2**2 + np.eye(2) / 5**2)
MEAN = COVARIANCE @ DESIGN.T @ REGRESSION_DATA["y"] / 2**2
SD = np.sqrt(np.diag(COVARIANCE))
GAMMA_SHAPE, GAMMA_RATE = 3 + sum(COUNTS_DATA["y"]), 2 + COUNTS_DATA["N"]

SAMPLE_OPTIONS = {"seed": 1, "chains": 2, "show_progress": False}


def assert_regression_posterior(draws, tolerance=0.15):
    """`tolerance` is in posterior standard deviations. The default is 4 standard errors at an ESS of 700."""
    assert_allclose((draws.mean(axis=0) - MEAN) / SD, 0, atol=tolerance)
    assert_allclose(draws.std(axis=0), SD, rtol=tolerance)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return shutil.copytree(PROGRAMS, tmp_path_factory.mktemp("cmdstanpy") / "my programs")


@pytest.fixture(scope="module")
def regression(directory):
    return CmdStanModel(stan_file=directory / "regression.stan")


@pytest.fixture(scope="module")
def counts(tmp_path_factory):
    # cmdstanpy passes include paths to make unquoted, so they cannot have spaces.
    directory = shutil.copytree(PROGRAMS, tmp_path_factory.mktemp("cmdstanpy") / "programs")
    return CmdStanModel(
        stan_file=directory / "counts.stan",
        stanc_options={"include-paths": [str(directory / "include")]},
        cpp_options={"STAN_THREADS": True},
    )


@pytest.fixture(scope="module")
def fit(regression, directory):
    return regression.sample(REGRESSION_DATA, output_dir=directory / "my output", **SAMPLE_OPTIONS)


def test_installation_is_stants(fit):
    assert cmdstanpy.cmdstan_version() == (2, 39)
    assert fit.metadata.cmdstan_config["generator"].startswith("stants")


def test_sample(fit):
    beta = fit.stan_variable("beta")
    assert beta.shape == (2000, 2)
    assert_regression_posterior(beta)
    residuals = (REGRESSION_DATA["y"] - beta @ DESIGN.T) / 2
    assert_allclose(fit.stan_variable("log_lik"), -(residuals**2) / 2 - np.log(2 * np.sqrt(2 * np.pi)), atol=1e-5)
    assert_array_equal(fit.divergences, [0, 0])


def test_reparameterization(directory, monkeypatch):
    hierarchy = CmdStanModel(stan_file=directory / "hierarchy.stan")
    # The progress bars parse each line of output.
    fit = hierarchy.sample(seed=1, chains=2, show_progress=True)
    assert "Warmup reparameterised theta" in Path(fit.runset.stdout_files[0]).read_text()
    assert "no problems detected" in fit.diagnose()

    monkeypatch.setenv("STANTS_DISABLE_REPARAMETERIZATION", "1")
    fit = hierarchy.sample(**SAMPLE_OPTIONS)
    assert "reparameterised" not in Path(fit.runset.stdout_files[0]).read_text()


def test_summary_and_diagnose(fit):
    summary = fit.summary(percentiles=(10, 50, 90))
    slope = fit.stan_variable("beta")[:, 1]
    assert_allclose(summary.loc["beta[2]", ["Mean", "StdDev"]], [slope.mean(), slope.std(ddof=1)], rtol=1e-5)
    assert_allclose(summary.loc["beta[2]", "90%"], np.quantile(slope, 0.9), rtol=1e-3)
    assert summary["R_hat"].max() < 1.01
    assert "no problems detected" in fit.diagnose()


def test_from_csv(fit):
    assert_array_equal(cmdstanpy.from_csv(fit.runset.csv_files).draws(), fit.draws())


def test_seed_determines_draws(regression, fit):
    assert_array_equal(regression.sample(REGRESSION_DATA, **SAMPLE_OPTIONS).draws(), fit.draws())
    assert not np.array_equal(fit.draws()[:, 0], fit.draws()[:, 1])


def test_warmup_thinning_and_progress(regression):
    fit = regression.sample(
        REGRESSION_DATA, seed=1, chains=2, iter_warmup=200, iter_sampling=100, thin=4, save_warmup=True
    )
    assert fit.draws().shape[:2] == (25, 2)
    assert fit.draws(inc_warmup=True).shape[:2] == (75, 2)


def test_dense_metric(regression):
    fit = regression.sample(REGRESSION_DATA, metric="dense_e", **SAMPLE_OPTIONS)
    assert_regression_posterior(fit.stan_variable("beta"))
    for inv_metric in fit.inv_metric:
        assert_allclose(inv_metric, COVARIANCE, rtol=0.5)


def test_metric_and_step_size_are_reusable(regression, fit):
    restarted = regression.sample(
        REGRESSION_DATA,
        inv_metric=list(fit.inv_metric),
        step_size=list(fit.step_size),
        inits=fit.create_inits(seed=1, chains=2),
        adapt_engaged=False,
        iter_warmup=0,
        iter_sampling=3000,
        **SAMPLE_OPTIONS,
    )
    assert_allclose(restarted.step_size, fit.step_size, rtol=1e-5)
    assert_array_equal(restarted.divergences, [0, 0])
    assert restarted.method_variables()["accept_stat__"].mean() > 0.7
    assert_regression_posterior(restarted.stan_variable("beta"))


def test_profile_and_latent_dynamics(regression):
    fit = regression.sample(REGRESSION_DATA, save_profile=True, save_latent_dynamics=True, **SAMPLE_OPTIONS)
    profile = np.genfromtxt(fit.runset.profile_files[0], delimiter=",", names=True, dtype=None)
    assert sorted(profile["name"]) == ["likelihood", "prior"]
    assert (profile["total_time"] > 0).all()
    assert (profile["autodiff_calls"] >= fit.method_variables()["n_leapfrog__"][:, 0].sum()).all()

    lines = [line for line in Path(fit.runset.diagnostic_files[0]).read_text().splitlines() if not line.startswith("#")]
    assert lines[0].split(",")[7:] == ["beta.1", "beta.2", "p_beta.1", "p_beta.2", "g_beta.1", "g_beta.2"]
    rows = np.loadtxt(lines[1:], delimiter=",")
    assert_allclose(rows[:, 11:], (rows[:, 7:9] - MEAN) @ np.linalg.inv(COVARIANCE), atol=1e-3)


def test_threads_and_includes(counts):
    assert counts.exe_info()["STAN_THREADS"] == "true"
    assert [Path(path).name for path in counts.src_info()["included_files"]] == ["partial-sum.stan"]
    fit = counts.sample(COUNTS_DATA, seed=1, chains=4, parallel_chains=2, threads_per_chain=2, show_progress=False)
    assert fit.runset.one_process_per_chain is False
    rate = fit.stan_variable("rate")
    assert rate.shape == (4000,)
    assert_allclose(rate.mean(), GAMMA_SHAPE / GAMMA_RATE, atol=0.08)
    assert_allclose(rate.std(), np.sqrt(GAMMA_SHAPE) / GAMMA_RATE, rtol=0.1)


def test_fixed_param_containers(directory):
    fit = CmdStanModel(stan_file=directory / "simulate.stan").sample(fixed_param=True, **SAMPLE_OPTIONS)
    assert_allclose(fit.stan_variable("successes").mean(), 3, atol=0.15)
    assert_array_equal(fit.stan_variable("grid")[0], [[1, 2, 3], [4, 5, 6]])
    assert fit.stan_variable("point")[0] == 1.5 - 2j
    assert_array_equal(fit.stan_variable("pair")[0][1], [7, 8])
    assert_array_equal(fit.stan_variable("limits")[0], [-np.inf, np.nan])
    assert Path(fit.runset.stdout_files[0]).read_text().count("transformed data ran") == 1


def test_generate_quantities(directory, fit):
    generated = CmdStanModel(stan_file=directory / "predict.stan").generate_quantities(previous_fit=fit, seed=1)
    assert_allclose(generated.stan_variable("mean_at_20"), fit.stan_variable("beta") @ [1, 20], rtol=1e-5)
    assert_allclose((generated.stan_variable("y_at_20") - generated.stan_variable("mean_at_20")).std(), 2, rtol=0.07)


@pytest.mark.parametrize("algorithm", ["lbfgs", "bfgs", "newton"])
@pytest.mark.parametrize("jacobian", [False, True])
def test_optimize(counts, algorithm, jacobian):
    optimum = counts.optimize(COUNTS_DATA, seed=1, algorithm=algorithm, jacobian=jacobian)
    assert_allclose(optimum.stan_variable("rate"), (GAMMA_SHAPE - 1 + jacobian) / GAMMA_RATE, rtol=1e-3)


def test_optimize_iterations(regression):
    optimum = regression.optimize(REGRESSION_DATA, seed=1, inits={"beta": [-3, 4]}, save_iterations=True)
    iterates = optimum.stan_variable("beta", inc_iterations=True)
    assert_array_equal(iterates[0], [-3, 4])
    assert_allclose(iterates[-1], MEAN, atol=1e-3)


def test_laplace(regression):
    assert_regression_posterior(regression.laplace_sample(REGRESSION_DATA, seed=1, draws=2000).stan_variable("beta"))


def test_pathfinder(regression):
    approximation = regression.pathfinder(REGRESSION_DATA, seed=1, draws=2000)
    assert_regression_posterior(approximation.stan_variable("beta"))
    fit = regression.sample(REGRESSION_DATA, inits=approximation.create_inits(seed=1, chains=2), **SAMPLE_OPTIONS)
    assert_regression_posterior(fit.stan_variable("beta"))


@pytest.mark.parametrize("algorithm", ["meanfield", "fullrank"])
def test_variational(counts, algorithm):
    approximation = counts.variational(COUNTS_DATA, seed=1, algorithm=algorithm, grad_samples=20, draws=500)
    rate = approximation.stan_variable("rate", mean=False)
    assert rate.shape == (500,)
    assert_allclose(rate.mean(), GAMMA_SHAPE / GAMMA_RATE, rtol=0.1)
    assert_allclose(rate.std(), np.sqrt(GAMMA_SHAPE) / GAMMA_RATE, rtol=0.3)


@pytest.mark.parametrize("jacobian", [False, True])
def test_log_prob(counts, jacobian):
    exponent = GAMMA_SHAPE - 1 + jacobian
    result = counts.log_prob({"rate": 2.5}, COUNTS_DATA, jacobian=jacobian, sig_figs=15)
    expected = [exponent * np.log(2.5) - GAMMA_RATE * 2.5, exponent - GAMMA_RATE * 2.5]
    assert_allclose(result.iloc[0], expected, rtol=1e-12)


def test_diagnose_gradients(regression):
    gradients = regression.diagnose(inits={"beta": [1, 0.5]}, data=REGRESSION_DATA)
    assert_allclose(gradients["model"], np.linalg.solve(COVARIANCE, MEAN - [1, 0.5]), rtol=1e-5)


def test_executable_alone(regression, fit, tmp_path):
    model = CmdStanModel(exe_file=shutil.copy(regression.exe_file, tmp_path / "copied model"))
    assert_array_equal(model.sample(REGRESSION_DATA, **SAMPLE_OPTIONS).draws(), fit.draws())


def test_format(tmp_path):
    path = tmp_path / "compact.stan"
    path.write_text("parameters{real z;}model{z~normal(0,1);}")
    cmdstanpy.format_stan_file(path, overwrite_file=True, backup=False)
    assert path.read_text().strip() == "parameters {\n  real z;\n}\nmodel {\n  z ~ normal(0, 1);\n}"


def test_program_error(tmp_path):
    path = tmp_path / "misspelled.stan"
    path.write_text("parameters { real scale; }\nmodel { scael ~ normal(0, 1); }\n")
    with pytest.raises(ValueError, match=r"(?s)line 2.*scael"):
        CmdStanModel(stan_file=path)


def test_data_error(counts):
    with pytest.raises(RuntimeError, match=r"y\[2\].*-7"):
        counts.sample({"N": 2, "y": [4, -7]}, **SAMPLE_OPTIONS)


def test_initialization_error(directory):
    with pytest.raises(RuntimeError, match="no position is valid"):
        CmdStanModel(stan_file=directory / "reject.stan").sample(**SAMPLE_OPTIONS)


def test_timeout(regression):
    with pytest.raises(TimeoutError):
        regression.sample(REGRESSION_DATA, iter_sampling=10**9, thin=10**6, timeout=1, **SAMPLE_OPTIONS)
