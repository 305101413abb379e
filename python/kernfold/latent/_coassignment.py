"""Summaries of sampled labels, whose numbering means nothing from one draw to the next."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from kernfold._memory import require_memory
from kernfold._native import matmul
from kernfold._validation import Array, Cached
from kernfold.latent._groupings import renumber
from kernfold.latent._rows import Indices

_BLOCK = 2000  # Rows in one sparse product, which does not hear Ctrl-C.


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
        n = self.draws.shape[1]
        parts = (self._members[first : first + _BLOCK] for first in range(0, n, _BLOCK))
        shared: Any = sum(part.T @ part for part in parts)
        overlaps = shared.power(2).sum(axis=1) / len(self.draws)
        gains = np.add.reduceat(overlaps - self._members.sum(axis=0) ** 2 / 2, self._firsts)
        labels = renumber(self.draws[gains.argmax()])
        while not keep_count and labels.max() > 0:
            members = np.eye(labels.max() + 1)[labels]
            between = np.triu((members / members.sum(axis=0)).T @ self.affinities(labels), 1)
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
        members = np.eye(labels.max() + 1)[labels]
        members /= members.sum(axis=0) * len(self.draws)
        return self._members @ (self._members.T @ members)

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
