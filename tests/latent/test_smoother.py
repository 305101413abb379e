import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

from kernfold._native import core
from kernfold.gp._covariance import translate
from kernfold.latent._descent import Box


@pytest.mark.parametrize("stiffness", [None, 0.0, 7.0])
@pytest.mark.parametrize("lengths, q", [([2], 1), ([30, 1, 6], 2), ([215], 3)])  # 200 have a bump.
def test_the_first_step_is_the_gradient_smoothed_by_the_plain_formula(lengths, q, stiffness):
    n = sum(lengths)
    rng, kernel, width, gain = np.random.default_rng(0), RBF() + WhiteKernel(0.3), 0.6, 30.0
    X, likelihood = (
        rng.normal(size=(n, q)),
        core.ExactLikelihood(rng.normal(size=(n, 4)), translate(kernel)),
    )
    objective = core.LatentObjective(likelihood, core.NormalPrior(), core.FreeLatents(n, q))
    box = Box.free(np.r_[X.ravel(), kernel.theta])
    if stiffness is None:
        smoother, P = core.NeighbourhoodSmoother(n, q, width, gain), np.eye(n)
    else:
        smoother = core.PathSmoother(lengths, q, width, gain, stiffness)
        D = np.delete(np.diff(np.eye(n), axis=0), np.cumsum(lengths)[:-1] - 1, axis=0)
        P = (1 + 2 * stiffness) * np.linalg.inv(np.eye(n) + stiffness * D.T @ D)
    fit = core.LatentFit(objective, *box, 1, 0.0, smoother)
    fit.advance(1)

    count = min(n, 200)
    bumps = np.exp(-0.5 * cdist(X, X[np.arange(count) * n // count], "sqeuclidean") / width**2)
    F = bumps / np.sqrt(np.outer(bumps.sum(axis=1), bumps.sum(axis=0)))
    assert np.linalg.norm(F, 2) == pytest.approx(1)
    expected = -objective.evaluate(box.start)[1]
    expected[: X.size] = ((P + gain * F @ F.T) @ expected[: X.size].reshape(n, q)).ravel()
    step = fit.solution - box.start
    assert_allclose(step / np.linalg.norm(step), expected / np.linalg.norm(expected), atol=1e-5)
