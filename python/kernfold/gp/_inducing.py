"""What every model with inducing points shares."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.gaussian_process.kernels import Kernel

from kernfold._memory import require_memory
from kernfold._native import core, matmul
from kernfold._validation import Array
from kernfold.gp._covariance import translate
from kernfold.gp._hyperparameters import copy_kernel, theta_of
from kernfold.gp._posterior import Posterior
from kernfold.gp._summands import has_noise, summands

DRAWS = 16
NO_WEIGHTS = np.empty((0, 0))
NO_NOISE = np.empty(0)


def require_sparse_memory(n_inducing: int, n_columns: int) -> None:
    require_memory(
        n_inducing * (n_inducing + n_columns) * (12 + 4 * core.max_threads()),
        f"A model with {n_inducing:,} inducing points",
        "Use fewer of them.",
    )


class InducingKernel:
    """A kernel, translated once for the core's sums over rows. It can be sent to a worker."""

    def __init__(self, kernel: Kernel, draws: int = DRAWS, needs_noise: bool = True) -> None:
        self._arguments = copy_kernel(kernel), draws, needs_noise
        self._core = translate(kernel), summands(kernel), draws
        if needs_noise and not has_noise(kernel):
            raise ValueError(
                f"Inducing points need a noise term: add WhiteKernel() to the kernel {kernel}."
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def basis(self, inducing: Array, theta: Array) -> Any:
        """The core's `InducingBasis`, which takes sums over rows."""
        return core.InducingBasis(*self._core, inducing, theta)

    def bound(self, Y: Array, shape: tuple[int, ...], extra_noise: Array = NO_NOISE) -> Any:
        """The collapsed bound as a core `Likelihood`, for inducing points of this shape."""
        require_sparse_memory(shape[0], Y.shape[1])
        return core.CollapsedBound(Y, *self._core, *shape, extra_noise)


def choose_inducing(
    kernel: Kernel, X: Array, count: int, rng: Any, given: Array | None = None, enough: float = 0.0
) -> Array:
    """The `given` points and rows of X, up to `count` in all, that together explain X's covariance.

    It stops early if they leave a variance of less than `enough` to each row, on average.
    """
    X = np.ascontiguousarray(X if given is None else np.r_[given, X])
    require_memory(len(X) * min(count, len(X)), f"Choosing {count:,} inducing points", "Use fewer.")
    uniforms = rng.random(min(count, len(X)))
    return X[
        core.choose_inducing(
            translate(kernel), X, 0 if given is None else len(given), uniforms, enough
        )
    ]


@dataclass(eq=False)
class InducingPosterior(Posterior):
    """The process at inducing `inputs` (m, q). Its whitened values there, L^-1 u, have the mean
    `outputs` (m, d) and, in each column, the covariance `uncertainty` (m, m).
    """

    uncertainty: Array = field(default_factory=lambda: NO_WEIGHTS)

    @classmethod
    def of(cls, kernel: Kernel, inducing: Array, bound: Any) -> Self:
        """The best posterior for a core bound that was last evaluated at this kernel and points."""
        mean, covariance, _ = bound.posterior()
        return cls(kernel, inducing, mean, uncertainty=covariance)

    @cached_property
    def basis(self) -> Any:
        kernel = InducingKernel(self.kernel, needs_noise=False)
        return kernel.basis(self.inputs, theta_of(self.kernel))

    @cached_property
    def weights(self) -> Array:
        """The predicted mean is k(x, inputs) times these."""
        return matmul(self.basis.inverse_factor.T, self.outputs)

    @cached_property
    def native(self) -> Any:
        return self.basis.posterior(self.outputs, self.uncertainty)
