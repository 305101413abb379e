"""Choose where the chains of a warped mixture begin, by racing short chains from many starts."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernfold._progress import Report
from kernfold._validation import Array
from kernfold.latent._groupings import Graph, k_means, renumber
from kernfold.latent._layouts import Unroller
from kernfold.latent._rows import Indices
from kernfold.latent._starts import Starts, with_width
from kernfold.latent._warp import Draw, Warp

ROUNDS = 4  # The last admits no newcomer, so that none wins on one lucky reading.
_STEPS = 36  # In a round.
_MOST_GROUPS, _ENTRANTS, _SURVIVORS, _VARIANTS = 20, 8, 4, 3
_SEPARATION_WEIGHT = 10.0
# The credit offsets the cost of learning a group's stretch of the warp afresh. A small group has a
# short stretch, and with the whole credit a curve would be cut into many.
_CLUSTER_CREDIT, _CREDITED_ROWS = 22.0, 50
_SCORE_NOISE = 8.0


@dataclass(eq=False)
class _Runner:
    chain: Any
    score: float = 0.0
    evidence: float | None = None


class Race:
    """A chain stays near the account of the data that it starts from, so the start decides much.

    Starts are ranked by their estimated evidence and their `Graph.separation`. The evidence alone
    is nearly indifferent to a warp that bridges a narrow gap, or to a cut across a long curve.
    """

    def __init__(
        self, warp: Warp, others: list[Array], n_clusters: int | None, most_steps: int
    ) -> None:
        """If the warp's rows are a sample, `others` are more samples like it.

        The graph is then surer and counts for more, and starts keep their number of clusters, as
        the chains on all the rows will.
        """
        self._warp, self._n_clusters, self._steps = warp, n_clusters, min(_STEPS, most_steps)
        self._starts = Starts(warp.rows, warp.prior.q, warp.rng.integers(2**31))
        scale = np.sqrt(2 / warp.rows.shape[1])  # Latents of one size, however wide the rows.
        self._flat = with_width(scale * self._starts.pca, warp.prior.q)
        self._graph = Graph(self._starts.filled, others)
        self._sampled = bool(others)
        self._unroll = Unroller(scale * self._starts.filled, warp.prior.q)

    def run(self, init: str | Array, count: int, report: Report) -> list[Draw]:
        """`count` starts, the best first. A start that is far ahead is given more than once."""
        automatic = isinstance(init, str) and init == "auto"
        runners = self._entrants() if automatic else self._given(init)
        for done in range(1, ROUNDS + 1):
            runners = self._round(runners, self._steps)[:_SURVIVORS]
            if automatic and done < ROUNDS - 1:
                runners += self._variants(runners)
            report(done, -runners[0].score)
        weights = np.exp([(runner.score - runners[0].score) / _SCORE_NOISE for runner in runners])
        places = np.searchsorted(np.cumsum(weights / weights.sum()), np.arange(0.5, count) / count)
        return [Draw.of(runners[place].chain) for place in np.r_[0, places[1:]]]

    def _entrants(self) -> list[_Runner]:
        n, k = len(self._warp.rows), self._n_clusters
        picture = Starts(self._starts.filled, 2, 0).tsne
        counts = [k] if k else range(1, min(_MOST_GROUPS, max(2, n // 8)) + 1)
        ranked = self._ranked(self._graph.groupings(picture, counts))
        firsts = np.unique([labels.max() for labels in ranked], return_index=True)[1]
        fewest = [ranked[i] for i in firsts[:_ENTRANTS]]  # The best into 1, 2, ... groups.
        starts = [(self._unroll(z), z) for z in self._ranked(ranked[:_ENTRANTS] + fewest)]
        starts += [(self._flat, labels) for labels in (ranked if k else fewest[1:])]
        spread = 1.5 * (picture - picture.mean(axis=0)) / picture.std()
        plain = [
            (with_width(spread, self._warp.prior.q), ranked[0]),
            (self._flat, k_means(self._flat, k or min(8, n))),
        ]
        return self._heat(starts)[:_ENTRANTS] + self._runners(plain)

    def _given(self, init: str | Array) -> list[_Runner]:
        layout = self._starts(init)[0]
        n, k = len(layout), self._n_clusters
        counts = [k] if k else [1, 3, 9]
        return self._runners([(layout, k_means(layout, min(n, count))) for count in counts])

    def _variants(self, runners: list[_Runner]) -> list[_Runner]:
        """Fresh layouts for the leaders' labels: with borders redrawn, or two groups joined."""
        draws = [Draw.of(runner.chain) for runner in runners[:3]]
        groupings = [
            renumber(self._warp.reseat(draw, self._graph.on_borders(draw.labels))) for draw in draws
        ]
        if self._n_clusters:
            groupings = [labels for labels in groupings if labels.max() + 1 == self._n_clusters]
        else:
            mergers = (z for draw in draws[:2] for z in self._graph.mergers(draw.labels))
            groupings += self._ranked(mergers)[:2]
        starts = [(self._unroll(labels), labels) for labels in self._ranked(groupings)]
        return self._heat([*starts, (self._flat, draws[0].labels)])[:_VARIANTS]

    def _ranked(self, groupings: Iterable[Indices]) -> list[Indices]:
        distinct = {labels.tobytes(): labels for labels in groupings}
        return sorted(distinct.values(), key=self._graph.separation, reverse=True)

    def _runners(
        self, starts: list[tuple[Array, Indices]], keep_count: bool = False
    ) -> list[_Runner]:
        return [_Runner(self._warp.chain(draw, keep_count)) for draw in self._warp.settle(starts)]

    def _heat(self, starts: list[tuple[Array, Indices]]) -> list[_Runner]:
        """Best first, after half a round in which the warp adapts and no cluster may split."""
        heat = self._round(self._runners(starts, True), self._steps // 2)
        return [_Runner(self._warp.chain(Draw.of(runner.chain), self._sampled)) for runner in heat]

    def _round(self, runners: list[_Runner], steps: int) -> list[_Runner]:
        evidence = self._warp.log_evidence([runner.chain for runner in runners], steps)
        n, d = self._warp.rows.shape
        credit = _CLUSTER_CREDIT * (1 - 2 * self._graph.allowance)  # Both favour more clusters.
        for runner, value in zip(runners, evidence, strict=True):
            labels = runner.chain.labels
            sizes = np.bincount(labels)
            value += credit * np.minimum(1, sizes[sizes >= max(5, n / 20)] / _CREDITED_ROWS).sum()
            runner.evidence = value if runner.evidence is None else (value + runner.evidence) / 2
            # With many columns the evidence mostly tells which layout fits, whatever the labels.
            runner.score = runner.evidence / np.sqrt(max(1, d / 4))
            runner.score += (
                _SEPARATION_WEIGHT * (1 + self._sampled) * self._graph.separation(labels)
            )
        return sorted(runners, key=lambda runner: -runner.score)
