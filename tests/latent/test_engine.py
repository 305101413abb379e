"""The engine's parts: each prior and map by finite differences, the optimiser, and the starts."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_swiss_roll
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.manifold import TSNE, Isomap, trustworthiness
from sklearn.neighbors import kneighbors_graph

from kernfold._native import core
from kernfold.gp._covariance import translate
from kernfold.latent._ascent import Ascent, State
from kernfold.latent._back_constraints import parameterise
from kernfold.latent._descent import Box, descend, smoother
from kernfold.latent._kernels import default_kernel
from kernfold.latent._row_priors import Priors
from kernfold.latent._starts import Starts
from reference.gp import central_difference, log_likelihood
from reference.kernels import KERNELS
from reference.scores import curve, hide


@pytest.mark.parametrize("prior", [core.NormalPrior, core.UnitScalePrior])
@pytest.mark.parametrize("constraint", [None, "kernel", "mlp"])
def test_objective_gradients_and_encoders(prior, constraint):
    rng, Y, kernel = np.random.default_rng(0), curve(25)[0], KERNELS["ard"]
    form, gapped = parameterise(constraint, Y, 3), hide(Y, 0.2)
    objective = core.LatentObjective(
        core.ExactLikelihood(gapped, translate(kernel)), prior(), form.map
    )
    weights = form.box(rng.normal(size=(25, 3))).start
    point = np.r_[weights, kernel.theta]
    (value, gradient), X = objective.evaluate(point), objective.latents(point)
    log_prior = -np.sum(X**2) / 2
    if prior is core.UnitScalePrior:
        log_prior += 25 / 2 * np.log(np.mean(X**2, axis=0)).sum()
    assert_allclose(-value, log_likelihood(gapped, X, kernel) + log_prior)
    direction = rng.normal(size=len(point))
    slope = central_difference(lambda p: objective.evaluate(p)[0], point, direction, 1e-6)
    assert_allclose(gradient @ direction, slope, rtol=1e-5)
    if constraint:
        assert_allclose(form.encoder(weights)(Y), X, atol=1e-9)


@pytest.mark.parametrize("preconditioner", [lambda: None, lambda: smoother(30, 1)])
def test_the_descent_ends_where_scipys_does_with_a_bound_active(preconditioner):
    Y, t = curve(30, noise=0.1)
    kernel = 1.0 * RBF(1.0, "fixed") + WhiteKernel(0.3, (0.2, 1.0))
    likelihood = core.ExactLikelihood(Y - Y.mean(axis=0), translate(kernel))
    objective = core.LatentObjective(likelihood, core.NormalPrior(), core.FreeLatents(30, 1))
    box = Box.free(t).then(Box.of_kernel(kernel, 1000))
    options = {"tolerance": 1e-10, "max_iter": 999, "label": "", "verbose": False}
    fit = descend(objective, [box], preconditioner=preconditioner, **options)
    end = minimize(
        objective.evaluate, box.start, jac=True, bounds=np.c_[box.lower, box.upper], tol=1e-14
    )
    assert_allclose(fit.solution, end.x, atol=1e-3)
    assert_allclose(fit.solution[-1], np.log(0.2))


def test_tsne_keeps_neighbours_as_well_as_scikit_learns():
    X = load_digits().data[:300]
    (ours,) = Starts(X - X.mean(axis=0), 2, None)("tsne")
    assert trustworthiness(X, ours) > trustworthiness(X, TSNE().fit_transform(X)) - 0.005


def test_landmark_isomap_is_close_to_the_full_one():
    X = make_swiss_roll(600, random_state=0)[0]
    ours = Starts(X - X.mean(axis=0), 2, None).isomap
    assert procrustes(Isomap(n_neighbors=8).fit_transform(X), ours)[2] < 0.01


@pytest.mark.parametrize("n, d, gap", [(2, 1, 0), (150, 3, 0), (200, 70, 100)])
def test_paths_along_the_neighbours_match_scipy(n, d, gap):
    Y = np.random.default_rng(0).normal(size=(n, d)) + gap * (np.arange(n) % 2)[:, np.newaxis]
    squares, k, sources = core.squared_distances(Y), min(n, 5), np.array([n - 1, 0])
    assert_allclose(squares, cdist(Y, Y, "sqeuclidean"), atol=1e-8)
    expected = dijkstra(kneighbors_graph(Y, k - 1, mode="distance"), False, sources)
    assert_allclose(core.path_lengths(squares, k, sources), expected)


def test_searches_that_advance_together_end_as_they_would_alone():
    Y = np.random.default_rng(0).normal(size=(40, 3))

    def search(columns):
        mean = Y[:, columns].copy()
        state = State(default_kernel(), mean[:8], mean, np.empty((40, 0)), np.arange(2))
        return Ascent(Y, Priors.standard(2), state, 0.0).fit

    together, alone = ([search(c) for c in ([0, 1], [0, 2], [1, 2])] for _ in range(2))
    core.advance_together(together, 10)
    for fit, twin in zip(together, alone, strict=True):
        twin.advance(10)
        assert_array_equal(fit.solution, twin.solution)
    with pytest.raises(ValueError, match="share"):
        core.advance_together(together[:1] * 2, 20)
