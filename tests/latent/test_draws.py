"""The core's draws have their mixture's distribution."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from threadpoolctl import threadpool_limits

from kernfold._native import core

N = 200_000


def standard(count, first=0, seed=0):
    return core.patch_sampler([1.0], np.zeros((1, 3)), [1.0], np.zeros((1, 3))).draw(
        count, seed, first
    )


def test_normals_are_normal_and_independent_across_rows_blocks_and_seeds():
    Z = standard(N)
    assert stats.kstest(Z.ravel(), "norm").pvalue > 1e-3
    others = [np.roll(Z, lag, axis=0) for lag in (1, 32, 64)]
    table = np.hstack([Z, *others, standard(N, first=N), standard(N, seed=1)])
    for values in (table, table**2):
        assert_allclose(np.corrcoef(values.T), np.eye(18), atol=4.5 / N**0.5)
    with threadpool_limits(1):
        assert_array_equal(standard(N), Z)


def test_patches_are_chosen_by_their_shares_and_have_their_covariance():
    spans = np.random.default_rng(0).normal(size=(5, 2, 3))
    shares, variances = np.array([0.1, 0, 0.3, 0.6, 0]), np.arange(1.0, 6)
    means = np.outer(1000 * np.arange(5), np.ones(3))
    X = core.patch_sampler(3 * shares, means, variances, spans.reshape(5, -1)).draw(N, 0, 0)
    chosen = np.round(X[:, 0] / 1000).astype(int)
    assert_allclose(np.bincount(chosen, minlength=5) / N, shares, rtol=0.03)
    for i in (0, 2, 3):
        expected = spans[i].T @ spans[i] + variances[i] * np.eye(3)
        assert_allclose(np.cov(X[chosen == i].T), expected, atol=0.15)


@pytest.mark.parametrize("d", [3, 11, 43])  # Narrow components are factored, and wide ones are not.
@pytest.mark.parametrize("diagonal", [False, True])
def test_a_local_component_is_a_student_t_shaped_by_its_neighbours(d, diagonal):
    rows, neighbours = np.random.default_rng(0).normal(size=(8, d)), np.tile(np.arange(6), (8, 1))
    R = np.diag(np.linspace(0.5, 2, d)) if diagonal else np.triu(np.ones((d, d)))
    root = R.diagonal()[:, np.newaxis] if diagonal else R
    sampler = core.local_sampler(np.eye(8)[7], rows, neighbours, np.full(8, 0.4), root, 0.7, 0.3, 7)
    scale = 0.7 * np.cov(rows[:6].T, bias=True) + 0.16 * R.T @ R
    Z = sampler.draw(N // 4, 0, 0) - 0.3 * rows[7] - 0.7 * rows[:6].mean(axis=0)
    assert stats.kstest((Z @ np.linalg.inv(scale) * Z).sum(axis=1) / d, "f", (d, 7)).pvalue > 1e-3


def test_a_flat_component_draws_within_its_span():
    rows, neighbours = np.outer(np.arange(4.0), [1, 2, 3]), np.tile(np.arange(4), (4, 1))
    sampler = core.local_sampler(np.ones(4), rows, neighbours, np.zeros(4), np.eye(3), 1, 0.5, 7)
    X = sampler.draw(100, 0, 0)
    assert X.std() > 1
    assert_allclose(X, np.outer(X[:, 0], [1, 2, 3]), atol=1e-12)
