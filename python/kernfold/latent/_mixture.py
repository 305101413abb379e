"""The density of a latent model: a mixture with a component around each training row.

Decoding the likeliest latent of a row gives one answer where its observed entries allow several,
and takes the columns' errors as independent. This mixture keeps the alternatives and the
correlations: each component is shaped by the rows that are nearest to its own.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from kernfold._memory import require_memory
from kernfold._native import core, matmul
from kernfold._validation import Array, Cached
from kernfold.latent._rows import Indices

MOST_NEIGHBOURS = 64
_OWN_SHARE, _DEGREES_OF_FREEDOM = 0.5, 7
_WIDEST_FULL = 128  # With more columns, the part that all components share is diagonal.
_MOST_TO_SCORE = 512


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

    def regrouped(self) -> Self:
        """With each row's neighbours chosen again, by the distance that the shared matrix gives.

        A few latents tear and fold the data, but their neighbourhoods show which differences
        between rows are ordinary. By that measure, a row finds its like on both sides of a tear.
        """
        return self.but(neighbours=self._native.nearest(self.neighbours.shape[1]))

    def refilled(self, given: Array) -> Self:
        """With the entries of its own rows that are NaN in `given` filled from the other rows."""
        mixture, gapped = self, np.flatnonzero(np.isnan(given).any(axis=1))
        for _ in range(2 if gapped.size else 0):
            filled, Y = given.copy(), given[gapped]
            filled[gapped] = np.where(np.isnan(Y), mixture.fill(Y, gapped, False)[0], Y)
            mixture = mixture.but(rows=filled)
        return mixture

    def but(self, **changes: Any) -> Self:
        twin = replace(self, **changes)
        if not changes.keys() & {"rows", "neighbours"}:
            vars(twin).update(_memo=self._memo, _limits=self._limits)
        return twin

    def log_density(self, Y: Array, left_out: Indices | None = None) -> Array:
        """Over the entries that are not NaN. Far components are skipped, so it errs a bit low."""
        most = _MOST_TO_SCORE if left_out is None else 2 * self._most_to_fill  # Enough for tuning.
        return self._condition(Y, left_out, most)[0]

    def fill(self, Y: Array, left_out: Indices, with_std: bool = True) -> tuple[Array, Array]:
        """Conditional means and standard deviations, for each row without the one `left_out`.

        Unless they are asked for, the deviations have no columns.
        """
        low, high = self._limits
        Y = np.clip(Y, 2 * low - high, 2 * high - low)  # Local fits say nothing of far values.
        _, mean, variance = self._condition(Y, left_out, self._most_to_fill, 1 + with_std)
        if (empty := np.isnan(Y).all(axis=1)).any():
            mean[empty] = self.rows.mean(axis=0)
            variance[empty] = self.rows.var(axis=0)[: variance.shape[1]]
        return mean, np.sqrt(variance)

    @cached_property
    def sampler(self) -> Any:
        return core.local_sampler(
            self.counts,
            self.rows,
            self.neighbours[:, : self._k],
            self._sizes,
            self._shared_root,
            self.spread,
            _OWN_SHARE,
            _DEGREES_OF_FREEDOM,
        )

    @property
    def _k(self) -> int:
        return min(self.n_neighbours, self.neighbours.shape[1] - 1)

    @property
    def _most_to_fill(self) -> int:
        """With more columns, components cost more and fewer of them carry any weight."""
        return 8 * min(max(128 // self.rows.shape[1], 2), 16)

    def _combine(self, components: Any, loads: Array) -> Array:
        """For each of the components, the sum of its neighbours times one row of `loads`."""
        members = self.neighbours[components, : self._k]
        if members.size * self.rows.shape[1] < 20_000:  # Less work than making a sparse matrix.
            return np.einsum("ik,ikj->ij", loads, self.rows[members])
        parts = loads.ravel(), members.ravel(), np.arange(0, loads.size + 1, self._k)
        return sparse.csr_array(parts, (len(loads), len(self.rows))) @ self.rows

    @cached_property
    def _memo(self) -> dict[Any, Any]:
        """What the mixtures of the same rows share, as tuning tries dozens of them."""
        return {}

    @cached_property
    def _limits(self) -> tuple[Array, Array]:
        return self.rows.min(axis=0), self.rows.max(axis=0)

    @cached_property
    def _shared(self) -> Array:
        key = self._k, None if self.unpooled is None else self.unpooled.tobytes()
        if key not in self._memo:
            self._memo[key] = self._pool()
        pooled, floor = self._memo[key]
        floor = floor[:, np.newaxis] if pooled.shape[1] == 1 else np.diag(floor)
        return self.spread * (self.ridge * floor + self.pooling * pooled)

    @cached_property
    def _shared_root(self) -> Array:
        shared = self._shared
        if shared.shape[1] == 1:
            return np.sqrt(shared)
        return np.ascontiguousarray(core.Cholesky(np.asfortranarray(shared)).lower().T)

    def _pool(self) -> tuple[Array, Array]:
        """P, or its diagonal as a column, and the scales that `ridge` multiplies."""
        (n, d), (low, high) = self.rows.shape, self._limits
        counted = np.ones(n)
        counted[[] if self.unpooled is None else self.unpooled] = 0
        pooled = np.flatnonzero(counted)
        loads = counted[self.neighbours[pooled, : self._k]]
        means = self._combine(pooled, loads / np.maximum(loads.sum(axis=1, keepdims=True), 1))
        residuals = (self.rows[pooled] - means) / np.sqrt(len(pooled))
        squares = np.square(residuals)
        # A column that is nearly always the same would make any other value look remote, and
        # regressions on it wild. Its fourth moment is a safer scale than its variance.
        tails = np.sqrt(np.einsum("ij,ij->j", squares, squares) * len(pooled) / 3)
        floor = tails + 1e-3 * (high - low) ** 2 + 1e-30
        if d > _WIDEST_FULL:
            return squares.sum(axis=0)[:, np.newaxis], floor
        return matmul(residuals.T, residuals), floor

    @cached_property
    def _sizes(self) -> Array:
        n, k = len(self.rows), self._k
        if self.locality == 0:
            return np.ones(n)
        if k not in self._memo:
            residuals = self.rows - self._combine(np.arange(n), np.full((n, k), 1 / k))
            squares = np.square(residuals).sum(axis=1)[self.neighbours[:, :k]].mean(axis=1)
            self._memo[k] = squares / (squares.mean() + 1e-300)
        return np.sqrt(1 - self.locality + self.locality * self._memo[k])

    @cached_property
    def _native(self) -> Any:
        (n, d), neighbours = self.rows.shape, self.neighbours[:, : self._k + 1]
        require_memory(
            n * (4.0 * d + (self._k + 16) ** 2), f"A density on {n:,} rows", "Use inducing points."
        )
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
        self, Y: Array, left_out: Indices | None, most: int, moments: int = 0
    ) -> tuple[Array, Array, Array]:
        """Log densities, means and variances, with zeros for a row that is all NaN."""
        left_out = np.full(len(Y), -1) if left_out is None else left_out
        return self._native.condition(np.ascontiguousarray(Y), left_out, most, moments)
