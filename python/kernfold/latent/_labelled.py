"""What the models of labelled rows share."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import log_softmax, softmax
from sklearn.base import ClassifierMixin
from sklearn.utils import assert_all_finite, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from kernfold._validation import Array
from kernfold.latent._rows import Indices
from kernfold.latent._units import Units


class ScoringClassifier(ClassifierMixin):
    """A classifier given by each class's log probability, up to a constant for each row."""

    classes_: NDArray[Any]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The likeliest class of each row."""
        likeliest = self._classify("predict", X, lambda scores: scores.argmax(axis=1))
        return self.classes_[likeliest]

    def predict_log_proba(self, X: ArrayLike) -> Array:
        """The logarithm of `predict_proba`."""
        return self._classify("predict_log_proba", X, lambda scores: log_softmax(scores, axis=1))

    def predict_proba(self, X: ArrayLike) -> Array:
        """Each row's probability of each of `classes_`."""
        return self._classify("predict_proba", X, lambda scores: softmax(scores, axis=1))

    def _classify(self, call: str, X: ArrayLike, finish: Callable[[Array], Any]) -> Any:
        """Apply `finish` to the log scores of each block of rows, under the call's bar."""
        raise NotImplementedError


def require_target(y: Any) -> None:
    if y is None:
        raise ValueError("This model requires y to be passed, but the target y is None.")


def number_classes(X: Array, y: Any) -> tuple[NDArray[Any], Indices]:
    """The sorted classes, and which of them each row has."""
    if type(y) is not np.ndarray or y.shape != (len(X),) or y.dtype.kind not in "biuU":
        y = _check_labels(X, y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y has only 1 class ({classes[0]}), but at least two are needed.")
    return classes, labels


def _check_labels(X: Array, y: Any) -> NDArray[Any]:
    require_target(y)
    y = column_or_1d(y, warn=True)
    check_consistent_length(X, y)
    if y.dtype == object and not all(isinstance(label, str) for label in y):
        if not all(isinstance(label, Real) for label in y):
            raise ValueError("y has missing labels, or mixes strings with other labels.")
        y = np.array(y.tolist())
    assert_all_finite(y, input_name="y")
    check_classification_targets(y)
    return y


def balanced_order(labels: Indices) -> Indices:
    """The rows, shuffled so that the classes take turns: any first part is a balanced sample."""
    shuffled = np.random.default_rng(0).permutation(len(labels))
    by_class, sizes = np.argsort(labels[shuffled], kind="stable"), np.bincount(labels)
    turns = np.empty(len(labels), dtype=np.intp)
    turns[by_class] = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return shuffled[np.argsort(turns, kind="stable")]


def class_means(Y: Array, labels: Indices) -> Array:
    sizes = np.bincount(labels)
    by_class = Y[np.argsort(labels, kind="stable")]
    return np.add.reduceat(by_class, np.cumsum(sizes) - sizes) / sizes[:, np.newaxis]


def column_units(X: Array) -> Units:
    """Units in which the columns are comparable, and their mean variance is 1.

    A column's scale is the geometric mean of its standard deviation and its range. The first alone
    would blow up a column that is nearly always the same, such as a pixel at an image's edge.
    """
    units = Units.of(X, per_column=True)
    Y = units.to_model(X)
    ranges = np.fmax.reduce(Y) - np.fmin.reduce(Y)
    units.scale[units.scale > 0] *= np.sqrt(ranges * np.mean(1 / ranges))
    return units


def check_weight(value: Any, name: str, zero_allowed: bool) -> float | None:
    """A finite number, or None for "auto"."""
    if isinstance(value, str) and value == "auto":
        return None
    if not isinstance(value, Real) or not 0 <= float(value) < 1e12 or not (value or zero_allowed):
        least = "0 or more" if zero_allowed else "above 0"
        raise ValueError(f'{name} must be "auto" or a number {least}, below 1e12; got {value!r}.')
    return float(value)
