"""A fitted dynamical model: follow, mend and continue sequences. All in the model's units."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.gaussian_process.kernels import Kernel

from kernfold._memory import require_memory
from kernfold._native import core
from kernfold._progress import map_blocks
from kernfold._validation import Array, Cached
from kernfold.gp._covariance import translate
from kernfold.gp._posterior import Posterior
from kernfold.latent._decoder import Decoder
from kernfold.latent._departure import Departure
from kernfold.latent._kernels import noise_variance
from kernfold.latent._matching import PATHS, Matcher
from kernfold.latent._rows import Indices
from kernfold.latent._sequences import split
from kernfold.latent._weighted import held_out_errors

_MAX_ITER, _BLOCK = 40, 100

Tick = Callable[[float], None] | None  # Is told what share of a sequence's work is done.


def transitions(lengths: Any, q: int, order: int, pace: int) -> Any:
    """The process gives the step to the next latent, from the last and perhaps its velocity."""
    same, none = np.eye(q), np.zeros((q, q))
    if order == 1:
        return core.Transitions(lengths, same, same)
    speed = 0.5 * pace * same
    return core.Transitions(lengths, np.block([[same, speed], [none, -speed]]), np.r_[same, none])


def balance(n_columns: int, q: int) -> float:
    """The weight that gives q latent coordinates the say of all the columns.

    With few columns the paths would still follow their noise, so it has a floor.
    """
    return max(n_columns / q, 15.0)


@dataclass(eq=False)
class Dynamics(Cached):
    """The sequences `rows`, with NaNs, lie at `latents`, whose steps have the covariance `kernel`.

    The decoder's noise includes `drift`, a variance that lingers for about `pace` frames.
    """

    decoder: Decoder
    kernel: Kernel
    latents: Array
    rows: Array
    lengths: Indices
    order: int
    pace: int
    drift: float

    @cached_property
    def last(self) -> tuple[Array, Array]:
        """The last training sequence, and its path."""
        return self.rows[-self.lengths[-1] :], self.latents[-self.lengths[-1] :]

    def follow(self, Y: Array, tick: Tick = None) -> Array:
        """Likely latent paths (n_paths, n_frames, q) of one sequence, the likeliest first."""
        for end in np.cumsum(self.lengths)[self.lengths == len(Y)]:
            if np.array_equal(self.rows[end - len(Y) : end], Y, equal_nan=True):
                return self.latents[np.newaxis, end - len(Y) : end]
        # Each thread holds every frame's covariances with the training frames.
        at_once = min(core.max_threads(), PATHS)
        require_memory(
            len(Y) * ((1.0 + at_once) * (len(self.rows) + 4 * Y.shape[1]) + 200 * at_once),
            f"A sequence of {len(Y):,} frames",
            "Split it in parts, and pass their `lengths`.",
        )
        frames, errors = self._matcher.match(Y)
        paths, follower = self.latents[frames], self.follower(Y, errors)
        points, losses = paths.reshape(PATHS, -1), np.empty(PATHS)
        for first in range(0, PATHS, step := at_once if tick else PATHS):
            some = slice(first, min(first + step, PATHS))
            points[some], losses[some] = follower.descend(points[some], _MAX_ITER)
            if tick:
                tick(some.stop / PATHS)
        return points[np.argsort(losses)].reshape(paths.shape)

    def follower(self, Y: Array, errors: Array) -> Any:
        """The core's objective, for a sequence that the training frames match this well."""
        q = self.latents.shape[1]
        return core.PathFollower(
            self.decoder.posterior.native,
            self._posterior.native,
            self._transitions([len(Y)]),
            Y,
            1 / errors,
            3 * np.median(errors),
            0.2 * np.mean(self._posterior.outputs**2),
            balance(Y.shape[1], q),
        )

    def mend(self, Y: Array, tick: Tick = None) -> tuple[Array, Array]:
        """Means and standard deviations, shaped like Y, that hold where Y is NaN.

        The timing within a gap is uncertain, so the mean is over several paths.
        """
        if not np.isnan(Y).any():
            return Y, Y
        first, *others = self.follow(Y, tick)
        means = self._decode(first)
        sums, squares = np.zeros((2, *Y.shape))
        for path in others:
            sums += (apart := self._decode(path) - means)
            squares += apart**2
        sums /= 1 + len(others)
        means, variances = means + sums, np.maximum(squares / (1 + len(others)) - sums**2, 0)
        filled, gapped = means.copy(), np.flatnonzero(np.isnan(Y).any(axis=1))
        for block in np.split(gapped, np.flatnonzero(np.diff(gapped // _BLOCK)) + 1):
            departure = self._departure(block.mean(), means, Y)
            shifts, doubts = departure.at(block, means[block])
            filled[block] += shifts
            variances[block] += doubts
        return filled, np.sqrt(variances)

    def future(self, path: Array, n_steps: int, pull: float, seeds: Any = None) -> Array:
        """Latents (n_paths, n_steps, q) that follow `path`: the mean, or a draw for each seed."""
        past = path[np.maximum(len(path) - 1 - np.arange(self.order), 0)].ravel()
        if seeds is None:
            return self._forecaster.mean_path(past, n_steps, pull)[np.newaxis]
        return self._forecaster.sample(past, n_steps, pull, seeds).reshape(len(seeds), n_steps, -1)

    def continuer(self, Y: Array, path: Array) -> Callable[[Array, bool], tuple[Array, ...]]:
        """The function from futures of Y, which lies at `path`, to their frames' means and, if
        asked, variances.
        """
        own = Y is self.last[0]
        departure = self._last_departure if own else self._departure(len(Y), self._decode(path), Y)

        def frames_at(futures: Array, with_variance: bool) -> tuple[Array, ...]:
            latents, n_steps = futures.reshape(-1, futures.shape[-1]), futures.shape[1]

            def block(rows: slice) -> tuple[Array, ...]:
                means = self._decode(latents[rows])
                times = len(Y) + np.arange(rows.start, rows.stop) % n_steps
                shifts, variances = departure.at(times, means, with_variance)
                return (means + shifts, variances)[: 1 + with_variance]

            parts = map_blocks(block, len(latents), Y.shape[1])
            return tuple(part.reshape(len(futures), n_steps, -1) for part in parts)

        return frames_at

    def scatter(self, shape: tuple[int, ...], rng: np.random.RandomState) -> Array:
        """Unit noise (n_paths, n_steps, d) that lingers as that of the training frames did."""
        keep, share = np.exp(-1 / self.pace), self.drift / self._noise
        drift = rng.standard_normal(shape)
        drift[:, 1:] *= np.sqrt(1 - keep**2)
        for power in range(shape[1].bit_length()):  # Each pass doubles the reach of the sums.
            drift[:, 2**power :] += keep**2**power * drift[:, : -(2**power)]
        return np.sqrt(share) * drift + np.sqrt(1 - share) * rng.standard_normal(shape)

    def _departure(self, frame: float, means: Array, Y: Array) -> Departure:
        return Departure.around(frame, means, Y, self.pace, self._held_out)

    def _decode(self, paths: Array) -> Array:
        means = self.decoder.decode(paths.reshape(-1, paths.shape[-1]), False)[0]
        return means.reshape(*paths.shape[:-1], -1)

    def _transitions(self, lengths: Any) -> Any:
        return transitions(lengths, self.latents.shape[1], self.order, self.pace)

    @cached_property
    def _last_departure(self) -> Departure:
        Y, path = self.last
        return self._departure(len(Y), self._decode(path), Y)

    @cached_property
    def _held_out(self) -> Array:
        """Each column's usual variance. A one-off, such as a standing start, must not set it."""
        spread = np.quantile(np.abs(held_out_errors(self.decoder)), 0.68, axis=0)
        return np.maximum(spread**2, self._noise)

    @cached_property
    def _noise(self) -> float:
        return noise_variance(self.decoder.posterior.kernel, self.latents.shape[1])

    @cached_property
    def _posterior(self) -> Posterior:
        return Posterior(self.kernel, *self._transitions(self.lengths).gather(self.latents))

    @cached_property
    def _guides(self) -> Array:
        """A sequence's last frames may be leaving its cycle, so they guide no forecast."""
        flags = [np.arange(n) < n - 1 - min(2 * self.pace, n // 4) for n in self.lengths]
        return np.concatenate(flags).astype(np.float64)

    @cached_property
    def _forecaster(self) -> Any:
        known, covariance = self._transitions(self.lengths), translate(self.kernel)
        return core.Forecaster(
            self._posterior.native, covariance, known, self.latents, self._guides
        )

    @cached_property
    def _matcher(self) -> Matcher:
        states = self.latents
        if self.order == 2:  # Paths may then cross, and only their velocities tell them apart.
            steps = [np.diff(p, axis=0, prepend=p[:1]) for p in split(states, self.lengths)]
            states = np.c_[states, 0.5 * self.pace * np.vstack(steps)]
        return Matcher(
            states,
            self._decode(self.latents),
            self.lengths,
            np.nanvar(self.rows, axis=0),
            self.pace,
        )
