"""The density of a latent model: a mixture with a component around each training latent.

Decoding the likeliest latent of a row gives one answer where its observed entries allow several,
and takes the columns' errors as independent. This mixture keeps the alternatives and the
correlations: each component is shaped by the rows whose latents are nearest to its own.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from kernfold._native import core, matmul
from kernfold._validation import Array, Cached
from kernfold.latent._rows import Indices

MOST_NEIGHBOURS = 64
_OWN_SHARE, _DEGREES_OF_FREEDOM = 0.5, 7.0
_WIDEST_FULL = 128  # With more columns, the part that all components share is diagonal.
_MOST_TO_FILL, _MOST_TO_SCORE = 32, 512


@dataclass(eq=False)
class LocalMixture(Cached):
    """A component's scale matrix is spread * (S + size^2 * (pooling * P + ridge * diag(P))).

    S is the covariance of its `n_neighbours` rows, and P that of all rows about their neighbours.
    As `locality` goes from 0 to 1, size goes from 1 to how scattered those rows are, relatively.
    """

    rows: Array  # (n, d), with no NaNs.
    counts: Array
    neighbours: Indices  # Each row's nearest, itself first.
    n_neighbours: int = 16
    pooling: float = 1.5
    ridge: float = 0.03
    spread: float = 0.7
    locality: float = 0.0
    unpooled: Indices | None = None  # Rows to leave out of P.

    @classmethod
    def around(cls, latents: Array, rows: Array, counts: Array) -> Self:
        k = min(MOST_NEIGHBOURS + 1, len(rows))
        return cls(rows, counts, KDTree(latents).query(latents, k)[1])

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def log_density(self, Y: Array, left_out: Indices | None = None) -> Array:
        """Over the entries that are not NaN. Far components are skipped, so it errs a bit low."""
        return self._condition(Y, left_out, _MOST_TO_SCORE)[0]

    def fill(self, Y: Array, left_out: Indices) -> tuple[Array, Array]:
        """Conditional means and standard deviations, for each row without the one `left_out`."""
        low, high = self.rows.min(axis=0), self.rows.max(axis=0)
        Y = np.clip(Y, 2 * low - high, 2 * high - low)  # Local fits say nothing of far values.
        _, mean, variance = self._condition(Y, left_out, _MOST_TO_FILL)
        if (empty := np.isnan(Y).all(axis=1)).any():
            mean[empty], variance[empty] = self.rows.mean(axis=0), self.rows.var(axis=0)
        return mean, np.sqrt(variance)

    def sample(self, n_samples: int, rng: np.random.RandomState) -> Array:
        (n, d), k = self.rows.shape, self._k
        components = rng.choice(n, n_samples, p=self.counts / self.counts.sum())
        tails = np.sqrt(_DEGREES_OF_FREEDOM / rng.chisquare(_DEGREES_OF_FREEDOM, (n_samples, 1)))
        loads = rng.standard_normal((n_samples, k)) * tails * np.sqrt(self.spread / k)
        loads += (1 - _OWN_SHARE) / k - loads.mean(axis=1, keepdims=True)
        noise = rng.standard_normal((n_samples, d)) * tails * self._sizes[components, np.newaxis]
        shared = self._shared
        if shared.shape[1] == 1:
            noise *= np.sqrt(shared.T)
        else:
            noise = matmul(noise, core.Cholesky(np.asfortranarray(shared)).lower().T)
        return _OWN_SHARE * self.rows[components] + self._combine(components, loads) + noise

    @property
    def _k(self) -> int:
        return min(self.n_neighbours, self.neighbours.shape[1] - 1)

    def _combine(self, components: Any, loads: Array) -> Array:
        """For each of the components, the sum of its neighbours times one row of `loads`."""
        members = self.neighbours[components, : self._k].ravel()
        starts = np.arange(0, loads.size + 1, self._k)
        return (
            sparse.csr_array((loads.ravel(), members, starts), (len(loads), len(self.rows)))
            @ self.rows
        )

    @cached_property
    def _shared(self) -> Array:
        n, d = self.rows.shape
        counted = np.ones(n)
        counted[[] if self.unpooled is None else self.unpooled] = 0
        pooled = np.flatnonzero(counted)
        loads = counted[self.neighbours[pooled, : self._k]]
        means = self._combine(pooled, loads / np.maximum(loads.sum(axis=1, keepdims=True), 1))
        residuals = (self.rows[pooled] - means) / np.sqrt(len(pooled))
        variances = np.einsum("ij,ij->j", residuals, residuals)
        # A column that is nearly always the same would make any other value look remote, and
        # regressions on it wild. Its fourth moment is a safer scale than its variance.
        tails = np.sqrt(np.square(np.square(residuals)).sum(axis=0) * len(pooled) / 3)
        diagonal = self.ridge * (tails + 1e-3 * np.ptp(self.rows, axis=0) ** 2 + 1e-30)
        if d > _WIDEST_FULL:
            return self.spread * (diagonal + self.pooling * variances)[:, np.newaxis]
        return self.spread * (np.diag(diagonal) + self.pooling * matmul(residuals.T, residuals))

    @cached_property
    def _sizes(self) -> Array:
        n, k = len(self.rows), self._k
        if self.locality == 0:
            return np.ones(n)
        residuals = self.rows - self._combine(np.arange(n), np.full((n, k), 1 / k))
        squares = np.square(residuals).sum(axis=1)[self.neighbours[:, :k]].mean(axis=1)
        return np.sqrt(1 - self.locality + self.locality * squares / (squares.mean() + 1e-300))

    @cached_property
    def _native(self) -> Any:
        neighbours = self.neighbours[:, : self._k + 1]
        return core.LocalMixture(
            self.rows,
            self.counts,
            neighbours,
            self._shared,
            self._sizes,
            self.spread,
            _OWN_SHARE,
            _DEGREES_OF_FREEDOM,
        )

    def _condition(
        self, Y: Array, left_out: Indices | None, most: int
    ) -> tuple[Array, Array, Array]:
        """Zeros for a row that is all NaN."""
        left_out = np.full(len(Y), -1) if left_out is None else left_out
        some = ~np.isnan(Y).all(axis=1)
        results = np.zeros(len(Y)), np.zeros(Y.shape), np.zeros(Y.shape)
        for result, part in zip(
            results, self._native.condition(Y[some], left_out[some], most), strict=True
        ):
            result[some] = part
        return results
