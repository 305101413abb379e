"""Ways to parameterise latents: freely, or as a smooth function of their rows."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

from kernfold._native import core, matmul
from kernfold._subspace import principal_subspace
from kernfold._validation import Array, Cached
from kernfold.gp._posterior import Posterior
from kernfold.latent._descent import Box, smoother
from kernfold.latent._starts import squared_distances

_RIDGE = 0.3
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
class Encoder(Cached):
    """A smooth map from rows to latents, held near the latents of the training `rows` if given."""

    rows: Array | None = field(default=None, kw_only=True)

    def __call__(self, Y: Array) -> Array:
        guesses = self._guess(Y)
        return guesses if self.rows is None else self._tether.hold(Y, guesses)

    def _guess(self, Y: Any) -> Array:
        raise NotImplementedError

    @cached_property
    def _tether(self) -> Any:
        return core.Tether(self.rows, self._guess(self.rows))


@dataclass(eq=False)
class KernelEncoder(Encoder):
    regression: Posterior

    def _guess(self, Y: Array) -> Array:
        return self.regression.predict(Y)[0]


class KernelConstraint(Free):
    """Kernel ridge regression from the rows, with a length scale of their median distance.

    The kernel is smooth and the ridge large, or it could reach any latents and constrain nothing.
    """

    def __init__(self, Y: Array, n_components: int) -> None:
        distances = squared_distances(Y[:: 1 + len(Y) // 500])
        width = np.sqrt(np.median(distances[distances > 0])) if distances.any() else 1.0
        self._kernel = RBF(width, "fixed") + WhiteKernel(_RIDGE, "fixed")
        self._Y, self._shape = Y, (len(Y), n_components)
        factor = Posterior(self._kernel, Y, np.zeros(self._shape)).factor
        self.map = core.KernelRidgeLatents(factor, _RIDGE, n_components)

    def encoder(self, parameters: Array) -> KernelEncoder:
        regression = Posterior(self._kernel, self._Y, parameters.reshape(self._shape))
        return KernelEncoder(regression, rows=self._Y)


@dataclass(eq=False)
class NetworkEncoder(Encoder):
    axes: Array
    weights: Array
    n_hidden: int
    n_components: int

    def _guess(self, Y: Array) -> Array:
        network = core.NetworkLatents(matmul(Y, self.axes), self.n_hidden, self.n_components)
        return network.latents(self.weights)


class NetworkConstraint(Free):
    """One hidden layer on the rows' leading principal components, partly whitened."""

    def __init__(self, Y: Array, n_components: int) -> None:
        values, axes = principal_subspace(Y, min(_NETWORK_INPUTS, *Y.shape))
        self._Y, self._q = Y, n_components
        self._axes = axes * np.sqrt(len(Y) / values / values.sum())
        self.map = core.NetworkLatents(matmul(Y, self._axes), _HIDDEN, n_components)

    def box(self, latents: Array) -> Box:
        first = np.random.default_rng(0).standard_normal((self._axes.shape[1] + 1) * _HIDDEN)
        weights = np.r_[first, np.zeros((_HIDDEN + 1) * self._q)]
        return Box.free(self.map.imitate(latents, weights, 300), 0.1)

    def preconditioner(self) -> None:
        return None

    def encoder(self, parameters: Array) -> NetworkEncoder:
        return NetworkEncoder(self._axes, parameters, _HIDDEN, self._q, rows=self._Y)


def parameterise(back_constraint: Any, Y: Array, n_components: int) -> Free:
    """`Y` has no NaNs."""
    kinds = {None: Free, "kernel": KernelConstraint, "mlp": NetworkConstraint}
    if back_constraint not in tuple(kinds):
        raise ValueError(
            f'back_constraint must be None, "kernel" or "mlp"; got {back_constraint!r}.'
        )
    return kinds[back_constraint](Y, n_components)
