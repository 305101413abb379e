"""Leading eigenvectors and principal axes, and the row views that the core reads data through."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from kernfold._memory import require_memory
from kernfold._native import core
from kernfold._validation import Array

Indices = NDArray[np.int64]
Rows = Any  # core.Rows: a dense or sparse matrix that is subset, scaled and centred with no copy.


class ColumnStatistics(NamedTuple):
    """Tables of shape (n_groups, n_features)."""

    mean: Array
    deviation: Array  # Exactly 0 for a constant column.
    minimum: Array
    ties: Array  # The share of rows that repeat the minimum.


def as_rows(X: Any) -> Rows:
    """View a finite 2-d array, or a CSR matrix with no repeated entries."""
    if not sparse.issparse(X):
        X = np.asarray(X, dtype=np.float64)
        if X.flags.fnc and X.size > 4096:  # NumPy is slow to change the order.
            core.copy_by_rows(X, copy := np.empty(X.shape))
            X = copy
        return core.Rows.dense(np.ascontiguousarray(X))
    values = np.ascontiguousarray(X.data, dtype=np.float64)
    columns, starts = (np.ascontiguousarray(a, dtype=np.int64) for a in (X.indices, X.indptr))
    return core.Rows.compressed(values, columns, starts, X.shape[1])


def column_statistics(rows: Rows, groups: Indices) -> ColumnStatistics:
    """Describe each column within each group of rows. Groups are numbered from 0, with no gaps."""
    return ColumnStatistics(*core.column_statistics(rows, groups, groups.max() + 1))


def standardized(
    rows: Rows, groups: Indices, mean: Array, scale: Array, out: Array | None = None
) -> Rows:
    """(x - mean) / scale with each row's own group's tables, and 0 where the scale is 0."""
    out = room_for(rows) if out is None else out
    return core.standardize(rows, groups, mean, reciprocal(scale), out)


def room_for(rows: Rows) -> Array:
    """An empty array for a copy of the stored values."""
    require_memory(rows.size, "A scaled copy of the data", "Use fewer rows at a time.")
    return np.empty(rows.size)


def reciprocal(scale: Array) -> Array:
    """1 / scale, and 0 where the scale is 0."""
    return np.divide(1, scale, out=np.zeros(scale.shape), where=scale > 0)


def centred(rows: Rows, groups: Indices | None = None) -> tuple[Rows, float]:
    """Centre each group, and divide all by one unit, also returned, so that no square overflows."""
    groups = np.zeros(rows.shape[0], dtype=np.int64) if groups is None else groups
    mean, deviation, _, _ = column_statistics(rows, groups)
    unit = float(deviation.max()) or 1.0
    return standardized(rows, groups, mean, np.where(deviation > 0, unit, 0.0)), unit


def leading_eigenvectors(A: Array, k: int) -> tuple[Array, Array]:
    """The k largest eigenvalues of the symmetric A (n, n), largest first, and vectors (n, k).

    Only the upper triangle of A is read. Each vector's entry of largest magnitude is positive.
    """
    return core.leading_eigenvectors(np.asfortranarray(A.T, dtype=np.float64), k)


def principal_subspace(X: Any, k: int) -> tuple[Array, Array]:
    """The k leading singular values of the centred X (n, D), and its principal axes (D, k).

    X is finite, and tall, wide or sparse. Fewer than k come back if its rank is lower.
    Each axis's entry of largest magnitude is positive.
    """
    scatter, unit = core.Scatter(rows := as_rows(X)), 1.0
    if not scatter.is_tame:
        rows, unit = centred(rows)
        scatter = core.Scatter(rows)
    ((values, axes),) = core.principal_subspaces([scatter], k)
    return unit * values, axes
