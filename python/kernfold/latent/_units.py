"""The change between the data's units and those that a model works in."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kernfold._native import core
from kernfold._subspace import as_rows, column_statistics
from kernfold._validation import Array, centre_and_spread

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
        if not spread.any():
            raise ValueError("Every column of X is constant, so there is no structure to find.")
        if not per_column:
            relative = spread[spread > 0] / spread.max()
            spread = (spread > 0) * (spread.max() * np.sqrt(np.mean(relative**2)))
        return cls(mean, spread)

    def to_model(self, X: Array) -> Array:
        Y, largest = core.to_model_units(_plain(X), self.mean, self.scale)
        if largest > _FARTHEST:
            raise ValueError("X has values over 1e100 standard deviations from the training data.")
        return Y

    def to_data(self, Y: Array) -> Array:
        return self._scaled(Y, self.mean)

    def deviations(self, std: Array) -> Array:
        """Standard deviations (n, 1) or (n, d) in the data's units."""
        return self._scaled(std, np.zeros(len(self.scale)))

    def project(self, X: Array, matrix: Array) -> Array:
        """`to_model(X) @ matrix` in one pass, and unchecked: a bad entry spoils its row."""
        weights, kept = np.zeros((matrix.shape[1], len(self.scale))), self.scale > 0
        weights[:, kept] = matrix.T / self.scale[kept]
        return core.project_centred(_plain(X), self.mean, weights)

    def log_volume(self, Y: Array) -> Array:
        """What to subtract from the log density of each row of Y to get that of the data."""
        return np.einsum("ij,j->i", ~np.isnan(Y), np.log(self.scale[self.scale > 0]))

    def _scaled(self, Y: Array, mean: Array) -> Array:
        rows = core.to_data_units(_plain(Y).reshape(-1, Y.shape[-1]), mean, self.scale)
        return rows.reshape(*Y.shape[:-1], len(mean))


def _plain(A: Array) -> Array:
    return np.ascontiguousarray(A, dtype=np.float64)
