import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_diabetes, make_friedman2
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, DotProduct, Matern, PairwiseKernel, WhiteKernel
from sklearn.utils.estimator_checks import parametrize_with_checks

from kernfold import GPRegressor
from reference.kernels import KERNELS

pytestmark = pytest.mark.filterwarnings("ignore:The optimal value found")


class Doubled(RBF):
    """A user's subclass, which the core must not mistake for an RBF."""

    def __call__(self, X, Y=None, eval_gradient=False):
        return super().__call__(2 * X, None if Y is None else 2 * Y, eval_gradient)


FOREIGN = {
    "subclass": 1.5 * Doubled([1.0, 2.0, 3.0]) + WhiteKernel(0.3),
    "pairwise": PairwiseKernel(0.5, "fixed", metric="laplacian") + WhiteKernel(0.3),
}


def problem(n=60, d=2, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    return X, 3 + np.sin(X @ rng.normal(size=(3, d))) + 0.1 * rng.normal(size=(n, d))


@parametrize_with_checks([GPRegressor(), GPRegressor(RBF() + WhiteKernel())])
def test_estimator_checks(estimator, check):
    check(estimator)


# scikit-learn's own gradient of "root" is NaN.
@pytest.mark.parametrize("name", sorted({*KERNELS, *FOREIGN} - {"root"}))
@pytest.mark.parametrize("n, d", [(40, 1), (110, 3)])
def test_attributes_and_methods_match_scikit_learn(name, n, d):
    (X, y), Z = problem(n, d), problem(9, seed=1)[0]
    options = {"alpha": np.linspace(0, 0.2, n), "optimizer": None, "normalize_y": d > 1}
    kernel = (KERNELS | FOREIGN)[name]
    ours, theirs = (
        kind(kernel, **options).fit(X, y) for kind in (GPRegressor, GaussianProcessRegressor)
    )
    for attribute in ("L_", "alpha_", "X_train_", "y_train_", "log_marginal_likelihood_value_"):
        assert_allclose(getattr(ours, attribute), getattr(theirs, attribute), atol=1e-8)
    for ask in ("return_std", "return_cov"):
        for a, b in zip(
            ours.predict(Z, **{ask: True}), theirs.predict(Z, **{ask: True}), strict=True
        ):
            assert_allclose(a, b, atol=1e-8, strict=True)
    (value, gradient), expected = (
        m.log_marginal_likelihood(kernel.theta - 0.1, True) for m in (ours, theirs)
    )
    assert_allclose(value, expected[0])
    # For most nu, scikit-learn's own gradient is a coarse finite difference.
    assert_allclose(gradient, expected[1], rtol=1e-6, atol=0.2 if "matern" in name else 1e-7)


@pytest.mark.parametrize(
    "kernel", [1.0 * Matern([1.0] * 3, nu=2.5) + WhiteKernel(), FOREIGN["subclass"]]
)
def test_a_fit_with_restarts_ends_where_scikit_learns_does(kernel):
    X, y = problem()
    options = {"n_restarts_optimizer": 2, "random_state": 3, "normalize_y": True}
    ours, theirs = (
        kind(kernel, **options).fit(X, y) for kind in (GPRegressor, GaussianProcessRegressor)
    )
    assert_allclose(ours.log_marginal_likelihood(), theirs.log_marginal_likelihood(), atol=1e-4)
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-3)


@pytest.mark.parametrize("kernel", [KERNELS["ard"], FOREIGN["subclass"]])
def test_leave_one_out_equals_refitting_without_each_row(kernel):
    X, y = problem(25)
    model = GPRegressor(kernel, alpha=0.05, optimizer=None).fit(X, y)
    refits = [
        clone(model).fit(np.delete(X, i, 0), np.delete(y, i, 0)).predict(X[[i]], return_std=True)
        for i in range(len(X))
    ]
    assert_allclose(model.leave_one_out(return_std=True), np.concatenate(refits, axis=1))


@pytest.mark.filterwarnings("error")
class TestDefault:
    @given(st.integers(-12, 12), st.integers(-12, 12), st.sampled_from([0, 1e4]))
    def test_units_change_nothing(self, x_power, y_power, offset):
        (X, y), Z = problem(40, 1), problem(9, seed=1)[0]
        expected = GPRegressor().fit(X, y).predict(Z, return_std=True)
        a, b = 10.0**x_power * np.array([1, 1e3, 1e-3]), 10.0**y_power
        model = GPRegressor().fit((X + offset) * a, (y + offset) * b)
        mean, std = model.predict((Z + offset) * a, return_std=True)
        assert_allclose([mean / b - offset, std / b], expected, atol=1e-4)

    @pytest.mark.parametrize("frequency", [1, 30, 100])
    def test_finds_fast_wiggles_and_the_noise(self, frequency):
        rng = np.random.default_rng(0)
        X = rng.uniform(size=(600, 1))
        y = np.sin(frequency * X[:, 0]) + 0.1 * rng.normal(size=600)
        mean, std = GPRegressor().fit(X[:300], y[:300]).predict(X[300:], return_std=True)
        assert np.std(mean - y[300:]) < 0.15
        assert 0.85 < np.mean(np.abs(mean - y[300:]) < 1.645 * std) < 0.95

    @pytest.mark.parametrize(
        "data, least",
        [(make_friedman2(400, random_state=0), 0.9999), (load_diabetes(return_X_y=True), 0.45)],
    )
    def test_fits_mixed_units_with_and_without_noise(self, data, least):
        X, y = data
        assert GPRegressor().fit(X[:300], y[:300]).score(X[300:], y[300:]) > least

    def test_constant_columns_and_targets(self):
        X, y = problem(30, 1)
        assert (
            GPRegressor().fit(np.c_[X, np.full(30, 0.1)], y).score(np.c_[X, np.full(30, 0.1)], y)
            > 0.9
        )
        assert_allclose(GPRegressor().fit(X, np.full(30, 0.1)).predict(X + 1), 0.1)

    def test_known_noise_is_in_the_units_of_y(self):
        X, y = problem(50, 1)
        alpha = np.r_[1e4, np.full(49, 0.01)]
        y[0] += 30
        expected = GPRegressor(alpha=alpha).fit(X, y).predict(X)
        assert expected[0] < 5
        assert_allclose(
            GPRegressor(alpha=1e6 * alpha).fit(X, 1e3 * y).predict(X), 1e3 * expected, rtol=1e-5
        )


@pytest.mark.parametrize(
    "options, message",
    [
        ({"alpha": np.ones(7)}, "one for each of 60 rows"),
        ({"alpha": np.full(60, np.nan)}, "alpha must be finite"),
        ({"n_targets": 5}, "n_targets=5"),
        ({"kernel": RBF([1.0, 1.0])}, "2 dimensions, but its inputs have 3"),
        ({"kernel": DotProduct(), "alpha": 0}, "not positive definite. Raise alpha"),
        ({"kernel": RBF(1, (1, np.inf)), "n_restarts_optimizer": 1}, "must be finite"),
    ],
)
def test_a_failed_fit_names_the_cause_and_keeps_the_earlier_one(options, message):
    X, y = problem()
    model = GPRegressor().fit(X[:20], y[:20])
    expected = model.predict(X)
    with pytest.raises(ValueError, match=message):
        model.set_params(**options).fit(X, y)
    assert_array_equal(model.predict(X), expected)


def test_verbose_shows_one_bar_and_the_default_prints_nothing(capsys):
    GPRegressor().fit(*problem())
    assert capsys.readouterr() == ("", "")
    GPRegressor(verbose=True).fit(*problem())
    assert "objective" in capsys.readouterr().err


@pytest.mark.parametrize("kernel", [None, RBF(1.5, "fixed")])
def test_draws_at_many_rows_have_the_predicted_mean_and_covariance(kernel):
    X, new = np.linspace(0, 6, 7)[:, np.newaxis], np.linspace(-3, 9, 600)[:, np.newaxis]
    model = GPRegressor(kernel, normalize_y=True).fit(X, np.c_[np.sin(X), 50 + 9 * np.cos(X)])
    mean, covariance = model.predict(new, return_cov=True)
    draws = model.sample_y(new, 4000)
    for j in range(2):
        size = covariance[..., j].max()
        assert_allclose(draws[:, j].mean(axis=1), mean[:, j], atol=0.07 * size**0.5)
        assert_allclose(np.cov(draws[:, j]), covariance[..., j], atol=0.1 * size)
    assert model.fit(X, X[:, 0]).sample_y(new, 3).shape == (600, 3)


def test_predicting_under_a_bar_changes_nothing(capsys):
    X = np.random.default_rng(0).normal(size=(3500, 2))
    model = GPRegressor().fit(X[:30], X[:30, 0] ** 2)
    expected = model.predict(X, return_std=True)
    assert_array_equal(model.set_params(verbose=True).predict(X, return_std=True), expected)
    assert "3500/3500" in capsys.readouterr().err
