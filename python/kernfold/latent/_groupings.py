"""Rough groupings of the rows, from which the chains of a warped mixture begin.

No one method suits curves, touching arms and blobs alike, so several each offer every number of
groups.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from kernfold._native import matmul
from kernfold._progress import map_blocks
from kernfold._subspace import leading_eigenvectors
from kernfold._validation import Array
from kernfold.latent._chance_gaps import chance_gaps
from kernfold.latent._rows import Indices
from kernfold.latent._starts import squared_distances

_LINKS, _REACH = 10, 7  # A row's neighbours in the graph, and the one that sets its scale.
_BRIDGE = 7.0  # The links added across a chance gap: half of what a thin curve has elsewhere.
_NECKLESS = 4.0  # Off the score of a group that is nearly as wide at its border as in its middle.


def renumber(labels: Indices) -> Indices:
    """The same grouping, numbered from 0 in order of first appearance."""
    _, first, which = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[which]


def k_means(points: Array, k: int) -> Indices:
    """Exactly k groups, by Lloyd's iterations from Ward's tree, which needs no random start."""
    distances = squareform(squared_distances(points), checks=False)  # SciPy's hear no Ctrl-C.
    return _cut(linkage(np.sqrt(distances), "ward"), points, k)


class Graph:
    """The neighbour graph of the rows of Y, which may be a sample.

    A sample has chance necks that look like real ones. So links are averaged with those of the
    `others`, samples like it, in which each row stands for the nearest row of Y.
    """

    def __init__(self, Y: Array, others: Sequence[Array] = ()) -> None:
        self._Y, self._distances = Y, squared_distances(Y)
        self._nearest, links = _neighbours(self._distances)
        self._links, self._mutual = links.toarray(), np.zeros(links.shape, dtype=bool)
        np.put_along_axis(self._mutual, self._nearest[:, 1:], True, axis=1)
        self._mutual &= self._mutual.T.copy()
        for rows in others:
            links, own = _neighbours(squared_distances(rows))[1], _likest(rows, Y)
            np.add.at(self._links, (own[links.row], own[links.col]), links.data)
        self._links *= _LINKS * len(Y) / self._links.sum()
        bridge = _BRIDGE * (1 - 2 * self.allowance)  # In many dimensions a strip can be a blob's.
        for left, right in chance_gaps(Y, self._distances) if bridge > 0 and not others else ():
            self._links[np.ix_(left[:3], right[:3])] += bridge / 9
            self._links[np.ix_(right[:3], left[:3])] += bridge / 9
        self._widths: dict[bytes, float] = {}

    def groupings(self, picture: Array, counts: Sequence[int]) -> Iterator[Indices]:
        """Three spectral clusterings (Ng et al. 2002) into each of `counts` groups.

        `picture` is a neighbour embedding of the rows, which widens the gaps between groups.
        """
        for affinities in (
            _affinities(self._local_distances()),
            self._mutual + 1e-3 * np.sqrt(_affinities(self._distances)),
            _affinities(squared_distances(picture)),
        ):
            np.fill_diagonal(affinities, 0)
            vectors = _slowest_modes(affinities + 1e-9, max(counts))
            for k in counts:
                points = vectors[:, :k]
                yield k_means(points / np.linalg.norm(points, axis=1, keepdims=True), k)

    def separation(self, labels: Indices) -> float:
        """How much better the groups hold together than they hold to each other.

        A group scores the root of the number of links across its middle, less the root of the
        number that leave it. Roots give counts about equal variances. Cutting a uniform curve or a
        blob lowers the sum, and cutting at a gap or a neck raises it.
        """
        members = np.eye(labels.max() + 1)[labels]
        between = self._between(labels)
        across = np.array([self._width(np.flatnonzero(column)) for column in members.T])
        leaving = between.sum(axis=1) - self.allowance * across
        scores = np.sqrt(across) - np.sqrt(np.maximum(leaving, 0))
        # A thin curve has few links, so a cut across it would cost too little without this.
        neckless = np.clip((between.max(axis=1) / (across + 1e-9) - 0.55) / 0.3, 0, 1) * (
            across > 0
        )
        return float(np.sum(scores - _NECKLESS * (1 - 2 * self.allowance) * neckless))

    def mergers(self, labels: Indices) -> Iterator[Indices]:
        """The groupings in which one group joins the one that it has most links to."""
        between = self._between(labels)
        for group in np.flatnonzero(between.any(axis=1)):
            yield renumber(np.where(labels == group, between[group].argmax(), labels))

    def on_borders(self, labels: Indices) -> Indices:
        """The rows that have another group among their five nearest."""
        return np.flatnonzero((labels[self._nearest[:, :6]] != labels[:, np.newaxis]).any(axis=1))

    @cached_property
    def allowance(self) -> float:
        """The share of a group's width that may leave it for free.

        Beyond two dimensions a row's neighbours lie so far off that links cross even a real gap.
        The rows' local dimension is estimated as by Levina and Bickel (2005).
        """
        squares = np.take_along_axis(self._distances, self._nearest[:, 1:], axis=1) + 1e-18
        growth = np.log(squares[:, -1:] / squares).sum() / max(1, squares[:, 1:].size) / 2
        return float(np.clip(1 / (growth + 1e-9) - 2, 0, 1)) / 2

    def _between(self, labels: Indices) -> Array:
        """The links between each two groups."""
        members = np.eye(labels.max() + 1)[labels]
        between = matmul(members.T, matmul(self._links, members))
        np.fill_diagonal(between, 0)
        return between

    def _width(self, rows: Indices) -> float:
        """The mean number of links that cuts near the middle of the group's long axis sever."""
        if len(rows) < 4:
            return 0.0
        if (key := rows.tobytes()) not in self._widths:
            links = self._links[np.ix_(rows, rows)]
            order = np.argsort(_slowest_modes(links + 1e-4, 2)[:, 1])
            links = links[np.ix_(order, order)]
            severed = np.cumsum(np.triu(links).sum(axis=1) - np.tril(links).sum(axis=1))
            middle = severed[3 * len(rows) // 10 : 7 * len(rows) // 10]
            self._widths[key] = max(0.0, middle.mean())  # Rounding can take a sum of 0 below it.
        return self._widths[key]

    def _local_distances(self) -> Array:
        """Squared distances in the metric of each row's neighbourhood: short along a curve."""
        Y, d = self._Y, self._Y.shape[1]
        if d > 3:  # A few neighbours then say too little about the shape.
            return self._distances
        near = Y[self._nearest[:, : _REACH + 2]]
        near -= near.mean(axis=1, keepdims=True)
        shapes = near.mT @ near / near.shape[1]
        shapes += (0.1 * np.einsum("nii->n", shapes) / d + 1e-12).reshape(-1, 1, 1) * np.eye(d)
        metrics = np.linalg.inv(shapes)

        def block(rows: slice) -> Array:
            steps = Y - Y[rows, np.newaxis]
            return np.einsum("nki,nki->nk", steps @ metrics[rows], steps)

        lengths = map_blocks(block, len(Y), len(Y))
        return (lengths + lengths.T) / 2


def _neighbours(distances: Array) -> tuple[Indices, sparse.coo_array]:
    """Each row followed by its nearest rows, and the symmetric matrix of links to those."""
    n = len(distances)
    np.fill_diagonal(distances, 0)
    count = min(n, _LINKS + 1)

    def nearest_to(some: slice) -> Indices:
        near = np.sort(np.argpartition(distances[some], count - 1)[:, :count])
        order = np.argsort(np.take_along_axis(distances[some], near, axis=1), kind="stable")
        return np.take_along_axis(near, order, axis=1)

    nearest = map_blocks(nearest_to, n, n)
    ends = np.repeat(np.arange(n), count - 1), nearest[:, 1:].ravel()
    links = sparse.coo_array((np.full(len(ends[0]), 0.5), ends), (n, n))
    links = (links + links.T).tocoo()
    # Long links count for less, or the graph could not tell a sparse neck from a dense one.
    squares = distances[links.row, links.col] + 1e-18
    links.data *= np.minimum(1, np.median(squares) / squares)
    return nearest, links


def _likest(points: Array, centres: Array) -> Indices:
    return (matmul(points, centres.T) - np.square(centres).sum(axis=1) / 2).argmax(axis=1)


def _slowest_modes(affinities: Array, count: int) -> Array:
    """The leading eigenvectors of the random walk on a connected graph, the constant one first."""
    scales = affinities.sum(axis=1) ** -0.5
    vectors = leading_eigenvectors(affinities * np.outer(scales, scales), count)[1]
    return vectors * scales[:, np.newaxis]


def _cut(tree: Array, points: Array, k: int) -> Indices:
    tree[:, 2] = np.arange(len(tree))  # Tied heights would leave fewer than k groups.
    labels = fcluster(tree, k, "maxclust") - 1
    k = labels.max() + 1  # Older SciPy never leaves every point on its own.
    for _ in range(10):
        members = np.eye(k)[labels]
        centres = matmul(members.T, points) / members.sum(axis=0)[:, np.newaxis]
        nearest = _likest(points, centres)
        if np.array_equal(nearest, labels) or len(np.unique(nearest)) < k:
            break
        labels = nearest
    return renumber(labels)


def _affinities(distances: Array) -> Array:
    """From squared distances, each row with a scale of its own (Zelnik-Manor and Perona 2004)."""
    n, rank = len(distances), min(_REACH, len(distances) - 1)
    squares = map_blocks(lambda rows: np.partition(distances[rows], rank)[:, rank], n, n)
    reach = np.sqrt(squares) + 1e-6

    def block(rows: slice) -> Array:
        return np.exp(-np.minimum(2 * distances[rows] / np.outer(reach[rows], reach), 100))

    return map_blocks(block, n, n)
