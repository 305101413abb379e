"""What every estimator shares in handling its input."""

from collections.abc import Callable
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
