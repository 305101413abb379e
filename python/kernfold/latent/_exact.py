"""Fit the exact model, whose every step factors the covariance of all the rows."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.gaussian_process.kernels import Kernel

from kernfold._memory import TooLargeError, require_memory
from kernfold._native import core
from kernfold._validation import Array
from kernfold.gp._covariance import translate
from kernfold.gp._hyperparameters import count_theta, with_theta
from kernfold.latent._back_constraints import parameterise
from kernfold.latent._decoder import exact_decoder
from kernfold.latent._descent import Box, descend
from kernfold.latent._kernels import is_linear, latent_prior
from kernfold.latent._reseating import ROUNDS, reseated
from kernfold.latent._rows import row_hashes
from kernfold.latent._starts import Starts
from kernfold.latent._table import row_blocks
from kernfold.latent._units import on_grid

MOST_EXACT_ROWS = 2000


class ExactFit(NamedTuple):
    latents: Array
    kernel: Kernel
    encoder: Any
    likelihood: float  # In the model's units.
    n_iter: int


def is_affordable(X: Array) -> bool:
    """Each pattern of gaps among the columns costs a factorisation."""
    if len(X) > MOST_EXACT_ROWS:
        return False
    gaps, patterns = np.isnan(np.asarray(X)), 1
    if gaps.any():
        patterns = len({column.tobytes() for column in np.packbits(gaps, axis=0).T})
    return patterns * len(X) ** 3 <= MOST_EXACT_ROWS**3


def refuse_early(X: Array, q: int) -> None:
    """Repeated rows count once, so read just enough of X to see too many distinct ones."""
    try:
        _require_room(len(X), X.shape[1], q)
    except TooLargeError as refusal:
        seen: set[int] = set()
        for rows in row_blocks(X):
            seen.update(row_hashes(np.asarray(X[rows])).tolist())
            try:
                _require_room(len(seen) - 1, X.shape[1], q)  # One may be all NaN.
            except TooLargeError:
                raise refusal from None
        require_memory(4.0 * X.size, f"Reading {len(X):,} rows", 'Use n_inducing="auto".')


def _require_room(n: int, d: int, q: int) -> None:
    require_memory(
        n * (3.0 * n + 6 * d + 150 * q),
        f"An exact GPLVM on {n:,} rows",
        'Use inducing points, with n_inducing="auto".',
    )


def fit_exact(model: Any, rows: Array, kernel: Kernel, init: str | Array) -> ExactFit:
    """For distinct rows in the model's units, with the settings of the `GPLVM` that is `model`."""
    n, q, gaps = len(rows), model.n_components, np.isnan(rows)
    _require_room(n, rows.shape[1], q)
    rows = on_grid(rows)
    if is_linear(kernel) and isinstance(init, str) and init == "auto":
        init = "pca"
    starts = Starts(rows, q, model.random_state)
    form = parameterise(model.back_constraint, starts.filled, q)
    likelihood = core.ExactLikelihood(rows, translate(kernel))
    objective = core.LatentObjective(likelihood, latent_prior(kernel), form.map)
    search = partial(
        descend,
        objective,
        tolerance=model.tol * np.count_nonzero(~gaps),
        label=type(model).__name__,
        preconditioner=form.preconditioner,
        stillness=400 * model.tol,
    )

    def result(fit: Any, n_iter: int) -> ExactFit:
        parameters, theta = np.split(fit.solution, [len(fit.solution) - count_theta(kernel)])
        latents = objective.latents(fit.solution)
        value = likelihood.evaluate(latents, theta, False, False)[0]
        return ExactFit(latents, with_theta(kernel, theta), form.encoder(parameters), value, n_iter)

    hyperparameters = Box.of_kernel(kernel, n)
    boxes = [form.box(layout).then(hyperparameters) for layout in starts(init)]
    fit = search(boxes, max_iter=model.max_iter, verbose=model.verbose)
    best = result(fit, fit.n_iter)
    for _ in range(ROUNDS if gaps.any() and model.back_constraint is None else 0):
        if (left := model.max_iter - best.n_iter) <= best.n_iter:
            break
        if (moved := reseated(exact_decoder(best.kernel, best.latents, rows, np.ones(n)))) is None:
            break
        box = form.box(moved).then(Box.of_kernel(best.kernel, n))
        if not (trial := search([box], max_iter=left, verbose=False)).loss < fit.loss:
            break
        fit, best = trial, result(trial, best.n_iter + trial.n_iter)
    return best
