"""Run the chains of a warped mixture, and keep what the fitted model needs of them."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree
from sklearn.metrics import adjusted_rand_score

from kernfold._native import core
from kernfold._progress import Report
from kernfold._validation import Array
from kernfold.latent._coassignment import Coassignment
from kernfold.latent._patches import UNSEEN, Patches
from kernfold.latent._rows import Indices
from kernfold.latent._warp import Draw, Warp

EXACT_ROWS = 400  # The most that starts are raced on, and that get an exact model by default.
_MOST_DRAWS, _MOST_STATES = 200, 20  # Of all the chains: labels, and whole states.
_STRIDE = 10  # The most steps between reports.


@dataclass(eq=False)
class Run:
    labels: Indices  # (chains, draws, rows)
    states: list[Draw]
    acceptance: Array
    step_sizes: Array

    @classmethod
    def of(cls, warp: Warp, starts: list[Draw], steps: int, report: Report) -> "Run":
        """The first half of the steps are burn-in.

        On many rows a chain keeps the number of clusters that it starts with. It would split each
        at the slightest departure from a Gaussian, long before the warp could take that up.
        """
        keep_count = len(warp.rows) > EXACT_ROWS
        chains, burn_in = [warp.chain(start, keep_count) for start in starts], steps // 2
        n_draws = min(steps - burn_in, max(1, _MOST_DRAWS // len(chains)))
        kept = np.linspace(steps, burn_in, n_draws, endpoint=False).astype(int)
        whole = kept[:: -(-n_draws * len(chains) // _MOST_STATES)]
        done, labels, states = 0, [], []
        for stop in np.unique(np.r_[np.arange(burn_in % _STRIDE, steps, _STRIDE), whole]).tolist():
            seen = core.advance_chains(chains, stop - done, stop <= burn_in)
            wanted = np.isin(np.arange(done, stop) + 1, kept)
            labels.append(seen.reshape(len(chains), stop - done, len(warp.rows))[:, wanted])
            report(done := stop, np.mean([chain.last_energy for chain in chains]))
            if stop in whole:
                states += [Draw.of(chain) for chain in chains]
        acceptance, step_sizes = np.array([(c.acceptance, c.step) for c in chains]).T
        return cls(np.concatenate(labels, axis=1), states, acceptance, step_sizes)

    def agreement(self, keep_count: bool) -> float:
        """The mean adjusted Rand index between two chains' labels; 1 for a single chain."""
        own = [Coassignment(draws).labels(keep_count) for draws in self.labels]
        return float(np.mean([adjusted_rand_score(*pair) for pair in combinations(own, 2)] or 1))

    def typical(self, labels: Indices) -> Draw:
        """The last of the states whose labels are most like these."""
        return max(self.states[::-1], key=lambda draw: adjusted_rand_score(labels, draw.labels))


def labelled_patches(warp: Warp, states: list[Draw], labels: Indices, count: int) -> Patches:
    """About `count` patches from all the states. Each has the label of the row nearest to it."""
    sets = [warp.patches(draw, count // len(states), len(states)) for draw in states]
    for patches, draw in zip(sets, states, strict=True):
        nearest = KDTree(draw.latents).query(patches.latents)[1]
        patches.labels = np.where(patches.labels == UNSEEN, UNSEEN, labels[nearest])
    return Patches.pool(sets)
