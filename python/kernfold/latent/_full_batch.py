"""Fit a model with inducing points to rows that are all in memory.

The layout and the dimensions are settled cheaply, on at most 2,000 rows and a few inducing points.
The other rows are then placed, points are added where the function needs them, and all is refitted.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.gaussian_process.kernels import Kernel

from kernfold._native import core
from kernfold._progress import Report
from kernfold._validation import Array
from kernfold.gp._inducing import choose_inducing
from kernfold.latent._ascent import Ascent, State, condition
from kernfold.latent._back_constraints import parameterise
from kernfold.latent._descent import require_finite_start
from kernfold.latent._dimensions import lie_on_a_sheet, selects_dimensions, squared_slopes, stretch
from kernfold.latent._kernels import is_linear, noise_variance
from kernfold.latent._reseating import ROUNDS, reseated
from kernfold.latent._row_priors import Priors
from kernfold.latent._sparse_decoder import SparseDecoder
from kernfold.latent._starts import Starts

_FIRST_ROWS, _CANDIDATES, _INDUCING_IN_DOUBT = 2000, 4000, 120
_HOLD, _RACE, _ROUND, _TRIAL = 30, 40, 25, 60  # Iterations.
_ROWS_PER_THREAD = 250  # With fewer, the threads do better on a search each than all on one.
_DEAD = 0.05  # A dimension is dropped once it explains this share of one entry's noise in a row.
_WEAK = 0.02  # One with this share of the greatest relevance must show that it raises the bound.
_MOST_ARTEFACTS = 2  # More weak dimensions than this are the nature of the data.
_HOPELESS = 4.0  # Nats a row by which a start may trail after its race, and still be finished.
_MUCH_NOISE = 0.1  # As a share of the data's variance.
_STILL = 500  # Times `tol`: the share of their spread that points must move in a round.
_ENOUGH = 0.003  # Inducing points suffice when they miss this share of the noise variance.


@dataclass
class Settings:
    kernel: Kernel
    n_components: int
    uncertain: bool
    n_inducing: int
    grow_fully: bool  # Whether to use all `n_inducing` points, even if fewer would do.
    init: str | None  # None if the rows bring their own start.
    back_constraint: str | None
    max_iter: int
    tol: float
    seed: int


class FullBatch:
    """Runs the fit. `priors` has all the latent dimensions, and `layout` is a user's start."""

    def __init__(self, settings: Settings, report: Report | None) -> None:
        self._settings, self._report = settings, report
        self._rng = np.random.default_rng(settings.seed)
        self._selects = settings.uncertain and selects_dimensions(
            settings.kernel, settings.n_components
        )
        self.n_iter, self.finished = 0, True

    def run(self, Y: Array, priors: Priors, layout: Array | None, looseness: float) -> Ascent:
        """The last search. `looseness` multiplies the tolerance once the layout is settled."""
        settings, first = self._settings, np.sort(self._rng.permutation(len(Y))[:_FIRST_ROWS])
        self._pooled, self._tol = priors.pooled(), settings.tol
        self._Y, self._priors = Y[first], priors.rows(first)
        best, *behind = self._race(self._starts(None if layout is None else layout[first]))
        best = self._finish(best)
        if behind and self._selects:
            # A start with too few dimensions leads early, and calls the missing ones noise.
            noise, rivals = self._noise(best.state()), self._noise(behind[0].state())
            if noise > max(rivals, _MUCH_NOISE):
                best = self._if_better(behind[0], best) or best
        best = self._unfold(self._prune(self._reseat(best)))
        self._tol *= looseness
        state = best.state()
        if stale := len(first) < len(Y):
            state = self._place_all(state, Y, priors, first)
            self._Y, self._priors = Y, priors
        settled = best
        while (grown := self._grow(state, settings.n_inducing)) is not state or stale:
            best = self._finish(self._ascent(grown))
            state, stale = best.state(), False
        if best is not settled:  # A dimension may only have made up for too few inducing points.
            best = self._prune(best)
        if settings.back_constraint is None:
            return best
        filled = Starts(Y, settings.n_components, 0).filled
        form = parameterise(settings.back_constraint, filled, settings.n_components)
        return self._finish(self._ascent(best.state(), form=form))

    def _ascent(self, state: State, **options: Any) -> Ascent:
        return Ascent(self._Y, self._priors, state, self._tol, **options)

    def _advance(self, ascents: list[Ascent], iterations: int) -> Ascent:
        """Give each some more iterations, within the budget, and return the one then ahead."""
        iterations = min(iterations, self._settings.max_iter - self.n_iter)
        before = ascents[0].fit.n_iter
        fits, limit = [ascent.fit for ascent in ascents], max(before, 0) + iterations
        if len(fits) >= min(core.max_threads(), len(self._Y) / _ROWS_PER_THREAD):
            core.advance_together(fits, limit)
        else:
            for fit in fits:
                fit.advance(limit)
        best = min(ascents, key=lambda ascent: ascent.fit.loss)
        require_finite_start(best.fit.loss)
        self.n_iter += best.fit.n_iter - max(before, 0)
        if self._report:
            self._report(self.n_iter, best.fit.loss)
        return best

    def _race(self, starts: list[State]) -> list[Ascent]:
        """A search from each start, best first."""
        ascents = [self._ascent(state, hold=True) for state in starts]
        if self._settings.uncertain:  # With free noise, a poor start is all called noise.
            self._advance(ascents, min(_HOLD, self._settings.max_iter // 3))
        else:
            self._advance(ascents, 0)
        ascents = [self._ascent(held.state()) for held in ascents if np.isfinite(held.fit.loss)]
        self._advance(ascents, _RACE)
        return sorted(ascents, key=lambda ascent: ascent.fit.loss)

    def _starts(self, layout: Array | None) -> list[State]:
        settings, q = self._settings, self._settings.n_components
        if layout is not None:
            return [self._begin(layout)]
        starts, names = Starts(self._Y, q, settings.seed), [str(settings.init)]
        if settings.init == "auto":
            names = ["pca", "isomap", "tsne"][: 1 if is_linear(settings.kernel) else 2 + (q <= 3)]
        layouts = [getattr(starts, name) for name in names]
        if len(layouts) > 1 and self._selects and q > 2:
            layouts[1] = _unrolled(layouts[1])
        return [self._begin(raw) for raw in layouts]

    def _begin(self, raw: Array) -> State:
        settings, n, q = self._settings, len(raw), self._settings.n_components
        (layout,) = Starts(raw, q, 0)(raw)
        kernel, mean, variance = settings.kernel, layout, np.empty((n, 0))
        if settings.uncertain:
            raw_spreads, spreads = (raw / (np.abs(raw).max() or 1.0)).std(axis=0), np.full(q, 0.01)
            spreads[: len(raw_spreads)] = np.maximum(raw_spreads / (raw_spreads.max() or 1.0), 0.01)
            mean, variance, spreads = self._priors.start(layout, spreads)
            if self._selects:
                kernel = stretch(kernel, np.sqrt(self._pooled.variance[0]) / spreads)
            elif len(self._priors.mean) == 1:
                mean, variance = mean * spreads, variance * spreads**2
        count = min(settings.n_inducing, 50 if settings.uncertain else 100, n)
        inducing = mean[self._rng.choice(n, count, replace=False)]
        return State(kernel, inducing, mean, variance, np.arange(q))

    def _relevance(self, state: State) -> Array:
        centre, variance = self._pooled.columns(state.dimensions)
        return squared_slopes(state.kernel, centre[0], np.sqrt(variance[0]))

    def _finish(self, ascent: Ascent) -> Ascent:
        """Run to convergence, dropping the dimensions that switch off along the way."""
        earlier = None
        while True:
            self._advance([ascent], _ROUND)
            state, unfinished = ascent.state(), ascent.fit.unfinished
            if not state.uncertain:  # Points can go on taking up noise after the layout is still.
                moved = np.inf if earlier is None else np.std(state.mean - earlier)
                unfinished &= moved >= _STILL * self._settings.tol * state.mean.std()
                earlier = state.mean
            if self._selects:
                relevance, noise = self._relevance(state), self._noise(state)
                alive = relevance * self._Y.shape[1] > _DEAD * noise
                alive[relevance.argmax()] = True
                if not alive.all():
                    ascent = self._ascent(state.keep(np.flatnonzero(alive)))
                    continue
            if not unfinished or self.n_iter >= self._settings.max_iter:
                self.finished = not unfinished
                return ascent

    def _count_weak(self, state: State) -> int:
        relevance = self._relevance(state)
        return int(np.count_nonzero(relevance < _WEAK * relevance.max())) if self._selects else 0

    def _prune(self, best: Ascent) -> Ascent:
        """A weak dimension can hang on by patching the others' faults, so try without it."""
        while self.n_iter + _TRIAL <= self._settings.max_iter:
            if not (weak := self._count_weak(state := best.state())):
                break
            order = np.argsort(-self._relevance(state))
            counts = sorted({len(order) - weak, len(order) - 1})
            trials = [self._ascent(state.keep(np.sort(order[:count]))) for count in counts]
            trial = self._advance(trials, _TRIAL)
            if trial.fit.loss < best.fit.loss:
                best = self._finish(trial)
                continue
            # It may be making up for too few inducing points, as when there is little noise.
            doubt = weak <= _MOST_ARTEFACTS and not self._settings.grow_fully
            if not doubt or (grown := self._grow(state, _INDUCING_IN_DOUBT)) is state:
                break
            best = self._finish(self._ascent(grown))
        return best

    def _unfold(self, best: Ascent) -> Ascent:
        """A start with a fold needs a spare dimension, in which the latents then lie on a sheet.

        The fit has parted the folds, so that sheet can now be laid out flat.
        """
        while self._selects and len(self._priors.mean) == 1:
            state, left = best.state(), self._settings.max_iter - self.n_iter
            if left < _HOLD + _RACE + _TRIAL or self._count_weak(state) > _MOST_ARTEFACTS:
                break
            if not lie_on_a_sheet(state.mean):
                break
            q = len(state.dimensions) - 1
            starts = Starts(state.mean - state.mean.mean(axis=0), q, 0)
            sheets = [starts.isomap, starts.tsne] if q <= 3 else [starts.isomap]
            trial = self._race([self._begin(sheet).keep(np.arange(q)) for sheet in sheets])[0]
            if trial.fit.loss > best.fit.loss + _HOPELESS * len(self._Y):
                break
            if (grown := self._grow(raced := trial.state(), len(state.inducing))) is not raced:
                trial = self._ascent(grown)
            if (flat := self._if_better(trial, best)) is None:
                break
            best = self._prune(flat)
        return best

    def _reseat(self, best: Ascent) -> Ascent:
        for _ in range(ROUNDS if len(self._priors.mean) == 1 and np.isnan(self._Y).any() else 0):
            if self.n_iter + _TRIAL > self._settings.max_iter:
                break
            if (mean := reseated(self._decoder(state := best.state()))) is None:
                break
            if (trial := self._if_better(self._ascent(replace(state, mean=mean)), best)) is None:
                break
            best = trial
        return best

    def _if_better(self, trial: Ascent, best: Ascent) -> Ascent | None:
        """The trial, finished, if it then beats the best."""
        finished = self.finished
        if (trial := self._finish(trial)).fit.loss < best.fit.loss:
            return trial
        self.finished = finished
        return None

    def _decoder(self, state: State) -> SparseDecoder:
        return SparseDecoder(
            condition(self._Y, state)[0],
            state.mean,
            self._Y,
            np.ones(len(self._Y)),
            state.variance,
            *self._pooled.columns(state.dimensions),
        )

    def _place_all(self, state: State, Y: Array, priors: Priors, first: Any) -> State:
        mean, variance = self._decoder(state).locate(Y, priors.columns(state.dimensions))
        variance = variance[:, : state.variance.shape[1]]
        mean[first], variance[first] = state.mean, state.variance
        return replace(state, mean=mean, variance=variance)

    def _grow(self, state: State, most: int) -> State:
        """The state with more inducing points, or itself if it needs few more."""
        settings, m = self._settings, len(state.inducing)
        most = min(most, len(state.mean))
        least = m + 1 if settings.grow_fully else 1.2 * m
        if most < least:
            return state
        candidates = self._rng.permutation(state.mean)[: max(_CANDIDATES, 2 * most)]
        enough = 0.0 if settings.grow_fully else _ENOUGH * self._noise(state)
        inducing = choose_inducing(
            state.kernel, candidates, most, self._rng, state.inducing, enough
        )
        return replace(state, inducing=inducing) if len(inducing) >= least else state

    def _noise(self, state: State) -> float:
        return noise_variance(state.kernel, len(state.dimensions))


def _unrolled(isomap: Array) -> Array:
    """The columns before the steepest fall in spread. With more, the fit would fold them again."""
    spreads = isomap[:, :6].std(axis=0)
    falls = spreads[:-1] / spreads[1:]
    if len(falls) < 2:
        return isomap
    falls[0] /= 4  # A long, narrow sheet also falls steeply after its first column.
    return isomap[:, : falls.argmax() + 1]
