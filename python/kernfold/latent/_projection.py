"""Linear projections as the engine's map, and ones to start from."""

from collections.abc import Sequence

import numpy as np

from kernfold._native import core, matmul
from kernfold._subspace import leading_eigenvectors, principal_subspace
from kernfold._validation import Array
from kernfold.latent._descent import Box
from kernfold.latent._labelled import class_means
from kernfold.latent._rows import Indices

_MOST_SECOND_ORDER = 50  # The principal axes among which classes' covariances are compared.


class FlatRowsError(ValueError):
    """The rows span fewer directions than the projection is to have."""


class ProjectionSpace:
    """The latents Y W, for centred rows Y (n, d) and the prior W[j] ~ N(0, 1 / precisions[j]).

    The optimiser's weights act on principal scores that are whitened as far as the prior allows,
    so that correlated columns do not slow it down.
    """

    def __init__(self, Y: Array, precisions: Array, n_components: int) -> None:
        self.n_components, widths = n_components, precisions**-0.5
        values, axes = principal_subspace(Y * widths, min(Y.shape))
        if len(values) < n_components:
            raise FlatRowsError(
                f"n_components={n_components} is too many: the rows of X (n_samples={len(Y)}) "
                f"differ in only {len(values)} independent direction(s)."
            )
        axes *= widths[:, np.newaxis]
        self._scores, self._squares = matmul(Y, axes), values**2
        self._scales = np.sqrt(len(Y) / (self._squares + 1))
        self._axes = axes * self._scales
        self.size = len(values) * n_components
        self.map = core.LinearLatents(self._scores * self._scales, n_components)

    @property
    def dual(self) -> Array:
        """The A for which A' X is W in the prior's units, but for a rotation."""
        return self._scores / self._squares

    def weights(self, parameters: Array) -> Array:
        """W, (d, q)."""
        return matmul(self._axes, parameters.reshape(-1, self.n_components))

    def box(self, latents: Array) -> Box:
        """The parameters whose latents are nearest to these."""
        return Box.free(matmul(self.dual.T, latents) / self._scales[:, np.newaxis], 0.3)

    def principal(self) -> Array:
        return _unit(self._scores[:, : self.n_components])

    def completed(self, latents: Array) -> Array:
        """The first of these latents, and principal components if they are too few."""
        q = self.n_components
        return _unit(np.c_[latents[:, :q], self._scores[:, : max(0, q - latents.shape[1])]])

    def discriminant(self, groupings: Sequence[Indices], ridge: float) -> Array:
        """Latents in which the groups' means differ most: regularised discriminant analysis.

        On slices of a numeric target, that is sliced inverse regression (Li 1991).
        """
        white = self._whitened(ridge)
        means = np.vstack(
            [class_means(white, g) * np.sqrt(np.bincount(g))[:, np.newaxis] for g in groupings]
        )
        values, vectors = leading_eigenvectors(
            matmul(means, means.T), min(self.n_components, len(means))
        )
        found = matmul(white, matmul(means.T, vectors[:, values > 1e-9 * values[0]]))
        return self.completed(found)

    def second_order(self, groupings: Sequence[Indices], ridge: float) -> Array:
        """Latents in which the groups' second moments differ most (after Cook and Weisberg 1991).

        That finds rings and symmetric bowls, whose means are all alike.
        """
        white = self._whitened(ridge)[:, : max(self.n_components, _MOST_SECOND_ORDER)]
        overall = matmul(white.T, white) / len(white)
        contrast = np.zeros_like(overall)
        for groups in groupings:
            for group in range(groups.max() + 1):
                rows = white[groups == group]
                excess = matmul(rows.T, rows) / len(rows) - overall
                contrast += len(rows) * matmul(excess, excess)
        return _unit(matmul(white, leading_eigenvectors(contrast, self.n_components)[1]))

    def _whitened(self, ridge: float) -> Array:
        """`ridge` is added to the covariance, in the prior's units."""
        return self._scores / np.sqrt(self._squares / len(self._scores) + ridge)


def shrinkage(residuals: Array) -> float:
    """What Ledoit and Wolf (2004) would add to the diagonal of these rows' covariance."""
    n, d = residuals.shape
    gram = matmul(residuals.T, residuals) if n > d else matmul(residuals, residuals.T)
    mean, square = gram.trace() / (n * d), np.square(gram / n).sum()
    noise = (np.square(np.square(residuals).sum(axis=1)).mean() - square) / n
    return float(mean * np.clip(noise / max(square - d * mean**2, 1e-300), 0, 1) + 1e-6)


def _unit(latents: Array) -> Array:
    return latents / latents.std(axis=0)
