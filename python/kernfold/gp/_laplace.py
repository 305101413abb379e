"""A fitted Gaussian process classifier, by Laplace's approximation."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import log_expit
from sklearn.gaussian_process.kernels import Kernel

from kernfold._native import core
from kernfold._subspace import Indices
from kernfold._validation import Array, Cached
from kernfold.gp._covariance import translate
from kernfold.gp._hyperparameters import theta_of


def laplace_likelihood(
    covariance: Any, labels: Indices, n_inducing: int, tolerance: float = 1e-14
) -> Any:
    """The core `Likelihood` of labels 0, 1, ...: each class against the rest, on shared inputs.

    The first rows are the inducing points. Two classes need only one process. The value errs
    by about the root of `tolerance`.
    """
    targets = labels[:, np.newaxis] == np.arange(labels.max() == 1, labels.max() + 1)
    return core.LaplaceLikelihood(targets, covariance, range(n_inducing), tolerance)


@dataclass(eq=False)
class LaplacePosterior(Cached):
    """Each process's whitened values at the `inducing` points (m, q) are normal, with `modes`
    (m, c) and `precisions` (m, m c).
    """

    kernel: Kernel
    inducing: Array
    modes: Array
    precisions: Array

    @classmethod
    def of(cls, kernel: Kernel, X: Array, labels: Indices, n_inducing: int) -> Self:
        likelihood = laplace_likelihood(translate(kernel), labels, n_inducing)
        if likelihood.evaluate(X, theta_of(kernel), False, False)[0] is None:
            raise np.linalg.LinAlgError("The kernel's covariance matrix is not positive definite.")
        return cls(kernel, X[:n_inducing].copy(), likelihood.modes(), likelihood.precisions())

    def predict(self, X: Array) -> tuple[Array, Array]:
        """The mean and variance of each process."""
        return self._native.predict(X)

    def log_scores(self, X: Array) -> Array:
        """Each class's log probability against the rest, by MacKay's (1992) approximation."""
        mean, variance = self.predict(X)
        odds = mean / np.sqrt(1 + np.pi / 8 * variance)
        return log_expit(np.c_[-odds, odds] if odds.shape[1] == 1 else odds)

    @cached_property
    def _native(self) -> Any:
        covariance = translate(self.kernel)
        return core.LaplacePredictor(covariance, self.inducing, self.modes, self.precisions)
