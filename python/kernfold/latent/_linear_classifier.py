"""A linear projection learned through a Gaussian process classifier."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Kernel, WhiteKernel

from kernfold._memory import require_memory
from kernfold._native import core, matmul
from kernfold._progress import progress
from kernfold._validation import Array, atomic_fit
from kernfold.gp._laplace import LaplacePosterior, laplace_likelihood
from kernfold.latent._kernels import check_kernel
from kernfold.latent._labelled import (
    ScoringClassifier,
    balanced_order,
    check_weight,
    class_means,
    column_units,
    number_classes,
)
from kernfold.latent._linear_base import LinearLatentModel
from kernfold.latent._projection import ProjectionSpace, shrinkage
from kernfold.latent._projection_search import ProjectionSearch, Targets
from kernfold.latent._rows import Indices
from kernfold.latent._units import on_grid

_SCATTER_WEIGHT, _DEGREES_OF_FREEDOM = 0.7, 30.0
_MODE_TOLERANCE = 1e-6  # The evidence then errs by far less than a descent's tolerance.


class Classes(Targets):
    """Class numbers. The less certain their covariance, the more the projection is held back."""

    race, window = 8, 3

    def __init__(self, Y: Array, values: Indices, n_inducing: int) -> None:
        super().__init__(Y, values)
        self._n_inducing = min(n_inducing, len(Y))

    def take(self, rows: Any) -> Self:
        return type(self)(self.Y[rows], self.values[rows], self._n_inducing)

    @cached_property
    def shrinkage(self) -> float:
        return shrinkage(self.Y - class_means(self.Y, self.values)[self.values])

    def alpha(self) -> float:
        return 170 * self.Y.shape[1] / len(self.Y) * self.shrinkage**0.5

    def layouts(self, projection: ProjectionSpace, alpha: float) -> Iterator[Array]:
        yield projection.discriminant([self.values], self.shrinkage / alpha)
        (n, d), c = self.Y.shape, self.values.max() + 1
        if n <= d + c and c <= projection.n_components + 1:
            return  # Each class can be projected on a point, so no other start ends elsewhere.
        yield projection.second_order([self.values], self.shrinkage / alpha)
        yield projection.principal()

    def count_inducing(self, n_components: int, rough: bool) -> int:
        m = self._n_inducing
        return min(m, max(m // 3, 8 * n_components, 2 * (self.values.max() + 1))) if rough else m

    def likelihood(self, search: ProjectionSearch, n_inducing: int) -> tuple[Any, int]:
        return laplace_likelihood(search.covariance, self.values, n_inducing, _MODE_TOLERANCE), 0

    def prior(self, projection: ProjectionSpace, alpha: float) -> Any:
        pooling, ridge = self.Y.shape[1] / 2, 3 * self.shrinkage**2
        return core.ClassProjectionPrior(
            projection.dual, self.values, _SCATTER_WEIGHT, pooling, ridge / alpha
        )


@dataclass(eq=False)
class ClassShapes:
    """A Student t density for each class's latents."""

    means: Array  # (c, q)
    whiteners: Array  # (c, q, q), triangular

    @classmethod
    def of(cls, Z: Array, labels: Indices, blur: Array) -> Self:
        """`blur` (q, q) is added to each covariance: new rows scatter more than fitted ones."""
        means = class_means(Z, labels)
        parts = [Z[labels == c] - mean for c, mean in enumerate(means)]
        scatters = np.array([matmul(part.T, part) for part in parts])
        sizes = np.bincount(labels)[:, np.newaxis, np.newaxis]
        floor = blur + (Z.var(axis=0).mean() / len(Z) ** 2 + 1e-12) * np.eye(Z.shape[1])
        covariances = (scatters + scatters.sum(axis=0) / len(Z)) / sizes + floor
        return cls(means, np.linalg.inv(np.linalg.cholesky(covariances)))

    def log_densities(self, Z: Array) -> Array:
        """Up to a constant."""
        squares = np.empty((len(self.means), len(Z)))
        for row, mean, whitener in zip(squares, self.means, self.whiteners, strict=True):
            white = matmul(whitener, (Z - mean).T)
            np.einsum("ij,ij->j", white, white, out=row)
        volumes = np.log(np.diagonal(self.whiteners, axis1=1, axis2=2)).sum(axis=1)
        return volumes - (_DEGREES_OF_FREEDOM + Z.shape[1]) / 2 * np.log1p(
            squares.T / _DEGREES_OF_FREEDOM
        )


class SupervisedLinearGPLVM(ScoringClassifier, LinearLatentModel):
    """Learn the linear projection in which a Gaussian process best tells the classes apart.

    After Jiang et al. (2012). Unlike discriminant analysis it finds curved boundaries, and can
    have more dimensions than classes. Columns are rescaled first, so their units do not matter.
    Predictions combine the process with the shape of each class in the projection.

    Parameters
    ----------
    n_components : int, default=2
        Two make a picture. Many classes are told apart better in more, up to one for each.
    alpha : float or "auto", default="auto"
        The ridge on the projection's weights. "auto" grows with the columns for each row.
    kernel : kernel object or None, default=None
        The covariance of each class's log odds against the rest. None is `c * RBF(1) + 4`,
        with c learned up to 25. A free length scale, or a larger c, would undo the ridge.
    n_inducing : int, "auto" or None, default="auto"
        The rows through which the process is seen; time grows as their square. None takes all,
        which is exact. "auto" takes 48, 16 for each component or 3 for each class, if more.
    init : {"auto", "pca", "isomap", "tsne", "random"} or array-like, default="auto"
        Latents for the first projection to imitate. "auto" tries the directions in which the
        classes' means differ, those in which their spreads differ, and principal components.
    max_iter : int, default=500
        For each of the two fits: the second holds back the columns that the first hardly used.
    tol : float, default=3e-4
        A fit stops when three iterations raise the objective by less than this each, per row.
    random_state : int, RandomState or None, default=None
        For `init="random"`. Other fits are deterministic.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        In the data's units; with the default kernel, in order of the latents' spread. Multiply by
        the columns' standard deviations to compare their importance.
    mean_ : ndarray of shape (n_features,)
    embedding_ : ndarray of shape (n_samples, n_components)
    classes_ : ndarray of shape (n_classes,)
    kernel_ : kernel object
    alpha_ : float
    n_iter_ : int
        Of the longer fit.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(400, 6))
    >>> y = X[:, 0] * X[:, 1] > 0  # No straight line helps.
    >>> model = SupervisedLinearGPLVM().fit(X[:300], y[:300])
    >>> model.score(X[300:], y[300:]) > 0.9
    True
    >>> np.linalg.norm(model.components_, axis=0) > 0.2
    array([ True,  True, False, False, False, False])
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        alpha: float | str = "auto",
        kernel: Kernel | None = None,
        n_inducing: int | str | None = "auto",
        init: str | ArrayLike = "auto",
        max_iter: int = 500,
        tol: float = 3e-4,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            n_components,
            alpha=alpha,
            kernel=kernel,
            init=init,
            max_iter=max_iter,
            tol=tol,
            random_state=random_state,
            verbose=verbose,
        )
        self.n_inducing = n_inducing

    @atomic_fit
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the projection of the rows of `X` that best predicts their classes `y`."""
        X = self._check_training_rows(X)
        self.classes_, labels = number_classes(X, y)
        alpha = check_weight(self.alpha, "alpha", zero_allowed=False)
        m, order = self._count_inducing(len(X)), balanced_order(labels)
        search = self._search(self._start_kernel(), order)
        self._units = column_units(X)
        Y = self._units.to_model(X)
        targets = Classes(on_grid(Y[order]), labels[order], m)
        self.alpha_ = alpha or targets.alpha()
        with progress(search.label, 2, self.verbose) as report:
            self._keep(Y, search, search(targets, self.alpha_, report))
        Z, W = self.embedding_[order], self._weights
        self._posterior = LaplacePosterior.of(self.kernel_, Z, targets.values, m)
        freedom = len(W) / len(Z)  # Near 1, a projection can put the training rows anywhere.
        self._shapes = ClassShapes.of(Z, targets.values, min(1, freedom) ** 4 * matmul(W.T, W))
        self._trust = 0.7 / (1 + min(2, freedom))
        return self

    def _count_inducing(self, n_rows: int) -> int:
        count = n_rows if self.n_inducing is None else self.n_inducing
        if isinstance(count, str) and count == "auto":
            count = max(48, 16 * self.n_components, 3 * len(self.classes_))
        if isinstance(count, bool) or not isinstance(count, Integral) or count < 1:
            raise ValueError(
                f'n_inducing must be "auto", None or a positive integer; got {self.n_inducing!r}.'
            )
        m = min(int(count), n_rows)
        require_memory(
            m * (n_rows * (2.0 + 3 * core.max_threads()) + 2 * m * len(self.classes_)),
            f"A fit of {n_rows:,} rows with {m:,} inducing points",
            "Lower n_inducing, or fit a sample of the rows.",
        )
        return m

    def _start_kernel(self) -> Kernel:
        jitter = WhiteKernel(1e-4, "fixed")
        if self.kernel is None:
            signal = ConstantKernel(25.0, (0.1, 25.0)) * RBF(1.0, "fixed")
            return signal + ConstantKernel(4.0, "fixed") + jitter
        given = self.kernel + jitter if isinstance(self.kernel, Kernel) else self.kernel
        return check_kernel(given, self.n_components)

    def _classify(self, call: str, X: ArrayLike, finish: Callable[[Array], Any]) -> Any:
        return self._map_latents(call, X, lambda Z: finish(self._log_scores(Z)))

    def _log_scores(self, Z: Array) -> Array:
        return self._posterior.log_scores(Z) + self._trust * self._shapes.log_densities(Z)
