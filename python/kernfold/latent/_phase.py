"""Where a GPLVM stops finding structure, as one hyperparameter changes."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.utils import check_array, check_random_state, check_scalar

from kernfold._memory import require_memory
from kernfold._native import core
from kernfold._progress import progress
from kernfold._subspace import principal_subspace
from kernfold._validation import Array
from kernfold.gp._covariance import translate
from kernfold.gp._likelihood import require_exact_memory
from kernfold.latent._descent import Box, descend
from kernfold.latent._units import Units

_PARAMETERS = ("noise_variance", "signal_variance", "length_scale")


class PhaseTransition(NamedTuple):
    """A spread is the root mean square of the fitted latents, in length scales."""

    parameter: str
    values: Array
    """In increasing order."""
    rising: Array
    """The spread at each value, sweeping upwards."""
    falling: Array
    """The same, sweeping downwards. Where the two differ, both states are stable."""
    critical_value: float
    """Where the collapsed state loses its stability, by theory; NaN if it never does."""


def phase_transition(
    X: ArrayLike,
    parameter: str = "noise_variance",
    values: ArrayLike | None = None,
    *,
    n_components: int = 2,
    noise_variance: float | None = None,
    signal_variance: float | None = None,
    length_scale: float = 1.0,
    random_state: Any = 0,
    verbose: bool = False,
) -> PhaseTransition:
    """Sweep a hyperparameter of an RBF GPLVM both ways, and see where its latents collapse.

    With much noise, a weak signal or a long length scale, the best latents are all zero. Along the
    data's first principal component, the objective's curvature at that state is

        1 + s D (1 / v - 1 / (v + N s) - e / v^2) / l^2

    for N rows and D columns, signal variance s, noise variance v and length scale l, where e is the
    largest eigenvalue of Y Y' / D for the centred data Y. Structure must appear once that is
    negative. Each fit starts from the one before, slightly shaken, with fixed hyperparameters.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Complete rows. The sweep is two exact fits for each value, so a few hundred rows suit it.
    parameter : {"noise_variance", "signal_variance", "length_scale"}, default="noise_variance"
    values : array-like, default=None
        None takes 24 values, from a quarter of the critical value to four times it.
    n_components : int, default=2
    noise_variance, signal_variance : float, default=None
        Their values while another is swept, in the data's units. None is the data's variance.
    length_scale : float, default=1.0
    random_state : int, RandomState or None, default=0
    verbose : bool, default=False

    Returns
    -------
    PhaseTransition

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> sweep = phase_transition(load_iris().data[::5])
    >>> bool(sweep.falling[sweep.values > sweep.critical_value].max() < 0.01)
    True
    """
    if parameter not in _PARAMETERS:
        raise ValueError(f"parameter must be one of {_PARAMETERS}; got {parameter!r}.")
    check_scalar(n_components, "n_components", Integral, min_val=1)
    data = check_array(X, dtype=np.float64, ensure_min_samples=2, input_name="X")
    require_exact_memory(*data.shape)
    require_memory(60.0 * len(data) * n_components, "The sweep", "Lower n_components.")
    units = Units.of(data)
    if not 1e-140 < units.scale.max() < 1e140:
        raise ValueError("The variance of X is too large or too small for float64. Rescale X.")
    Y, variance = units.to_model(data), units.scale.max() ** 2
    unit = dict(zip(_PARAMETERS, (variance, variance, 1.0), strict=True))
    held = dict.fromkeys(_PARAMETERS, 1.0)
    for name, value in zip(
        _PARAMETERS, (noise_variance, signal_variance, length_scale), strict=True
    ):
        if value is not None:
            if not 0 < check_scalar(value, name, Real) < np.inf:
                raise ValueError(f"{name} must be positive and finite; got {value}.")
            held[name] = value / unit[name]

    (n, d), top = Y.shape, principal_subspace(Y, 1)[0][0] ** 2 / Y.shape[1]

    def curvature(value: Any) -> Any:
        v, s, length = (held | {parameter: value}).values()
        return 1 + s * d * (n * s / (v + n * s) / v - top / v**2) / length**2

    critical = unit[parameter] * _first_root(curvature, upwards=parameter == "signal_variance")
    if values is None and np.isnan(critical):
        raise ValueError(f"The latents are stable at zero for every {parameter}. Lower the noise.")
    grid = (
        critical * np.geomspace(0.25, 4, 24)
        if values is None
        else np.sort(np.asarray(values, dtype=np.float64), axis=None)
    )
    if grid.size == 0 or not (np.isfinite(grid) & (grid > 0)).all():
        raise ValueError("values must be positive and finite, and not empty.")

    rng, spreads = check_random_state(random_state), []
    with progress("phase_transition", 2 * len(grid), verbose) as report:
        for sweep in (grid, grid[::-1]):
            latents = np.zeros((n, n_components))
            for value in sweep:
                setting = held | {parameter: value / unit[parameter]}
                latents += (
                    0.01 * min(setting["length_scale"], 1) * rng.standard_normal(latents.shape)
                )
                latents, loss = _settle(Y, latents, **setting)
                spreads.append(np.sqrt(np.mean(latents**2)) / setting["length_scale"])
                report(len(spreads), loss)
    rising, falling = np.reshape(spreads, (2, -1))
    return PhaseTransition(parameter, grid, rising, falling[::-1], critical)


def _first_root(curvature: Callable[[Any], Any], upwards: bool) -> float:
    """The first value at which the curvature turns negative, coming from the collapsed side."""
    grid = np.geomspace(1e-20, 1e20, 801)[:: 1 if upwards else -1]
    first = np.argmax(curvature(grid) < 0)
    return brentq(curvature, *grid[first - 1 : first + 1], xtol=1e-300) if first > 0 else np.nan


def _settle(
    Y: Array, start: Array, noise_variance: float, signal_variance: float, length_scale: float
) -> tuple[Array, float]:
    signal = ConstantKernel(signal_variance, "fixed") * RBF(length_scale, "fixed")
    likelihood = core.ExactLikelihood(Y, translate(signal + WhiteKernel(noise_variance, "fixed")))
    objective = core.LatentObjective(likelihood, core.NormalPrior(), core.FreeLatents(*start.shape))
    box, label = Box.free(start, min(length_scale, 1)), "phase_transition"
    fit = descend(
        objective, [box], tolerance=1e-8 * Y.size, max_iter=5000, label=label, verbose=False
    )
    return objective.latents(fit.solution), fit.loss
