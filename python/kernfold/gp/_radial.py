"""Covariance functions of distance that only the core defines, as scikit-learn kernels."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.gaussian_process.kernels import RBF

from kernfold._native import core


class Radial(RBF):
    """A subclass needs no body. One named `Name` is the core's `name_term(n_length_scales)`.

    It has the parameters of `RBF`, and works in scikit-learn's own estimators too.
    """

    def term(self) -> Any:
        return getattr(core, f"{type(self).__name__.lower()}_term")(np.size(self.length_scale))

    def __call__(
        self, X: ArrayLike, Y: ArrayLike | None = None, eval_gradient: bool = False
    ) -> Any:
        if eval_gradient and Y is not None:
            raise ValueError("Gradient can only be evaluated when Y is None.")
        A, B = (np.atleast_2d(rows) / self.length_scale for rows in (X, X if Y is None else Y))
        r2 = cdist(A, B, "sqeuclidean")
        K, by_r2 = (part.reshape(r2.shape) for part in core.radial_profile(self.term(), r2.ravel()))
        if not eval_gradient:
            return K
        if self.hyperparameter_length_scale.fixed:
            return K, np.empty((*K.shape, 0))
        squares = (A[:, np.newaxis] - A) ** 2 if self.anisotropic else r2[..., np.newaxis]
        return K, -2 * by_r2[..., np.newaxis] * squares
