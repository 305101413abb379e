"""Refine a model on minibatches of any number of rows (Hensman et al., 2013).

Each step places its rows afresh, so nothing is kept for any row and a step's cost does not depend
on how many there are. The posterior over functions takes a natural-gradient step. The inducing
points and hyperparameters take a step of Adam.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import eigh

from kernfold._native import core, matmul
from kernfold._progress import Report
from kernfold._validation import Array
from kernfold.gp._hyperparameters import bounds_of, theta_of, with_theta
from kernfold.gp._inducing import InducingKernel, InducingPosterior
from kernfold.latent._row_priors import Priors
from kernfold.latent._rows import Indices
from kernfold.latent._table import Block, Table
from kernfold.latent._units import Units, on_grid

_THETA_RATE, _INDUCING_RATE = 0.02, 0.01


@dataclass
class Batches:
    """What every step's tasks share."""

    units: Units
    kernel: InducingKernel
    anchors: Array
    n_components: int
    dimensions: Indices
    uncertain: bool
    encoder: Any


def batch_sums(shared: tuple[Batches, Array, Array, Any], block: Block) -> tuple[Any, ...]:
    """The block's statistics, then its share of the gradient and its latents' -KL."""
    batches, inducing, theta, posterior = shared
    basis, Y = batches.kernel.basis(inducing, theta), on_grid(batches.units.to_model(block["X"]))
    priors = Priors.standard(batches.n_components).for_block(block).columns(batches.dimensions)
    placer = core.NewtonPlacer(basis.posterior(*posterior[:2]), batches.anchors, basis.noise)
    mean, variance = placer.place(Y, *priors)
    if batches.encoder is not None:
        complete = ~np.isnan(Y).any(axis=1)
        mean[complete] = batches.encoder(np.nan_to_num(Y))[complete]
    prior = 0.0
    if batches.uncertain:
        divergence = core.GaussianDivergence(*(np.broadcast_to(p, mean.shape) for p in priors))
        prior = divergence.evaluate(np.hstack([mean, np.log(variance)]))[0]
    rows = Y, mean, variance if batches.uncertain else variance[:, :0], 0
    return *basis.statistics(*rows, posterior[0]), basis.gradients(*rows, posterior)[2], prior


class Adam:
    """Ascent within a box, with a rate for each coordinate (Kingma and Ba, 2015)."""

    def __init__(self, point: Array, rates: Array, bounds: Array) -> None:
        self.point, self._rates, self._bounds = point, rates, bounds
        self._first, self._second = np.zeros((2, len(point)))
        self._steps = 0

    def step(self, gradient: Array, pace: float) -> None:
        self._steps += 1
        self._first += 0.2 * (gradient - self._first)
        self._second += 0.02 * (gradient**2 - self._second)
        size = np.sqrt(self._second / (1 - 0.98**self._steps)) + 1e-300
        self.point = np.clip(self.point + pace * self._rates * self._first / size, *self._bounds)


def refine(
    table: Table,
    batches: Batches,
    start: InducingPosterior,
    *,
    n_seen: int,
    counts: Array,
    batch_size: int,
    n_steps: int,
    rng: Any,
    report: Report,
) -> tuple[InducingPosterior, float]:
    """The posterior for all the rows, and an estimate of its bound.

    `start` was fitted to `n_seen` of them. `counts` are the entries in each column.
    """
    shape, scale = start.inputs.shape, table.n_rows / batch_size
    information, covariance = _reweighted(start.uncertainty, table.n_rows / n_seen)
    posterior = start.outputs, covariance, counts / counts.mean()
    search = _adam(start, batches.anchors)

    def unpack() -> tuple[Array, Array]:
        return search.point[: start.inputs.size].reshape(shape), search.point[start.inputs.size :]

    basis, values = start.basis, []
    for step in range(n_steps):
        shared = batches, *unpack(), posterior
        *statistics, gradient, prior = (
            scale * total for total in table.sum_over_batch(batch_sums, shared, batch_size, rng)
        )
        # Averages the batches, with weights that grow so that the early placings are forgotten.
        rate = 2 / (2 + step + 2 * n_seen / batch_size)
        value, posterior, information, rest = basis.natural_step(
            statistics, rate, posterior, information
        )
        if value is None or not np.isfinite(gradient := gradient + rest).all():
            raise np.linalg.LinAlgError("A minibatch's bound overflows. Check X for huge outliers.")
        values.append(value + prior)
        report(step + 1, -values[-1])
        search.step(
            gradient, min(1.0, np.sqrt(batch_size / 1000)) * max(0, 1 - step / (0.8 * n_steps))
        )
        previous, basis = basis, batches.kernel.basis(*unpack())
        posterior = previous.carry_mean(basis, posterior[0]), *posterior[1:]
    inducing, theta = unpack()
    kernel = with_theta(start.kernel, theta)
    fitted = InducingPosterior(kernel, inducing, posterior[0], uncertainty=posterior[1])
    return fitted, float(np.mean(values[len(values) * 3 // 4 :]))


def _reweighted(covariance: Array, factor: float) -> tuple[Array, Array]:
    """The information and the covariance of a posterior whose rows count `factor` times each."""
    variances, axes = eigh(covariance)
    information = factor * (1 / variances.clip(1e-14, 1) - 1)
    return matmul(axes * information, axes.T), matmul(axes / (1 + information), axes.T)


def _adam(start: InducingPosterior, anchors: Array) -> Adam:
    Z, theta = start.inputs, theta_of(start.kernel)
    rates = np.r_[np.tile(_INDUCING_RATE * anchors.std(axis=0), len(Z)), [_THETA_RATE] * len(theta)]
    bounds = np.r_[np.tile([-np.inf, np.inf], (Z.size, 1)), bounds_of(start.kernel)]
    return Adam(np.r_[Z.ravel(), theta], rates, bounds.T)
