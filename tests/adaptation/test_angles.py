import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import quad_vec

from kernfold.adaptation import geodesic_flow_kernel, principal_angles
from reference import adaptation as reference

RIGHT = np.pi / 2
sizes = st.integers(1, 12).flatmap(lambda D: st.tuples(st.just(D), st.integers(1, D)))
seeds = st.integers(0, 999)


def rotation(n, rng):
    return np.linalg.qr(rng.normal(size=(n, n)))[0]


def random_bases(size, seed):
    rng = np.random.default_rng(seed)
    return [rotation(size[0], rng)[:, : size[1]] for _ in range(2)]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    "angles",
    [
        [0, 0, 0],
        [RIGHT] * 3,
        [0, 1e-14, 1e-12, 1e-10, 1e-8, 1e-4, 0.5, np.pi / 4, np.pi / 4, 1.2],
        [1e-13, 2e-13, 0.7, RIGHT - 1e-4, RIGHT - 1e-9, RIGHT - 1e-13, RIGHT],
        np.geomspace(1e-15, 1.5, 40),
    ],
)
def test_known_angles_are_recovered_to_rounding(angles, seed):
    rng, d = np.random.default_rng(seed), len(angles)
    Q = rotation(2 * d + 3, rng)
    A, B = Q[:, :d], Q[:, :d] * np.cos(angles) + Q[:, d : 2 * d] * np.sin(angles)
    A, B = A @ rotation(d, rng), B @ rotation(d, rng)

    found, S, T = principal_angles(A, B, return_vectors=True)
    assert_allclose(found, angles, rtol=0, atol=2e-15)
    assert_allclose(S.T @ T, np.diag(np.cos(angles)), atol=2e-14)
    assert_allclose(np.linalg.norm(S - T, axis=0), 2 * np.sin(found / 2), atol=1e-14)
    for vectors, basis in ((S, A), (T, B)):
        assert_allclose(vectors @ vectors.T, basis @ basis.T, atol=2e-14)


def test_exactly_orthogonal_axes_get_orthonormal_vectors():
    angles, S, T = principal_angles(np.eye(6)[:, :3], np.eye(6)[:, 2:5], return_vectors=True)
    assert angles.tolist() == [0, RIGHT, RIGHT]
    assert_allclose([S.T @ S, T.T @ T], [np.eye(3)] * 2, atol=1e-15)


@given(seeds, st.integers(1, 5), st.integers(1, 5), st.sampled_from([1e-200, 1, 1e200]))
def test_angles_depend_only_on_the_spans(seed, p, q, unit):
    rng = np.random.default_rng(seed)
    A, B = rotation(11, rng)[:, :p], rotation(11, rng)[:, :q]
    redundant = unit * A @ rng.normal(size=(p, p + 9))
    cosines = np.linalg.svd(A.T @ B, compute_uv=False)
    assert_allclose(np.cos(principal_angles(redundant, B)), cosines, atol=1e-13)
    assert_allclose(principal_angles(B, redundant), principal_angles(A, B), atol=1e-13)


def test_kernel_is_the_integral_of_the_flow():
    Ps, Pt = random_bases((9, 3), 0)
    integral, _ = quad_vec(lambda t: (Phi := reference.flow(Ps, Pt, t)) @ Phi.T, 0, 1)
    assert_allclose(geodesic_flow_kernel(Ps, Pt), integral, atol=1e-13)


@given(sizes, seeds)
def test_kernel_identities_hold_even_for_over_half_the_dimensions(size, seed):
    (D, d), (Ps, Pt) = size, random_bases(size, seed)
    G = geodesic_flow_kernel(Ps, Pt)
    assert_allclose(G, reference.flow_kernel(Ps, Pt), atol=1e-12)
    assert np.trace(G) == pytest.approx(d)
    assert np.all(np.abs(np.linalg.eigvalsh(G) - 0.5) < 0.5 + 1e-13)
    assert np.linalg.matrix_rank(G, tol=1e-12) <= min(2 * d, D)
    turned = Ps @ rotation(d, np.random.default_rng(seed))
    assert_allclose(geodesic_flow_kernel(Pt, turned), G, atol=1e-12)
    assert_allclose(geodesic_flow_kernel(Ps, turned), Ps @ Ps.T, atol=1e-13)


@pytest.mark.parametrize("angle", [1e-9, 1e-3, 0.0999, 0.1001, 1.0])
def test_kernel_of_one_plane_has_the_closed_form(angle):
    G = geodesic_flow_kernel([[1], [0]], [[np.cos(angle)], [np.sin(angle)]])
    along, across = (1 + np.sinc(2 * angle / np.pi)) / 2, np.sin(angle) ** 2 / (2 * angle)
    assert_allclose(G, [[along, across], [across, 1 - along]], rtol=1e-13, atol=1e-15)


@pytest.mark.parametrize("function", [principal_angles, geodesic_flow_kernel])
@pytest.mark.parametrize(
    "bad, cause",
    [
        ([[np.nan], [1]], "NaN"),
        ([[np.inf], [1]], "infinity"),
        (np.empty((2, 0)), "empty"),
        ([1, 0], "2-d"),
        (np.ones((3, 1)), "same number of rows"),
        ([[0], [0]], "all zeros"),
        ([[1j], [0]], "complex"),
    ],
)
def test_bad_bases_are_refused_by_cause(function, bad, cause):
    with pytest.raises(ValueError, match=cause):
        function([[1], [0]], bad)


def test_kernel_refuses_unequal_dimensions_and_impossible_sizes():
    with pytest.raises(ValueError, match="one dimension"):
        geodesic_flow_kernel(np.eye(3)[:, :2], np.eye(3)[:, :1])
    with pytest.raises(MemoryError, match="GeodesicFlowKernel"):
        geodesic_flow_kernel(np.ones((10**6, 1)), np.ones((10**6, 1)))


def test_many_more_columns_than_rows_need_no_square_of_them():
    rng = np.random.default_rng(0)
    A, B = rng.normal(size=(2, 9, 3))
    wide = A @ rng.normal(size=(3, 200_000))  # The square would be 320 GB.
    assert_allclose(principal_angles(wide, B), principal_angles(A, B), atol=1e-12)


def test_a_missing_value_in_a_nullable_frame_is_named():
    A = pd.DataFrame([[1, 0], [None, 1], [0, 2]], dtype="Int64")
    with pytest.raises(ValueError, match=r"missing|NaN"):
        principal_angles(A, np.eye(3))
