"""Each estimate against a simulation in which the kernel is right."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

from kernfold import GPRegressor
from kernfold.gp import generalization_gap

SIGNAL, NOISE, REPEATS = RBF(0.5), 0.1, 4000


def simulate(n, repeats, seed=0, extra=0):
    """Inputs, draws of the function, and a model of noisy values at all but `extra` inputs."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n + extra, 1))
    F = np.linalg.cholesky(SIGNAL(X) + 1e-10 * np.eye(len(X))) @ rng.normal(size=(len(X), repeats))
    Y = F[:n] + np.sqrt(NOISE) * rng.normal(size=(n, repeats))
    return X, F, GPRegressor(SIGNAL + WhiteKernel(NOISE), optimizer=None).fit(X[:n], Y)


def test_optimism_is_what_fresh_noise_adds():
    X, F, model = simulate(40, REPEATS)
    gap, mean = generalization_gap(model), model.predict(X)
    fresh = F + np.sqrt(NOISE) * np.random.default_rng(1).normal(size=F.shape)
    assert_allclose(gap.training_error, np.mean((mean - model.y_train_) ** 2))
    assert_allclose(gap.optimism, np.mean((mean - fresh) ** 2) - gap.training_error, rtol=0.04)


def test_leave_one_out_and_waic_foresee_new_rows():
    estimates, truths = [], []
    for seed in range(30):
        X, F, model = simulate(100, 100, seed, extra=200)
        Y = np.r_[
            model.y_train_, F[100:] + np.random.default_rng(seed).normal(0, NOISE**0.5, (200, 100))
        ]
        mean, std = model.predict(X, return_std=True)
        losses, gap = -norm.logpdf(Y, mean, std), generalization_gap(model, sizes=[])
        estimates.append([gap.leave_one_out_error, gap.waic_gap])
        truths.append([np.mean((Y - mean)[100:] ** 2), losses[100:].mean() - losses[:100].mean()])
    (error, waic), (true_error, true_gap) = np.mean(estimates, axis=0), np.mean(truths, axis=0)
    assert_allclose(error, true_error, rtol=0.05)
    assert_allclose(waic, true_gap, rtol=0.25)


@pytest.mark.parametrize("n", [5, 20, 80])
def test_learning_curve_is_near_the_truth_and_its_bound_below(n):
    errors = []
    for seed in range(40):
        X, F, model = simulate(n, 30, seed, extra=100)
        errors.append(np.mean((model.predict(X[n:]) - F[n:]) ** 2))
    gap = generalization_gap(model, sizes=[0, n], X=np.random.default_rng(0).normal(size=(800, 1)))
    assert_allclose(gap.learning_curve, [1, np.mean(errors)], rtol=0.3)
    assert gap.learning_curve_bound[1] < min(np.mean(errors), gap.learning_curve[1])


def test_errors_are_in_the_units_of_y():
    X, _, model = simulate(50, 1)
    small, large = (generalization_gap(GPRegressor().fit(X, s * model.y_train_)) for s in (1, 100))
    assert_allclose(large[:3], 1e4 * np.array(small[:3]), rtol=1e-4)
    assert_allclose(large.waic_gap, small.waic_gap, rtol=1e-4)
    assert_allclose(large.learning_curve, 1e4 * small.learning_curve, rtol=1e-4)


def test_a_model_without_noise_is_refused():
    with pytest.raises(ValueError, match="no noise"):
        generalization_gap(GPRegressor(RBF(), alpha=0, optimizer=None).fit([[0], [5]], [0, 1]))


@pytest.mark.parametrize("n", [1, 2, 3, 9, 70, 131, 420])
def test_learning_curve_solves_its_equation_on_numpys_spectrum(n):
    X, _, model = simulate(n, 1)
    gap, spectrum = generalization_gap(model), np.linalg.eigvalsh(SIGNAL(X)).clip(0) / n
    levels = NOISE + np.c_[gap.learning_curve, 0 * gap.sizes][..., np.newaxis]
    remaining = (spectrum / (1 + gap.sizes[:, None, None] * spectrum / levels)).sum(axis=2)
    assert_allclose(np.c_[gap.learning_curve, gap.learning_curve_bound], remaining, rtol=1e-6)
