"""Gaussian process regression with scikit-learn's interface."""

from collections.abc import Callable
from functools import partial
from itertools import count
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Kernel
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import validate_data

from kernfold._blas import serial_blas
from kernfold._progress import progress, row_by_row
from kernfold._validation import (
    Array,
    atomic_fit,
    centre_and_spread,
    new_rows,
    passing_random_state,
    require_fitted,
)
from kernfold.gp._evidence import Evidence
from kernfold.gp._hyperparameters import copy_kernel, count_theta, with_theta
from kernfold.gp._inducing import InducingPosterior
from kernfold.gp._likelihood import require_exact_memory
from kernfold.gp._posterior import Posterior, condition
from kernfold.gp._search import Search, default_kernel
from kernfold.gp._sparse_regression import SparseEvidence, Tell, fit_inducing, leave_one_out
from kernfold.gp._summands import has_noise

_JITTER = 1e-10
_DRAWN_AS_SCIKIT_LEARN = 500


class GPRegressor(GaussianProcessRegressor):
    """Gaussian process regression: scikit-learn's `GaussianProcessRegressor`, several times faster.

    Given a kernel, it has that class's parameters, attributes, methods and results. Sums, products
    and powers of scikit-learn's own kernels and of `Linear` run wholly in the compiled core. Any
    other kernel computes its own matrices, and only the factorisation is faster.

    Parameters
    ----------
    kernel : kernel object, default=None
        None suits data in any units. It standardises `y`, and learns a Matern 5/2 kernel with a
        length scale for each input, and the noise.
    alpha : float or ndarray of shape (n_samples,), default=1e-10
        Known noise variance, added to the diagonal for training. It is in the squared units of
        `y`, or of the standardised `y` with `normalize_y`. With no kernel, the default counts as
        a share of the variance of `y`.
    n_inducing : int, default=None
        None is the exact model, which costs the cube of the rows. With m inducing points the fit
        maximises the bound of `VariationalBound`, at m^2 a row, and that bound stands in for the
        log likelihood. The default optimizer also moves the points. There must be noise, and the
        kernel must be one that runs in the core.
    optimizer : "fmin_l_bfgs_b", callable or None, default="fmin_l_bfgs_b"
        A callable takes `(objective, theta, bounds)` and returns the best theta and its objective.
        None keeps the kernel's hyperparameters.
    n_restarts_optimizer : int, default=0
        Further searches, each from a point drawn log-uniformly within the bounds.
    normalize_y : bool, default=False
        Whether to standardise each output for the fit. Predictions are in the units of `y`.
    copy_X_train : bool, default=True
        Whether to keep a copy of the training data, or a reference to them.
    n_targets : int, default=None
        The number of outputs when predicting before `fit`.
    random_state : int, RandomState or None, default=None
        Draws the restarts and the inducing points.
    verbose : bool, default=False
        Whether `fit` and `predict` show a progress bar.

    Attributes
    ----------
    kernel_ : kernel object
        With the learned hyperparameters. Length scales are in the units of `X`.
    log_marginal_likelihood_value_ : float
    X_train_, y_train_ : ndarray
        The training data; `y_train_` is standardised if the fit standardised it.
    alpha_ : ndarray, shaped like `y_train_`
        The inverse of the training covariance times `y_train_`.
    L_ : ndarray of shape (n_samples, n_samples)
        The Cholesky factor of the training covariance, written out each time it is read.
        A model with inducing points has none.
    inducing_points_ : ndarray of shape (n_inducing, n_features), or None for the exact model
        `alpha_` then has a row for each of these, and still gives the mean as k(X, points) alpha_.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.linspace(0, 6000, 40)[:, np.newaxis]
    >>> model = GPRegressor().fit(X, np.sin(X[:, 0] / 1000))
    >>> mean, std = model.predict([[1571.0]], return_std=True)
    >>> print(mean.round(2), std < 0.01)
    [1.] [ True]
    """

    _parameter_constraints: ClassVar = GaussianProcessRegressor._parameter_constraints | {
        "n_inducing": [Interval(Integral, 1, None, closed="left"), None]
    }

    def __init__(
        self,
        kernel: Kernel | None = None,
        *,
        alpha: float | Array = _JITTER,
        n_inducing: int | None = None,
        optimizer: str | Callable[..., Any] | None = "fmin_l_bfgs_b",
        n_restarts_optimizer: int = 0,
        normalize_y: bool = False,
        copy_X_train: bool = True,
        n_targets: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            kernel,
            alpha=alpha,
            optimizer=optimizer,
            n_restarts_optimizer=n_restarts_optimizer,
            normalize_y=normalize_y,
            copy_X_train=copy_X_train,
            n_targets=n_targets,
            random_state=random_state,
        )
        self.n_inducing = n_inducing
        self.verbose = verbose

    @atomic_fit
    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Learn the hyperparameters and condition on `y`, which may have several columns."""
        self._validate_params()
        X, y = validate_data(self, X, y, multi_output=True, y_numeric=True, **self._input_checks())
        y = np.array(y, dtype=np.float64, order="C", copy=self.copy_X_train or None)
        n_targets = y.size // len(y)
        if self.n_targets not in (None, n_targets):
            raise ValueError(f"y has {n_targets} columns, but n_targets={self.n_targets}.")
        if self.n_inducing is None:
            require_exact_memory(len(y), n_targets, "Use inducing points, such as n_inducing=500.")
        self.X_train_ = X.copy() if self.copy_X_train else X
        self.y_train_, self._extra_noise = self._standardize(y)
        self.kernel_ = default_kernel(X) if self.kernel is None else copy_kernel(self.kernel)
        self.inducing_points_ = None
        with progress(type(self).__name__, None, self.verbose) as report:
            calls = count(1)

            def tell(loss: float) -> None:
                report(next(calls), loss)

            search = self._search(tell)
            if self.n_inducing is not None:
                self._fit_inducing(self.n_inducing, search, tell)
            else:
                self._fit_exact(search)
        self.alpha_ = self._posterior.weights.reshape(-1, *y.shape[1:])
        if search and self.kernel is not None:  # The default's bounds are there to be reached.
            self.kernel_._check_bounds_params()
        return self

    def predict(self, X: Any, return_std: bool = False, return_cov: bool = False) -> Any:
        """The predictive mean and, if asked, its standard deviation or covariance.

        These include the kernel's white noise but not `alpha`. Before `fit`, they are the prior's.
        """
        if not hasattr(self, "X_train_") or (return_std and return_cov):
            return super().predict(X, return_std, return_cov)
        X = self._new_rows(X)
        if return_cov:
            mean, covariance = self._posterior.joint(X)
            if len(variances := self._y_train_std**2) > 1:
                covariance = covariance[..., np.newaxis] * variances
            elif variances[0] != 1:
                covariance *= variances[0]
            return self._in_units(mean), covariance
        predict = partial(self._posterior.predict, with_variance=return_std)
        mean, variance = row_by_row("predict", self.verbose, predict, X)
        return self._in_units(mean, variance if return_std else None)

    def sample_y(self, X: Any, n_samples: int = 1, random_state: Any = 0) -> Array:
        """Draws of the process at X: (n_rows, n_samples), or (n_rows, n_outputs, n_samples).

        For up to 500 rows a seed gives scikit-learn's own draws. Those take a singular value
        decomposition, so more rows are drawn from the same distribution by a Cholesky factor.
        """
        if not hasattr(self, "X_train_") or len(X) <= _DRAWN_AS_SCIKIT_LEARN:
            with serial_blas():
                return super().sample_y(X, n_samples, passing_random_state(random_state))
        check_scalar(n_samples, "n_samples", Integral, min_val=0)
        draws = self._posterior.draw(
            self._new_rows(X), n_samples, passing_random_state(random_state)
        )
        draws = draws * self._y_train_std[:, np.newaxis] + self._y_train_mean[:, np.newaxis]
        return draws[:, 0] if draws.shape[1] == 1 else draws

    def leave_one_out(self, return_std: bool = False) -> Any:
        """What `predict` would give for each training row, had `fit` not seen that row.

        Exact, and as quick as one step of the fit. The hyperparameters and the scaling of `y` stay
        as learned from all the rows.
        """
        require_fitted(self, "X_train_")
        data = self._training_data()
        residual, variance = (
            leave_one_out(self._posterior, data)
            if isinstance(self._posterior, InducingPosterior)
            else self._posterior.leave_one_out()
        )
        rest = np.maximum(variance - self._extra_noise, 0) if return_std else None
        return self._in_units(data[1] - residual, rest)

    def log_marginal_likelihood(
        self, theta: ArrayLike | None = None, eval_gradient: bool = False, clone_kernel: bool = True
    ) -> Any:
        """The training data's log likelihood at `theta`, or at `kernel_.theta` if that is None.

        `eval_gradient` adds the gradient by `theta`. `clone_kernel=False` sets `kernel_.theta`.
        """
        require_fitted(self, "X_train_")
        if theta is None:
            return super().log_marginal_likelihood(None, eval_gradient)
        value, gradient = self._evidence()(theta, eval_gradient)
        if not clone_kernel:
            self.kernel_.theta = theta
        return (value, gradient) if eval_gradient else value

    @property
    def L_(self) -> Array:
        if self.inducing_points_ is not None:
            raise AttributeError("A model with inducing points has no L_.")
        return self._posterior.factor.lower()

    def _search(self, tell: Tell) -> Search | None:
        if self.optimizer is None or count_theta(self.kernel_) == 0:
            return None
        return Search(
            self.kernel_,
            self.kernel is None,
            self.optimizer,
            self.n_restarts_optimizer,
            self.random_state,
            tell,
            ends_in_rounding=self.kernel is None or self.n_inducing is not None,
        )

    def _fit_exact(self, search: Search | None) -> None:
        if search:
            self.kernel_ = with_theta(self.kernel_, search(self._evidence()))
        self._posterior: Posterior = condition(copy_kernel(self.kernel_), *self._training_data())
        try:
            self.log_marginal_likelihood_value_ = np.float64(self._posterior.log_likelihood())
        except np.linalg.LinAlgError:
            raise np.linalg.LinAlgError(
                f"The covariance of the training rows under {self.kernel_} is not positive "
                "definite. Raise alpha, or add a WhiteKernel term."
            ) from None

    def _fit_inducing(self, count: int, search: Search | None, tell: Tell) -> None:
        if not has_noise(self.kernel_) and self._extra_noise.min() <= _JITTER:
            raise ValueError("n_inducing needs noise: add a WhiteKernel term, or raise alpha.")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        self._posterior, self.log_marginal_likelihood_value_ = fit_inducing(
            self.kernel_,
            self._training_data(),
            min(int(count), len(self.X_train_)),
            rng,
            search,
            tell,
            move_points=isinstance(self.optimizer, str),
        )
        self.kernel_, self.inducing_points_ = (
            copy_kernel(self._posterior.kernel),
            self._posterior.inputs,
        )

    def _new_rows(self, X: Any) -> Any:
        if "order" in (checks := self._input_checks()):
            return new_rows(self, X)
        return validate_data(self, X, reset=False, **checks)

    def _input_checks(self) -> dict[str, Any]:
        if self.kernel is None or self.kernel.requires_vector_input:
            return {"dtype": np.float64, "order": "C"}
        return {"dtype": None, "ensure_2d": False}

    def _training_data(self) -> tuple[Any, Array, Array]:
        return self.X_train_, self.y_train_.reshape(len(self.y_train_), -1), self._extra_noise

    def _evidence(self) -> Evidence | SparseEvidence:
        if self.inducing_points_ is not None:
            return SparseEvidence(self.kernel_, self._training_data(), self.inducing_points_)
        return Evidence(self.kernel_, *self._training_data())

    def _standardize(self, y: Array) -> tuple[Array, Array]:
        """Set the outputs' mean and scale, and return them and `alpha` in the fit's units."""
        alpha = np.ravel(self.alpha).astype(np.float64)
        if alpha.size not in (1, len(y)):
            raise ValueError(
                f"alpha must be one number or one for each of {len(y)} rows; got {alpha.size}."
            )
        if not (np.isfinite(alpha) & (alpha >= 0)).all():
            raise ValueError("alpha must be finite and not negative.")
        mean, spread = centre_and_spread(y.reshape(len(y), -1))
        if self.kernel is not None and not self.normalize_y:
            mean, spread = np.zeros_like(mean), np.ones_like(spread)
        elif not self.normalize_y and (alpha != _JITTER).any():
            spread[:] = spread.max() or 1.0  # One alpha serves all outputs, so one scale must too.
            alpha = alpha / spread[0] / spread[0]
        self._y_train_mean, self._y_train_std = mean, np.where(spread > 0, spread, 1.0)
        if mean.any() or (self._y_train_std != 1).any():
            y = (y - mean) / self._y_train_std
        return y, np.resize(alpha, len(y))

    def _in_units(self, mean: Array, variance: Array | None = None) -> Any:
        mean = _drop_single_column(mean * self._y_train_std + self._y_train_mean)
        if variance is None:
            return mean
        return mean, _drop_single_column(np.sqrt(variance)[:, np.newaxis] * self._y_train_std)


def _drop_single_column(values: Array) -> Array:
    return values[..., 0] if values.shape[-1] == 1 else values
