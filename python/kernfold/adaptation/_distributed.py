"""The geodesic flow for Dask arrays.

The flow needs only the leading principal axes of each domain and of both together. They are found
by a block Davidson iteration, in which the workers multiply their rows' scatter matrix with a few
directions. A small made-up data set with those same axes then goes through the ordinary fit.
"""

from typing import Any

import numpy as np
from numpy.linalg import eigh, svd

from kernfold._blocks import lazy_rows, lazy_sum, pool_moments, resident, row_chunks, send_once
from kernfold._native import matmul
from kernfold._progress import Report, split, unwatched
from kernfold._subspace import as_rows, column_statistics
from kernfold._validation import Array
from kernfold.adaptation._dimension import (
    FIRST_SEARCH,
    LAST_SEARCH,
    ORTHOGONAL,
    disagreement,
    pooled_and_sides,
    uses_labels,
)
from kernfold.adaptation._domains import SOURCE, TARGET, check_names, resolve_domains
from kernfold.adaptation._inputs import check_count, check_matrix

_RESIDUAL, _MOST_ROUNDS = 1e-10, 300


def condense(
    X: Any,
    X_target: Any,
    sample_domain: Any,
    n_components: Any,
    source_subspace: Any = "pca",
    report: Report = unwatched,
) -> tuple[Array, Array | None]:
    """A small source and target (or None) that give the same flow as the Dask arrays do."""
    if uses_labels(source_subspace):
        raise ValueError('Dask arrays need source_subspace="pca". For "pls", fit a sample of rows.')
    d = check_count(n_components, "n_components", auto=True)
    sides = _Sides(X, X_target, sample_domain)
    search, k = _Davidson(sides), d or (FIRST_SEARCH if len(sides.means) > 1 else LAST_SEARCH)
    while True:
        now, report = split(report, 2, 1)
        source, *target = search.stand_ins(k, now)
        if d or k >= min(LAST_SEARCH, sides.width):
            break
        domains = resolve_domains(source, target[0])
        if disagreement(pooled_and_sides(domains.rows, domains), k)[0].max() >= ORTHOGONAL:
            break
        k *= 2
    return source, target[0] if target else None


def lazy_transform(X: Any, components: Array) -> Any:
    """`X @ components.T` as a Dask array."""
    X = row_chunks(X)
    if X.shape[1] != components.shape[1]:
        raise ValueError(
            f"X has {X.shape[1]} features, but the model was fitted with {components.shape[1]}."
        )
    return lazy_rows(_transform, [X], len(components), components)


def _transform(components: Array, block: Array) -> Array:
    return as_rows(check_matrix(block, "X")).times(components.T)


class _Sides:
    """The source's and the target's rows on the cluster, each centred, and in one unit."""

    def __init__(self, X: Any, X_target: Any, sample_domain: Any) -> None:
        import dask.array as da
        from dask import compute, delayed

        X = resident(row_chunks(da.asarray(X)))
        self.width = X.shape[1]
        self._held = [X]  # The workers keep an array's chunks only while the array itself lives.
        names = [None] * X.numblocks[0]
        if sample_domain is not None:
            if np.shape(sample_domain) != (len(X),):
                raise ValueError(f"sample_domain must have one entry for each of {len(X)} rows.")
            self._held.append(resident(da.asarray(sample_domain).rechunk(X.chunks[:1])))
            names = self._held[-1].to_delayed()
        self._chunks = [(*pair, SOURCE) for pair in zip(X.to_delayed().ravel(), names, strict=True)]
        if X_target is not None:
            self._held.append(target := resident(row_chunks(da.asarray(X_target), "X_target")))
            if target.shape[1] != self.width:
                raise ValueError(
                    f"The source has {self.width} features (columns) but the target has "
                    f"{target.shape[1]}. Both domains must have the same features."
                )
            self._chunks += [(block, None, TARGET) for block in target.to_delayed().ravel()]
        moments = np.array(compute(*(delayed(_moments)(*chunk) for chunk in self._chunks)))
        if X_target is not None and moments[: len(names), 1, 0].any():
            raise ValueError(
                "The target was named twice: pass either X_target, or negative values in "
                "sample_domain, but not both."
            )
        self._centre(*moments.transpose(2, 0, 1, 3))

    def scatter_times(self, V: Array) -> Array:
        """Each side's scatter matrix times V (D, b), as (sides, D, b)."""
        from dask import delayed

        shared = send_once((self.means, self.unit, V))
        parts = [delayed(_scatter_times)(shared, *chunk) for chunk in self._chunks]
        return np.array(lazy_sum(parts).compute())

    def _centre(self, counts: Array, means: Array, deviations: Array) -> None:
        """From tables of shape (chunks, 2, D)."""
        totals = counts.sum(axis=0)
        for side, count in zip(("source", "target"), totals[:, 0], strict=True):
            if count < 2 and (count > 0 or side == "source"):
                raise ValueError(f"The {side} has {count:.0f} rows, but a domain needs at least 2.")
        mean, deviation = pool_moments(counts, means, deviations)
        self.means, self.unit = mean[totals[:, 0] > 0], deviation.max() or 1.0


def _split(block: Array, names: Any, default: int) -> list[Array]:
    target = check_names(names, len(block), default) < 0
    return [block[~target], block[target]]


def _moments(block: Array, names: Any, default: int) -> Array:
    """The count, mean and deviation of each side's columns, as (2, 3, D)."""
    moments = np.zeros((2, 3, block.shape[1]))
    block = check_matrix(block, "X" if default == SOURCE else "X_target")
    for side, rows in zip(moments, _split(block, names, default), strict=True):
        if len(rows) > 0:
            mean, deviation, _, _ = column_statistics(as_rows(rows), np.zeros(len(rows), np.int64))
            side[0], side[1:] = len(rows), np.r_[mean, deviation]
    return moments


def _scatter_times(shared: tuple[Array, float, Array], *chunk: Any) -> tuple[Array, ...]:
    means, unit, V = shared
    products = []
    for rows, mean in zip(_split(*chunk), means, strict=False):
        rows -= mean
        rows /= unit
        products.append(matmul(matmul(rows, V).T, rows).T if len(rows) else np.zeros(V.shape))
    return tuple(products)


class _Davidson:
    """One growing basis V that comes to hold the leading axes of each side and of their union."""

    def __init__(self, sides: _Sides) -> None:
        self._sides = sides
        self._V = np.empty((sides.width, 0))
        self._CV = np.empty((len(sides.means), sides.width, 0))

    def stand_ins(self, k: int, report: Report) -> list[Array]:
        """For each side, centred rows whose scatter agrees with its own within the basis."""
        width, block = self._sides.width, k + 8
        if width <= 6 * block:  # The basis would come to span everything anyway.
            self._extend(np.eye(width))
        elif self._V.shape[1] < block:
            self._extend(np.random.default_rng(0).standard_normal((width, block)))
        for done in range(1, _MOST_ROUNDS + 1):
            report(done / (done + 10), None)
            if self._V.shape[1] == width or not self._extend(self._residuals(k, block)):
                return [self._rows(CV) for CV in self._CV]
        raise np.linalg.LinAlgError("The principal axes did not converge. Change n_components.")

    def _residuals(self, k: int, block: int) -> Array:
        """Unit residuals of the leading Ritz vectors; none once the first k have all converged."""
        residuals, keep = [self._V[:, :0]], []
        for CV in [*self._CV, self._CV.sum(axis=0)] if len(self._CV) > 1 else self._CV:
            values, vectors = (part[..., ::-1] for part in eigh(self._V.T @ CV))
            keep.append(vectors[:, : 2 * block])
            values, vectors = values[:block], vectors[:, :block]
            residual = CV @ vectors - self._V @ vectors * values
            norms = np.linalg.norm(residual, axis=0)
            large = norms > _RESIDUAL * values + 1e-13 * values[0]
            if large[:k].any():
                residuals.append(residual[:, large] / norms[large])
        if self._V.shape[1] > 30 * block:
            rotation = np.linalg.qr(np.hstack(keep))[0]
            self._V, self._CV = self._V @ rotation, self._CV @ rotation
        return np.hstack(residuals)

    def _extend(self, directions: Array) -> bool:
        """Add what is new in the directions to the basis, and say whether anything was."""
        for least in (1e-6, 0.5):  # The second pass restores what rounding cost the first.
            if directions.shape[1] > 0:
                directions = directions - self._V @ (self._V.T @ directions)
                directions, lengths, _ = svd(directions, full_matrices=False)
                directions = directions[:, lengths > least]
        if directions.shape[1] == 0:
            return False
        self._CV = np.concatenate([self._CV, self._sides.scatter_times(directions)], axis=2)
        self._V = np.hstack([self._V, directions])
        return True

    def _rows(self, CV: Array) -> Array:
        values, vectors = eigh(self._V.T @ CV)
        rows = (self._V @ vectors * np.sqrt(values * (values > 1e-13 * values[-1]))).T
        return np.r_[rows, -rows]
