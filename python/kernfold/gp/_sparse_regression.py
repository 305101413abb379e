"""Regression with inducing points, by the collapsed bound (Titsias, 2009)."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from sklearn.gaussian_process.kernels import Kernel

from kernfold._blas import serial_blas
from kernfold._validation import Array, centre_and_spread
from kernfold.gp._evidence import Evidence
from kernfold.gp._hyperparameters import bounds_of, theta_of, with_theta
from kernfold.gp._inducing import InducingKernel, InducingPosterior, choose_inducing

Data = tuple[Array, Array, Array]  # X, Y, and each row's extra noise.
Tell = Callable[[float], None]  # Hears the loss at each step.

_EXACT_ROWS, _SAMPLE_ROWS = 1000, 4000
_SAMPLE_ITERATIONS, _FINAL_ITERATIONS = 150, 25


class SparseEvidence:
    """The bound on log p(Y | X, theta) with these inducing points; called as `Evidence` is."""

    def __init__(self, kernel: Kernel, data: Data, inducing: Array) -> None:
        self._kernel, self._inducing, self._X = kernel, inducing, data[0]
        self._bound = InducingKernel(kernel, needs_noise=False).bound(
            data[1], inducing.shape, data[2]
        )

    def __call__(self, theta: ArrayLike, with_gradient: bool) -> tuple[float, Array]:
        value, gradient = self._joint(np.append(self._inducing, theta), with_gradient)
        return value, gradient[self._inducing.size :]

    def posterior(self) -> tuple[InducingPosterior, np.float64]:
        value, _ = self(theta_of(self._kernel), False)
        if not np.isfinite(value):
            raise np.linalg.LinAlgError(
                f"The bound overflows under {self._kernel}. Raise alpha or the noise level."
            )
        return InducingPosterior.of(self._kernel, self._inducing, self._bound), np.float64(value)

    @serial_blas()
    def improve(self, iterations: int, tell: Tell) -> tuple[Kernel, Array]:
        """Move the inducing points and the hyperparameters together. Any stop is a valid bound."""
        Z, theta = self._inducing, theta_of(self._kernel)
        start, spread = np.append(Z, theta), centre_and_spread(self._X)[1]
        units = np.append(np.tile(spread, len(Z)), np.ones_like(theta))
        bounds = bounds_of(self._kernel) - theta[:, np.newaxis]

        def loss(step: Array) -> tuple[float, Array]:
            value, gradient = self._joint(start + units * step, True)
            tell(-value)
            return -value / len(self._X), -units * gradient / len(self._X)

        step = minimize(
            loss,
            np.zeros_like(start),
            method="L-BFGS-B",
            jac=True,
            bounds=[(None, None)] * Z.size + bounds.tolist(),
            options={"maxiter": iterations, "ftol": 1e-6},
        ).x
        inducing, theta = np.split(start + units * step, [Z.size])
        return with_theta(self._kernel, theta), inducing.reshape(Z.shape)

    def _joint(self, point: Array, with_gradient: bool) -> tuple[float, Array]:
        value, _, gradient = self._bound.evaluate(self._X, point, False, with_gradient)
        return (-np.inf, np.zeros_like(point)) if value is None else (np.float64(value), gradient)


def fit_inducing(
    kernel: Kernel,
    data: Data,
    count: int,
    rng: Any,
    search: Callable[[Any], Array] | None,
    tell: Tell,
    move_points: bool,
) -> tuple[InducingPosterior, np.float64]:
    """The posterior and its bound. `search` gives the best theta for fixed points.

    If the points may move, that search is of the exact likelihood of a few rows. From a poor start
    the bound would call everything noise, which needs no inducing points.
    """
    order = rng.permutation(len(data[0]))

    def some(size: int) -> Data:
        X, Y, extra_noise = (part[np.sort(order[:size])] for part in data)
        return X, Y, extra_noise

    sample = some(max(_SAMPLE_ROWS, 10 * count))
    if search is not None and move_points:
        few = some(np.clip(3 * count, _EXACT_ROWS, 3 * _EXACT_ROWS))
        kernel = with_theta(kernel, search(Evidence(kernel, *few)))
    inducing = choose_inducing(kernel, sample[0], count, rng)
    if search is not None and not move_points:
        kernel = with_theta(kernel, search(SparseEvidence(kernel, data, inducing)))
    if move_points:
        kernel, inducing = SparseEvidence(kernel, sample, inducing).improve(
            _SAMPLE_ITERATIONS, tell
        )
        if len(sample[0]) < len(data[0]):
            kernel, inducing = SparseEvidence(kernel, data, inducing).improve(
                _FINAL_ITERATIONS, tell
            )
    return SparseEvidence(kernel, data, inducing).posterior()


def leave_one_out(posterior: InducingPosterior, data: Data) -> tuple[Array, Array]:
    """Each row's residual and variance, with the same inducing points but without that row."""
    X, Y, extra_noise = data
    mean, variance = posterior.predict(X, True)
    certain = posterior.basis.posterior(posterior.outputs, np.zeros_like(posterior.uncertainty))
    remainder = certain.predict(X, True)[1]
    reducible = np.maximum(variance - remainder, 0)
    kept = np.maximum(1 - reducible / (posterior.basis.noise + extra_noise), 1e-12)
    return (Y - mean) / kept[:, np.newaxis], remainder + reducible / kept + extra_noise
