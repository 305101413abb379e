"""A warped mixture of given rows: what its chains run on, and what their states imply."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.gaussian_process.kernels import ConstantKernel, Kernel, WhiteKernel

from kernfold._native import core
from kernfold._validation import Array
from kernfold.gp._covariance import leaves, translate
from kernfold.latent._clusters import ClusterPrior
from kernfold.latent._decoder import Decoder, exact_decoder
from kernfold.latent._descent import Box, smoother
from kernfold.latent._kernels import noise_variance
from kernfold.latent._patches import Patches, slopes
from kernfold.latent._rows import Indices

_FIRST_STEP, _MOST_LEAPS, _DESCENT = 0.1, 16, 10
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
    """The exact model of `rows`, which are distinct, in the model's units and may have NaNs."""

    rows: Array
    kernel: Kernel
    prior: ClusterPrior
    rng: np.random.Generator

    def settle(self, latents: Array, labels: Indices) -> Draw:
        """A short descent from a layout, to about where a chain would be at equilibrium.

        A longer one shrinks the latents and the noise, and a chain is slow to undo that. For the
        same reason the length scales are held and the noise has a floor.
        """
        box, kinds = self._box(), self._kinds()
        held, noise = ~np.isin(kinds, ["signal", "noise"]), kinds == "noise"
        box.lower[noise] = np.clip(np.log(_LEAST_STARTING_NOISE), box.lower, box.start)[noise]
        box.lower[held] = box.upper[held] = box.start[held]
        latents = latents + 0.01 * self.rng.standard_normal(latents.shape)
        objective = core.LatentObjective(
            self._likelihood(box.start), self.prior.native(labels), core.FreeLatents(*latents.shape)
        )
        fit = core.LatentFit(
            objective, *Box.free(latents).then(box), 10, 0.0, smoother(*latents.shape)
        )
        fit.advance(_DESCENT)
        if not np.isfinite(fit.loss):
            raise np.linalg.LinAlgError(
                "The kernel's covariance matrix is not positive definite at the start of the fit. "
                "Raise the noise level of its WhiteKernel term."
            )
        return Draw(objective.latents(fit.solution), labels, fit.solution[latents.size :])

    def chain(self, draw: Draw, keep_count: bool = False) -> Any:
        """A chain that starts at `draw`. With `keep_count`, no cluster can appear or vanish."""
        (n, d), box = self.rows.shape, self._box()
        fixed, theta = np.split(draw.theta, [len(draw.theta) - len(box.start)])
        margin = 0.02 * (box.upper - box.lower)
        theta = np.clip(theta, box.lower + margin, box.upper - margin)
        masses = np.where(self._kinds() == "noise", float(n * d), 300.0)[box.lower < box.upper]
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
        """The draw for all of `rows`, among which this model's are at the indices `own`."""
        latents, labels = self.patches(draw, 4000).seen().place(rows)
        latents[own], labels[own] = draw.latents, draw.labels
        return Draw(latents, labels, draw.theta)

    def kernel_at(self, draw: Draw) -> Kernel:
        return self.kernel.clone_with_theta(draw.theta[len(draw.theta) - self.kernel.n_dims :])

    def decoder(self, draw: Draw, counts: Array | None = None) -> Decoder:
        counts = np.ones(len(self.rows)) if counts is None else counts
        return exact_decoder(self.kernel_at(draw), draw.latents, self.rows, counts)

    def patches(self, draw: Draw, count: int, repeats: int = 1) -> Patches:
        posterior = self.decoder(draw).posterior
        return Patches.draw(posterior, self.prior, *draw[:2], count, self.rng, repeats)

    def log_evidence(self, chain: Any) -> float:
        """A noisy estimate, up to a constant, of the log probability of a chain's mode.

        That is its log density plus the entropy of the latents, each taken as a Gaussian given the
        others. The density alone would favour whichever chain has squeezed its latents most.
        """
        draw = Draw.of(chain)
        posterior = self.decoder(draw).posterior
        J = slopes(posterior, draw.latents) * ~np.isnan(self.rows)[:, np.newaxis]
        precisions = J @ J.mT * posterior.factor.inverse_diagonal().reshape(-1, 1, 1)
        for label in range(draw.labels.max() + 1):
            members = draw.labels == label
            precisions[members] += self.prior.precision(draw.latents[members])
        return -chain.energy(chain.point)[0] - np.linalg.slogdet(precisions)[1].sum() / 2

    def reseat(self, draw: Draw, rows: Indices) -> Indices:
        """Labels with each of `rows` in the cluster that predicts it best when it is left out.

        A chain cannot do this where the clusters' latents lie apart.
        """
        labels, count = draw.labels.copy(), draw.labels.max() + 1
        for part in np.array_split(self.rng.permutation(rows), 3):
            kept = np.delete(np.arange(len(labels)), part)
            others = Draw(draw.latents[kept], draw.labels[kept], draw.theta)
            patches = replace(self, rows=self.rows[kept]).patches(others, 800)
            labels[part] = patches.log_joint(self.rows[part], count).argmax(axis=1)
        return labels

    def _noise(self, theta: Array) -> float:
        return max(1e-10, noise_variance(self.kernel.clone_with_theta(theta), self.prior.q))

    def _likelihood(self, theta: Array) -> Any:
        return core.ExactLikelihood(self.rows, translate(self.kernel))

    def _box(self) -> Box:
        with np.errstate(divide="ignore"):
            start, lower, upper, units = Box.of_kernel(self.kernel, len(self.rows))
        lower, upper = np.maximum(lower, start - _WIDEST), np.minimum(upper, start + _WIDEST)
        return Box(np.clip(start, lower, upper), lower, upper, units)

    def _kinds(self) -> Any:
        """What each entry of the kernel's theta is."""
        names = {ConstantKernel: "signal", WhiteKernel: "noise"}
        parts = list(leaves(self.kernel))
        return np.repeat([names.get(type(p), "shape") for p in parts], [p.n_dims for p in parts])
