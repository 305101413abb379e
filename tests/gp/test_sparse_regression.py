import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.gaussian_process.kernels import RBF, Matern, PairwiseKernel, WhiteKernel
from sklearn.utils.estimator_checks import parametrize_with_checks

from kernfold.gp import GPRegressor, VariationalBound, generalization_gap
from kernfold.gp._inducing import choose_inducing
from reference.bound import inducing_covariance

KERNEL = 1.5 * Matern([1.0, 2.0], nu=2.5) + WhiteKernel(0.05)


def data(n, seed=0, noise=0.1):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, size=(n, 2))
    return X, np.sin(2 * X[:, 0]) * np.cos(X[:, 1]) + noise * rng.normal(size=n)


@parametrize_with_checks([GPRegressor(n_inducing=8)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_as_many_points_as_rows_is_the_exact_model():
    (X, y), new = data(60), data(9, 1)[0]
    options = {"alpha": np.linspace(0.01, 0.2, 60), "optimizer": None, "normalize_y": True}
    exact = GPRegressor(KERNEL, **options).fit(X, np.c_[y, 5 - y])
    sparse = GPRegressor(KERNEL, n_inducing=1000, **options).fit(X, np.c_[y, 5 - y])
    for call in (
        lambda model: model.predict(new, return_std=True),
        lambda model: model.predict(new, return_cov=True),
        lambda model: model.leave_one_out(return_std=True),
        lambda model: model.log_marginal_likelihood(KERNEL.theta + 0.1, eval_gradient=True),
    ):
        for ours, theirs in zip(call(sparse), call(exact), strict=True):
            assert_allclose(ours, theirs, atol=1e-4)


def test_few_points_give_the_textbook_predictions_and_the_shared_bound():
    (X, y), new = data(150), data(101, 1)[0]
    model = GPRegressor(KERNEL, n_inducing=17, random_state=0).fit(X, y)
    kernel, Z = model.kernel_, model.inducing_points_
    K, cross, ahead = inducing_covariance(kernel, Z), kernel(X, Z), kernel(new, Z)
    noise = kernel.k2.noise_level

    def predict(rows, at):
        inverse = np.linalg.inv(K + cross[rows].T @ cross[rows] / noise)
        return at @ inverse @ cross[rows].T @ y[rows] / noise, at @ (
            np.linalg.inv(K) - inverse
        ) @ at.T

    mean, explained = predict(slice(None), ahead)
    assert_allclose(model.predict(new), mean, atol=1e-6)
    assert_allclose(ahead @ model.alpha_, mean, atol=1e-6)
    assert_allclose(model.predict(new, return_cov=True)[1], kernel(new) - explained, atol=1e-6)
    mean, explained = predict(slice(1, None), cross[0])
    expected = mean, np.sqrt(kernel.diag(X[:1])[0] - explained)
    assert_allclose(np.array(model.leave_one_out(return_std=True))[:, 0], expected, atol=1e-6)
    bound = VariationalBound(y, kernel)(X, None, Z, kernel.theta)[0]
    assert_allclose(model.log_marginal_likelihood_value_, bound, rtol=1e-6)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(new), model.predict(new))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n, m, error", [(500, 15, 0.06), (20_000, 60, 0.012)])
def test_defaults_fit_in_any_units(n, m, error):
    (X, y), (new, truth) = data(n), data(10_000, 1, noise=0)
    X, new = (np.c_[A * [1e6, 1e-3], np.sin(1e3 * A[:, 0])] + 50 for A in (X, new))
    model = GPRegressor(n_inducing=m, random_state=0).fit(X, 1e4 * y)
    mean, std = model.predict(new, return_std=True)
    assert np.std(mean / 1e4 - truth) < error
    assert 0.88 < np.mean(np.abs(1e4 * data(10_000, 1)[1] - mean) < 1.645 * std) < 0.98


def test_custom_optimizer_sees_only_the_hyperparameters():
    def stay(objective, theta, bounds):
        value, gradient = objective(theta)
        assert gradient.shape == theta.shape == KERNEL.theta.shape
        return theta + 0.5, value

    model = GPRegressor(KERNEL, n_inducing=10, optimizer=stay).fit(*data(50))
    assert_allclose(model.kernel_.theta, KERNEL.theta + 0.5)


def test_choice_of_points_skips_repeats_and_stops_when_it_has_enough():
    X, rng = data(30)[0], np.random.default_rng(0)
    chosen = choose_inducing(KERNEL, np.repeat(X, 20, axis=0), 30, rng)
    assert len(np.unique(chosen, axis=0)) == 30
    X = data(500)[0]
    Z = choose_inducing(KERNEL, X, 500, rng, given=X[:3] + 1, enough=0.01)
    assert_array_equal(Z[:3], X[:3] + 1)

    def unexplained(Z):
        return 1.5 - np.trace(np.linalg.solve(KERNEL(Z, Z), KERNEL(Z, X) @ KERNEL(X, Z))) / 503

    assert unexplained(Z) < 0.02 < unexplained(Z[: len(Z) // 2])


def test_what_inducing_points_cannot_do_is_named():
    X, y = data(30)
    with pytest.raises(ValueError, match="needs noise"):
        GPRegressor(RBF(), n_inducing=5).fit(X, y)
    with pytest.raises(TypeError, match="PairwiseKernel"):
        GPRegressor(PairwiseKernel() + WhiteKernel(), n_inducing=5).fit(X, y)
    with pytest.raises(ValueError, match="n_inducing"):
        GPRegressor(n_inducing=0).fit(X, y)
    with pytest.raises(MemoryError, match="n_inducing"):
        GPRegressor().fit(*data(300_000))
    model = GPRegressor(RBF(), alpha=0.01, n_inducing=5).fit(X, y)
    assert not hasattr(model, "L_")
    with pytest.raises(ValueError, match="exact model"):
        generalization_gap(model)
