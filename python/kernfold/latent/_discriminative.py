"""The GPLVM with a prior that keeps classes apart."""

from collections.abc import Callable
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.gaussian_process.kernels import Kernel
from sklearn.utils import check_scalar

from kernfold._memory import require_memory
from kernfold._native import core, matmul
from kernfold._progress import Report, map_blocks, progress
from kernfold._subspace import leading_eigenvectors
from kernfold._validation import Array, atomic_fit
from kernfold.gp._covariance import translate
from kernfold.gp._hyperparameters import with_theta
from kernfold.latent._base import LatentModel
from kernfold.latent._class_encoder import ClassEncoder, RowRegression, class_centres
from kernfold.latent._decoder import exact_decoder
from kernfold.latent._descent import Box, descend, smoother
from kernfold.latent._kernels import check_kernel, latent_prior
from kernfold.latent._labelled import (
    ScoringClassifier,
    balanced_order,
    check_weight,
    column_units,
    number_classes,
)
from kernfold.latent._rows import Indices, distinct_rows
from kernfold.latent._starts import Starts, check_init
from kernfold.latent._units import Units, on_grid

_SEPARATIONS = (0.25, 1.0, 4.0, 16.0, 64.0, 256.0)
_LAYOUT_ROWS, _TUNING_ROWS, _ENCODER_ROWS = 1000, 500, 5000
_MARGIN, _UNCLEAR_SHARE = 2.0, 0.01


class DiscriminativeGPLVM(ScoringClassifier, LatentModel):
    """Embed labelled rows with their classes apart, and classify new rows.

    A `GPLVM` with a prior that favours tight, distant classes (Urtasun and Darrell, 2007). Each
    class keeps its inner structure, and the model can decode, fill gaps and sample as a `GPLVM`
    does. A new row is placed with no label: kernel regression and each class's density say which
    class it is in, and the regression says where in that class. `score` is the accuracy.

    The training latents are apart whatever the labels are, so judge the model only on other rows.
    The layout is fitted to at most 1,000 distinct rows, and predictions rest on at most 5,000.

    Parameters
    ----------
    n_components : int, default=2
    separation : float or "auto", default="auto"
        The prior's weight, for each entry of the data; 0 leaves it out. "auto" raises it from 0.25
        until training rows, placed in their class as new rows would be, lie clear of the others.
    kernel : kernel object or None, default=None
        The covariance over latents, as for `GPLVM`.
    init : {"auto", "pca", "isomap", "tsne", "random"} or array-like, default="auto"
        As for `GPLVM`. Unless it is an array, its classes are first drawn apart.
    max_iter : int, default=1000
        For each separation that is tried.
    tol : float, default=2e-4
        As for `GPLVM`.
    random_state : int, RandomState or None, default=None
        For `init="random"` and `sample`. Other fits are deterministic.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
        Repeated rows share a latent. Rows beyond those of the layout are placed as new rows.
    classes_ : ndarray of shape (n_classes,)
    separation_ : float
    kernel_ : kernel object
    n_iter_ : int
        Of the longest fit.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> model = DiscriminativeGPLVM().fit(X[::2], y[::2])
    >>> model.transform(X[1::2]).shape, model.score(X[1::2], y[1::2]) > 0.95
    ((89, 2), True)
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        separation: float | str = "auto",
        kernel: Kernel | None = None,
        init: str | ArrayLike = "auto",
        max_iter: int = 1000,
        tol: float = 2e-4,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.separation = separation
        self.kernel = kernel
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.verbose = verbose

    @atomic_fit
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn latents for `X`, which may have NaNs, that keep the classes `y` apart."""
        X = self._check_training_rows(X)
        self.classes_, labels = number_classes(X, y)
        self._check_room_for_components(X)
        check_scalar(self.tol, "tol", Real, min_val=0)
        separation = check_weight(self.separation, "separation", zero_allowed=True)
        kernel = check_kernel(self.kernel, self.n_components)
        init = check_init(self.init, len(X), self.n_components)
        separations = _SEPARATIONS if separation is None else (separation,)
        self._require_room_to_fit(X)
        with progress(type(self).__name__, 3, self.verbose) as report:
            self._learn(X, labels, kernel, init, separations, report)
            report(2, None)
            self.embedding_ = map_blocks(
                lambda rows: self._place(self._units.to_model(X[rows])), len(X), X.shape[1]
            )
            report(3, None)
        return self

    def _require_room_to_fit(self, X: Array) -> None:
        c, n = len(self.classes_), min(len(X), _ENCODER_ROWS)
        if c > _ENCODER_ROWS:
            raise ValueError(f"y has {c:,} classes, but there can be at most {_ENCODER_ROWS:,}.")
        require_memory(
            3.0 * X.size + n * (n + 16.0 * c + 4 * X.shape[1]),
            f"A fit of {len(X):,} rows in {c:,} classes",
            "Fit a sample of the rows, or fewer columns.",
        )

    def _learn(
        self,
        X: Array,
        labels: Indices,
        kernel: Kernel,
        init: str | Array,
        separations: tuple[float, ...],
        report: Report,
    ) -> None:
        """Lay out some of the rows, and make the decoder and the encoder."""
        first, tallies = self._tally(X, labels)
        shares = tallies / tallies.sum(axis=1, keepdims=True)
        regression, filled = self._choose_units(X, first, shares)
        n = min(len(first), max(_LAYOUT_ROWS, 2 * len(self.classes_)))
        rows = self._units.to_model(X[first[:n]])
        latents = self._lay_out(
            on_grid(rows),
            filled[:n],
            shares[:n],
            regression,
            kernel,
            init if isinstance(init, str) else init[first[:n]],
            separations,
            report,
        )
        self._decoder = exact_decoder(self.kernel_, latents, rows, tallies[:n].sum(axis=1))
        if n < len(first):
            centres = class_centres(latents, shares[:n])
            offsets = regression.refitted(filled[:n], latents - matmul(shares[:n], centres))
            more = offsets.posterior.predict(matmul(filled[n:], regression.axes))[0]
            latents = np.r_[latents, more + matmul(shares[n:], centres)]
        sizes = np.bincount(labels).astype(np.float64)
        self._encoder = ClassEncoder.of(regression, filled, shares, latents, sizes)

    def _tally(self, X: Array, labels: Indices) -> tuple[Indices, Array]:
        """Distinct rows, with the classes taking turns, and how often each is in each class."""
        order = balanced_order(labels)
        first, which = distinct_rows(X[order])
        first, kept = first[:_ENCODER_ROWS], (which >= 0) & (which < _ENCODER_ROWS)
        tallies = np.zeros((len(first), len(self.classes_)))
        np.add.at(tallies, (which[kept], labels[order][kept]), 1)
        if not (found := tallies.any(axis=0)).all():
            raise ValueError(f"Every row of the class {self.classes_[~found][0]} is all NaN.")
        return order[first], tallies

    def _choose_units(self, X: Array, first: Indices, shares: Array) -> tuple[RowRegression, Array]:
        """Scale each column, unless one scale for all clearly predicts the classes better."""
        trials = []
        for units, handicap in ((column_units(X), 1.0), (Units.of(X), 1.05)):
            filled = Starts(on_grid(units.to_model(X[first])), self.n_components, 0).filled
            regression, error = RowRegression.tuned(filled[:_TUNING_ROWS], shares[:_TUNING_ROWS])
            trials.append((handicap * error, units, regression, filled))
        _, self._units, regression, filled = min(trials, key=lambda trial: trial[0])
        return regression, filled

    def _lay_out(
        self,
        rows: Array,
        filled: Array,
        shares: Array,
        regression: RowRegression,
        kernel: Kernel,
        init: str | Array,
        separations: tuple[float, ...],
        report: Report,
    ) -> Array:
        """Raise the separation until it is enough. Sets `kernel_`, `separation_` and `n_iter_`."""
        n, q = len(rows), self.n_components
        likelihood = core.ExactLikelihood(rows, translate(kernel))
        entries = np.count_nonzero(~np.isnan(rows))
        layouts, self.n_iter_ = Starts(filled, q, self.random_state)(init), 0
        if isinstance(init, str) and separations[0] > 0:
            layouts = [_parted(layout, shares) for layout in layouts]
        for self.separation_ in separations:
            prior = core.SeparationPrior(latent_prior(kernel), shares, self.separation_ * entries)
            objective = core.LatentObjective(likelihood, prior, core.FreeLatents(n, q))
            fit = descend(
                objective,
                [Box.free(layout).then(Box.of_kernel(kernel, n)) for layout in layouts],
                tolerance=self.tol * entries,
                max_iter=self.max_iter,
                label=type(self).__name__,
                verbose=False,
                preconditioner=lambda: smoother(n, q),
                stillness=400 * self.tol,
            )
            report(1, fit.loss)
            layouts = [objective.latents(fit.solution)]
            kernel = with_theta(kernel, fit.solution[n * q :])
            self.n_iter_ = max(self.n_iter_, fit.n_iter)
            if _unclear(layouts[0], shares, regression, filled) <= _UNCLEAR_SHARE:
                break
        self.kernel_ = kernel
        return layouts[0]

    def _encode(self, Y: Array) -> tuple[Array, Array]:
        gapped = np.isnan(Y).any(axis=1)
        if gapped.any():
            Y, part = Y.copy(), Y[gapped]
            Y[gapped] = np.where(np.isnan(part), self._fill(part, False)[0], part)
        return self._encoder(Y)

    def _place(self, Y: Array) -> Array:
        known = self._decoder.recognise(Y)
        Z = self._decoder.latents[known]
        if (new := known < 0).any():
            Z[new] = self._encode(Y[new])[1]
        return Z

    def _classify(self, call: str, X: ArrayLike, finish: Callable[[Array], Any]) -> Any:
        return self._map_rows(call, X, lambda Y: finish(self._encode(Y)[0]))


def _parted(layout: Array, shares: Array) -> Array:
    """The layout with its classes drawn apart, along the first axes."""
    centres = matmul(shares, class_centres(layout, shares))
    axes = leading_eigenvectors(matmul(centres.T, centres), layout.shape[1])[1]
    layout, k = matmul(layout, axes), shares.shape[1] - 1
    centres = matmul(centres, axes[:, :k])
    layout[:, :k] = 0.3 * (layout[:, :k] - centres) + centres / (centres.std(axis=0) + 1e-9)
    return layout


def _unclear(latents: Array, shares: Array, regression: RowRegression, Y: Array) -> float:
    """The share of rows that, placed in their class as new rows are, lie near another class."""
    centres, labels = matmul(shares, class_centres(latents, shares)), shares.argmax(axis=1)
    placed = centres + regression.refitted(Y, latents - centres).held_out()
    distances = cdist(placed, latents)
    np.fill_diagonal(distances, np.inf)
    pure = shares.max(axis=1) == 1
    same = labels[:, np.newaxis] == labels
    own = np.where(same, distances, np.inf).min(axis=1)
    other = np.where(~same & pure, distances, np.inf).min(axis=1)
    return np.mean(pure & np.isfinite(own) & (other < _MARGIN * own))
