"""Find the training frames that a new sequence could be replaying."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from kernfold._memory import require_memory
from kernfold._native import core, matmul
from kernfold._progress import map_blocks
from kernfold._validation import Array, Cached
from kernfold.latent._rows import Indices

PATHS, _NEIGHBOURS, _ROUNDS = 8, 16, 3
_SLIP = 0.06  # The chance of staying on a frame, and that of skipping one.


@dataclass(eq=False)
class Matcher(Cached):
    """A hidden Markov model whose states are the frames of training sequences.

    A path moves on along a sequence, and may cross to any frame whose `states` (n, q) are near.
    Frames look like their `rows` (n, d), plus an offset that a whole new sequence shares.
    """

    states: Array
    rows: Array
    lengths: Indices
    variances: Array  # Of each column.
    pace: int  # The frames over which the data change.

    def match(self, Y: Array) -> tuple[Indices, Array]:
        """Paths (n_paths, n_frames) from the posterior, and the variance of each column's errors.

        The paths are always drawn with the same seed.
        """
        require_memory(
            len(Y) * (2.0 * len(self.rows) + 12 * Y.shape[1]),
            f"A sequence of {len(Y):,} frames",
            "Split it in parts.",
        )
        seen, moves = ~np.isnan(Y), self._moves
        counts, offset = np.maximum(seen.sum(axis=0), 1), np.zeros(Y.shape[1])
        errors = self._pooled(np.nansum(Y**2, axis=0) / counts, seen)
        for _ in range(_ROUNDS):
            shifted = np.where(seen, Y - offset, 0)
            squares, nearest = self._compare(shifted, seen / errors)
            misses = seen * (shifted - self.rows[nearest])
            fresh = self._pooled(np.square(misses).sum(axis=0) / counts, seen)
            # A frame's columns err together, so the frame counts as about one measurement.
            scale, errors = 1 / (fresh / errors).sum(), fresh
            paths = core.sample_chain(
                moves.indptr, moves.indices, moves.data, squares, scale, PATHS, 0
            )
            misses = Y - sum(self.rows[path] for path in paths) / PATHS
            offset = 0.7 * np.nansum(misses, axis=0) / counts
        return paths, errors

    def _compare(self, Y: Array, weights: Array) -> tuple[Any, ...]:
        """Weighted squared distances to `rows`, less a constant for each frame, and the nearest."""

        def block(some: slice) -> tuple[Any, ...]:
            squares = matmul(np.hstack([weights[some], -2 * weights[some] * Y[some]]), self._terms)
            return squares, squares.argmin(axis=1)

        return map_blocks(block, len(Y), len(self.rows))

    @cached_property
    def _terms(self) -> Array:
        return np.hstack([self.rows**2, self.rows]).T.copy()

    def _pooled(self, squares: Array, seen: Any) -> Array:
        """Errors in proportion to the columns' variances, except where a column is far off."""
        typical = np.median((squares / self.variances)[seen.any(axis=0)])
        return np.maximum(max(typical, 1e-3) * self.variances, squares / 4)

    @cached_property
    def _moves(self) -> sparse.csc_matrix:
        """No move passes a sequence's end, so paths keep to the frames that have a future."""
        n, k = len(self.states), min(_NEIGHBOURS, len(self.states))
        distances, near = KDTree(self.states).query(self.states, np.arange(1, k + 1))
        ahead = np.repeat(np.cumsum(self.lengths), self.lengths) - np.arange(n) - 1
        strides = np.square(np.diff(self.states, axis=0, prepend=0)).sum(axis=1)
        strides[np.cumsum(self.lengths) - self.lengths] = 0
        care = min(self.pace / 5, 1)  # In a short cycle, a slip of one frame is a large one.
        slip = _SLIP * care**2
        widths = 0.5 * care * (strides + 0.2 * strides.mean()) + 1e-300
        chances = (widths[:, np.newaxis] / (widths[:, np.newaxis] + distances**2)) ** 4
        chances /= chances.sum(axis=1, keepdims=True)
        crossings = sparse.csr_matrix((chances.ravel(), near.ravel(), k * np.arange(n + 1)), (n, n))
        steps = [
            sparse.diags(chance * (ahead >= max(by, 1))[: n - by], by, shape=(n, n))
            for by, chance in enumerate((slip, 1 - 2 * slip, slip)[:n])
        ]
        return sparse.csc_matrix(sum(steps) @ crossings)
