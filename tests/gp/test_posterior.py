import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kernfold._native import core
from kernfold.gp._posterior import ForeignPosterior, Posterior, signal
from reference import gp
from reference.kernels import KERNELS


def problem(n, d, m):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, 3)), rng.normal(size=(n, d)), rng.normal(size=(m, 3))


@pytest.mark.parametrize("kind", [Posterior, ForeignPosterior])
@pytest.mark.parametrize(
    "name, sizes",
    [(name, (29, 2, m)) for name in KERNELS for m in (1, 3, 7)]
    + [
        ("ard", sizes)
        for sizes in [(1, 1, 1), (16, 16, 16), (97, 20, 210), (330, 1, 97), (97, 20, 1)]
    ],
)
def test_predictions_match_the_dense_formulas(kind, name, sizes):
    X, Y, Z = problem(*sizes)
    posterior = kind(KERNELS[name], X, Y)
    mean, covariance = gp.predict(KERNELS[name], X, Y, Z)
    assert_allclose(posterior.predict(Z)[0], mean, atol=1e-9)
    assert_allclose(posterior.predict(Z, True)[1], np.diag(covariance), atol=1e-9)
    assert_allclose(np.hstack(posterior.joint(Z)), np.c_[mean, covariance], atol=1e-9)
    assert_allclose(signal(KERNELS[name], Z), KERNELS[name](Z, Z), atol=1e-9)
    assert_allclose(posterior.log_likelihood(), gp.log_likelihood(Y, X, KERNELS[name]))


def test_a_pickle_holds_no_factor_and_predicts_the_same():
    X, Y, Z = problem(300, 1, 5)
    posterior = Posterior(KERNELS["ard"], X, Y)
    expected = posterior.predict(Z, True)
    stored = pickle.dumps(posterior)
    assert len(stored) < 2 * (X.nbytes + Y.nbytes)
    assert_array_equal(np.c_[pickle.loads(stored).predict(Z, True)], np.c_[expected])


@pytest.mark.parametrize("name, n", [(name, 29) for name in KERNELS] + [("ard", 130)])
def test_placing_objective_matches_the_dense_formula_and_finite_differences(name, n):
    X, Y, Z = problem(n, 4, 18)
    rows = Y[:18] + 0.3
    rows[::2, 1] = np.nan
    values, gradients = core.placing_objective(Posterior(KERNELS[name], X, Y).native, Z, rows)
    for z, y, value, gradient in list(zip(Z, rows, values, gradients, strict=True))[::5]:

        def loss(z, y=y):
            return gp.placing_loss(KERNELS[name], X, Y, z, y)

        assert_allclose(value, loss(z), atol=1e-8)
        slopes = [gp.central_difference(loss, z, e) for e in np.eye(3)]
        assert_allclose(gradient, slopes, rtol=1e-5, atol=1e-5)
