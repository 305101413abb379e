"""How a sequence departs from a model's prediction of it, where its frames are missing."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from sklearn.gaussian_process.kernels import ConstantKernel, Kernel, Matern, WhiteKernel

from kernfold._native import core, matmul
from kernfold._subspace import principal_subspace
from kernfold._validation import Array
from kernfold.gp._covariance import translate
from kernfold.gp._hyperparameters import with_theta
from kernfold.latent._decoder import Decoder, exact_decoder
from kernfold.latent._rows import Indices

_CONTEXT, _AXES, _IGNORED = 200, 4, 1e12
_STYLES, _NOISES = (0.3, 1.0, 3.0, 10.0, 30.0), (0.02, 0.3, 5.0, 100.0)


@dataclass(eq=False)
class Departure:
    """A Gaussian process for the residuals, with three parts.

    Style is a function of the pose: a new walker holds an arm higher, every stride. Drift fades
    within about `pace` frames. The rest is white noise. The shares are those under which the known
    residuals are likeliest, and each column has its own scale.
    """

    centre: Array
    axes: Array
    decoder: Decoder
    columns: Indices  # Those that have residuals.
    scales: Array  # The kernel's factor for each of them.
    blind: Array  # The variance for every column, were it never seen.

    @classmethod
    def around(cls, frame: float, means: Array, Y: Array, pace: int, usual: Array) -> "Departure":
        """Learn from the rows of Y, not all NaN, that lie nearest `frame`.

        `means` are the predictions of Y, and `usual` is each column's variance about them for
        unseen frames of the training data. No column is taken to vary less.
        """
        frames = _frames_near(int(frame), Y)
        frames = np.sort(frames[np.argsort(np.abs(frames - frame), kind="stable")[:_CONTEXT]])
        poses = means[frames[0] : frames[-1] + 1]
        centre = poses.mean(axis=0)
        axes, spread = np.zeros((len(centre), 1)), np.sqrt(poses.var(axis=0).sum())
        if spread > 1e-6:
            axes = principal_subspace(poses - centre, min(_AXES, *poses.shape))[1] / spread
        inputs = np.c_[matmul(means[frames] - centre, axes), frames]
        columns = np.flatnonzero(~np.isnan(Y[frames]).all(axis=0))
        residuals = np.ascontiguousarray((Y[frames] - means[frames])[:, columns])

        kernel = _kernel(axes.shape[1], pace)
        likelihood = core.scaled_likelihood(residuals, translate(kernel), usual.min())

        @cache
        def tried(style: float, white: float) -> tuple[float, Array]:
            value = likelihood.evaluate(inputs, np.log([style, white]), False, False)[0]
            return value, core.column_weights(likelihood)

        white = max(_NOISES, key=lambda white: tried(1.0, white)[0])
        style = max(_STYLES, key=lambda style: tried(style, white)[0])
        kernel = with_theta(kernel, np.log([style, white]))
        decoder = exact_decoder(kernel, inputs, residuals, np.ones(len(frames)))
        scales = np.maximum(tried(style, white)[1] ** -2, usual[columns] / (1 + white))
        excess = np.median(np.nanmean(residuals**2, axis=0) / usual[columns])
        return cls(centre, axes, decoder, columns, scales, usual * max(excess, 1))

    def at(self, frames: Indices, means: Array, with_variance: bool = True) -> tuple[Array, Array]:
        """The residuals' means, and variances that are empty unless asked for."""
        inputs = np.c_[matmul(means - self.centre, self.axes), frames]
        mean, std = self.decoder.decode(inputs, with_variance)
        shifts, variances = np.zeros(means.shape), np.empty(0)
        shifts[:, self.columns] = mean
        if with_variance:
            variances = np.tile(self.blind, (len(means), 1))
            variances[:, self.columns] = std**2 * self.scales
        return shifts, variances


def _frames_near(frame: int, Y: Array) -> Indices:
    """Frames that are not all NaN, with the nearest among them. The cost is not that of all Y."""
    reach = _CONTEXT
    while True:
        first = max(frame - reach, 0)
        frames = first + np.flatnonzero(~np.isnan(Y[first : frame + reach + 2]).all(axis=1))
        if len(frames) > _CONTEXT + 1 or reach >= len(Y):
            return frames
        reach *= 4


def _kernel(n_axes: int, pace: int) -> Kernel:
    """Over a pose's coordinates and then its frame number."""
    pose = Matern([2.0] * n_axes + [_IGNORED], "fixed", nu=1.5) + ConstantKernel(0.5, "fixed")
    drift = Matern([_IGNORED] * n_axes + [pace], "fixed", nu=0.5)
    return ConstantKernel() * pose + drift + WhiteKernel()
