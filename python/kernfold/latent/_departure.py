"""How a sequence departs from a model's prediction of it, where its frames are missing."""

from dataclasses import dataclass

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
        frames = np.flatnonzero(~np.isnan(Y).all(axis=1))
        frames = np.sort(frames[np.argsort(np.abs(frames - frame), kind="stable")[:_CONTEXT]])
        poses = means[frames[0] : frames[-1] + 1]
        centre = poses.mean(axis=0)
        axes, spread = np.zeros((len(centre), 1)), np.sqrt(poses.var(axis=0).sum())
        if spread > 1e-6:
            axes = principal_subspace(poses - centre, min(_AXES, *poses.shape))[1] / spread
        inputs = np.c_[matmul(means[frames] - centre, axes), frames]
        columns = np.flatnonzero(~np.isnan(Y[frames]).all(axis=0))
        residuals = np.ascontiguousarray((Y - means)[np.ix_(frames, columns)])

        kernel = _kernel(axes.shape[1], pace)
        likelihood = core.scaled_likelihood(residuals, translate(kernel), usual.min())

        def evidence(style: float, white: float) -> float:
            return likelihood.evaluate(inputs, np.log([style, white]), False, False)[0]

        white = max(_NOISES, key=lambda white: evidence(1.0, white))
        style = max(_STYLES, key=lambda style: evidence(style, white))
        evidence(style, white)
        kernel = with_theta(kernel, np.log([style, white]))
        decoder = exact_decoder(kernel, inputs, residuals, np.ones(len(frames)))
        scales = np.maximum(core.column_weights(likelihood) ** -2, usual[columns] / (1 + white))
        excess = np.median(np.nanmean(residuals**2, axis=0) / usual[columns])
        return cls(centre, axes, decoder, columns, scales, usual * max(excess, 1))

    def at(self, frames: Indices, means: Array) -> tuple[Array, Array]:
        """The residuals' means and variances."""
        inputs = np.c_[matmul(means - self.centre, self.axes), frames]
        mean, std = self.decoder.decode(inputs, True)
        shifts = np.zeros(means.shape)
        variances = np.tile(self.blind, (len(means), 1))
        shifts[:, self.columns], variances[:, self.columns] = mean, std**2 * self.scales
        return shifts, variances


def _kernel(n_axes: int, pace: int) -> Kernel:
    """Over a pose's coordinates and then its frame number."""
    pose = Matern([2.0] * n_axes + [_IGNORED], "fixed", nu=1.5) + ConstantKernel(0.5, "fixed")
    drift = Matern([_IGNORED] * n_axes + [pace], "fixed", nu=0.5)
    return ConstantKernel() * pose + drift + WhiteKernel()
