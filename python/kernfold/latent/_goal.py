"""A user's constraints and targets, as one function with its derivatives."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kernfold._validation import Array


class Goal:
    """How far a row is from meeting every constraint.

    `row` is any typical one, and `scales` are usual moves, which are 0 for columns that stay put.
    """

    def __init__(
        self, constraint: Any, target: Any, jacobian: Any, row: Array, scales: Array
    ) -> None:
        several = isinstance(constraint, list | tuple)
        self._functions = list(constraint) if several else [constraint]
        if not self._functions or not all(map(callable, self._functions)):
            raise TypeError("constraint must be a function of one row, or a list of them.")
        if jacobian is None:
            jacobian = [None] * len(self._functions)
        given = list(jacobian) if isinstance(jacobian, list | tuple) else [jacobian]
        if len(given) != len(self._functions):
            raise ValueError("jacobian must have one entry, or None, for each constraint.")
        self._jacobians = [
            own or getattr(function, "jacobian", None)
            for own, function in zip(given, self._functions, strict=True)
        ]

        parts = target if several and isinstance(target, list | tuple) else [target]
        target = np.concatenate([np.ravel(part) for part in parts]).astype(np.float64)
        size = sum(len(_values(function, row)) for function in self._functions)
        if len(target) != size:
            raise ValueError(f"The constraint gives {size} values, but target has {len(target)}.")
        pinned = ~np.isnan(target)
        if not pinned.any() or np.isinf(target).any():
            raise ValueError("target must have a value that is not NaN, and none that is infinite.")
        self._pinned = slice(None) if pinned.all() else pinned
        self._target, self._count, self._scales = target[pinned], size, scales
        self.size = len(self._target)

    def miss(self, row: Array) -> Array:
        values = _joined([_values(function, row) for function in self._functions])
        if len(values) != self._count:
            raise ValueError("The constraint must always give the same number of values.")
        return values[self._pinned] - self._target

    def misses(self, rows: Array) -> Array:
        """A constraint that can take all the rows at once has a method `_of_rows`.

        A subclass, which may compute something else, does not inherit that.
        """
        if not all("_of_rows" in vars(type(function)) for function in self._functions):
            return np.array([self.miss(row) for row in rows])
        values = np.hstack([function._of_rows(rows) for function in self._functions])
        return values[:, self._pinned] - self._target

    def slopes(self, row: Array) -> Array:
        blocks = [
            _differences(function, row, self._scales) if own is None else _checked(own, row)
            for function, own in zip(self._functions, self._jacobians, strict=True)
        ]
        slopes = _joined(blocks)
        if len(slopes) != self._count:
            raise ValueError(
                f"The Jacobian has {len(slopes)} rows, but the constraint gives "
                f"{self._count} values."
            )
        return slopes[self._pinned]


def _joined(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _values(function: Callable[[Array], Any], row: Array) -> Array:
    return np.array(function(row.copy()), dtype=np.float64).ravel()


def _checked(jacobian: Callable[[Array], Any], row: Array) -> Array:
    J = np.array(jacobian(row.copy()), dtype=np.float64)
    if J.shape[-1:] != row.shape:
        raise ValueError(f"The Jacobian must have {len(row)} columns; got shape {J.shape}.")
    return J.reshape(-1, len(row))


def _differences(function: Callable[[Array], Any], row: Array, scales: Array) -> Array:
    here, free = _values(function, row), np.flatnonzero(scales)
    moved = row + np.diag(np.maximum(1e-6 * scales, 1e-10 * np.abs(row)))[free]
    steps = moved[np.arange(len(free)), free] - row[free]
    values = np.array([np.array(function(one)) for one in moved]).reshape(len(free), -1)
    slopes = np.zeros((len(here), len(row)))
    slopes[:, free] = (values - here).T / steps
    return slopes
