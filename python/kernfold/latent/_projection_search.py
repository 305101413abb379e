"""The search for the linear projection under which targets are likeliest."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.gaussian_process.kernels import Kernel

from kernfold._native import core, matmul
from kernfold._progress import Report
from kernfold._validation import Array
from kernfold.gp._covariance import translate
from kernfold.latent._descent import Box, descend
from kernfold.latent._projection import ProjectionSpace
from kernfold.latent._rows import Indices
from kernfold.latent._starts import Starts

_FIRST_ROWS = 1000


class Targets:
    """Rows Y and the `values` to predict from them. Any first part is a fair sample."""

    race, window = 15, 5  # The iterations that tell the best start, and that a fit has ended.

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

    def count_inducing(self, n_components: int, rough: bool) -> int:
        """A `rough` likelihood is several times cheaper, and good enough to find the way."""
        raise NotImplementedError

    def likelihood(self, search: "ProjectionSearch", n_inducing: int) -> tuple[Any, int]:
        """The core's likelihood, and how many inducing points its parameters begin with."""
        raise NotImplementedError

    def prior(self, projection: ProjectionSpace, alpha: float) -> Any:
        return core.ProjectionPrior(projection.dual)


class Found(NamedTuple):
    weights: Array  # (d, q)
    theta: Array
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

    def __post_init__(self) -> None:
        """Reading a kernel takes as long as a small descent, so that is done once."""
        self.covariance = translate(self.kernel)
        self._box = cache(partial(Box.of_kernel, self.kernel))

    def __call__(self, targets: Targets, alpha: float, report: Report | None = None) -> Found:
        return self._fit(targets, alpha, self.init, None, report)

    def trial(self, part: Targets, rows: Indices, alpha: float) -> Found:
        """A fit from one start, to the `part` of the targets that has these `rows`."""
        return self._fit(
            part, alpha, self.init if isinstance(self.init, str) else self.init[rows], 1
        )

    def _fit(
        self,
        targets: Targets,
        alpha: float,
        init: str | Array,
        n_starts: int | None,
        report: Report | None = None,
    ) -> Found:
        """A rough fit to a sample of the rows races the starts, and shows which columns matter.

        The second has all the rows, and each column's expected precision under a Cauchy prior.
        """
        (n, d), q, precisions = targets.Y.shape, self.n_components, alpha / targets.relevance
        sample = targets if n <= _FIRST_ROWS else targets.take(slice(_FIRST_ROWS))
        projection = ProjectionSpace(sample.Y, precisions, q)
        if isinstance(init, str) and init == "auto":
            layouts = list(islice(sample.layouts(projection, alpha), n_starts))
        else:
            init = init if isinstance(init, str) else init[:_FIRST_ROWS]
            layouts = Starts(sample.Y, q, self.random_state)(init)
        rough, fine = sample.count_inducing(q, True), targets.count_inducing(q, False)
        first = self._descend(projection, sample, alpha, layouts, None, rough)
        if report:
            report(1, first.loss)
        if len(sample.Y) > d:
            squares = np.square(first.weights).sum(axis=1)
            precisions = 2 * precisions / (1 + squares / (squares.mean() + 1e-300))
        if n > min(d, _FIRST_ROWS):
            projection = ProjectionSpace(targets.Y, precisions, q)
        elif rough == fine:
            return first
        layouts = [matmul(targets.Y, first.weights)]
        second = self._descend(projection, targets, alpha, layouts, first.theta, fine)
        return second._replace(n_iter=max(first.n_iter, second.n_iter))

    def _descend(
        self,
        projection: ProjectionSpace,
        targets: Targets,
        alpha: float,
        layouts: list[Array],
        theta: Array | None,
        n_inducing: int,
    ) -> Found:
        likelihood, m = targets.likelihood(self, n_inducing)
        box = self._box(len(targets.Y))
        box = box if theta is None else box._replace(start=theta)
        fit = descend(
            core.LatentObjective(likelihood, targets.prior(projection, alpha), projection.map),
            [projection.box(Z).then(Box.free(Z[:m]).then(box) if m else box) for Z in layouts],
            tolerance=self.tol * len(targets.Y),
            max_iter=self.max_iter,
            label=self.label,
            verbose=False,
            stillness=10 * self.tol,
            race=targets.race,
            window=targets.window,
        )
        end = fit.solution
        weights, theta = (
            projection.weights(end[: projection.size]),
            end[len(end) - len(box.start) :],
        )
        return Found(weights, theta, fit.loss, fit.n_iter)
