"""What every estimator shares in handling its input."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

_Self = TypeVar("_Self")
_Result = TypeVar("_Result")
_Arguments = ParamSpec("_Arguments")


def atomic_fit(
    fit: Callable[Concatenate[_Self, _Arguments], _Result],
) -> Callable[Concatenate[_Self, _Arguments], _Result]:
    """Make a `fit` start afresh, and leave the estimator as it was if it fails or is interrupted.

    The method must rebind its attributes, not change their contents in place.
    """

    @wraps(fit)
    def guarded(self: _Self, /, *args: Any, **kwargs: Any) -> _Result:
        before = vars(self).copy()
        try:
            for name in before:
                if name.endswith("_") and not name.startswith("__"):
                    delattr(self, name)
            return fit(self, *args, **kwargs)
        except BaseException:
            vars(self).clear()
            vars(self).update(before)
            raise

    return guarded


class Cached:
    """A base for fitted state whose `cached_property` values are rebuilt and never stored.

    A subclass is a dataclass, whose fields are all that pickling and saving keep.
    """

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]


def centre_and_spread(X: Array) -> tuple[Array, Array]:
    """Each column's mean and standard deviation, passing over NaNs, at any magnitude.

    A constant column gets exactly its value and 0. No column may be all NaN.
    """
    low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    middle, reach = low / 2 + high / 2, high / 2 - low / 2
    scaled = (X - middle) / np.where(reach > 0, reach, 1.0)
    mean, std = (np.nanmean, np.nanstd) if np.isnan(scaled).any() else (np.mean, np.std)
    return middle + reach * mean(scaled, axis=0), reach * std(scaled, axis=0)
