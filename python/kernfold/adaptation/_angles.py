"""Angles between two subspaces, and the kernel of the geodesic that joins them."""

from typing import Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from kernfold._memory import require_memory
from kernfold._native import core
from kernfold._validation import Array


@overload
def principal_angles(A: ArrayLike, B: ArrayLike, return_vectors: Literal[False] = ...) -> Array: ...
@overload
def principal_angles(
    A: ArrayLike, B: ArrayLike, return_vectors: Literal[True]
) -> tuple[Array, Array, Array]: ...
def principal_angles(
    A: ArrayLike, B: ArrayLike, return_vectors: bool = False
) -> Array | tuple[Array, Array, Array]:
    """Angles between the column spaces of two matrices, smallest first.

    The error is about 1e-15 at every angle, including zero, tiny and right ones.

    Parameters
    ----------
    A, B : array-like of shape (n_features, n_columns)
        The columns need not be orthonormal or independent, and their numbers may differ.
    return_vectors : bool, default=False
        Whether to return the principal vectors too.

    Returns
    -------
    angles : ndarray of shape (k,)
        In radians. k is the smaller of the two ranks.
    S, T : ndarray of shape (n_features, k)
        With `return_vectors`: orthonormal columns in each space, with `S.T @ T` equal to
        `diag(cos(angles))`.

    Examples
    --------
    >>> np.degrees(principal_angles([[1], [0]], [[1], [1]])).round(12)
    array([45.])
    """
    pairs = core.PrincipalPairs(*_bases(A=A, B=B), bool(return_vectors))
    if return_vectors:
        return pairs.angles.copy(), pairs.S.copy(), pairs.T.copy()
    return pairs.angles.copy()


def geodesic_flow_kernel(Ps: ArrayLike, Pt: ArrayLike) -> Array:
    """The matrix G of the geodesic flow kernel `x @ G @ z` (Gong et al., 2012).

    G is the mean of the projections onto the subspaces along the shortest path from one column
    space to the other. The paper prints twice this. `GeodesicFlowKernel` gives the same dot
    products without forming G.

    Parameters
    ----------
    Ps, Pt : array-like of shape (n_features, n_components)
        Bases of the source and target subspaces, not necessarily orthonormal.

    Returns
    -------
    G : ndarray of shape (n_features, n_features)

    Examples
    --------
    >>> geodesic_flow_kernel([[1], [0]], [[1], [0]])
    array([[1., 0.],
           [0., 0.]])
    """
    source, target = _bases(Ps=Ps, Pt=Pt)
    if source.shape != target.shape:
        raise ValueError(
            "A geodesic joins subspaces of one dimension, but the columns of Ps span "
            f"{source.shape[1]} dimensions and those of Pt span {target.shape[1]}."
        )
    require_memory(
        len(source) ** 2,
        f"A kernel matrix for {len(source):,} features",
        "GeodesicFlowKernel gives the same dot products without forming it.",
    )
    G = np.empty((len(source), len(source)))
    core.flow_kernel(source, target, G.T)
    return G


def _bases(**matrices: ArrayLike) -> list[Array]:
    checked = {name: _check_columns(matrix, name) for name, matrix in matrices.items()}
    (first, A), (second, B) = checked.items()
    if len(A) != len(B):
        raise ValueError(
            f"{first} and {second} must have the same number of rows, as their columns lie in one "
            f"space, but have {len(A)} and {len(B)}."
        )
    require_memory(4 * (A.size + B.size), f"Comparing {first} and {second}", "Pass fewer columns.")
    bases = [core.orthonormal_basis(A), core.orthonormal_basis(B)]
    for name, basis in zip(checked, bases, strict=True):
        if basis.size == 0:
            raise ValueError(f"{name} is all zeros, so its columns span no subspace.")
    return bases


def _check_columns(matrix: ArrayLike, name: str) -> Array:
    # scikit-learn's check_array would take as long as the angles do.
    A = np.asarray(matrix)
    if A.ndim != 2 or A.size == 0:
        raise ValueError(
            f"{name} must be a dense 2-d array and not empty, but has shape {A.shape}."
        )
    if A.dtype.kind == "c":
        raise ValueError(f"{name} is complex, but only real data are supported.")
    try:
        A = np.asfortranarray(A, dtype=np.float64)
    except TypeError as error:
        raise ValueError(f"{name} must hold numbers, with none missing: {error}") from None
    if not core.all_finite(A.ravel("K")):
        raise ValueError(f"{name} contains {'NaN' if np.isnan(A).any() else 'infinity'}.")
    return A
