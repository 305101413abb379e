from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import ortho_group
from sklearn.gaussian_process.kernels import RBF, Matern, WhiteKernel
from threadpoolctl import threadpool_limits

from kernfold.gp import ExactLikelihood, Linear
from reference.gp import central_difference, log_likelihood
from reference.kernels import KERNELS

KERNEL = KERNELS["ard"]


def problem(n, d, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, d)), rng.normal(size=(n, 3))


def check_against_reference(Y, X, kernel):
    rng = np.random.default_rng(1)
    value, d_X, d_theta = ExactLikelihood(Y, kernel)(X, kernel.theta)
    assert_allclose(value, log_likelihood(Y, X, kernel), rtol=1e-10)

    direction = rng.normal(size=X.shape)
    slope = central_difference(lambda X: log_likelihood(Y, X, kernel), X, direction)
    assert_allclose(np.vdot(d_X, direction), slope, rtol=2e-6, atol=1e-6)

    def by_theta(theta):
        return log_likelihood(Y, X, kernel.clone_with_theta(theta))

    slopes = [central_difference(by_theta, kernel.theta, e) for e in np.eye(kernel.n_dims)]
    assert_allclose(d_theta, slopes, rtol=2e-6, atol=1e-6)


@pytest.mark.parametrize("name", KERNELS)
def test_every_kernel_matches_scikit_learn_and_finite_differences(name):
    check_against_reference(*problem(29, 2), KERNELS[name])


@pytest.mark.parametrize("n, d", [(1, 1), (2, 5), (12, 12), (13, 40), (96, 1), (97, 3), (301, 2)])
def test_sizes_at_the_edges_of_panels_and_tiles(n, d):
    check_against_reference(*problem(n, d), KERNEL)


def test_wide_outputs_of_low_rank_lose_nothing_when_reduced():
    Y, X = problem(30, 3)
    Y = Y @ np.random.default_rng(2).normal(size=(3, 70))
    Y[5:15] = Y[4]
    check_against_reference(Y - Y.mean(axis=0), X, KERNEL)


@pytest.mark.parametrize("name", KERNELS)
def test_repeated_inputs_give_finite_gradients(name):
    Y, X = problem(20, 2)
    X[10:] = X[:10]
    value, d_X, d_theta = ExactLikelihood(Y, KERNELS[name])(X, KERNELS[name].theta)
    assert_allclose(value, log_likelihood(Y, X, KERNELS[name]), rtol=1e-8)
    assert np.isfinite(d_X).all() and np.isfinite(d_theta).all()


@given(st.integers(2, 130), st.integers(2, 20), st.integers(0, 99))
def test_invariant_to_shifts_rotations_and_row_order(n, d, seed):
    Y, X = problem(n, d, seed)
    kernel = 2.0 * Matern(1.5) + WhiteKernel(0.1)
    order = np.random.default_rng(seed).permutation(n)
    R, S = ortho_group.rvs(3, random_state=seed), ortho_group.rvs(d, random_state=seed)
    value, d_X, d_theta = ExactLikelihood(Y, kernel)(X, kernel.theta)
    moved = ExactLikelihood(Y[order] @ S, kernel)(X[order] @ R + 100, kernel.theta)
    assert_allclose(moved[0], value, rtol=1e-10)
    assert_allclose(moved[1], d_X[order] @ R, atol=1e-7)
    assert_allclose(moved[2], d_theta, atol=1e-7)


def test_calls_repeat_exactly_and_thread_counts_agree():
    Y, X = problem(500, 30)
    likelihood = ExactLikelihood(Y, KERNEL)
    first = likelihood(X, KERNEL.theta)
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda scale: likelihood(scale * X, KERNEL.theta), [2, 3, 1]))
    with threadpool_limits(1):
        serial = likelihood(X, KERNEL.theta)
    for expected, again, alone in zip(first, results[-1], serial, strict=True):
        assert_array_equal(again, expected)
        assert_allclose(alone, expected, atol=1e-8)


def test_recovers_after_a_singular_covariance():
    Y, X = problem(150, 2)
    kernel = Linear(1.0) + WhiteKernel(0.1)
    likelihood = ExactLikelihood(Y, kernel)
    with pytest.raises(np.linalg.LinAlgError, match="positive definite"):
        likelihood(X, [0.0, -800.0])
    assert_allclose(likelihood(X, kernel.theta)[0], log_likelihood(Y, X, kernel))


def test_accepts_lists_float32_and_any_layout():
    Y, X = (a.astype(np.float32) for a in problem(20, 2))
    expected = log_likelihood(Y.astype(float), X.astype(float), KERNEL)
    value, _, _ = ExactLikelihood(Y.tolist(), KERNEL)(np.asfortranarray(X), list(KERNEL.theta))
    assert_allclose(value, expected)


@pytest.mark.parametrize(
    "change, message",
    [
        ({"Y": np.full((9, 2), np.nan)}, "Y contains NaN"),
        ({"Y": np.empty((0, 2))}, "empty"),
        ({"X": np.full((9, 3), np.inf)}, "X contains NaN or infinity"),
        ({"X": np.ones((8, 3))}, "one row for each row of Y"),
        ({"X": np.ones((9, 2))}, "3 dimensions, but its inputs have 2"),
        ({"X": np.ones((9, 3), complex)}, "complex"),
        ({"theta": [0.0]}, "shape of kernel.theta"),
        ({"theta": np.full(6, np.nan)}, "theta contains NaN"),
        ({"kernel": RBF([1, 1]) + RBF([1, 1, 1])}, "disagree"),
        ({"kernel": RBF(-1.0)}, "length_scale of RBF"),
        ({"Y": np.zeros((3_000_000, 1))}, "3,000,000 rows needs .* memory"),
    ],
)
def test_bad_input_is_named(change, message):
    Y, X = problem(9, 2)
    given = {"Y": Y, "X": X, "kernel": KERNEL, "theta": KERNEL.theta} | change
    with pytest.raises(ValueError, match=message):
        ExactLikelihood(given["Y"], given["kernel"])(given["X"], given["theta"])


def test_a_subclass_is_not_mistaken_for_its_parent():
    class Custom(RBF):
        pass

    with pytest.raises(TypeError, match="got Custom"):
        ExactLikelihood(np.ones((3, 1)), Custom() + WhiteKernel())


@pytest.mark.parametrize("weights", [0.5, [0.5, 2.0, 3.0]])
def test_linear_kernel_keeps_scikit_learns_contract(weights):
    X, kernel = problem(6, 1)[1], Linear(weights)
    K, dK = kernel(X, eval_gradient=True)
    assert_allclose(kernel.diag(X), np.diag(K))
    assert_allclose(kernel(np.asfortranarray(X), X[:4].tolist()), X * weights @ X[:4].T)
    for i, e in enumerate(np.eye(kernel.n_dims)):
        slope = central_difference(lambda t: kernel.clone_with_theta(t)(X), kernel.theta, e)
        assert_allclose(dK[..., i], slope, atol=1e-8)
