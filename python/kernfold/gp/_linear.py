"""The one covariance function that scikit-learn lacks."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process.kernels import Hyperparameter, Kernel

from kernfold._native import core
from kernfold._validation import Array


class Linear(Kernel):
    """Linear covariance with a weight for each dimension: k(x, z) = sum_q w_q x_q z_q.

    It combines with scikit-learn's kernels and also works in scikit-learn's own estimators.

    Parameters
    ----------
    weights : float or array-like of shape (n_features,), default=1.0
        The prior variance of the slope along each dimension, or one for all.
    weights_bounds : pair of floats or "fixed", default=(1e-5, 1e5)
        The range within which the weights are learned.

    Examples
    --------
    >>> from kernfold.gp import Linear
    >>> Linear([1.0, 10.0])([[1.0, 2.0]])
    array([[41.]])
    """

    def __init__(self, weights: ArrayLike = 1.0, weights_bounds: Any = (1e-5, 1e5)) -> None:
        self.weights = weights
        self.weights_bounds = weights_bounds

    @property
    def hyperparameter_weights(self) -> Hyperparameter:
        return Hyperparameter("weights", "numeric", self.weights_bounds, np.size(self.weights))

    def __call__(
        self, X: ArrayLike, Y: ArrayLike | None = None, eval_gradient: bool = False
    ) -> Array | tuple[Array, Array]:
        """Return k(X, Y) and, if asked, its derivatives by the logarithms of the weights."""
        X, weights = self._checked(X)
        K = core.weighted_products(X, X if Y is None else self._checked(Y)[0], weights)
        if not eval_gradient:
            return K
        if Y is not None:
            raise ValueError("Gradient can only be evaluated when Y is None.")
        if self.hyperparameter_weights.fixed:
            return K, np.empty((*K.shape, 0))
        if np.size(self.weights) == 1:
            return K, K[..., np.newaxis].copy()
        return K, (X * weights)[:, np.newaxis] * X

    def diag(self, X: ArrayLike) -> Array:
        """Return the diagonal of k(X, X)."""
        return core.weighted_squares(*self._checked(X))

    def is_stationary(self) -> bool:
        """Return False: the covariance depends on where the points are."""
        return False

    def __repr__(self) -> str:
        weights = ", ".join(f"{weight:.3g}" for weight in np.ravel(self.weights))
        return f"Linear(weights={weights if np.size(self.weights) == 1 else f'[{weights}]'})"

    def _checked(self, X: ArrayLike) -> tuple[Array, Array]:
        X = np.array(X, np.float64, copy=None, order="C", ndmin=2)
        weights = np.asarray(self.weights, np.float64).ravel()
        if X.ndim > 2:
            raise ValueError(f"Linear takes a table of rows; got the shape {X.shape}.")
        if weights.size not in (1, X.shape[1]):
            raise ValueError(
                f"Linear has {weights.size} weights, but its inputs have {X.shape[1]} dimensions."
            )
        return X, weights
