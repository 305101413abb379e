"""A warped mixture of given rows: what its chains run on, and what their states imply."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree
from sklearn.gaussian_process.kernels import ConstantKernel, Kernel, WhiteKernel

from kernfold._native import core, matmul
from kernfold._progress import map_blocks
from kernfold._validation import Array
from kernfold.gp._covariance import leaves, translate
from kernfold.gp._hyperparameters import count_theta, with_theta
from kernfold.gp._inducing import InducingKernel
from kernfold.gp._summands import has_noise
from kernfold.latent._clusters import ClusterPrior
from kernfold.latent._decoder import Decoder, exact_decoder
from kernfold.latent._descent import Box, require_finite_start, smoother
from kernfold.latent._groupings import renumber
from kernfold.latent._kernels import noise_variance
from kernfold.latent._patches import Patches
from kernfold.latent._rows import Indices
from kernfold.latent._starts import Starts
from kernfold.latent._survey import FEWEST_SAMPLED

_FIRST_STEP, _MOST_LEAPS, _DESCENT, _READINGS = 0.1, 16, 10, 6
_VOUCHERS = 5  # A row joins a cluster only if one of so many nearest sampled rows is in it.
_WIDEST = 12.0  # A log hyperparameter with no bound stays this near its start.
_LEAST_STARTING_NOISE = 2e-3


class Draw(NamedTuple):
    """A state of a chain. `theta` is the likelihood's, and ends with the kernel's."""

    latents: Array
    labels: Indices
    theta: Array

    @classmethod
    def of(cls, chain: Any) -> "Draw":
        return cls(chain.latents, chain.labels.astype(np.intp), chain.theta)


@dataclass(eq=False)
class Warp:
    """The exact model of `rows`, which are distinct, in the model's units and may have NaNs.

    If `quick`, its chains may run on a bound that stays within a few nats of the likelihood.
    """

    rows: Array
    kernel: Kernel
    prior: ClusterPrior
    rng: np.random.Generator
    quick: bool = False

    def settle(self, starts: list[tuple[Array, Indices]]) -> list[Draw]:
        """A short descent from each labelled layout, to about where a chain is at equilibrium.

        A longer one shrinks the latents and the noise, and a chain is slow to undo that. For the
        same reason the length scales are held and the noise has a floor.
        """
        box, kinds = Box(*map(np.copy, self._box)), self._kinds
        held, noise = ~np.isin(kinds, ["signal", "noise"]), kinds == "noise"
        box.lower[noise] = np.clip(np.log(_LEAST_STARTING_NOISE), box.lower, box.start)[noise]
        box.lower[held] = box.upper[held] = box.start[held]
        shape, fits = (len(self.rows), self.prior.q), []
        for layout, labels in starts:
            likelihood = core.ExactLikelihood(self.rows, self._covariance)
            parts = likelihood, self.prior.native(labels), core.FreeLatents(*shape)
            start = Box.free(layout + 0.01 * self.rng.standard_normal(shape)).then(box)
            fits.append(
                core.LatentFit(core.LatentObjective(*parts), *start, 10, 0.0, smoother(*shape))
            )
        core.advance_fits(fits, _DESCENT)
        draws = []
        for fit, (layout, labels) in zip(fits, starts, strict=True):
            require_finite_start(fit.loss)
            latents, theta = np.split(fit.solution, [layout.size])
            draws.append(Draw(latents.reshape(shape), labels, theta))
        return draws

    def chain(self, draw: Draw, keep_count: bool = False) -> Any:
        """A chain that starts at `draw`. With `keep_count`, no cluster can appear or vanish."""
        (n, d), box = self.rows.shape, self._box
        fixed, theta = np.split(draw.theta, [len(draw.theta) - len(box.start)])
        margin = 0.02 * (box.upper - box.lower)
        theta = np.clip(theta, box.lower + margin, box.upper - margin)
        masses = np.where(self._kinds == "noise", float(n * d), 300.0)[box.lower < box.upper]
        return core.WarpedChain(
            self._likelihood(draw.theta),
            replace(self.prior, finite=self.prior.finite or keep_count).native(draw.labels),
            draw.latents,
            *(np.r_[fixed, part] for part in (theta, box.lower, box.upper)),
            np.r_[np.full(draw.latents.size, d / (4 * self._noise(theta))), masses],
            _FIRST_STEP,
            _MOST_LEAPS,
            self.rng.integers(2**63),
        )

    def adopt(self, draw: Draw) -> Draw:
        """A draw of the exact model as one of this model."""
        return draw

    def extend(self, draw: Draw, rows: Array, own: Indices) -> Draw:
        """The draw for all of `rows`, among which this model's are at the indices `own`.

        Clusters of a few rows come and go in a chain, so an inferred number leaves them out.
        """
        lasting = np.bincount(draw.labels)[draw.labels] >= FEWEST_SAMPLED
        if lasting.any() and not self.prior.finite:
            nearest = KDTree(draw.latents[lasting]).query(draw.latents)[1]
            draw = draw._replace(labels=renumber(draw.labels[lasting][nearest]))
        patches = self.patches(draw, 4000)
        sample, count = Starts(self.rows, 1, 0).filled, min(_VOUCHERS, len(self.rows))

        def place(part: slice) -> tuple[Array, Indices]:
            """A cluster's far tails are vague, and would claim the outlying rows of another."""
            Y, seen = rows[part], ~np.isnan(rows[part])
            latents, labels = patches.place(Y)
            squares = matmul(np.c_[seen, -2 * np.nan_to_num(Y)], np.r_[sample.T**2, sample.T])
            near = draw.labels[np.argpartition(squares, count - 1)[:, :count]]
            strays, nearest = (labels != near.T).all(axis=0), draw.labels[squares.argmin(axis=1)]
            for label in np.unique(nearest[strays]):
                some = strays & (nearest == label)
                latents[some], labels[some] = patches.of(label).place(Y[some])
            return latents, labels

        latents, labels = map_blocks(place, len(rows), max(sample.shape))
        latents[own], labels[own] = draw.latents, draw.labels
        return Draw(latents, labels.astype(np.intp), draw.theta)

    def kernel_at(self, draw: Draw) -> Kernel:
        return with_theta(self.kernel, draw.theta[len(draw.theta) - count_theta(self.kernel) :])

    def decoder(self, draw: Draw, counts: Array | None = None) -> Decoder:
        counts = np.ones(len(self.rows)) if counts is None else counts
        return exact_decoder(self.kernel_at(draw), draw.latents, self.rows, counts)

    def patches(self, draw: Draw, count: int, repeats: int = 1) -> Patches:
        posterior = self.decoder(draw).posterior
        return Patches.draw(posterior, self.prior, *draw[:2], count, self.rng, repeats)

    def log_evidence(self, chains: list[Any], steps: int) -> Array:
        """Run the chains, and estimate the log probability of each one's mode, up to a constant."""
        return core.estimate_evidence(chains, self.rows, self._covariance, steps, _READINGS)

    def reseat(self, draw: Draw, rows: Indices) -> Indices:
        """Labels with each of `rows` in the cluster that predicts it best when it is left out.

        A chain cannot do this where the clusters' latents lie apart.
        """
        labels, count = draw.labels.copy(), draw.labels.max() + 1
        for part in np.array_split(self.rng.permutation(rows), 3):
            kept = np.delete(np.arange(len(labels)), part)
            others = Draw(draw.latents[kept], draw.labels[kept], draw.theta)
            patches = replace(self, rows=self.rows[kept]).patches(others, 800)
            labels[part] = patches.chances(self.rows[part], count).argmax(axis=1)
        return labels

    def _noise(self, theta: Array) -> float:
        return max(1e-10, noise_variance(with_theta(self.kernel, theta), self.prior.q))

    def _likelihood(self, theta: Array) -> Any:
        if self.quick and has_noise(self.kernel):
            return core.QuickLikelihood(self.rows, self._basis)
        return core.ExactLikelihood(self.rows, self._covariance)

    @cached_property
    def _covariance(self) -> Any:
        return translate(self.kernel)

    @cached_property
    def _basis(self) -> Any:
        return InducingKernel(self.kernel).basis(np.ones((1, self.prior.q)), self._box.start)

    @cached_property
    def _box(self) -> Box:
        with np.errstate(divide="ignore"):
            start, lower, upper, units = Box.of_kernel(self.kernel, len(self.rows))
        lower, upper = np.maximum(lower, start - _WIDEST), np.minimum(upper, start + _WIDEST)
        return Box(np.clip(start, lower, upper), lower, upper, units)

    @cached_property
    def _kinds(self) -> Any:
        """What each entry of the kernel's theta is."""
        names = {ConstantKernel: "signal", WhiteKernel: "noise"}
        parts = list(leaves(self.kernel))
        return np.repeat(
            [names.get(type(p), "shape") for p in parts], list(map(count_theta, parts))
        )
