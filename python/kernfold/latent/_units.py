"""The change between the data's units and those that a model works in."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kernfold._validation import Array, centre_and_spread

_FARTHEST, _GRID = 1e100, 2.0**20


def on_grid(Y: Array) -> Array:
    """A descent is chaotic, so it sees data on a grid: a change of units then changes no bit."""
    return np.round(Y * _GRID) / _GRID


def require_seen(seen: Any) -> None:
    """`seen` says of each column whether it has any entry."""
    if not np.all(seen):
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
        require_seen(~np.isnan(np.fmax.reduce(X)))
        return cls.of_moments(*centre_and_spread(X), per_column)

    @classmethod
    def of_moments(cls, mean: Array, spread: Array, per_column: bool = False) -> "Units":
        if not spread.any():
            raise ValueError("Every column of X is constant, so there is no structure to find.")
        if not per_column:
            relative = spread[spread > 0] / spread.max()
            spread = (spread > 0) * (spread.max() * np.sqrt(np.mean(relative**2)))
        return cls(mean, spread)

    def to_model(self, X: Array) -> Array:
        kept = self.scale > 0
        with np.errstate(over="ignore"):
            Y = (X if kept.all() else X[:, kept]) - self.mean[kept]
            Y /= self.scale[kept]
        if np.fmax.reduce(Y, axis=None) > _FARTHEST or np.fmin.reduce(Y, axis=None) < -_FARTHEST:
            raise ValueError("X has values over 1e100 standard deviations from the training data.")
        return np.ascontiguousarray(Y)

    def to_data(self, Y: Array) -> Array:
        return self.deviations(Y) + self.mean

    def deviations(self, std: Array) -> Array:
        """Standard deviations (n, 1) or (n, d) in the data's units."""
        kept = self.scale > 0
        if kept.all():
            return std * self.scale
        wide = np.zeros((len(std), len(kept)))
        wide[:, kept] = std * self.scale[kept]
        return wide

    def log_volume(self, Y: Array) -> Array:
        """What to subtract from the log density of each row of Y to get that of the data."""
        return np.einsum("ij,j->i", ~np.isnan(Y), np.log(self.scale[self.scale > 0]))
