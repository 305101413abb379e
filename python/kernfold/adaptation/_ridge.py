"""Kernel ridge classification of embedded rows, in time linear in their number."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from kernfold._memory import require_memory
from kernfold._native import core
from kernfold._progress import Report
from kernfold._subspace import Indices, Rows, as_rows
from kernfold._validation import Array


def softness(n_features: int) -> float:
    """How gently to normalise rows. A row's length is noise among many features, but not few."""
    return (8 / n_features) ** 2


def count_anchors(n_rows: int, n_classes: int, at_least: int = 300) -> int:
    """Enough to give each class several, and more as the data grow."""
    return max(at_least, min(n_rows // 10, 2 * at_least), min(10 * n_classes, 1500))


def spread_rows(Z: Array, count: int) -> Indices:
    """At most `count` rows of all lengths, whatever their order and however the axes are turned."""
    order = core.sorted_order(np.einsum("ij,ij->i", Z, Z))
    return order[core.spread_indices(len(Z), count)]


class AnchorKernel(BaseEstimator):
    """Compares rows with anchor rows: by a Gaussian kernel once normalised, or by dot products.

    Its methods trust their input, as only the adaptive classifiers call them.
    """

    def __init__(self, n_anchors: int, softness: float, linear: bool = False) -> None:
        self.n_anchors = n_anchors
        self.softness = softness
        self.linear = linear

    def fit(self, Z: Array, anchors: Indices | None = None) -> Self:
        self.radius_ = float(np.sqrt(np.einsum("ij,ij->", Z, Z) / len(Z))) or 1.0
        chosen = spread_rows(Z, self.n_anchors) if anchors is None else anchors
        self.anchors_ = self.normalize(Z[chosen])
        return self

    def normalize(self, Z: Array) -> Array:
        if self.linear:
            return Z / self.radius_
        return core.towards_sphere(Z.T, self.radius_, self.softness).T

    def gram(self) -> Rows:
        """The kernel between the anchors."""
        return as_rows(core.anchor_kernel(self.anchors_.T, self.linear).T)

    def scores(self, Z: Array, weights: Array) -> Array:
        """Under weights on the kernel's value at each anchor, followed by the biases."""
        return core.anchor_scores(self.normalize(Z).T, self.anchors_.T, weights, self.linear)


class AnchorRidgeClassifier(BaseEstimator):
    """`GFKClassifier`'s default: Gaussian kernel ridge regression on class indicators.

    Its methods trust their input, as only `GFKClassifier` calls them.
    """

    def __init__(self, softness: float) -> None:
        self.softness = softness

    def fit(
        self,
        Z: Array,
        classes: NDArray[np.generic],
        labels: Indices,
        weights: Array,
        report: Report,
    ) -> Self:
        self.classes_, n_classes = classes, len(classes)
        require_memory(
            3 * len(Z) * (Z.shape[1] + n_classes),
            f"Training on {len(Z):,} rows of {n_classes:,} classes",
            "Lower n_components, or fit on a sample of the rows.",
        )
        self.mean_ = Z.mean(axis=0)
        # The features are scaled first, so that no choice of units can overflow their squares.
        Z = Z - self.mean_
        self.unit_ = float(max(Z.max(), -Z.min())) or 1.0
        Z /= self.unit_
        order = spread_rows(Z, len(Z))  # The fit then does not depend on the rows' order.
        count = count_anchors(len(Z), n_classes)
        anchors = order[core.spread_indices(len(Z), count)]
        self.kernel_ = kernel = AnchorKernel(count, self.softness).fit(Z, anchors)
        points = kernel.normalize(Z[order])
        self.coef_ = core.fit_ridge(
            points.T, kernel.anchors_.T, labels[order], n_classes, weights[order], report
        )
        return self

    def predict_proba(self, Z: Array) -> Array:
        return core.softmax(self.kernel_.scores((Z - self.mean_) / self.unit_, self.coef_))

    def predict(self, Z: Array) -> NDArray[np.generic]:
        return self.classes_[self.predict_proba(Z).argmax(axis=1)]
