"""The priors and the map of the supervised models, inside the engine."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.covariance import ledoit_wolf_shrinkage

from kernfold._native import core
from kernfold.gp._covariance import translate
from kernfold.latent._kernels import default_kernel
from kernfold.latent._labelled import balanced_order
from kernfold.latent._projection import ProjectionSpace, shrinkage
from reference.gp import central_difference, log_likelihood
from reference.supervised import class_projection_prior, separation, steepest_directions

KERNEL = default_kernel()


def log_prior_and_latents(prior, latent_map, weights, n):
    """Also checks the objective's gradient."""
    rng = np.random.default_rng(1)
    Y = rng.normal(size=(n, 2))
    objective = core.LatentObjective(core.ExactLikelihood(Y, translate(KERNEL)), prior, latent_map)
    point = np.r_[weights, KERNEL.theta]
    (value, gradient), X = objective.evaluate(point), objective.latents(point)
    direction = rng.normal(size=len(point))
    slope = central_difference(lambda p: objective.evaluate(p)[0], point, direction, 1e-6)
    assert_allclose(gradient @ direction, slope, rtol=1e-5)
    return -value - log_likelihood(Y, X, KERNEL), X


@pytest.mark.parametrize("classes, q", [(2, 1), (2, 3), (5, 2)])
def test_the_separation_prior(classes, q):
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.full(classes, 0.2), 23)
    prior = core.SeparationPrior(core.NormalPrior(), shares, 70.0)
    value, X = log_prior_and_latents(prior, core.FreeLatents(23, q), rng.normal(size=23 * q), 23)
    assert_allclose(value, -70 * separation(X, shares) - np.sum(X**2) / 2)


@pytest.mark.parametrize("d", [5, 40])
@pytest.mark.parametrize("with_classes", [False, True])
def test_the_linear_map_and_its_priors(d, with_classes):
    rng = np.random.default_rng(0)
    Y, precisions, labels = rng.normal(size=(21, d)), rng.uniform(1, 9, d), np.arange(21) % 4
    Y -= Y.mean(axis=0)
    projection = ProjectionSpace(Y, precisions, 3)
    prior = core.ProjectionPrior(projection.dual)
    if with_classes:
        prior = core.ClassProjectionPrior(projection.dual, labels, 0.7, 2.5, 0.1)
    parameters = projection.box(rng.normal(size=(21, 3))).start
    value, X = log_prior_and_latents(prior, projection.map, parameters, 21)
    W = projection.weights(parameters)
    assert_allclose(X, Y @ W, atol=1e-10)
    assert_allclose(projection.box(X).start, parameters, atol=1e-10)
    W *= np.sqrt(precisions)[:, np.newaxis]
    expected = class_projection_prior(X, W, labels, 0.7, 2.5, 0.1)
    assert_allclose(value, expected if with_classes else -np.sum(W**2) / 2)


@pytest.mark.parametrize("d", [6, 50])
def test_shrinkage_is_ledoit_and_wolfs(d):
    R = np.random.default_rng(0).normal(size=(30, d)) * np.arange(1, d + 1)
    expected = ledoit_wolf_shrinkage(R, assume_centered=True) * np.mean(R**2)
    assert_allclose(shrinkage(R), expected, rtol=1e-5)


def test_classes_take_turns_in_the_balanced_order():
    labels = np.repeat([0, 1, 2], [50, 3, 10])
    order = balanced_order(labels)
    assert_array_equal(np.sort(order), np.arange(63))
    assert_array_equal(np.bincount(labels[order[:13]]), [5, 3, 5])


@pytest.mark.parametrize("n, d, t", [(31, 4, 1), (17, 40, 3)])
def test_the_steepest_directions(n, d, t):
    rng = np.random.default_rng(0)
    Y, values = rng.normal(size=(n, d)), rng.normal(size=(n, t))
    overlaps = core.steepest_directions(Y, values, 3, 3).T @ steepest_directions(Y, values, 3, 3)
    assert_allclose(np.abs(overlaps), np.eye(3), atol=1e-6)
    assert core.steepest_directions(Y, 0 * values, 3, 3).shape == (d, 0)
