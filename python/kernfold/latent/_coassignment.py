"""Summaries of sampled labels, whose numbering means nothing from one draw to the next."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from kernfold._memory import require_memory
from kernfold._native import matmul
from kernfold._progress import map_blocks
from kernfold._validation import Array, Cached
from kernfold.latent._groupings import renumber
from kernfold.latent._rows import Indices

_PAIRS = 2**24  # The work of one sparse product, which does not hear Ctrl-C.


@dataclass(eq=False)
class Coassignment(Cached):
    """P[i, j], the share of `draws` (s, n) in which rows i and j are in one cluster.

    P is M M' / s, where M marks the members of every cluster of every draw. So only `matrix` needs
    n^2 numbers.
    """

    draws: Indices

    @cached_property
    def matrix(self) -> Array:
        s, n = self.draws.shape
        require_memory(
            n * (n + self._members.shape[1]),
            f"The co-assignment matrix of {n:,} rows",
            "Use predict_proba, which has one column for each cluster.",
        )
        members = self._members.toarray()
        together = matmul(members, members.T)
        together /= s
        return together

    def labels(self, keep_count: bool = False) -> Indices:
        """The draw nearest to P in squared error (Dahl 2006), with chance details smoothed away.

        Clusters that are more often together than not are joined, unless `keep_count`. Then each
        row goes to the cluster with whose rows it is most often found.
        """
        (s, n), clusters = self.draws.shape, self._members.T.tocsr()
        count = clusters.shape[0]
        overlaps = map_blocks(
            lambda some: (clusters[some] @ self._members).power(2).sum(axis=1) / s,
            count,
            n,
            step=1 + count * _PAIRS // (n * s * s),
        )
        gains = np.add.reduceat(overlaps - clusters.sum(axis=1) ** 2 / 2, self._firsts)
        labels = renumber(self.draws[gains.argmax()])
        while not keep_count and labels.max() > 0:
            between = np.triu(_averager(labels).T @ self.affinities(labels), 1)
            if between.max() < 0.5:
                break
            kept, joined = np.unravel_index(between.argmax(), between.shape)
            labels = renumber(np.where(labels == joined, kept, labels))
        moved = renumber(self.affinities(labels).argmax(axis=1))
        return labels if keep_count and moved.max() < labels.max() else moved

    def chances(self, labels: Indices) -> Array:
        """Probabilities in proportion to each row's `affinities`, its own label's the largest."""
        chances, rows = self.affinities(labels), np.arange(len(labels))
        chances[rows, labels] = chances.max(axis=1) * (1 + 1e-9)
        return chances / chances.sum(axis=1, keepdims=True)

    def affinities(self, labels: Indices) -> Array:
        """The mean of P between each row and the rows of each cluster."""
        overlaps = (self._members.T @ _averager(labels)).tocsr() / len(self.draws)
        return map_blocks(
            lambda rows: (self._members[rows] @ overlaps).toarray(), len(labels), overlaps.shape[1]
        )

    @cached_property
    def _firsts(self) -> Indices:
        """Each draw's first column of M."""
        counts = self.draws.max(axis=1).astype(np.intp) + 1
        return np.cumsum(counts) - counts

    @cached_property
    def _members(self) -> Any:
        s, n = self.draws.shape
        columns = (self.draws.T + self._firsts).ravel()
        return sparse.csr_array((np.ones(s * n), columns, np.arange(0, s * n + 1, s)))


def _averager(labels: Indices) -> Any:
    """The sparse (n, clusters) whose columns take the mean over each cluster's rows."""
    return sparse.csr_array((1 / np.bincount(labels)[labels], labels, np.arange(len(labels) + 1)))
