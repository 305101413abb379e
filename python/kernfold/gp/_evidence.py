"""The log marginal likelihood of regression data as a function of the hyperparameters."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process.kernels import Kernel

from kernfold._native import core
from kernfold._validation import Array
from kernfold.gp._covariance import runs_in_core, translate
from kernfold.gp._posterior import noisy


class Evidence:
    """log p(Y | X, theta) under any kernel, with a workspace that is kept between calls."""

    def __init__(self, kernel: Kernel, X: Any, Y: Array, extra_noise: Array) -> None:
        self._kernel, self._X, self._Y, self._extra_noise = kernel, X, Y, extra_noise
        self._native = None
        if runs_in_core(kernel):
            self._X = np.ascontiguousarray(X, dtype=np.float64)
            self._native = core.ExactLikelihood(Y, translate(kernel), extra_noise)

    def __call__(self, theta: ArrayLike, with_gradient: bool) -> tuple[float, Array]:
        """The value and gradient: minus infinity and zeros where there is no factorisation."""
        theta = np.ascontiguousarray(theta, dtype=np.float64)
        if self._native is None:
            value, gradient = self._from_matrices(theta, with_gradient)
        else:
            value, _, gradient = self._native.evaluate(self._X, theta, False, with_gradient)
        return (-np.inf, np.zeros_like(theta)) if value is None else (np.float64(value), gradient)

    def _from_matrices(self, theta: Array, with_gradient: bool) -> tuple[float | None, Array]:
        kernel = self._kernel.clone_with_theta(theta)
        K, slopes = (
            kernel(self._X, eval_gradient=True) if with_gradient else (kernel(self._X), None)
        )
        value, dK = core.matrix_density(noisy(K, self._extra_noise), self._Y, with_gradient)
        if value is None or slopes is None:
            return value, np.empty(0)
        return value, np.einsum("ij,ijk->k", dK.T, slopes)
