"""Ways to parameterise latents: freely, or as a smooth function of their rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.gaussian_process.kernels import RBF, Matern, WhiteKernel

from kernfold._native import core, matmul
from kernfold._subspace import principal_subspace
from kernfold._validation import Array
from kernfold.gp._posterior import Posterior
from kernfold.latent._descent import Box, smoother
from kernfold.latent._starts import squared_distances

_SPARSE, _FEWEST_FOR_SMOOTH = 0.3, 250
_HIDDEN, _NETWORK_INPUTS = 48, 64


class Free:
    """Each latent coordinate is a parameter."""

    def __init__(self, Y: Array, n_components: int) -> None:
        self._shape = len(Y), n_components
        self.map = core.FreeLatents(*self._shape)

    def box(self, latents: Array) -> Box:
        """Parameters that give about these latents."""
        return Box.free(latents)

    def preconditioner(self) -> Any:
        return smoother(*self._shape)

    def encoder(self, parameters: Array) -> Any:
        """The function from complete rows to latents, if there is one."""
        return None


@dataclass(eq=False)
class KernelEncoder:
    regression: Posterior

    def __call__(self, Y: Array) -> Array:
        return self.regression.predict(Y)[0]


class KernelConstraint(Free):
    """Kernel ridge regression from the rows, with a length scale of their median distance.

    A rough kernel with a small ridge can reach any latents at all. The layout then tears as a free
    one does, and new rows fall into the tears. So the kernel is smooth, unless the rows are few, or
    so sparse that even their nearest are far; a smooth one then places new rows worse.
    """

    def __init__(self, Y: Array, n_components: int) -> None:
        distances = squared_distances(Y[:: 1 + len(Y) // 500])
        width = np.sqrt(np.median(distances[distances > 0])) if distances.any() else 1.0
        nearest = np.sqrt(np.median(np.where(distances > 0, distances, np.inf).min(axis=1)))
        if len(Y) >= _FEWEST_FOR_SMOOTH and nearest < _SPARSE * width:
            signal, ridge = RBF(width, "fixed"), 0.3
        else:
            signal, ridge = Matern(width, "fixed", nu=1.5), 1e-3
        self._kernel = signal + WhiteKernel(ridge, "fixed")
        self._Y, self._shape = Y, (len(Y), n_components)
        factor = Posterior(self._kernel, Y, np.zeros(self._shape)).factor
        self.map = core.KernelRidgeLatents(factor, ridge, n_components)

    def encoder(self, parameters: Array) -> KernelEncoder:
        return KernelEncoder(Posterior(self._kernel, self._Y, parameters.reshape(self._shape)))


@dataclass(eq=False)
class NetworkEncoder:
    axes: Array
    weights: Array
    n_hidden: int
    n_components: int

    def __call__(self, Y: Array) -> Array:
        network = core.NetworkLatents(matmul(Y, self.axes), self.n_hidden, self.n_components)
        return network.latents(self.weights)


class NetworkConstraint(Free):
    """One hidden layer on the rows' leading principal components, partly whitened."""

    def __init__(self, Y: Array, n_components: int) -> None:
        values, axes = principal_subspace(Y, min(_NETWORK_INPUTS, *Y.shape))
        self._axes, self._q = axes * np.sqrt(len(Y) / values / values.sum()), n_components
        self.map = core.NetworkLatents(matmul(Y, self._axes), _HIDDEN, n_components)

    def box(self, latents: Array) -> Box:
        first = np.random.default_rng(0).standard_normal((self._axes.shape[1] + 1) * _HIDDEN)
        weights = np.r_[first, np.zeros((_HIDDEN + 1) * self._q)]
        return Box.free(self.map.imitate(latents, weights, 300), 0.1)

    def preconditioner(self) -> None:
        return None

    def encoder(self, parameters: Array) -> NetworkEncoder:
        return NetworkEncoder(self._axes, parameters, _HIDDEN, self._q)


def parameterise(back_constraint: Any, Y: Array, n_components: int) -> Free:
    """`Y` has no NaNs."""
    kinds = {None: Free, "kernel": KernelConstraint, "mlp": NetworkConstraint}
    if back_constraint not in tuple(kinds):
        raise ValueError(
            f'back_constraint must be None, "kernel" or "mlp"; got {back_constraint!r}.'
        )
    return kinds[back_constraint](Y, n_components)
