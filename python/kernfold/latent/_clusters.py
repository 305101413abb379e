"""The prior of a warped mixture's latents."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kernfold._native import core
from kernfold._validation import Array
from kernfold.latent._rows import Indices


@dataclass(frozen=True)
class ClusterPrior:
    """A mixture of Gaussians in q dimensions, with a Dirichlet process prior unless `finite`.

    A cluster's precision R is Wishart(I / scatter, degrees), and its mean N(0, (strength R)^-1).
    """

    q: int
    strength: float
    degrees: float
    scatter: float
    concentration: float
    finite: bool

    def native(self, labels: Indices) -> Any:
        shape = self.strength, self.degrees, self.scatter
        return core.MixturePrior(labels, self.q, *shape, self.concentration, self.finite)

    def shares(self, labels: Indices) -> dict[int, float]:
        """The chance that a new row joins each cluster, or -1, a new one."""
        names, sizes = np.unique(labels, return_counts=True)
        if self.finite:
            pulls = sizes + self.concentration
        else:
            names, pulls = np.r_[names, -1], np.r_[sizes, self.concentration]
        return dict(zip(names.tolist(), pulls / pulls.sum(), strict=True))

    def predictive(self, X: Array) -> tuple[Array, Array, float]:
        """The Student t of a cluster with the latents X: its centre, U, and degrees of freedom.

        Its scale matrix is U' U.
        """
        strength, degrees = self.strength + len(X), self.degrees + len(X) - self.q + 1
        scale = self._scatter(X) * (strength + 1) / (strength * degrees)
        root: Any = np.linalg.cholesky(scale).T
        return X.sum(axis=0) / strength, root, degrees

    def _scatter(self, X: Array) -> Array:
        centre = X.sum(axis=0) / (self.strength + len(X))
        steps = X - centre
        own = self.scatter * np.eye(self.q) + self.strength * np.outer(centre, centre)
        return own + steps.T @ steps
