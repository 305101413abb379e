"""The fitting loop of the latent models: race the starts, then finish the best."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process.kernels import Kernel, WhiteKernel

from kernfold._native import core
from kernfold._progress import progress
from kernfold._validation import Array
from kernfold._warnings import warn
from kernfold.gp._hyperparameters import bounds_of, count_theta, leaves, theta_of

_RACE, _WINDOW = 15, 10


class Box(NamedTuple):
    """Parameters, their bounds, and the size of a natural step in each."""

    start: Array
    lower: Array
    upper: Array
    units: Array

    @classmethod
    def free(cls, start: Array, unit: float = 1.0) -> "Box":
        ones = np.ones(start.size)
        return cls(start.ravel(), -np.inf * ones, np.inf * ones, unit * ones)

    @classmethod
    def of_kernel(cls, kernel: Kernel, n_rows: int) -> "Box":
        """The noise is far better determined than the rest, so it takes shorter steps."""
        noise = min(1.0, 15 / np.sqrt(n_rows))
        units = [
            np.full(count_theta(leaf), noise if type(leaf) is WhiteKernel else 1.0)
            for leaf in leaves(kernel)
        ]
        lower, upper = bounds_of(kernel).T
        return cls(theta_of(kernel), lower, upper, np.concatenate(units))

    def then(self, other: "Box") -> "Box":
        return Box(*(np.concatenate(pair) for pair in zip(self, other, strict=True)))


def smoother(n_rows: int, n_components: int) -> Any:
    """The preconditioner for a point that begins with latents of about unit spread."""
    return core.NeighbourhoodSmoother(n_rows, n_components, 0.35, 30.0)


def descend(
    objective: Any,
    starts: Sequence[Box],
    *,
    tolerance: float,
    max_iter: int,
    label: str,
    verbose: bool,
    preconditioner: Callable[[], Any] = lambda: None,
    stillness: float = 0.0,
    race: int = _RACE,
    window: int = _WINDOW,
) -> Any:
    """Minimise a `core.LatentObjective`, and return the `core.LatentFit` that did.

    Every start gets `race` iterations and the best goes on, until `window` in a row gain no
    more than `tolerance` each on average, or move the latents by less than `stillness` times their
    spread. With spare dimensions the objective goes on falling long after the layout has settled,
    as the latents shrink and take up the noise.
    """
    fits = [core.LatentFit(objective, *box, window, tolerance, preconditioner()) for box in starts]
    with progress(label, max_iter, verbose) as report:
        for fit in fits:
            fit.advance(min(race, max_iter) if len(fits) > 1 else 0)
        best = min(fits, key=lambda fit: fit.loss)
        require_finite_start(best.loss)
        earlier, settled = None, False
        while best.unfinished and best.n_iter < max_iter and not settled:
            best.advance(
                min(max_iter, best.n_iter + (1 if verbose else window - best.n_iter % window))
            )
            report(best.n_iter, best.loss)
            if stillness > 0 and best.n_iter % window == 0:
                X = objective.latents(best.solution)
                settled = earlier is not None and _spread(X - earlier) < stillness * _spread(X)
                earlier = X
    if best.unfinished and max_iter > 0 and not settled:
        warn_unfinished(label, max_iter)
    return best


def _spread(X: Array) -> float:
    """`X.std()` times the root of the size, at a third of its overhead."""
    return math.sqrt(np.square(X - X.sum() / X.size).sum())


def require_finite_start(loss: float) -> None:
    if not np.isfinite(loss):
        raise np.linalg.LinAlgError(
            "The kernel's covariance matrix is not positive definite at the start of the fit. "
            "Raise the noise level of its WhiteKernel term."
        )


def warn_unfinished(label: str, max_iter: int) -> None:
    warn(
        f"{label} was still improving after max_iter={max_iter} iterations. Raise max_iter.",
        ConvergenceWarning,
    )
