import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

from kernfold._native import core, matmul


def positive_definite(n):
    A = np.random.default_rng(n).normal(size=(n, n))
    return np.asfortranarray(A @ A.T + np.eye(n))


@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 0, 2), (301, 77, 205), (5, 900, 1001)])
def test_product_matches_numpy(shape):
    rng = np.random.default_rng(0)
    A, B = rng.normal(size=shape[:2]), rng.normal(size=shape[1:])
    assert_allclose(matmul(A, B), A @ B, atol=1e-11)


@pytest.mark.parametrize("n", [1, 2, 11, 12, 13, 95, 96, 97, 193, 500])  # Panel and tile edges.
@pytest.mark.parametrize("m", [1, 29, 200])
def test_cholesky_solve_matches_numpy(n, m):
    K, B = positive_definite(n), np.random.default_rng(0).normal(size=(m, n)).T
    assert_allclose(core.Cholesky(K).solve(B), np.linalg.solve(K, B), atol=1e-10)


def test_cholesky_ignores_the_upper_triangle_and_the_thread_count():
    K, B = positive_definite(450), np.ones((450, 1))
    expected = core.Cholesky(K).solve(B)
    K[np.triu_indices(450, 1)] = np.nan
    with threadpool_limits(1):
        assert_array_equal(core.Cholesky(K).solve(B), expected)


@pytest.mark.parametrize("row", [0, 200, 449])
@pytest.mark.parametrize("entry", [-1.0, np.nan, np.inf])
def test_cholesky_reports_failure_from_any_tile(row, entry):
    K = positive_definite(450)
    K[row, row] = entry
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
        core.Cholesky(K).solve(np.ones((450, 1)))


def test_a_call_whose_result_keeps_its_argument_refuses_a_wrong_one():
    with pytest.raises(TypeError, match="incompatible"):
        core.Rows.dense("text")
