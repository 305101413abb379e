"""Support vector machines on a learned mixture of kernels, one for each set of features."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning

from kernfold._memory import require_memory
from kernfold._native import core
from kernfold._progress import Report
from kernfold._subspace import Indices
from kernfold._validation import Array
from kernfold._warnings import warn
from kernfold.adaptation._ridge import AnchorKernel

_COSTS = 2.0 ** np.arange(4, 15, 2)
_UNVALIDATED_COST = 2.0**10
_GAP_TOLERANCE = 0.01


class KernelMixture(BaseEstimator):
    """`LandmarkClassifier`'s last step. Its input has `n_kernels` equal groups of columns.

    Its methods trust their input, as only `LandmarkClassifier` calls them.
    """

    def __init__(self, n_kernels: int, linear: bool, softness: float, cost: float | None) -> None:
        self.n_kernels = n_kernels
        self.linear = linear
        self.softness = softness
        self.cost = cost

    def fit(
        self,
        Z: Array,
        labels: Indices,
        weights: Array,
        Z_held: Array,
        held: Indices,
        report: Report,
    ) -> Self:
        """Train on Z, in which every class occurs, and choose the cost on the held-out rows."""
        require_memory(
            (self.n_kernels + 2) * len(Z) ** 2,
            f"Training {self.n_kernels} kernels on {len(Z):,} landmarks",
            "Lower max_landmarks.",
        )
        parts = np.hsplit(Z, self.n_kernels)
        self.kernels_ = [AnchorKernel(len(Z), self.softness, self.linear) for _ in parts]
        for kernel, part in zip(self.kernels_, parts, strict=True):
            kernel.fit(part, np.arange(len(Z)))
        search = self.cost is None and len(held) > 0
        costs = _COSTS if search else np.array([self.cost or _UNVALIDATED_COST])
        fits = core.fit_multiple_kernels(
            [kernel.gram() for kernel in self.kernels_],
            labels,
            labels.max() + 1,
            weights,
            costs,
            _GAP_TOLERANCE,
            report,
        )
        if len(held) == 0:
            Z_held, held = Z, labels
        coefs = np.array([_coefficients(*fit[1:4]) for fit in fits])
        scores = np.hsplit(self._scores(Z_held, np.concatenate(coefs, axis=2)), len(fits))
        best = int(np.argmax([np.sum(each.argmax(axis=1) == held) for each in scores]))
        self.cost_, self.kernel_weights_ = float(costs[best]), fits[best][0]
        self.coef_ = core.fit_sharpness(scores[best], held) * coefs[best]
        if not fits[best][-1]:
            warn(
                f"The support vector machines stopped short at C={self.cost_:g}. Try a lower C.",
                ConvergenceWarning,
            )
        return self

    def predict_proba(self, Z: Array) -> Array:
        return core.softmax(self._scores(Z, self.coef_))

    def _scores(self, Z: Array, coefs: Array) -> Array:
        width = Z.shape[1] // self.n_kernels
        return sum(  # type: ignore[return-value]
            kernel.scores(Z[:, q * width : (q + 1) * width], coefs[q])
            for q, kernel in enumerate(self.kernels_)
        )


def _coefficients(factors: Array, duals: Array, biases: Array) -> Array:
    """Weights (kernels, points + 1, classes) on each kernel's features, which end with a 1."""
    return np.array([np.vstack([factor * duals, biases / len(factors)]) for factor in factors])
