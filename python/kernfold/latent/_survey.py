"""A few hundred rows that stand for many, with every small group that lies apart among them."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import NearestNeighbors

from kernfold._progress import map_blocks
from kernfold._validation import Array
from kernfold.latent._rows import Indices
from kernfold.latent._starts import Starts

FEWEST_SAMPLED = 5  # A cluster with fewer rows of a survey is one of chance.
_MOST_SEARCHED, _LINKS, _SAMPLED_LINKS, _OTHER_SAMPLES = 30_000, 7, 3, 11
_SMALLEST_ISLAND, _ROWS_PER_ISLAND, _ROOM = 8, 20, 4.0
_ALONG_A_CURVE = _ROOM ** (1 / 1.5)  # The widening of data with one and a half dimensions.


def survey(rows: Array, size: int, rng: np.random.Generator) -> tuple[Indices, list[Array]]:
    """`size` of the rows in their order: random ones, and enough of each island to show it.

    Also the rows of other such samples, with gaps filled, if they can check this one. That takes
    as many rows again, and few columns: in more, a row is too unlike the nearest sampled one.
    """
    order = rng.permutation(len(rows))[: max(size, _MOST_SEARCHED)]
    if len(order) <= size:
        return np.sort(order), []
    Y, sure = Starts(rows[order], 1, 0).filled, np.zeros(len(order), dtype=bool)
    found = islands(Y, size)[: size // (2 * FEWEST_SAMPLED)]
    for members in found:
        sure[members[: min(_ROWS_PER_ISLAND, size // (2 * len(found)))]] = True
    shown, rest = np.flatnonzero(sure), np.flatnonzero(~sure)
    count = _OTHER_SAMPLES if len(Y) >= 2 * size and Y.shape[1] <= 3 else 0
    others = [Y[np.r_[shown, rng.permutation(rest)][:size]] for _ in range(count)]
    return np.sort(order[np.r_[shown, rest][:size]]), others


def islands(Y: Array, size: int) -> list[Indices]:
    """The groups that lie apart and have few rows among the first `size`, largest first.

    Rows are linked if each is among the other's nearest, or if they are closer than the first
    rows usually are to each other: a narrower gap would not show among those. Chance also
    breaks such a graph, so an island must have a margin around it that is too wide for chance.
    """
    n = len(Y)
    near_lengths, near = _nearest(Y, Y, _LINKS + 1)
    far_lengths, far = _nearest(Y[:size], Y, _SAMPLED_LINKS)
    lengths, ends = np.c_[near_lengths, far_lengths], np.c_[near, far]
    radii = near_lengths[:, -1]
    mutual = lengths <= np.minimum(radii[:, np.newaxis], radii[ends])
    linked = mutual | (lengths <= np.median(far_lengths[:, -1]))
    graph = sparse.coo_array((np.ones(linked.sum()), (linked.nonzero()[0], ends[linked])), (n, n))
    groups = connected_components(graph.tocsr(), directed=False)[1]
    sizes = np.bincount(groups)
    few = np.bincount(groups[:size], minlength=len(sizes)) < np.minimum(sizes, _ROWS_PER_ISLAND)
    solid, found = sizes >= _SMALLEST_ISLAND, []
    # The local dimension (Levina and Bickel 2005) says how a ball's radius grows with its room.
    widening = _ROOM ** np.log((radii[:, np.newaxis] + 1e-9) / (near_lengths[:, 1:] + 1e-9)).mean()
    curve = widening > _ALONG_A_CURVE
    for group in np.flatnonzero(solid & few):
        # Chance can break an island too, so a piece that is too near another takes that in.
        while (members := np.flatnonzero(groups == group)).size:
            others = np.flatnonzero(solid[groups] & (groups != group))
            if len(others) == 0:
                break
            gaps, shores = _nearest(Y[others], Y[members], 1)
            unit = widening * np.median(radii[members])
            # A few outliers may nearly touch. Along a curve, though, any long piece is mostly far.
            if gaps.min() > 0.85 * unit or (not curve and np.median(gaps) > 1.6 * unit):
                found.append(members)
                break
            near = groups[others[shores[gaps.argmin(), 0]]]
            if near < group or not few[near]:
                break
            groups[groups == near] = group
    return sorted(found, key=len, reverse=True)


def _nearest(known: Array, Y: Array, count: int) -> tuple[Array, Indices]:
    """In parts, between which Ctrl-C is heard."""
    search = NearestNeighbors(n_neighbors=count).fit(known)
    step = max(16, 2**29 // known.size)
    return map_blocks(lambda rows: search.kneighbors(Y[rows]), len(Y), Y.shape[1], step=step)
