"""Where a regressor's hyperparameters start, and the search from there."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process.kernels import ConstantKernel, Kernel, Matern, WhiteKernel
from sklearn.utils import check_random_state

from kernfold._blas import serial_blas
from kernfold._validation import Array, centre_and_spread
from kernfold._warnings import warn
from kernfold.gp._covariance import runs_in_core
from kernfold.gp._evidence import Evidence
from kernfold.gp._hyperparameters import bounds_of, theta_of
from kernfold.gp._sparse_regression import SparseEvidence, Tell


def default_kernel(X: Array) -> Kernel:
    spread = centre_and_spread(X)[1]
    scales = np.where(spread > 0, spread, 1.0) * np.sqrt(X.shape[1])
    if (np.abs(np.log10(scales)) > 140).any():
        raise ValueError("The spread of each column of X must be within 1e-140 and 1e140.")
    matern = Matern(scales if len(scales) > 1 else scales[0], np.outer(scales, [1e-4, 1e3]), 2.5)
    return ConstantKernel(1.0, (1e-4, 1e4)) * matern + WhiteKernel(0.1, (1e-8, 10.0))


def _default_starts(theta: Array) -> list[Array]:
    """Ever shorter length scales. From one that is too long, a search calls the signal noise."""
    step = np.r_[0, np.full(len(theta) - 2, np.log(4)), 0]
    return [theta - k * step for k in range(5)]


@dataclass
class Search:
    """Given an evidence, finds the theta of `kernel` that maximises it."""

    kernel: Kernel
    is_default: bool
    optimizer: str | Callable[..., Any]
    n_restarts: int
    random_state: Any
    tell: Tell
    ends_in_rounding: bool  # As a line search does on data with no noise; that is no failure.

    def __call__(self, evidence: Evidence | SparseEvidence) -> Array:
        theta, bounds = theta_of(self.kernel), bounds_of(self.kernel)
        if self.is_default:
            theta = max(_default_starts(theta), key=lambda start: evidence(start, False)[0])
        starts = [theta]
        if self.n_restarts > 0:
            if not np.isfinite(bounds).all():
                raise ValueError(
                    "Restarts are drawn within the kernel's bounds, so those must be finite."
                )
            rng = check_random_state(self.random_state)
            starts += [rng.uniform(*bounds.T) for _ in range(self.n_restarts)]

        def objective(theta: Array, eval_gradient: bool = True) -> Any:
            value, gradient = evidence(theta, eval_gradient)
            self.tell(-value)
            return (-value, -gradient) if eval_gradient else -value

        search = self.optimizer if callable(self.optimizer) else self._lbfgsb
        ends = [search(objective, start, bounds=bounds) for start in starts]
        return ends[np.argmin([loss for _, loss in ends])][0]

    def _lbfgsb(self, objective: Any, start: Array, bounds: Array) -> tuple[Array, float]:
        # SciPy's optimiser and not the core's, so that a search ends where scikit-learn's would.
        with serial_blas() if runs_in_core(self.kernel) else nullcontext():
            end = minimize(objective, start, method="L-BFGS-B", jac=True, bounds=bounds)
        if not end.success and not (end.status == 2 and self.ends_in_rounding):
            warn(
                f"The search for hyperparameters stopped after {end.nit} iterations without "
                f"converging ({end.message}). Scale the data, or add a WhiteKernel term.",
                ConvergenceWarning,
            )
        return end.x, end.fun
