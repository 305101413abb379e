"""The search for the linear projection under which targets are likeliest."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.gaussian_process.kernels import Kernel

from kernfold._native import core, matmul
from kernfold._validation import Array
from kernfold.latent._descent import Box, descend
from kernfold.latent._projection import Projection
from kernfold.latent._rows import Indices
from kernfold.latent._starts import Starts

_FIRST_ROWS = 1000


class Targets:
    """Rows Y and the `values` to predict from them. Any first part is a fair sample."""

    def __init__(self, Y: Array, values: Any) -> None:
        self.Y, self.values = Y - Y.mean(axis=0), values

    def take(self, rows: Any) -> Self:
        return type(self)(self.Y[rows], self.values[rows])

    @property
    def relevance(self) -> Array:
        """How much each column is expected to matter, about 1 on average."""
        return np.ones(self.Y.shape[1])

    def groupings(self) -> tuple[list[Indices], float]:
        """Ways to group rows with like targets, and a ridge for the columns' covariance."""
        raise NotImplementedError

    def likelihood(self, kernel: Kernel, n_components: int) -> Any:
        raise NotImplementedError

    def box(self, kernel: Kernel, layout: Array) -> Box:
        """The likelihood's parameters for these latents, which end with the kernel's."""
        return Box.of_kernel(kernel, len(self.Y))

    def prior(self, projection: Projection, alpha: float) -> Any:
        return core.ProjectionPrior(projection.dual)


class Found(NamedTuple):
    weights: Array  # (d, q)
    kernel: Kernel
    loss: float
    n_iter: int


@dataclass
class ProjectionSearch:
    n_components: int
    kernel: Kernel
    init: str | Array  # An array has a row for each of the targets'.
    max_iter: int
    tol: float
    random_state: Any
    label: str

    def __call__(self, targets: Targets, alpha: float, verbose: bool = False) -> Found:
        """A first fit, on a sample of the rows, races the starts and shows which columns matter.

        The second has all the rows, and each column's expected precision under a Cauchy prior.
        """
        (n, d), precisions = targets.Y.shape, alpha / targets.relevance
        sample = targets if n <= _FIRST_ROWS else targets.take(slice(_FIRST_ROWS))
        projection = Projection(sample.Y, precisions, self.n_components)
        layouts = self._layouts(projection, sample, alpha)
        once = n <= min(_FIRST_ROWS, d)
        first = self._descend(projection, sample, alpha, layouts, self.kernel, verbose and once)
        if once:
            return first
        if len(sample.Y) > d:
            squares = np.square(first.weights).sum(axis=1)
            precisions = 2 * precisions / (1 + squares / (squares.mean() + 1e-300))
        projection = Projection(targets.Y, precisions, self.n_components)
        layouts = [matmul(targets.Y, first.weights)]
        second = self._descend(projection, targets, alpha, layouts, first.kernel, verbose)
        return second._replace(n_iter=max(first.n_iter, second.n_iter))

    def _layouts(self, projection: Projection, targets: Targets, alpha: float) -> list[Array]:
        init = self.init if isinstance(self.init, str) else self.init[: len(targets.Y)]
        if not (isinstance(init, str) and init == "auto"):
            return Starts(targets.Y, self.n_components, self.random_state)(init)
        groupings, ridge = targets.groupings()
        return [
            projection.discriminant(groupings, ridge / alpha),
            projection.second_order(groupings, ridge / alpha),
            projection.principal(),
        ]

    def _descend(
        self,
        projection: Projection,
        targets: Targets,
        alpha: float,
        layouts: list[Array],
        kernel: Kernel,
        verbose: bool,
    ) -> Found:
        objective = core.LatentObjective(
            targets.likelihood(kernel, self.n_components),
            targets.prior(projection, alpha),
            projection.map,
        )
        fit = descend(
            objective,
            [projection.box(layout).then(targets.box(kernel, layout)) for layout in layouts],
            tolerance=self.tol * len(targets.Y),
            max_iter=self.max_iter,
            label=self.label,
            verbose=verbose,
            stillness=10 * self.tol,
        )
        parameters = fit.solution[: projection.size]
        theta = fit.solution[len(fit.solution) - kernel.n_dims :]
        return Found(
            projection.weights(parameters), kernel.clone_with_theta(theta), fit.loss, fit.n_iter
        )
