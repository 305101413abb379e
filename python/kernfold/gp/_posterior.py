"""A Gaussian process given data: what regression and every latent model predict with."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.gaussian_process.kernels import Kernel

from kernfold._memory import require_memory
from kernfold._native import core, matmul
from kernfold._validation import Array, Cached
from kernfold.gp._covariance import runs_in_core, translate

_NUMBERS_PER_BLOCK = 2**20


@dataclass(eq=False)
class Posterior(Cached):
    """The process with covariance `kernel`, given `outputs` (n, d) at `inputs` (n, q).

    Arrays are float64 in C order. The factorisation is made on first use, and raises
    `numpy.linalg.LinAlgError` if there is none. Variances include the kernel's white noise, but
    not `extra_noise`, which has one entry for each row or none.
    """

    kernel: Kernel
    inputs: Any
    outputs: Array
    extra_noise: Array = field(default_factory=lambda: np.empty(0))

    @cached_property
    def factor(self) -> Any:
        return core.factor_covariance(translate(self.kernel), self.inputs, self.extra_noise)

    @cached_property
    def weights(self) -> Array:
        """K^-1 outputs."""
        return self.factor.solve(np.asfortranarray(self.outputs))

    @cached_property
    def native(self) -> Any:
        return core.Posterior(translate(self.kernel), self.inputs, self.factor, self.weights)

    def predict(self, X: Any, with_variance: bool = False) -> tuple[Array, Array]:
        """Means (m, d), and variances (m,) that are empty unless asked for."""
        return self.native.predict(np.ascontiguousarray(X, dtype=np.float64), with_variance)

    def joint(self, X: Any) -> tuple[Array, Array]:
        """Means (m, d), and the covariance (m, m) of each of their columns."""
        require_memory(
            len(X) * ((1 + self.outputs.shape[1]) * len(X) + len(self.inputs)),
            f"The covariance of {len(X):,} rows",
            "Ask for standard deviations, or for fewer rows at a time.",
        )
        if len(X) == 1:
            mean, variance = self.predict(X, True)
            return mean, variance[:, np.newaxis]
        return self._joint(X)

    def _joint(self, X: Any) -> tuple[Array, Array]:
        return self.native.joint(np.ascontiguousarray(X, dtype=np.float64))

    def draw(self, X: Any, count: int, rng: np.random.RandomState) -> Array:
        """Joint samples (m, d, count)."""
        size = len(X) * self.outputs.shape[1] * count
        require_memory(3 * (size + len(X) ** 2), "Drawing", "Ask for fewer rows or samples.")
        mean, covariance = self.joint(X)
        # Without noise the covariance is singular, and has the rounding errors of the prior's.
        prior, variances = self.kernel.diag(X).max() or 1.0, covariance.diagonal().copy()
        for jitter in 10.0 ** np.arange(-14, 0):
            np.fill_diagonal(covariance, variances + jitter * prior)
            with suppress(np.linalg.LinAlgError):
                factor = core.Cholesky(np.asfortranarray(covariance))
                steps = matmul(rng.standard_normal((size // len(X), len(X))), factor.lower().T)
                return mean[..., np.newaxis] + steps.T.reshape(*mean.shape, count)
        raise np.linalg.LinAlgError(f"{self.kernel} is not a valid covariance of these rows.")

    def leave_one_out(self) -> tuple[Array, Array]:
        """Each output's residual (n, d) and variance (n,), when predicted from the other rows."""
        variance = 1 / self.factor.inverse_diagonal()
        return self.weights * variance[:, np.newaxis], variance

    def log_likelihood(self) -> float:
        n, d = self.outputs.shape
        misfit = (self.weights * self.outputs).sum()
        return -0.5 * float(misfit + d * (self.factor.log_determinant() + n * np.log(2 * np.pi)))


class ForeignPosterior(Posterior):
    """The same for a kernel that the core does not know, which computes its own matrices."""

    @cached_property
    def factor(self) -> Any:
        return core.Cholesky(noisy(self.kernel(self.inputs), self.extra_noise))

    def predict(self, X: Any, with_variance: bool = False) -> tuple[Array, Array]:
        means, variances = [], [np.empty(0)]
        step = max(64, _NUMBERS_PER_BLOCK // len(self.inputs))
        for first in range(0, len(X), step):
            block = X[first : first + step]
            k = self._cross(block)
            means.append(matmul(k.T, self.weights))
            if with_variance:
                explained = np.square(self.factor.whiten(k)).sum(axis=0)
                variances.append(np.maximum(self.kernel.diag(block) - explained, 0))
        return np.concatenate(means), np.concatenate(variances)

    def _joint(self, X: Any) -> tuple[Array, Array]:
        k = self._cross(X)
        whitened = self.factor.whiten(k)
        return matmul(k.T, self.weights), self.kernel(X) - whitened.T @ whitened

    def _cross(self, X: Any) -> Array:
        return np.asfortranarray(self.kernel(X, self.inputs).T, dtype=np.float64)


def noisy(K: Any, extra_noise: Array) -> Array:
    """A copy of the symmetric K, in the core's order, with `extra_noise` on its diagonal."""
    K = np.array(K, dtype=np.float64, order="C").T
    K[np.diag_indices(len(extra_noise))] += extra_noise
    return K


def signal(kernel: Kernel, X: Any) -> Array:
    """The covariance of X's rows without the white noise."""
    if runs_in_core(kernel):
        return core.signal_covariance(translate(kernel), np.ascontiguousarray(X, dtype=np.float64))
    return kernel(X, X)  # Given two arguments, a kernel leaves out its white noise.


def condition(kernel: Kernel, inputs: Any, outputs: Array, extra_noise: Array) -> Posterior:
    """The posterior under any kernel."""
    if runs_in_core(kernel):
        inputs = np.ascontiguousarray(inputs, dtype=np.float64)
        return Posterior(kernel, inputs, outputs, extra_noise)
    return ForeignPosterior(kernel, inputs, outputs, extra_noise)
