"""The decoder of a model with inducing points."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from kernfold._native import core
from kernfold._validation import Array
from kernfold.gp._inducing import InducingPosterior
from kernfold.latent._ascent import State, condition
from kernfold.latent._decoder import Decoder
from kernfold.latent._mixture import LocalMixture
from kernfold.latent._row_priors import Priors
from kernfold.latent._rows import Indices, distinct_rows

SAMPLE_ROWS = 4000  # The most that one full batch takes by default, and that a model keeps.
_MOST_ANCHORS = 2000


def anchors_of(latents: Array) -> Array:
    return np.ascontiguousarray(latents[:: -(-len(latents) // _MOST_ANCHORS)])


@dataclass(eq=False)
class SparseDecoder(Decoder):
    """`variances` are those of the `latents`, with no columns if those are points. A new row's
    latent has the prior N(`prior_mean`, `prior_variance`), each (1, q), unless it brings its own.
    `rows` are `partial` if the posterior was learned from thousands of others, or not from them.
    If `counts` is empty they may repeat, and are merged once the density is needed.
    """

    posterior: InducingPosterior
    variances: Array
    prior_mean: Array
    prior_variance: Array
    partial: bool = False

    def locate(self, Y: Array, priors: Priors | None = None) -> tuple[Array, Array]:
        """Each row's latent mean and variance. With no priors, a training row gets its own."""
        if priors is not None:
            return self._placer.place(Y, *priors)
        known = self.recognise(Y)
        mean, variance = self.latents[known], np.zeros((len(Y), self.latents.shape[1]))
        variance[:, : self.variances.shape[1]] = self.variances[known]
        if (new := known < 0).any():
            mean[new], variance[new] = self._placer.place(
                Y[new], self.prior_mean, self.prior_variance
            )
        return mean, variance

    def place(self, Y: Array) -> Array:
        return self.locate(Y)[0]

    def fill(self, Y: Array, with_std: bool = True) -> tuple[Array, Array]:
        return super().fill(Y, with_std) if len(self.counts) else self._merged.fill(Y, with_std)

    @cached_property
    def density(self) -> LocalMixture:
        return super().density if len(self.counts) else self._merged.density

    def without(self, rows: Indices) -> "SparseDecoder":
        kept = np.delete(np.arange(len(self.rows)), rows)
        latents, variances, Y = self.latents[kept], self.variances[kept], self.rows[kept]
        dimensions = np.arange(latents.shape[1])
        state = State(self.posterior.kernel, self.posterior.inputs, latents, variances, dimensions)
        return replace(
            self,
            posterior=self.posterior if self.partial else condition(Y, state)[0],
            latents=latents,
            rows=Y,
            counts=self.counts[kept],
            variances=variances,
        )

    @cached_property
    def _merged(self) -> "SparseDecoder":
        first, which = distinct_rows(self.rows)
        return replace(
            self,
            latents=self.latents[first],
            rows=self.rows[first],
            counts=np.bincount(which).astype(np.float64),
            variances=self.variances[first],
        )

    @cached_property
    def _placer(self) -> Any:
        posterior = self.posterior
        return core.NewtonPlacer(posterior.native, anchors_of(self.latents), posterior.basis.noise)
