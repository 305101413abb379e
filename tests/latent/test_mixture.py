import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from kernfold._native import core
from kernfold.latent._mixture import LocalMixture
from reference import mixture as reference
from reference.scores import curve, hide


@pytest.mark.parametrize("d, k", [(2, 1), (5, 8), (21, 13), (40, 14), (30, 1), (70, 29), (28, 29)])
@pytest.mark.parametrize("diagonal", [False, True])
def test_conditionals_match_dense_student_distributions(d, k, diagonal):
    rng = np.random.default_rng(0)
    n = max(16, k + 3)
    rows, A, weights = rng.normal(size=(n, d)), rng.normal(size=(d, d)), rng.uniform(1, 3, n)
    neighbours = KDTree(rows).query(rows, k + 1)[1]
    shared = rng.uniform(1, 2, (d, 1)) if diagonal else A @ A.T / d + 0.5 * np.eye(d)
    Y = np.c_[rng.normal(size=6), hide(rng.normal(size=(6, d - 1)), 0.5)]
    Y[0], left_out = rows[0] + 0.1, np.array([-1, -1, 0, 5, -1, 15])
    sizes = rng.uniform(0.5, 2, n)
    native = core.LocalMixture(rows, weights, neighbours, shared, sizes, 0.7, 0.4, 6.0)
    for y, out, density, mean, variance in zip(
        Y, left_out, *native.condition(Y, left_out, n, 2), strict=True
    ):
        parts = reference.components(rows, neighbours, shared, sizes, 0.7, 0.4, out)
        expected = reference.condition(y, parts, weights, 6.0)
        assert_allclose(
            np.r_[density, mean[np.isnan(y)], variance[np.isnan(y)]], np.hstack(expected)
        )
    assert_array_equal(
        native.condition(Y, left_out, n, 0)[0], native.condition(Y, left_out, n, 2)[0]
    )
    assert_array_equal(
        native.condition(Y, left_out, n, 1)[1], native.condition(Y, left_out, n, 2)[1]
    )


@pytest.mark.parametrize("d", [4, 50, 150])
def test_the_nearest_components_are_taken_whatever_the_companions(d):
    X, t = curve(500, d, noise=0.1)
    mixture, Y = (
        LocalMixture.around(t[:, np.newaxis], X, np.ones(500)),
        hide(curve(37, d, seed=1)[0]),
    )
    Y[:, 0], Y[5], Y[6] = X[:37, 0], X[0] + 0.1, 1e100
    shared = mixture._shared * (np.eye(d) if d > 128 else 1)
    parts = list(
        reference.components(X, mixture.neighbours[:, :17], shared, np.ones(500), 0.7, 0.5)
    )
    densities = mixture._condition(Y, None, 11)[0]
    for y, density in zip(Y[:6], densities, strict=False):
        seen = ~np.isnan(y)
        distances = cdist(
            [y[seen]], X[:, seen], "mahalanobis", VI=np.linalg.inv(shared[seen][:, seen])
        )
        nearest = [parts[i] for i in distances[0].argsort()[:11]]
        assert_allclose(
            density, reference.condition(y, nearest, np.ones(500), 7)[0] + np.log(11 / 500)
        )
    distances = cdist(X[:20], X, "mahalanobis", VI=np.linalg.inv(shared))
    assert_array_equal(mixture.regrouped().neighbours[:20], distances.argsort()[:, :65])
    assert -np.inf < densities[6] < -200 * d
    for call in (mixture.log_density, lambda Y: np.hstack(mixture.fill(Y, np.full(len(Y), -1)))):
        assert_array_equal(np.concatenate([call(y[np.newaxis]) for y in Y]), call(Y))
    assert_array_equal(pickle.loads(pickle.dumps(mixture)).log_density(Y), mixture.log_density(Y))


@pytest.mark.parametrize("k", [8, 64])
def test_the_density_integrates_to_one_and_samples_follow_it(k):
    X, t = curve(300, d=2, noise=0.1)
    mixture = LocalMixture.around(t[:, np.newaxis], X, np.ones(300)).but(
        n_neighbours=k, locality=0.9
    )
    edges = np.linspace(-3, 3, 61)
    grid = np.stack(np.meshgrid(edges[1:] - 0.05, edges[1:] - 0.05, indexing="ij"), axis=-1)
    mass = 0.01 * np.exp(mixture.log_density(grid.reshape(-1, 2)))
    assert 0.95 < mass.sum() < 1.001
    counts = np.histogram2d(*mixture.sampler.draw(200_000, 0, 0).T, [edges, edges])[0]
    assert np.abs(counts.ravel() / 200_000 - mass).sum() < 0.1
