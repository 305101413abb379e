import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

from kernfold._native import core
from kernfold._subspace import as_rows, leading_eigenvectors, principal_subspace


def with_spectrum(n_rows, n_features, values, seed=0):
    """Centred data with these singular values, and their axes."""
    rng = np.random.default_rng(seed)
    left = rng.normal(size=(n_rows, len(values)))
    axes = np.linalg.qr(rng.normal(size=(n_features, len(values))))[0]
    return np.linalg.qr(left - left.mean(axis=0))[0] * values @ axes.T, axes


def assert_eigenpairs(A, k):
    values, V = leading_eigenvectors(A, k)
    size = np.abs(A).max() * len(A)
    assert_allclose(values, np.linalg.eigvalsh(A)[::-1][:k], atol=1e-12 * size)
    assert_allclose(A @ V, V * values, atol=1e-11 * size)
    assert_allclose(V.T @ V, np.eye(k), atol=1e-12)


@pytest.mark.parametrize("n, k", [(1, 1), (7, 7), (33, 2), (61, 61), (301, 3), (700, 65)])
def test_leading_eigenvectors_of_an_indefinite_matrix_are_the_most_positive(n, k):
    B = np.random.default_rng(0).normal(size=(n, n))
    assert_eigenpairs(B + B.T - 0.3 * n**0.5 * np.eye(n), k)


@pytest.mark.parametrize("n", [50, 400])
@pytest.mark.parametrize(
    "top", [[9] * 5 + [8, 7], [9, 9, 8, 8, 7, 7], [9] * 12, [9, 9 - 1e-11, 9 - 2e-11, 8]]
)
@pytest.mark.parametrize("tail", [0, 1])
def test_every_copy_of_a_repeated_eigenvalue_is_found(n, top, tail):
    values = np.r_[top, tail * np.linspace(6, 0, n - len(top))]
    Q = np.linalg.qr(np.random.default_rng(0).normal(size=(n, n)))[0]
    assert_eigenpairs(Q * values @ Q.T, 8)


@pytest.mark.parametrize("n", [40, 300])
def test_zero_identity_and_diagonal_matrices(n):
    for diagonal in (np.zeros(n), np.ones(n), np.arange(n) % 3.0, -np.arange(n, dtype=float)):
        assert_eigenpairs(np.diag(diagonal), 5)


def test_a_crowded_spectrum_converges_through_restarts():
    assert_eigenpairs(np.diag(1 - np.linspace(0, 1, 600) ** 2), 2)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(9, 5), (500, 37), (37, 500), (420, 390), (270, 1301)])
def test_principal_subspace_matches_the_svd(shape, form, threads):
    rng = np.random.default_rng(0)
    X = rng.poisson(0.3, size=shape) * rng.uniform(1, 2, size=shape[1])
    _, expected, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    with threadpool_limits(threads):
        values, axes = principal_subspace(form(X), 4)
    assert_allclose(values, expected[:4], rtol=1e-12)
    assert_allclose(np.abs(Vt[:4] @ axes), np.eye(4), atol=1e-8)
    assert (axes[np.abs(axes).argmax(axis=0), range(4)] > 0).all()


@pytest.mark.parametrize("shape", [(60, 20), (20, 60), (400, 380)])
def test_weak_axes_are_resolved_and_the_rank_is_found(shape):
    X, expected = with_spectrum(*shape, values := np.array([1, 1e-2, 1e-5, 1e-7, 1e-9]))
    found, axes = principal_subspace(X, 9)
    assert_allclose(found, values, rtol=1e-6)
    assert linalg.subspace_angles(axes, expected).max() < 1e-6
    assert_allclose(axes.T @ axes, np.eye(5), atol=1e-14)


def test_constant_data_have_no_axes():
    assert principal_subspace(np.full((5, 3), 0.1), 2)[1].shape == (3, 0)


@given(st.sampled_from([1e-200, 1e-12, 1e12, 1e200]), st.sampled_from([0, 1e6]), st.integers(0, 99))
def test_units_and_offsets_do_not_move_the_axes(unit, offset, seed):
    X, _ = with_spectrum(30, 8, [5, 3, 2, 1], seed)
    values, axes = principal_subspace((X + offset) * unit, 3)
    assert_allclose(values / unit, [5, 3, 2], rtol=1e-8)
    assert_allclose(axes, principal_subspace(X, 3)[1], atol=1e-8)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("width", [1, 2, 3, 9, 40])
def test_row_views_multiply_as_the_matrix_does(form, width):
    rng = np.random.default_rng(0)
    X, B = rng.poisson(1, size=(53, 139)).astype(float), rng.normal(size=(139, width))
    chosen, factors = rng.integers(106, size=37), rng.normal(size=37)
    rows = as_rows(form(X)).followed_by(as_rows(form(2 * X))).take(chosen).scaled(factors)
    expected = np.vstack([X, 2 * X])[chosen] * factors[:, None]
    assert_allclose(rows.times(B), expected @ B, atol=1e-12)
    assert_allclose(rows.squared_norms(), (expected**2).sum(axis=1))


@pytest.mark.parametrize("n", [0, 1, 7, 100_001])
def test_the_sorted_order_is_the_stable_one(n):
    values = np.random.default_rng(0).integers(1 + n // 3, size=n).astype(float)
    assert_array_equal(core.sorted_order(values), np.argsort(values, kind="stable"))


@pytest.mark.parametrize("separately", [False, True])
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("shape", [(900, 37), (500, 403), (60, 403)])
def test_a_union_has_the_axes_of_its_rows_whatever_the_means_of_its_parts(
    shape, threads, separately
):
    X = np.random.default_rng(0).normal(size=shape) * np.geomspace(1, 9, shape[1])
    X[:21] += 3
    parts = X[:21], X[21:]
    sets = [core.Scatter(as_rows(part)) for part in parts]
    with threadpool_limits(threads):
        found = core.principal_subspaces([core.Scatter(as_rows(X), *sets, separately), *sets], 5)
    union = np.vstack([part - separately * part.mean(axis=0) for part in parts])
    for (values, axes), rows in zip(found, (union, *parts), strict=True):
        _, expected, Vt = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
        assert_allclose(values, expected[:5], rtol=1e-11)
        assert_allclose(np.abs(Vt[:5] @ axes), np.eye(5), atol=1e-7)
