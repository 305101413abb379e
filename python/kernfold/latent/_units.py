"""The change between the data's units and those that a model works in."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kernfold._native import core
from kernfold._subspace import as_rows, column_statistics
from kernfold._validation import Array, centre_and_spread
from kernfold.latent._rows import Indices

_FARTHEST, _GRID = 1e100, 2.0**20


def on_grid(Y: Array) -> Array:
    """A descent is chaotic, so it sees data on a grid: a change of units then changes no bit."""
    return np.round(Y * _GRID) / _GRID


def column_moments(X: Array) -> Array:
    """Each column's count, mean and deviation, passing over NaNs."""
    moments, gaps = np.zeros((3, X.shape[1])), np.isnan(X)
    if not gaps.any():
        mean, deviation, *_ = column_statistics(as_rows(X), np.zeros(len(X), np.int64))
        moments[0], moments[1], moments[2] = len(X), mean, deviation
        return moments
    moments[0] = len(X) - gaps.sum(axis=0)
    if (seen := moments[0] > 0).any():
        moments[1:, seen] = centre_and_spread(X if seen.all() else X[:, seen])
    return moments


def require_seen(seen: Any) -> None:
    """`seen` counts each column's entries."""
    if not seen.all():
        raise ValueError(
            f"Column {np.argmin(seen)} of X is all NaN, so nothing can be learned of it. Drop it."
        )


@dataclass(eq=False)
class Units:
    """model = (data - mean) / scale. Constant columns have scale 0, and the model omits them."""

    mean: Array
    scale: Array

    @classmethod
    def of(cls, X: Array, per_column: bool = False) -> "Units":
        """Centre X, and give it unit variance: overall, or in each column."""
        counts, mean, spread = column_moments(X)
        require_seen(counts)
        return cls.of_moments(mean, spread, per_column)

    @classmethod
    def of_moments(cls, mean: Array, spread: Array, per_column: bool = False) -> "Units":
        if not (varying := np.count_nonzero(spread)):
            raise ValueError("Every column of X is constant, so there is no structure to find.")
        if not per_column:
            largest = spread.max()
            spread = np.sign(spread) * (largest * np.hypot.reduce(spread / largest) / varying**0.5)
        return cls(mean, spread)

    def to_model(self, X: Array, rows: Indices | None = None) -> Array:
        """Those rows of X, or all."""
        Y, largest = self._native.to_model(X, rows)
        if largest > _FARTHEST:
            raise ValueError("X has values over 1e100 standard deviations from the training data.")
        return Y

    def to_data(self, Y: Array, spare: bool = False) -> Array:
        """A `spare` Y may be overwritten."""
        if Y.ndim == 2:
            return self._native.to_data(Y, True, spare)
        return self.to_data(Y.reshape(-1, Y.shape[-1])).reshape(*Y.shape[:-1], len(self.mean))

    def deviations(self, std: Array) -> Array:
        """Standard deviations, with one column or the model's, in the data's units."""
        rows = self._native.to_data(std.reshape(-1, std.shape[-1]), False, False)
        return rows.reshape(*std.shape[:-1], len(self.mean))

    def project(self, X: Array, matrix: Array) -> Array:
        return self.project_unchecked(X, matrix)[0]

    def project_unchecked(self, X: Array, matrix: Array) -> tuple[Array, float]:
        """`to_model(X) @ matrix` in one pass, and a bound on it that a bad entry spoils."""
        return self._native.project(X, matrix)

    def log_volume(self, Y: Array) -> Array:
        """What to subtract from the log density of each row of Y to get that of the data."""
        return np.einsum("ij,j->i", ~np.isnan(Y), np.log(self.scale[self.scale > 0]))

    @property
    def _native(self) -> Any:
        return core.Units(self.mean, self.scale)
