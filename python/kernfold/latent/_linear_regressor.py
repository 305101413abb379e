"""A linear projection learned through a Gaussian process regression."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Kernel, WhiteKernel
from sklearn.utils import check_array, check_consistent_length

from kernfold._native import core, matmul
from kernfold._progress import Report, progress
from kernfold._subspace import principal_subspace
from kernfold._validation import Array, atomic_fit
from kernfold.gp._hyperparameters import theta_of, with_theta
from kernfold.gp._inducing import InducingKernel, InducingPosterior, choose_inducing
from kernfold.gp._linear import Linear
from kernfold.gp._posterior import Posterior
from kernfold.latent._directions import relevance, steepest_directions
from kernfold.latent._kernels import NOISE_FLOOR, check_kernel
from kernfold.latent._labelled import check_weight, column_units, require_target
from kernfold.latent._linear_base import LinearLatentModel
from kernfold.latent._projection import FlatRowsError, ProjectionSpace
from kernfold.latent._projection_search import ProjectionSearch, Targets
from kernfold.latent._units import Units, on_grid

_STRENGTHS = (1500.0, 10_000.0, 300.0)  # alpha over the columns for each row; the usual one first.
_FOLDS, _HELD_OUT_ROWS, _AMPLE_ROWS_PER_COLUMN = 4, 150, 25
_HOPELESS = 2.0  # Over the root of the rows tried: the relative excess error that ends a trial.
_GLIMPSED_ROWS = 400
_EXACT_SEARCH_ROWS, _INDUCING_PER_COMPONENT = 400, 32
_EXACT_POSTERIOR_ROWS, _POSTERIOR_INDUCING = 2000, 400


class Numbers(Targets):
    """Standardised targets, (n, t)."""

    @cached_property
    def relevance(self) -> Array:
        """A projection has so many weights that it would otherwise fit noise with idle columns."""
        return relevance(self.Y[:_GLIMPSED_ROWS], self.values[:_GLIMPSED_ROWS])

    def layouts(self, projection: ProjectionSpace, alpha: float) -> Iterator[Array]:
        n, d = self.Y.shape
        if self._scores.size == 0:  # These rows all have the same targets.
            yield projection.principal()
            return
        yield projection.completed(self._steepest)
        cuts = np.linspace(0, 1, min(8, n // 10 + 2) + 1)[1:-1]
        groupings = [
            np.unique(np.searchsorted(np.quantile(score, cuts), score), return_inverse=True)[1]
            for score in self._scores.T
        ]
        yield projection.discriminant(groupings, ((d / n) ** 2 + 1e-6) / alpha)
        yield projection.second_order(groupings, ((d / n) ** 2 + 1e-6) / alpha)

    @cached_property
    def _scores(self) -> Array:
        return matmul(self.values, principal_subspace(self.values, min(3, *self.values.shape))[1])

    @cached_property
    def _steepest(self) -> Array:
        Y, rows = self.Y * np.sqrt(self.relevance), slice(_GLIMPSED_ROWS)
        return matmul(Y, steepest_directions(Y[rows], self._scores[rows]))

    def count_inducing(self, n_components: int, rough: bool) -> int:
        """0 if exact. Never rough: with fewer inducing points the race often picks a poor start."""
        m = _INDUCING_PER_COMPONENT * n_components
        return m if len(self.Y) > max(_EXACT_SEARCH_ROWS, 3 * m) else 0

    def likelihood(self, search: ProjectionSearch, n_inducing: int) -> tuple[Any, int]:
        if n_inducing == 0:
            return core.ExactLikelihood(self.values, search.covariance), 0
        shape = n_inducing, search.n_components
        return InducingKernel(search.kernel).bound(self.values, shape), n_inducing


class SupervisedLinearGPLVMRegressor(MultiOutputMixin, RegressorMixin, LinearLatentModel):
    """Learn the linear projection from which a Gaussian process best predicts numeric targets.

    After Jiang et al. (2012). It suits targets that depend, in any smooth way, on a few
    combinations of the columns. Columns and targets are rescaled, so their units do not matter.
    Above 400 rows the search uses inducing points, so its time grows linearly with the rows.

    Parameters
    ----------
    n_components : int, default=2
        A component that the data do not support shrinks to nearly zero.
    alpha : float or "auto", default="auto"
        The ridge on the projection's weights. "auto" compares three on rows held out, unless there
        are 25 rows or more for each column.
    kernel : kernel object or None, default=None
        The covariance of the standardised targets; it gets a `WhiteKernel` if it has none. None is
        an RBF with a fixed length scale, plus a linear term. A free length scale undoes the ridge.
    init : {"auto", "pca", "isomap", "tsne", "random"} or array-like, default="auto"
        Latents for the first projection to imitate. "auto" tries the directions in which a kernel
        regression is steepest, and those in which the rows' mean or spread changes with the target.
    max_iter : int, default=500
        For each of the two fits: the second holds back the columns that the first hardly used.
    tol : float, default=3e-4
        A fit stops when five iterations raise the objective by less than this each, per row.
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
    kernel_ : kernel object
    alpha_ : float
    n_iter_ : int
        Of the longer fit.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 5))
    >>> y = np.sin(X[:, 0] + 2 * X[:, 1])
    >>> model = SupervisedLinearGPLVMRegressor(n_components=1).fit(X, y)
    >>> np.abs(model.components_ / model.components_[0, 0]).round(2)
    array([[1., 2., 0., 0., 0.]])
    """

    @atomic_fit
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the projection of `X` that best predicts `y`, (n,) or (n, n_targets)."""
        X = self._check_training_rows(X)
        alpha = check_weight(self.alpha, "alpha", zero_allowed=False)
        values = self._standardise_targets(X, y)
        self._units = column_units(X)
        Y = self._units.to_model(X)
        order = np.random.default_rng(0).permutation(len(X))
        targets = Numbers(on_grid(Y[order]), on_grid(values[order]))
        freedom = Y.shape[1] / len(Y)
        search = self._search(self._start_kernel(freedom), order)
        alphas = [alpha] if alpha else [strength * freedom for strength in _STRENGTHS]
        with progress(search.label, len(X), self.verbose) as report:
            self.alpha_, self._widening = _validate(search, targets, alphas, report)
            self._keep(Y, search, found := search(targets, self.alpha_))
            report(len(X), found.loss)
        self._posterior = _condition(self.kernel_, self.embedding_, values)
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """The expected targets and, if asked, the standard deviation of each, noise included.

        The process takes the projection as known, so its spread is widened to match the errors on
        training rows that were held out.
        """

        def predict(Z: Array) -> tuple[Array, ...]:
            mean, variance = self._posterior.predict(Z, return_std)
            mean, std = self._target_units.to_data(mean), self._widening * np.sqrt(variance)
            return (
                (mean, self._target_units.deviations(std[:, np.newaxis])) if return_std else (mean,)
            )

        results = [
            result[:, 0] if self._is_vector else result
            for result in self._map_latents("predict", X, predict)
        ]
        return tuple(results) if return_std else results[0]

    def _standardise_targets(self, X: Array, y: Any) -> Array:
        require_target(y)
        y = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
        check_consistent_length(X, y)
        self._is_vector, y = y.ndim == 1, y.reshape(len(y), -1)
        if (y == y[0]).all():
            raise ValueError("y is the same for every row, so no projection predicts it better.")
        self._target_units = Units.of(y, per_column=True)
        return self._target_units.to_model(y)

    def _start_kernel(self, freedom: float) -> Kernel:
        if self.kernel is not None:
            return check_kernel(self.kernel, self.n_components)
        # With about as many columns as rows, some projection fits the targets with no noise at all.
        noise = WhiteKernel(0.2, (NOISE_FLOOR + min(0.1, freedom**4), 1.0))
        return ConstantKernel(1.0, (0.1, 10.0)) * RBF(1.0, "fixed") + Linear(10.0, "fixed") + noise


def _condition(kernel: Kernel, Z: Array, values: Array) -> Posterior:
    if len(Z) <= _EXACT_POSTERIOR_ROWS:
        return Posterior(kernel, Z, values)
    rng = np.random.default_rng(0)
    candidates = rng.permutation(Z)[: 25 * _POSTERIOR_INDUCING]
    inducing = choose_inducing(kernel, candidates, _POSTERIOR_INDUCING, rng, enough=1e-7)
    bound, theta = InducingKernel(kernel).bound(values, inducing.shape), theta_of(kernel)
    if bound.evaluate(Z, np.r_[inducing.ravel(), theta], False, False)[0] is None:
        raise np.linalg.LinAlgError("The kernel's covariance matrix is not positive definite.")
    return InducingPosterior.of(kernel, inducing, bound)


def _validate(
    search: ProjectionSearch, targets: Numbers, alphas: list[float], report: Report
) -> tuple[float, float]:
    """The alpha that best predicts rows held out, and how much wider their errors are than said."""
    n, d = targets.Y.shape
    formula = np.sqrt(1 + 2 * d * search.n_components / n)  # As for so many linear weights.
    if not 2 * _FOLDS <= n < _AMPLE_ROWS_PER_COLUMN * d:
        return alphas[0], formula
    squares, scores = np.zeros((2, len(alphas), n))
    tried, contenders = 0, np.arange(len(alphas))
    for held in np.array_split(np.arange(n), _FOLDS):
        kept = np.delete(np.arange(n), held)
        part = targets.take(kept)
        for i in contenders:
            try:
                found = search.trial(part, kept, alphas[i])
            except FlatRowsError:  # The rows held out were needed to span the components.
                return alphas[0], formula
            Z = matmul(targets.Y - targets.Y[kept].mean(axis=0), found.weights)
            kernel = with_theta(search.kernel, found.theta)
            mean, variance = _condition(kernel, Z[kept], part.values).predict(Z[held], True)
            squares[i, held] = np.square(mean - targets.values[held]).mean(axis=1)
            scores[i, held] = squares[i, held] / variance
        report(tried := tried + len(held), found.loss)
        errors = squares[contenders].sum(axis=1)
        best = contenders[errors.argmin()]
        contenders = contenders[errors <= (1 + _HOPELESS / np.sqrt(tried)) * errors.min()]
        if tried >= _HELD_OUT_ROWS:
            break
    return alphas[best], float(np.sqrt(max(1.0, scores[best].sum() / tried)))
