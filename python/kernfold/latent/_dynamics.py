"""A fitted dynamical model: follow, mend and continue sequences. All in the model's units."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.gaussian_process.kernels import Kernel

from kernfold._native import core
from kernfold._validation import Array, Cached
from kernfold.gp._covariance import translate
from kernfold.gp._posterior import Posterior
from kernfold.latent._decoder import Decoder
from kernfold.latent._departure import Departure
from kernfold.latent._kernels import noise_variance
from kernfold.latent._matching import Matcher
from kernfold.latent._rows import Indices
from kernfold.latent._sequences import split
from kernfold.latent._weighted import held_out_errors

_MAX_ITER, _BLOCK = 40, 100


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

    def follow(self, Y: Array) -> Array:
        """Likely latent paths (n_paths, n_frames, q) of one sequence, the likeliest first."""
        for rows, path in zip(
            *(split(a, self.lengths) for a in (self.rows, self.latents)), strict=True
        ):
            if np.array_equal(rows, Y, equal_nan=True):
                return path[np.newaxis]
        frames, errors = self._matcher.match(Y)
        paths, follower = self.latents[frames], self.follower(Y, errors)
        points = follower.descend(paths.reshape(len(paths), -1), _MAX_ITER)
        ranks = np.argsort([follower.evaluate(point)[0] for point in points])
        return points[ranks].reshape(paths.shape)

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

    def mend(self, Y: Array) -> tuple[Array, Array]:
        """Means and standard deviations, shaped like Y, that hold where Y is NaN.

        The timing within a gap is uncertain, so the mean is over several paths.
        """
        poses = self._decode(self.follow(Y))
        means, variances = poses.mean(axis=0), poses.var(axis=0)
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

    def continuations(self, Y: Array, path: Array, futures: Array) -> tuple[Array, Array]:
        """The means and variances of frames at the `futures` of Y, which lies at `path`."""
        departure = self._departure(len(Y), self._decode(path), Y)
        means = self._decode(futures)
        frames = np.tile(len(Y) + np.arange(futures.shape[1]), len(futures))
        shifts, variances = departure.at(frames, means.reshape(len(frames), -1))
        return means + shifts.reshape(means.shape), variances.reshape(means.shape)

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
    def _forecaster(self) -> Any:
        """A sequence's last frames may be leaving its cycle, so they guide no forecast."""
        guides = np.concatenate(
            [np.arange(n) < n - 1 - min(2 * self.pace, n // 4) for n in self.lengths]
        )
        known, covariance = self._transitions(self.lengths), translate(self.kernel)
        return core.Forecaster(self._posterior.native, covariance, known, self.latents, guides)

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
