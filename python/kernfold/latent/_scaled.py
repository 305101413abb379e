"""The scaled GPLVM, and posing with it."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process.kernels import Kernel, Matern
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from kernfold._columns import in_order
from kernfold._native import core
from kernfold._validation import Array, atomic_fit, require_fitted
from kernfold._warnings import warn
from kernfold.gp._hyperparameters import with_theta
from kernfold.latent._decoder import exact_decoder
from kernfold.latent._descent import Box, descend, smoother
from kernfold.latent._goal import Goal
from kernfold.latent._kernels import latent_prior
from kernfold.latent._posing import STRANGENESS, PoseResult, Style
from kernfold.latent._rows import distinct_rows
from kernfold.latent._starts import Starts, check_init
from kernfold.latent._weighted import WeightedModel

Function = Callable[[Array], ArrayLike]


class ScaledGPLVM(WeightedModel):
    """A GPLVM that learns a weight for each column, and solves for poses (Grochow et al., 2004).

    Columns may be in any units: rescaling one changes nothing but its own results. Columns that
    the latents predict well count for more than noisy ones. Training rows may have NaNs.

    Parameters
    ----------
    n_components : int, default=2
    kernel : kernel object or None, default=None
        The covariance over latents; it gets a `WhiteKernel` if it has none. None is a Matern 3/2.
        The weights set each column's amplitude, so it needs no constant factor.
    init : {"auto", "pca", "isomap", "tsne", "random"} or array-like, default="auto"
        The starting latents. "auto" tries the three methods briefly and keeps the best.
    max_iter : int, default=1000
    tol : float, default=5e-5
        The stopping rule, as in `GPLVM`.
    random_state : int, RandomState or None, default=None
        For `init="random"` and `sample`. Other fits are deterministic.
    verbose : bool, default=False

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
    feature_scales_ : ndarray of shape (n_features,)
        The weights: `kernel_` is the covariance of `(X - mean_) * feature_scales_`. A constant
        column has weight 0, and keeps its value in every result.
    kernel_ : kernel object
    mean_ : ndarray of shape (n_features,)
    n_iter_ : int

    Examples
    --------
    >>> import numpy as np
    >>> t = np.linspace(0, 3, 60)
    >>> X = np.c_[np.sin(t), 1000 * np.cos(t), np.sin(2 * t)]
    >>> model = ScaledGPLVM(n_components=1).fit(X)
    >>> result = model.solve_pose(lambda row: row[1], 1000 * np.cos(1))
    >>> result.pose.round(1).tolist(), result.reached
    ([0.8, 540.3, 0.9], True)
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        kernel: Kernel | None = None,
        init: str | ArrayLike = "auto",
        max_iter: int = 1000,
        tol: float = 5e-5,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.verbose = verbose

    @atomic_fit
    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn the latents of the rows of `X` and the weights of its columns. `y` is ignored."""
        X = self._check_training_rows(X)
        self._check_room_for_components(X)
        kernel = self._check_kernel(Matern(1.0, "fixed", nu=1.5))
        init = check_init(self.init, len(X), self.n_components)
        rows = self._standardise(X, matrices=3)
        first, which = distinct_rows(X)
        rows, n, q = rows[first], len(first), self.n_components

        likelihood = self._likelihood(rows, kernel)
        objective = core.LatentObjective(likelihood, latent_prior(kernel), core.FreeLatents(n, q))
        layouts = Starts(rows, q, self.random_state)(init if isinstance(init, str) else init[first])
        fit = descend(
            objective,
            [Box.free(layout).then(Box.of_kernel(kernel, n)) for layout in layouts],
            tolerance=self.tol * np.count_nonzero(~np.isnan(rows)),
            max_iter=self.max_iter,
            label=type(self).__name__,
            verbose=self.verbose,
            preconditioner=lambda: smoother(n, q),
            stillness=400 * self.tol,
        )
        objective.evaluate(fit.solution)
        self._absorb_weights(likelihood)
        latents = objective.latents(fit.solution)
        self.kernel_, self.n_iter_ = with_theta(kernel, fit.solution[n * q :]), fit.n_iter
        self.embedding_ = np.where(which[:, np.newaxis] >= 0, latents[which], 0.0)
        counts = np.bincount(which[which >= 0]).astype(np.float64)
        self._decoder = exact_decoder(self.kernel_, latents, self._units.to_model(X[first]), counts)
        self._style = Style(self._decoder, self._units, STRANGENESS)
        return self

    def solve_pose(
        self,
        constraint: Function | Sequence[Function],
        target: Any,
        start: PoseResult | ArrayLike | None = None,
        *,
        jacobian: Function | Sequence[Function | None] | None = None,
        other: "ScaledGPLVM | None" = None,
        blend: float = 0.5,
    ) -> PoseResult:
        """Find the likeliest row for which `constraint(row)` equals `target`.

        If no row does, the result is the nearest that was found, `reached` is False, and there
        is a warning.

        Parameters
        ----------
        constraint : callable, or a list of them
            From one row of features to a vector, such as `motion.JointPositions`.
        target : array-like, or a list with one for each constraint
            A NaN leaves that value free.
        start : PoseResult, a row of features or a latent point, optional
            When dragging, pass the last result: that is faster, and the pose moves smoothly.
            By default the search starts from the training rows that come nearest the target.
        jacobian : callable, or a list with one (or None) for each constraint, optional
            From a row to the derivatives (n_values, n_features). The default is the constraint's
            own `jacobian` method if it has one, and otherwise finite differences.
        other : ScaledGPLVM, optional
            A second style, fitted on the same columns.
        blend : float, default=0.5
            The share of `other`: 0 is this style alone, and 1 is the other alone.
        """
        require_fitted(self, "_style")
        style = self._style
        if hasattr(start, "iloc") and hasattr(self, "feature_names_in_"):
            start = in_order(start, self.feature_names_in_.tolist())
        if other is not None:
            self._check_blend(other, blend)
        solver = style.alone if other is None else style.with_other(other._style, blend)
        result = solver.solve(Goal(constraint, target, jacobian, solver.mean, solver.scales), start)
        if not result.reached:
            warn(
                "The target is out of reach, so the pose is the nearest that was found. "
                "The result's `residual` says how near.",
            )
        return result

    def _check_blend(self, other: "ScaledGPLVM", blend: float) -> None:
        check_scalar(blend, "blend", Real, min_val=0, max_val=1)
        if np.isnan(blend) or not isinstance(other, ScaledGPLVM):
            raise ValueError("other must be a ScaledGPLVM, and blend a number from 0 to 1.")
        check_is_fitted(other)
        names: Any = [getattr(model, "feature_names_in_", None) for model in (self, other)]
        if other.n_features_in_ != self.n_features_in_ or (
            all(name is not None for name in names) and not np.array_equal(*names)
        ):
            raise ValueError(
                "Both styles must be fitted on the same columns. With motion, fit one "
                "MotionFeatures on the motions of both."
            )
