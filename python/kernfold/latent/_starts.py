"""Latents from which a fit can begin."""

from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils import check_array, check_random_state

from kernfold._native import core, matmul
from kernfold._subspace import leading_eigenvectors, principal_subspace
from kernfold._validation import Array
from kernfold.latent._mixture import LocalMixture

METHODS = ("pca", "isomap", "tsne")
_NEIGHBOURS, _LANDMARKS = 8, 100


def check_init(init: Any, n_rows: int, n_components: int) -> str | Array:
    """Return `init` as the name of a method, or as an array of the right shape."""
    if isinstance(init, str):
        if init not in ("auto", *METHODS, "random"):
            raise ValueError(
                f'init must be "auto", "pca", "isomap", "tsne", "random" or an array; got {init!r}.'
            )
        return init
    init = check_array(init, dtype=np.float64, input_name="init")
    if init.shape != (n_rows, n_components):
        raise ValueError(
            f"init must have the embedding's shape, {(n_rows, n_components)}; got {init.shape}."
        )
    return init


def with_width(layout: Array, q: int) -> Array:
    """The first q columns, with zeros for any that are missing."""
    wide = np.zeros((len(layout), q))
    wide[:, : layout.shape[1]] = layout[:, :q]
    return wide


def squared_distances(Y: Array) -> Array:
    return core.squared_distances(Y)


class Starts:
    """Ways to lay out the centred rows of Y, which may have NaNs, in `n_components` dimensions.

    Only "pca" and "random" are linear in the rows; the others hold all pairs.
    """

    def __init__(self, Y: Array, n_components: int, random_state: Any) -> None:
        self._given, self._q = Y, n_components
        self._random_state = random_state

    def __call__(self, init: str | Array) -> list[Array]:
        """The layouts that `init` names, each centred and of unit spread."""
        if not isinstance(init, str):
            return [self._finish(init / (np.abs(init).max() or 1.0))]
        return [
            self._finish(getattr(self, name)) for name in (METHODS if init == "auto" else [init])
        ]

    @cached_property
    def filled(self) -> Array:
        """Y with its gaps filled by a few rounds of shrunken PCA, and then from its nearest rows.

        PCA alone leaves a row with many gaps off a curved sheet, and nearest to the wrong fold.
        """
        gaps = np.isnan(self._given)
        if not gaps.any():
            return self._given
        Y = np.where(gaps, 0.0, self._given)
        for _ in range(15):
            values, axes = principal_subspace(Y, min(*Y.shape, max(20, self._q)))
            shrinkage = values**2 / (values**2 + 2 * gaps.mean() * np.mean(values**2))
            Y[gaps] = matmul(matmul(Y, axes) * shrinkage, axes.T)[gaps]
        if len(values) == 0:
            return Y
        mixture = LocalMixture.around(matmul(Y, axes[:, :5]), Y, np.ones(len(Y)))
        for _ in range(2):
            mixture = mixture.regrouped().refilled(self._given)
        return mixture.rows

    @cached_property
    def pca(self) -> Array:
        return matmul(
            self.filled, principal_subspace(self.filled, min(self._q, *self._given.shape))[1]
        )

    @property
    def random(self) -> Array:
        return check_random_state(self._random_state).standard_normal((len(self._given), self._q))

    @property
    def tsne(self) -> Array:
        start = self._finish(self.pca)
        perplexity = np.clip((len(start) - 1) / 3, 1, 30)
        return core.tsne(self._distances, 1e-4 * start, perplexity, 300)

    @property
    def isomap(self) -> Array:
        """Classical scaling of path lengths to landmarks (de Silva and Tenenbaum 2003)."""
        distances = self._distances
        n = len(distances)
        landmarks = np.linspace(0, n - 1, min(n, max(_LANDMARKS, 2 * self._q))).astype(int)
        paths = core.path_lengths(distances, min(_NEIGHBOURS + 1, n), landmarks)
        if (apart := np.isinf(paths)).any():
            paths[apart] = np.sqrt(distances[landmarks][apart]) + paths[~apart].max()
        products = -0.5 * paths**2
        products -= products.mean(axis=0)
        products -= products[:, landmarks].mean(axis=1, keepdims=True)
        values, vectors = leading_eigenvectors(products[:, landmarks], min(self._q, len(landmarks)))
        kept = values > 1e-9 * values[0]
        return matmul(products.T, vectors[:, kept] / np.sqrt(values[kept]))

    @cached_property
    def _distances(self) -> Array:
        return squared_distances(self.filled)

    def _finish(self, layout: Array) -> Array:
        """A column that starts at zero would stay there, so a missing or flat one gets noise."""
        X = with_width(layout - layout.mean(axis=0), self._q)
        spread = X.std(axis=0)
        flat = spread <= 1e-9 * spread.max()
        X[:, ~flat] /= spread[~flat]
        X[:, flat] = 0.01 * np.random.default_rng(0).standard_normal((len(X), flat.sum()))
        return X
