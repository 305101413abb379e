import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process.kernels import RBF, Matern, WhiteKernel

from kernfold._native import core
from kernfold.gp import Linear
from kernfold.gp._covariance import translate
from reference import dynamics
from reference.gp import central_difference

KERNEL = Matern(1.2, nu=2.5) + WhiteKernel(0.2)
DYNAMICS = 0.5 * RBF(1.5) + Linear(0.3) + WhiteKernel(0.1)


@pytest.mark.parametrize("n, d, gaps", [(7, 3, False), (9, 37, False), (120, 5, True)])
def test_column_weights_match_the_reference(n, d, gaps):
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(n, 2)), rng.normal(size=(n, d)) * rng.lognormal(size=d)
    if gaps:
        Y[3:9], Y[20:60, 2] = np.nan, np.nan
    likelihood = core.scaled_likelihood(Y, translate(KERNEL), 0.3)
    value, _, _ = likelihood.evaluate(X, KERNEL.theta, False, False)
    assert_allclose(value, dynamics.scaled_log_likelihood(Y, X, KERNEL, 0.3), rtol=1e-11)
    assert_allclose(core.column_weights(likelihood), dynamics.column_weights(Y, X, KERNEL, 0.3))


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("lengths, q", [([4, 1], 3), ([9, 1, 2, 14], 1), ([130, 85], 3)])
def test_objective_and_its_gradient_match_the_reference(lengths, q, order):
    rng, n = np.random.default_rng(0), sum(lengths)
    X, Y = rng.normal(size=(n, q)), rng.normal(size=(n, 6))
    Y[2], Y[0, 1] = np.nan, np.nan
    A, B = rng.normal(size=(order * q, order * q)), rng.normal(size=(order * q, q))
    times = np.cumsum(rng.exponential(0.05, size=n) + 50 * (np.arange(n) == lengths[0]))
    likelihood = core.scaled_likelihood(Y, translate(KERNEL), 0.3)
    core.add_drift(likelihood, times)
    objective = core.LatentObjective(
        likelihood,
        core.DynamicsPrior(core.Transitions(lengths, A, B), translate(DYNAMICS), 2.5),
        core.FreeLatents(n, q),
    )
    point = np.r_[X.ravel(), KERNEL.theta, np.log(0.4), DYNAMICS.theta]
    value, gradient = objective.evaluate(point)
    expected = dynamics.scaled_log_likelihood(Y, X, dynamics.with_drift(KERNEL, times, 0.4), 0.3)
    expected += 2.5 * dynamics.log_prior(X, lengths, A, B, DYNAMICS)
    assert_allclose(-value, expected, rtol=1e-10)
    for direction in [rng.normal(size=len(point)), *np.eye(len(point))[-7:]]:
        slope = central_difference(lambda p: objective.evaluate(p)[0], point, direction)
        assert_allclose(gradient @ direction, slope, rtol=1e-5, atol=1e-6)


def test_the_covariance_keeps_its_digits_down_to_underflow():
    X = np.linspace(0, 40, 999)[:, np.newaxis]
    K = core.signal_covariance(translate(RBF()), X)
    assert_allclose(K[0], np.exp(-0.5 * X[:, 0] ** 2), rtol=1e-15, atol=1e-300)
    X = np.r_[0, 10.0 ** np.arange(-200, 200, 0.37)][:, np.newaxis]
    K = core.signal_covariance(translate(Matern(nu=0.5)), X)
    assert_allclose(K[0], np.exp(-X[:, 0]), rtol=3e-13, atol=1e-300)
