"""Latents for grouped rows, in which each group is already close to a Gaussian.

A chain cannot unroll a spiral or open a ring in any useful time, so its start must have done that.
"""

import numpy as np
from numpy.polynomial import chebyshev
from scipy import sparse
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree
from scipy.spatial.distance import cdist
from scipy.special import ndtr, ndtri

from kernfold._validation import Array
from kernfold.latent._rows import Indices
from kernfold.latent._starts import squared_distances, with_width

_NEIGHBOURS, _GAP = 8, 2.5
_CURVE_DIMENSIONS, _MOST_DEGREE, _GRID = 4, 14, 200
_THIN = 0.2  # A curve's rows lie this near it, relative to their spread along it.


class Unroller:
    """Lays out groups of the rows of Y in q dimensions, at the scale of Y."""

    def __init__(self, Y: Array, q: int) -> None:
        self._Y, self._q = Y, q
        self._distances = np.sqrt(squared_distances(Y)) + 1e-9  # SciPy reads 0 as no edge.
        self._known: dict[bytes, Array] = {}

    def __call__(self, labels: Indices) -> Array:
        """The groups lie end to end, as the prior wants a mean near 0 where a cluster is thin."""
        X, end = np.zeros((len(labels), self._q)), 0.0
        for group in range(labels.max() + 1):
            rows = np.flatnonzero(labels == group)
            if (key := rows.tobytes()) not in self._known:
                self._known[key] = self._lay_out(rows)
            X[rows] = self._known[key]
            # Within reach of a long group's tails, the next one's end would be given to it.
            margin = max(_GAP / 2, 1.3 * X[rows, 0].std())
            X[rows, 0] += end + margin - X[rows, 0].min()
            end = X[rows, 0].max() + margin
        return X - X.mean(axis=0)

    def _lay_out(self, rows: Indices) -> Array:
        """Along and across a curve through the rows if they keep close to one; otherwise flat."""
        layout = scores = _principal_scores(self._Y[rows], max(self._q, _CURVE_DIMENSIONS))
        if len(rows) > 2 * _NEIGHBOURS:
            along = _along_graph(self._distances[np.ix_(rows, rows)])
            along, across, turning = _principal_curve(scores[:, :_CURVE_DIMENSIONS], along)
            if np.median(np.linalg.norm(across, axis=1)) < _THIN * along.std():
                # A tight bend needs as much room as a wide one.
                layout = np.c_[_bell_shaped(along), across] * max(1.0, turning / np.ptp(along))
        return with_width(layout, self._q)


def _principal_scores(Y: Array, q: int) -> Array:
    U, values, _ = np.linalg.svd(Y - Y.mean(axis=0), full_matrices=False)
    return with_width(U * values, q)


def _along_graph(distances: Array) -> Array:
    """Each row's place along the longest path of the neighbour graph.

    The spanning tree of a ring is open at its weakest place, so the graph is opened there too: it
    loses the links whose ends are far apart in the tree.
    """
    tree = minimum_spanning_tree(sparse.csr_array(distances))
    in_tree = dijkstra(tree, directed=False)
    near = distances <= np.partition(distances, _NEIGHBOURS, axis=1)[:, [_NEIGHBOURS]]
    near &= in_tree < 0.5 * in_tree.max()
    graph = sparse.csr_array(distances * (near | (tree.toarray() > 0)))
    from_end = dijkstra(graph, directed=False, indices=in_tree.max(axis=1).argmax())
    from_start = dijkstra(graph, directed=False, indices=from_end.argmax())
    from_end = dijkstra(graph, directed=False, indices=from_start.argmax())
    return (from_start - from_end) / 2


def _principal_curve(Y: Array, along: Array) -> tuple[Array, Array, float]:
    """Fit a curve and slide each row to its nearest point, in turns (Hastie and Stuetzle 1989).

    Returns each row's arc length, its offsets from the curve, and the angle that the curve turns
    by. The first offset and the angle are as seen in the first two columns.
    """
    grid, weights = np.linspace(-1, 1, _GRID), np.ones(len(Y))
    for _ in range(3):
        t = 2 * (along - along.min()) / (np.ptp(along) + 1e-12) - 1
        curve = _smooth(t, Y, weights, grid)
        misses = cdist(Y, curve, "sqeuclidean")
        nearest = np.where(np.abs(t[:, np.newaxis] - grid) < 0.5, misses, np.inf).argmin(axis=1)
        tangents = np.gradient(curve, axis=0)
        speeds = np.linalg.norm(tangents, axis=1) + 1e-12
        offsets, forward = Y - curve[nearest], (tangents / speeds[:, np.newaxis])[nearest]
        ahead = (offsets * forward).sum(axis=1)
        along = np.cumsum(speeds)[nearest] + ahead
        offsets -= ahead[:, np.newaxis] * forward
        squares = np.square(offsets).sum(axis=1)
        weights = 1 / (1 + squares / (20 * np.median(squares) + 1e-6 * along.var() + 1e-30))
    sideways = forward[:, 0] * offsets[:, 1] - forward[:, 1] * offsets[:, 0]
    headings = np.unwrap(np.arctan2(tangents[:, 1], tangents[:, 0]))
    return along, np.c_[sideways, offsets[:, 2:]], float(np.ptp(headings))


def _smooth(t: Array, Y: Array, weights: Array, grid: Array) -> Array:
    """A polynomial fit of Y, on the grid. Its degree minimises a Bayesian criterion."""
    degrees = np.arange(min(_MOST_DEGREE, len(t) // 5) + 1)
    basis = chebyshev.chebvander(t, degrees[-1])
    weighted = basis.T * weights
    # Each leading block of this triangle serves the fit of a lower degree.
    whitener = np.linalg.inv(np.linalg.cholesky(weighted @ basis + 1e-4 * np.eye(len(degrees))))
    loads = whitener @ (weighted @ Y)
    fits = np.cumsum(whitener[:, :, np.newaxis] * loads[:, np.newaxis], axis=0)[1:]
    misfits = np.square(Y - basis @ fits).sum(axis=2) @ weights
    best = np.argmin(misfits * len(t) ** (2 * degrees[1:] / len(t)))
    return chebyshev.chebvander(grid, degrees[-1]) @ fits[best]


def _bell_shaped(x: Array) -> Array:
    """A smooth, increasing change of x that makes it nearly normal, with the same spread."""
    shares = ndtr((x[:, np.newaxis] - x) / (0.1 * x.std())).mean(axis=1)
    normal = ndtri(shares)
    blend = normal / normal.std() + (x - x.mean()) / x.std()
    fitted = np.polynomial.Polynomial.fit(x, blend, 3, full=True)[0](x)
    return fitted * x.std() / fitted.std()
