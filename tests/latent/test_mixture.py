import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import KDTree

from kernfold._native import core
from kernfold.latent._mixture import LocalMixture
from reference import mixture as reference
from reference.scores import curve, hide


@pytest.mark.parametrize("d, k", [(2, 1), (5, 8), (21, 13), (40, 14)])
@pytest.mark.parametrize("diagonal", [False, True])
def test_conditionals_match_dense_student_distributions(d, k, diagonal):
    rng = np.random.default_rng(0)
    rows, A, weights = rng.normal(size=(16, d)), rng.normal(size=(d, d)), rng.uniform(1, 3, 16)
    neighbours = KDTree(rows).query(rows, k + 1)[1]
    shared = rng.uniform(1, 2, (d, 1)) if diagonal else A @ A.T / d + 0.5 * np.eye(d)
    Y = np.c_[rng.normal(size=6), hide(rng.normal(size=(6, d - 1)), 0.5)]
    Y[0], left_out = rows[0] + 0.1, np.array([-1, -1, 0, 5, -1, 15])
    sizes = rng.uniform(0.5, 2, 16)
    native = core.LocalMixture(rows, weights, neighbours, shared, sizes, 0.7, 0.4, 6.0)
    for y, out, density, mean, variance in zip(
        Y, left_out, *native.condition(Y, left_out, 16), strict=True
    ):
        parts = reference.components(rows, neighbours, shared, sizes, 0.7, 0.4, out)
        expected = reference.condition(y, parts, weights, 6.0)
        assert_allclose(
            np.r_[density, mean[np.isnan(y)], variance[np.isnan(y)]], np.hstack(expected)
        )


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
    counts = np.histogram2d(*mixture.sample(200_000, np.random.RandomState(0)).T, [edges, edges])[0]
    assert np.abs(counts.ravel() / 200_000 - mass).sum() < 0.1
