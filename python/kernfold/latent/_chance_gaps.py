"""Tell the gaps that chance leaves along a curve from those between clusters."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from kernfold._validation import Array
from kernfold.latent._rows import Indices

_LONGEST, _FLANK = 40, 11  # The links that are examined, and the rows on each side of one.
_THIN, _SURPRISE, _SPARSEST = 0.3, 6.0, 1.8
_MOST_ROWS = 1000  # More are raced only for hundreds of given clusters, of a few rows each.


def chance_gaps(Y: Array, distances: Array) -> Iterator[tuple[Indices, Indices]]:
    """The rows on each side of each such gap, nearest first, given the squared `distances`.

    It is a long link of the spanning tree, whose two sides lie end to end in one thin strip, and
    are no valley between two peaks. The widest of n random spacings is about log n times their
    mean, and it is not much wider.
    """
    if not _FLANK < len(Y) <= _MOST_ROWS:
        return
    usual = 2 * np.sqrt(np.median(np.partition(distances, _FLANK)[:, _FLANK])) / _FLANK
    tree = minimum_spanning_tree(sparse.csr_array(np.triu(distances + 1e-18, 1))).tocoo()
    for link in np.argsort(-tree.data, kind="stable")[:_LONGEST]:
        kept = np.arange(tree.nnz) != link
        rest = sparse.csr_array((tree.data[kept], (tree.row[kept], tree.col[kept])), tree.shape)
        sides = []
        for end in tree.row[link], tree.col[link]:
            rows = breadth_first_order(rest, end, directed=False, return_predecessors=False)
            sides.append(rows[np.argsort(distances[end, rows], kind="stable")[:_FLANK]])
        if min(map(len, sides)) < 4:
            continue
        strip = Y[np.concatenate(sides)]
        places, sizes, _ = np.linalg.svd(strip - strip.mean(axis=0), full_matrices=False)
        left, right = sorted(np.split(sizes[0] * places[:, 0], [len(sides[0])]), key=np.mean)
        spacing = (np.ptp(left) + np.ptp(right)) / (len(strip) - 2)
        gap, widest = right.min() - left.max(), np.log(len(Y)) * spacing
        closed = np.r_[left, right - gap]  # A wide gap would make any two clumps look like a strip.
        thin = sizes[1:2].sum() < _THIN * np.linalg.norm(closed - closed.mean())
        if thin and spacing < _SPARSEST * usual and 0 < gap < widest + _SURPRISE * spacing:
            yield sides[0], sides[1]
