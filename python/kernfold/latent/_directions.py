"""Quick looks at which columns, and which directions, numeric targets depend on."""

from functools import cache
from typing import Any

import numpy as np
from sklearn.gaussian_process.kernels import RBF, ConstantKernel

from kernfold._native import core
from kernfold._validation import Array
from kernfold.gp._covariance import translate
from kernfold.latent._descent import Box
from kernfold.latent._kernels import noise_term

_MOST_COLUMNS, _LEAST_RELEVANCE, _ITERATIONS = 200, 0.05, 15
_STEP = 3.0  # The natural one for a log hyperparameter.
_ROUNDS, _DIRECTIONS = 5, 10


def relevance(Y: Array, values: Array) -> Array:
    """About 1 on average: from a short fit of a process with a length scale for each column."""
    d = Y.shape[1]
    if not 1 < d <= _MOST_COLUMNS:
        return np.ones(d)
    covariance, box = _one_scale_each(d)
    parts = core.ExactLikelihood(values, covariance), core.NormalPrior(), core.FixedLatents(Y)
    fit = core.LatentFit(core.LatentObjective(*parts), *box, 1, 0.0, None)
    fit.advance(_ITERATIONS)
    weights = np.exp(-2 * fit.solution[1:-1])
    return (_LEAST_RELEVANCE + weights / weights.mean()) / (1 + _LEAST_RELEVANCE)


@cache  # There are at most _MOST_COLUMNS, and each takes longer than a small fit.
def _one_scale_each(d: int) -> tuple[Any, Box]:
    shape = RBF(np.full(d, np.sqrt(d)), (0.3, 100.0))
    kernel = ConstantKernel(1.0, (0.1, 10.0)) * shape + noise_term(0.2)
    return translate(kernel), Box.of_kernel(kernel, 1)._replace(units=np.full(d + 2, _STEP))


def steepest_directions(Y: Array, values: Array) -> Array:
    """A few axes (d, k) along which a kernel regression of the values changes, steepest first."""
    return core.steepest_directions(Y, values, _DIRECTIONS, _ROUNDS)
