"""Class labels of any kind, as the numbers 0, 1, ... that the core uses; -1 where unknown."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, column_or_1d

from kernfold._subspace import Indices
from kernfold.adaptation._domains import Domains

UNKNOWN = -1


def as_labels(y: Any) -> NDArray[Any]:
    """y as a vector. A list keeps its items' own types, so that a mark cannot change a label's."""
    if type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biuU":
        return y
    return column_or_1d(np.array(y, dtype=object) if isinstance(y, list | tuple) else y, warn=True)


def encode_labels(
    domains: Domains, y: ArrayLike | None, y_target: ArrayLike | None = None, min_classes: int = 2
) -> tuple[NDArray[Any], Indices]:
    """The source's classes, and the class number of every row. Target rows' `y` is not read."""
    if y is None:
        raise ValueError("This model requires y to be passed, but the target y is None.")
    given = as_labels(y)
    if len(given) != domains.n_given:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {domains.n_given} and {len(given)}."
        )
    source = _check_classes(given[domains.source])
    classes = np.unique(source)
    if source.dtype.kind not in "biuU" or 2 * len(classes) > len(source):
        check_classification_targets(source)  # It has nothing to say about any other labels.
    if len(classes) < min_classes:
        raise ValueError(
            f"The source rows have only 1 class ({classes[0]}), but at least two are needed."
        )
    labels = np.full(len(domains.names), UNKNOWN, dtype=np.int64)
    labels[domains.source] = np.searchsorted(classes, source)
    if y_target is not None:
        labels[domains.target] = _encode_known(domains, as_labels(y_target), classes)
    return classes, labels


def known_rows(y: NDArray[Any], classes: NDArray[Any]) -> Indices:
    """The rows whose label is not masked."""
    names = classes.tolist()
    if y.dtype == object:
        return np.flatnonzero([not _is_unknown(label, names) for label in y.tolist()])
    mark = "-1" if y.dtype.kind == "U" else -1
    return np.flatnonzero((y == y) & ((y != mark) | (mark in names)))


def _is_unknown(label: Any, classes: list[Any]) -> bool:
    """Whether `label` marks a row whose class is not known."""
    return _is_missing(label) or (label in (-1, "-1") and label not in classes)


def _is_missing(label: Any) -> bool:
    return label is None or type(label).__name__ == "NAType" or label != label  # NaN != NaN.


def _check_classes(y: NDArray[Any]) -> NDArray[Any]:
    if y.dtype == object:
        items = y.tolist()
        if any(map(_is_missing, items)):
            raise ValueError(
                "y has missing values (None or NaN) on source rows. Remove those rows, or mark "
                "them as the target's with negative values in sample_domain."
            )
        if len({isinstance(item, str) for item in items}) > 1:
            raise ValueError("y mixes strings with other labels on the source rows.")
        y = np.array(items)
    if y.dtype.kind == "f":
        assert_all_finite(y, input_name="y")
    return y


def _encode_known(domains: Domains, y_target: NDArray[Any], classes: NDArray[Any]) -> list[int]:
    if len(y_target) == len(domains.names) == domains.n_given:  # Aligned with X.
        y_target = y_target[domains.target]
    if len(y_target) != len(domains.target):
        raise ValueError(
            f"y_target must have one entry for each of the {len(domains.target)} target rows, "
            f"with -1 or None where the label is unknown, but has {len(y_target)}."
        )
    names, items = classes.tolist(), y_target.tolist()
    if -1 in names and not any(map(_is_missing, items)) and -1 in items:
        raise ValueError(
            "-1 is one of the classes, so it cannot also mark unknown labels in y_target. Use None "
            "or NaN for those. If every target label is known, pass the target as a second source."
        )
    numbers = {name: number for number, name in enumerate(names)}
    try:
        return [UNKNOWN if _is_unknown(item, names) else numbers[item] for item in items]
    except KeyError as error:
        raise ValueError(
            f"y_target holds the label {error.args[0]!r}, which is not among the source's classes "
            f"{names}. Mark unknown labels with -1 or None."
        ) from None
