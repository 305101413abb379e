"""The density of a warped mixture: its latent Gaussians, carried through the warp in small patches.

Averaging N(m(x), c(x)) over draws of x needs a vast number of draws when the noise is small. So
each draw stands for a small Gaussian around it, over which the warp is taken to be linear.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from kernfold._native import core
from kernfold._validation import Array, Cached
from kernfold.gp._posterior import Posterior
from kernfold.latent._clusters import ClusterPrior
from kernfold.latent._decoder import Decoder
from kernfold.latent._rows import Indices

UNSEEN = -1  # The label of patches from a cluster that has no training row.


def _slopes(posterior: Posterior, X: Array) -> Array:
    """The derivatives (n, q, d) of the predicted mean, by differences."""
    step, mean = 1e-5, posterior.predict(X)[0]
    moved = [posterior.predict(X + step * unit)[0] for unit in np.eye(X.shape[1])]
    return np.stack([(other - mean) / step for other in moved], axis=1)


@dataclass(eq=False)
class Patches(Cached):
    """Patch i maps latents[i] + e frames[i] to means[i] + e spans[i], for a standard normal e,
    and adds noise of variances[i].
    """

    latents: Array
    frames: Array
    labels: Indices
    weights: Array
    means: Array
    spans: Array
    variances: Array

    @classmethod
    def draw(
        cls,
        posterior: Posterior,
        prior: ClusterPrior,
        X: Array,
        labels: Indices,
        count: int,
        rng: np.random.Generator,
        repeats: int = 1,
    ) -> Self:
        """About `count` patches. They are smaller if `repeats` sets are pooled."""
        latents, frames, owners, weights = [], [], [], []
        for label, share in prior.shares(labels).items():
            size = int(np.ceil(share * count))
            width = min(0.6, 1.5 * (size * repeats) ** (-1 / max(X.shape[1], 2)))
            centre, root, degrees = prior.predictive(X[labels == label])
            tails = np.sqrt(degrees / rng.chisquare(degrees, (size, 1)))
            normal = np.sqrt(1 - width**2) * rng.standard_normal((size, X.shape[1]))
            latents.append(centre + tails * normal @ root)
            frames.append(width * tails[:, :, np.newaxis] * root * (label != UNSEEN))
            owners.append(np.full(size, label))
            weights.append(np.full(size, share / size))
        at, frame = np.concatenate(latents), np.concatenate(frames)
        means, variances = posterior.predict(at, True)
        return cls(
            at,
            frame,
            np.concatenate(owners),
            np.concatenate(weights),
            means,
            frame @ _slopes(posterior, at),
            np.maximum(variances, 1e-12),
        )

    @classmethod
    def pool(cls, sets: Sequence[Self]) -> Self:
        pooled = cls(*(np.concatenate([getattr(s, f.name) for s in sets]) for f in fields(cls)))
        pooled.weights /= len(sets)
        return pooled

    def of(self, label: int) -> Self:
        return type(self)(*(getattr(self, f.name)[self.labels == label] for f in fields(self)))

    def log_density(self, Y: Array) -> Array:
        """Over the entries that are not NaN."""
        return self._native.log_density(Y)

    def chances(self, Y: Array, n_labels: int) -> Array:
        """Each row's probability of each label, given that it is not in a new cluster."""
        return self._native.chances(Y, n_labels)

    def place(self, Y: Array) -> tuple[Array, Indices]:
        """Each row's expected latent within its likeliest patch of a cluster, and its label."""
        chosen = self._native.likeliest(Y)
        # In one memory order, so that a saved or copied model rounds as this one does.
        spans = np.ascontiguousarray(self.spans[chosen] * ~np.isnan(Y)[:, np.newaxis])
        frames = np.ascontiguousarray(self.frames[chosen])
        noise = self.variances[chosen, np.newaxis, np.newaxis] * np.eye(spans.shape[1])
        pull = spans @ np.nan_to_num(Y - self.means[chosen])[:, :, np.newaxis]
        moves = np.linalg.solve(spans @ spans.mT + noise, pull).mT @ frames
        return self.latents[chosen] + moves[:, 0], self.labels[chosen]

    @cached_property
    def sampler(self) -> Any:
        spans = self.spans.reshape(len(self.spans), -1)
        return core.patch_sampler(self.weights, self.means, self.variances, spans)

    @cached_property
    def _native(self) -> Any:
        spans, log_weights = self.spans.reshape(len(self.spans), -1), np.log(self.weights)
        return core.PatchMixture(self.means, spans, self.variances, log_weights, self.labels)


@dataclass(eq=False)
class PatchDecoder:
    """Stands in for the `Decoder` of one draw, which would take its latents to be standard normal.

    `own` are that draw's patches, and `density` those of all the draws.
    """

    base: Decoder
    own: Patches
    density: Patches

    def decode(self, Z: Array, with_std: bool) -> tuple[Array, Array]:
        return self.base.decode(Z, with_std)

    def fill(self, Y: Array, with_std: bool = True) -> tuple[Array, Array]:
        return self.base.fill(Y, with_std)

    def recognise(self, Y: Array) -> Indices:
        """Which distinct training row each row is, or -1."""
        return self.base.recognise(Y)

    def place(self, Y: Array) -> Array:
        known = self.recognise(Y)
        Z = self.base.latents[known]
        Z[known < 0] = self.own.place(Y[known < 0])[0]
        return Z
