"""What the models that learn a weight for each column share."""

from typing import Any

import numpy as np
from sklearn.gaussian_process.kernels import Kernel, WhiteKernel
from sklearn.utils import check_scalar

from kernfold._memory import require_memory
from kernfold._native import core
from kernfold._validation import Array
from kernfold.gp._covariance import translate
from kernfold.latent._base import LatentModel
from kernfold.latent._decoder import Decoder
from kernfold.latent._kernels import check_kernel
from kernfold.latent._units import Units, on_grid

_STRETCHES = 10


def held_out_errors(decoder: Decoder) -> Array:
    """Each row's residual when the whole stretch of rows around it is left out.

    Neighbouring frames are so alike that the fitted noise is far too small for a new take.
    """
    errors = decoder.posterior.outputs.copy()
    for held in np.array_split(np.arange(len(errors)), min(_STRETCHES, len(errors))):
        errors[held] -= decoder.without(held).decode(decoder.latents[held], False)[0]
    return errors


class WeightedModel(LatentModel):
    """A model of standardised columns, each times the weight that makes it likeliest."""

    kernel: Kernel | None
    tol: float

    def _check_kernel(self, signal: Kernel) -> Kernel:
        """The weights set the amplitude, so the default has none of its own."""
        kernel = signal if self.kernel is None else self.kernel
        return check_kernel(kernel, self.n_components, WhiteKernel(0.05, (1e-3, 10.0)))

    def _standardise(self, X: Array, matrices: int) -> Array:
        """The rows that the descent sees, if `matrices` of rows by rows fit in memory."""
        check_scalar(self.tol, "tol", (int, float), min_val=0)
        n, d = X.shape
        require_memory(
            n * (matrices * n + 12.0 * d + 150 * self.n_components),
            f"{type(self).__name__} on {n:,} rows",
            "Fit fewer rows: 30 frames a second are enough for motion.",
        )
        self._units = Units.of(X, per_column=True)
        return on_grid(self._units.to_model(X))

    @staticmethod
    def _likelihood(rows: Array, kernel: Kernel) -> Any:
        """The weights have a unit half-normal prior, which keeps a smooth column's finite."""
        return core.scaled_likelihood(rows, translate(kernel), 1.0)

    def _absorb_weights(self, likelihood: Any) -> None:
        """Make the weights of the last evaluation part of the model's units."""
        mean, scale = self._units.mean, self._units.scale.copy()
        scale[scale > 0] /= core.column_weights(likelihood)
        self._units, self.mean_ = Units(mean, scale), mean
        self.feature_scales_ = np.divide(1, scale, out=np.zeros(len(scale)), where=scale > 0)
