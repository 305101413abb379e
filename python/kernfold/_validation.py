"""What every estimator shares in handling its input."""

import sys
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from threading import local
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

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


def new_rows(estimator: Any, X: Any, allow_nan: bool = False) -> Array:
    """The rows given to a fitted estimator as float64, checked against its training columns.

    scikit-learn's checks take longer than most predictions for a few rows, and ten times that for a
    data frame. So a plain table that would pass them does not go through them.
    """
    rows = plain_table(X)
    if (
        rows is not None
        and is_usable(rows, allow_nan)
        and has_training_columns(estimator, X, rows.shape[1])
    ):
        return rows
    finite = "allow-nan" if allow_nan else True
    return validate_data(estimator, X, reset=False, dtype=np.float64, ensure_all_finite=finite)


def is_usable(values: Array, allow_nan: bool = False) -> bool:
    """Whether every value is finite, or else NaN where that is allowed."""
    return not np.isinf(values).any() if allow_nan else bool(np.isfinite(values).all())


def require_fitted(estimator: Any, attribute: str) -> None:
    """scikit-learn's check costs as much as a small call, so it runs only without `attribute`."""
    if not hasattr(estimator, attribute):
        check_is_fitted(estimator, attribute)


class _Spare(local):
    def __init__(self) -> None:
        self.rng = np.random.RandomState(0)


_spare = _Spare()


def passing_random_state(random_state: Any) -> np.random.RandomState:
    """`check_random_state`, for draws that all happen before this thread calls it again.

    Making a generator takes fifty times as long as seeding one, and longer than most small calls.
    """
    if type(random_state) is not int:
        return check_random_state(random_state)
    _spare.rng.seed(random_state)
    return _spare.rng


def plain_table(X: Any) -> Array | None:
    """X as float64 in C or Fortran order, if it is an array or a pandas frame of real numbers."""
    # A frame of sparse columns must stay sparse.
    if _is_frame(X) and X.size > 0 and isinstance(X.dtypes.iloc[0], np.dtype):
        X = X.to_numpy()
    if type(X) is not np.ndarray or X.ndim != 2 or X.size == 0 or X.dtype.kind not in "fiub":
        return None
    return np.asarray(X, np.float64, "F" if X.flags.fnc else "C")


def has_training_columns(estimator: Any, X: Any, width: int) -> bool:
    """Whether X plainly has them. If not, scikit-learn's check decides."""
    if (names := getattr(estimator, "feature_names_in_", None)) is None:
        return not hasattr(X, "columns") and width == getattr(estimator, "n_features_in_", None)
    return _is_frame(X) and X.columns.tolist() == names.tolist()


def _is_frame(X: Any) -> bool:
    return type(X) is getattr(sys.modules.get("pandas"), "DataFrame", None)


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
