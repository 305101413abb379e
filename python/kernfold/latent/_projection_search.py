"""The search for the linear projection under which targets are likeliest."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.gaussian_process.kernels import Kernel

from kernfold._native import core, matmul
from kernfold._progress import Report
from kernfold._validation import Array
from kernfold.gp._hyperparameters import count_theta, with_theta
from kernfold.latent._descent import Box, descend
from kernfold.latent._projection import ProjectionSpace
from kernfold.latent._starts import Starts

_FIRST_ROWS, _WINDOW = 1000, 5


class Targets:
    """Rows Y and the `values` to predict from them. Any first part is a fair sample."""

    race = 15  # The iterations after which the best start is known.

    def __init__(self, Y: Array, values: Any) -> None:
        self.Y, self.values = Y - Y.mean(axis=0), values

    def take(self, rows: Any) -> Self:
        return type(self)(self.Y[rows], self.values[rows])

    @property
    def relevance(self) -> Array:
        """How much each column is expected to matter, about 1 on average."""
        return np.ones(self.Y.shape[1])

    def layouts(self, projection: ProjectionSpace, alpha: float) -> Iterator[Array]:
        """Latents worth starting from, the likeliest to win first."""
        raise NotImplementedError

    def likelihood(self, kernel: Kernel, n_components: int, rough: bool) -> tuple[Any, int]:
        """The core's likelihood, and how many inducing points its parameters begin with.

        A `rough` one is several times cheaper, and good enough to find the way.
        """
        raise NotImplementedError

    def prior(self, projection: ProjectionSpace, alpha: float) -> Any:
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
    n_starts: int | None = None

    def __call__(self, targets: Targets, alpha: float, report: Report) -> Found:
        """A rough fit to a sample of the rows races the starts, and shows which columns matter.

        The second has all the rows, and each column's expected precision under a Cauchy prior.
        """
        (n, d), precisions = targets.Y.shape, alpha / targets.relevance
        sample = targets if n <= _FIRST_ROWS else targets.take(slice(_FIRST_ROWS))
        projection = ProjectionSpace(sample.Y, precisions, self.n_components)
        layouts = self._layouts(projection, sample, alpha)
        first = self._descend(projection, sample, alpha, layouts, self.kernel, rough=True)
        report(1, first.loss)
        if len(sample.Y) > d:
            squares = np.square(first.weights).sum(axis=1)
            precisions = 2 * precisions / (1 + squares / (squares.mean() + 1e-300))
        if n > min(d, _FIRST_ROWS):
            projection = ProjectionSpace(targets.Y, precisions, self.n_components)
        layouts = [matmul(targets.Y, first.weights)]
        second = self._descend(projection, targets, alpha, layouts, first.kernel, rough=False)
        report(2, second.loss)
        return second._replace(n_iter=max(first.n_iter, second.n_iter))

    def _layouts(self, projection: ProjectionSpace, targets: Targets, alpha: float) -> list[Array]:
        init = self.init if isinstance(self.init, str) else self.init[: len(targets.Y)]
        if isinstance(init, str) and init == "auto":
            return list(islice(targets.layouts(projection, alpha), self.n_starts))
        return Starts(targets.Y, self.n_components, self.random_state)(init)

    def _descend(
        self,
        projection: ProjectionSpace,
        targets: Targets,
        alpha: float,
        layouts: list[Array],
        kernel: Kernel,
        rough: bool,
    ) -> Found:
        likelihood, m = targets.likelihood(kernel, self.n_components, rough)
        prior, box = targets.prior(projection, alpha), Box.of_kernel(kernel, len(targets.Y))
        fit = descend(
            core.LatentObjective(likelihood, prior, projection.map),
            [projection.box(Z).then(Box.free(Z[:m])).then(box) for Z in layouts],
            tolerance=self.tol * len(targets.Y),
            max_iter=self.max_iter,
            label=self.label,
            verbose=False,
            stillness=10 * self.tol,
            race=targets.race,
            window=_WINDOW,
        )
        parameters = fit.solution[: projection.size]
        theta = fit.solution[len(fit.solution) - count_theta(kernel) :]
        return Found(
            projection.weights(parameters), with_theta(kernel, theta), fit.loss, fit.n_iter
        )
