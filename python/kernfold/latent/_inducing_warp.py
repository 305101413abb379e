"""A warped mixture of many rows, on the collapsed bound in place of the exact likelihood."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kernfold._validation import Array
from kernfold.gp._hyperparameters import count_theta
from kernfold.gp._inducing import InducingKernel, choose_inducing
from kernfold.latent._ascent import State, condition
from kernfold.latent._decoder import Decoder
from kernfold.latent._sparse_decoder import SparseDecoder
from kernfold.latent._warp import Draw, Warp

_MOST_AUTOMATIC = 200
_UNEXPLAINED = 0.02  # The variance that automatic points may leave, as a share of the noise.


@dataclass(eq=False)
class InducingWarp(Warp):
    """A draw's theta begins with its inducing points, which its chain holds still.

    With `n_inducing` None there are as many as the draw's latents need.
    """

    n_inducing: int | None = None

    def adopt(self, draw: Draw) -> Draw:
        kernel = self.kernel_at(draw)
        enough = 0.0 if self.n_inducing else _UNEXPLAINED * self._noise(draw.theta)
        count = self.n_inducing or _MOST_AUTOMATIC
        inducing = choose_inducing(kernel, draw.latents, count, self.rng, enough=enough)
        return draw._replace(theta=np.r_[inducing.ravel(), draw.theta])

    def decoder(self, draw: Draw, counts: Array | None = None) -> Decoder:
        n, q = draw.latents.shape
        no_variance = np.empty((n, 0))
        inducing = self._inducing(draw.theta)
        state = State(self.kernel_at(draw), inducing, draw.latents, no_variance, np.arange(q))
        return SparseDecoder(
            condition(self.rows, state)[0],
            draw.latents,
            self.rows,
            np.ones(n) if counts is None else counts,
            no_variance,
            draw.latents.mean(axis=0, keepdims=True),
            draw.latents.var(axis=0, keepdims=True),
        )

    def _likelihood(self, theta: Array) -> Any:
        return InducingKernel(self.kernel).bound(self.rows, self._inducing(theta).shape)

    def _inducing(self, theta: Array) -> Array:
        return theta[: len(theta) - count_theta(self.kernel)].reshape(-1, self.prior.q)
