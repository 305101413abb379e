"""The Laplace likelihood and its predictions, against dense formulas and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF, Matern, WhiteKernel

from kernfold._native import core
from kernfold.gp._covariance import translate
from kernfold.gp._laplace import LaplacePosterior, laplace_likelihood
from reference.gp import central_difference
from reference.supervised import laplace, laplace_prediction, through

KERNEL = 9.0 * Matern([0.8, 1.5], nu=2.5) + 2.0 + WhiteKernel(1e-3)
SIZES = [(5, 1, 2), (7, 7, 3), (53, 19, 2), (130, 101, 4)]  # Rows, inducing rows and classes.


def problem(n, classes):
    rng = np.random.default_rng(n)
    labels = np.arange(n) % classes
    X = rng.normal(size=(n, 2)) + labels[:, np.newaxis]
    return X, labels, [1.0 * (labels == c) for c in range(classes == 2, classes)]


@pytest.mark.parametrize("n, m, classes", SIZES)
def test_the_value_and_its_full_gradient(n, m, classes):
    X, labels, targets = problem(n, classes)
    likelihood = laplace_likelihood(translate(KERNEL), labels, m)
    value, dX, d_theta = likelihood.evaluate(X, KERNEL.theta, True, True)
    assert_allclose(value, sum(laplace(through(KERNEL, X[:m], X, X), t)[0] for t in targets))

    def at(point):
        # A warm start would add noise of 1e-7.
        fresh = laplace_likelihood(translate(KERNEL), labels, m)
        return fresh.evaluate(point[: 2 * n].reshape(n, 2), point[2 * n :], False, False)[0]

    point = np.r_[X.ravel(), KERNEL.theta]
    direction = np.random.default_rng(0).normal(size=len(point))
    slope = central_difference(at, point, direction, 1e-5)
    assert_allclose(np.r_[dX.ravel(), d_theta] @ direction, slope, rtol=1e-5)


def test_with_every_row_inducing_it_is_scikit_learns_evidence():
    X, labels, _ = problem(40, 2)
    kernel = 3.0 * RBF(1.2) + WhiteKernel(1e-9, "fixed")
    value, _, gradient = laplace_likelihood(translate(kernel), labels, 40).evaluate(
        X, kernel.theta, False, True
    )
    peer = GaussianProcessClassifier(kernel, optimizer=None).fit(X, labels)
    theirs = peer.log_marginal_likelihood(kernel.theta, eval_gradient=True)
    assert_allclose(np.r_[value, gradient], np.hstack(theirs), rtol=1e-5)


@pytest.mark.parametrize("n, m, classes", SIZES)
def test_predictions(n, m, classes):
    X, labels, targets = problem(n, classes)
    X_new = 2 * np.random.default_rng(0).normal(size=(101, 2))
    mean, variance = LaplacePosterior.of(KERNEL, X, labels, m).predict(X_new)
    for c, t in enumerate(targets):
        expected = laplace_prediction(KERNEL, X[:m], X, t, X_new)
        assert_allclose([mean[:, c], variance[:, c]], expected, atol=1e-5)


def test_the_value_does_not_depend_on_where_the_last_search_ended():
    X, labels, _ = problem(60, 3)
    kernel = 1e4 * RBF(1.0) + WhiteKernel(1e-4, "fixed")
    likelihood = laplace_likelihood(translate(kernel), labels, 30)
    first = likelihood.evaluate(X, kernel.theta, False, False)[0]
    likelihood.evaluate(X[::-1].copy(), kernel.theta, False, False)
    assert likelihood.evaluate(X * np.nan, kernel.theta, True, True)[0] is None
    assert_allclose(likelihood.evaluate(X, kernel.theta, False, False)[0], first)


@pytest.mark.parametrize("targets, inducing", [([[0.5]], [0]), ([[1.0]], [1]), ([[1.0]], [])])
def test_bad_arguments_are_refused(targets, inducing):
    with pytest.raises(ValueError, match=r"Targets|inducing"):
        core.LaplaceLikelihood(np.array(targets), translate(KERNEL), inducing, 1e-14)
