"""L-BFGS on the collapsed bound, over latents, inducing points and hyperparameters together."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.gaussian_process.kernels import ConstantKernel, Kernel, WhiteKernel

from kernfold._memory import require_memory
from kernfold._native import core
from kernfold._validation import Array
from kernfold.gp._hyperparameters import bounds_of, count_theta, leaves, theta_of, with_theta
from kernfold.gp._inducing import InducingKernel, InducingPosterior
from kernfold.latent._back_constraints import Free
from kernfold.latent._descent import Box
from kernfold.latent._dimensions import take
from kernfold.latent._kernels import latent_prior
from kernfold.latent._row_priors import Priors
from kernfold.latent._rows import Indices

_WINDOW = 20
_POINT_DEVIATION = 0.05  # How closely a row fixes its latent, roughly.


@dataclass(eq=False)
class State:
    """A model on those of the latent `dimensions` that are still in use."""

    kernel: Kernel
    inducing: Array
    mean: Array
    variance: Array  # With no columns if the latents are points.
    dimensions: Indices

    @property
    def uncertain(self) -> bool:
        return self.variance.shape[1] > 0

    @property
    def latents(self) -> Array:
        """As the core's bound takes them."""
        return np.hstack([self.mean, np.log(self.variance)])

    def keep(self, kept: Indices) -> "State":
        inducing, mean, variance = (
            np.ascontiguousarray(a[:, kept]) for a in (self.inducing, self.mean, self.variance)
        )
        kernel = take(self.kernel, len(self.dimensions), kept)
        return State(kernel, inducing, mean, variance, self.dimensions[kept])


def condition(Y: Array, state: State) -> tuple[InducingPosterior, float]:
    """The best posterior for this state, and its bound without the latents' prior."""
    bound = InducingKernel(state.kernel).bound(Y, state.inducing.shape)
    theta = np.r_[state.inducing.ravel(), theta_of(state.kernel)]
    value = bound.evaluate(state.latents, theta, False, False)[0]
    if value is None:
        raise np.linalg.LinAlgError("The bound overflows. Raise the noise level of the kernel.")
    return InducingPosterior.of(state.kernel, state.inducing, bound), value


class Ascent:
    """One search from `start`, which ends when it gains less than `tol` an entry an iteration.

    `hold` keeps the amplitudes and the noise as they are. A `form` parameterises point latents.
    """

    def __init__(
        self,
        Y: Array,
        priors: Priors,
        start: State,
        tol: float,
        hold: bool = False,
        form: Free | None = None,
    ) -> None:
        (n, q), m = start.mean.shape, len(start.inducing)
        require_memory(
            n * (110.0 * q + 2 * Y.shape[1] + m), f"A batch of {n:,} rows", "Lower batch_size."
        )
        priors, entries = priors.columns(start.dimensions), int(np.sum(~np.isnan(Y)))
        unit = 1.0 if start.uncertain else 1 / _POINT_DEVIATION
        steps = np.sqrt(priors.pooled().variance[0] * (0.05 * m / n))
        shared = Box.free(start.inducing)._replace(units=np.tile(unit * steps, m))
        shared = shared.then(_kernel_box(start.kernel, n, entries, unit, hold))
        if start.uncertain:
            prior = core.GaussianDivergence(*(priors if len(priors.mean) > 1 else ()))
            latent_map, box = core.FreeLatents(n, 2 * q), Box.free(start.latents)
            scaling = core.SparseScaling(n, q, True, len(shared.start), None)
        else:
            form = form or Free(Y, q)
            prior, latent_map, box = latent_prior(start.kernel), form.map, form.box(start.mean)
            scaling = core.SparseScaling(
                len(box.start), 1, False, len(shared.start), form.preconditioner()
            )
        self._bound = InducingKernel(start.kernel).bound(Y, start.inducing.shape)  # It holds Y.
        self._objective = core.LatentObjective(self._bound, prior, latent_map)
        self._start, self._size, self._form = start, len(box.start), form
        self.fit = core.LatentFit(
            self._objective, *box.then(shared), _WINDOW, tol * entries, scaling
        )

    def state(self) -> State:
        start, point = self._start, self.fit.solution
        mean, log_variance = np.hsplit(self._objective.latents(point), [start.mean.shape[1]])
        inducing, theta = np.split(point[self._size :], [start.inducing.size])
        return replace(
            start,
            kernel=with_theta(start.kernel, theta),
            inducing=inducing.reshape(start.inducing.shape),
            mean=np.ascontiguousarray(mean),
            variance=np.exp(log_variance),
        )

    def encoder(self) -> Any:
        return self._form.encoder(self.fit.solution[: self._size]) if self._form else None


def _kernel_box(kernel: Kernel, n_rows: int, n_entries: int, unit: float, hold: bool) -> Box:
    kinds = [type(leaf) for leaf in leaves(kernel) for _ in range(count_theta(leaf))]
    noise = np.array([kind is WhiteKernel for kind in kinds], dtype=bool)
    held = hold & (noise | np.array([kind is ConstantKernel for kind in kinds], dtype=bool))
    lower, upper = bounds_of(kernel).T
    theta = np.clip(theta_of(kernel), lower, upper)
    units = unit * np.sqrt(np.where(noise, 2 / n_entries, 1 / n_rows))
    return Box(theta, np.where(held, theta, lower), np.where(held, theta, upper), units)
