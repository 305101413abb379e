"""The Gaussian process latent variable model."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process.kernels import Kernel
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from kernfold._blocks import is_dask
from kernfold._progress import progress
from kernfold._validation import Array, atomic_fit
from kernfold.gp._hyperparameters import copy_kernel
from kernfold.gp._linear import Linear
from kernfold.latent._back_constraints import parameterise
from kernfold.latent._base import LatentModel
from kernfold.latent._closed_form import Projection, Solution, kernel_pca, probabilistic_pca
from kernfold.latent._decoder import exact_decoder
from kernfold.latent._exact import MOST_EXACT_ROWS, fit_exact, is_affordable, refuse_early
from kernfold.latent._kernels import check_kernel, noise_variance
from kernfold.latent._rows import distinct_rows
from kernfold.latent._sparse import InducingModel, check_choice, place_block
from kernfold.latent._starts import check_init
from kernfold.latent._table import as_checked
from kernfold.latent._units import Units


def _has_rows(self: "GPLVM") -> bool:
    if self._is("precomputed"):
        raise AttributeError('With kernel="precomputed" the model has no rows to generate.')
    return True


class GPLVM(InducingModel):
    """Embed data in a few dimensions, with a smooth map back to the data (Lawrence, 2005).

    Each column is a Gaussian process over the latents, which are fitted with its hyperparameters.
    The model places new rows, fills gaps, scores rows and draws new ones. Columns are centred and
    share one scale, so standardise them first if their units differ. Training rows may have NaNs.

    Parameters
    ----------
    n_components : int, default=2
        Latent dimensions. More always fit the training rows better; compare `score` on others.
    n_inducing : int, "auto" or None, default="auto"
        None is the exact model, which costs the cube of the rows. With inducing points the cost is
        linear: up to 4,000 random rows are fitted at once, and the rest in minibatches. "auto" is
        exact up to 2,000 rows, or fewer if the columns have different gaps, and above that takes
        up to 300 points. The closed forms ignore it, unless X is a large Dask array.
    kernel : kernel object, "linear", "precomputed" or None, default=None
        The covariance over latents, for data of unit variance; it gets a `WhiteKernel` if it has
        none. None is a Matern 3/2. "linear" gives probabilistic PCA in closed form. "precomputed"
        gives kernel PCA: `fit` takes a Gram matrix, and `transform` new rows of it.
    init : {"auto", "pca", "isomap", "tsne", "random"} or array-like, default="auto"
        The starting latents. "auto" gives the three methods 15 iterations each and keeps the one
        with the best objective.
    back_constraint : {None, "kernel", "mlp"}, default=None
        Makes latents a smooth function of their rows, by kernel regression or a small network.
        Near rows then stay near, and `transform` is one pass for complete rows.
    max_iter : int, default=1000
    tol : float, default=5e-5
        The fit stops when ten iterations raise the objective by less than this each, per entry,
        or move the latents by less than 400 times this share of their spread (2% by default).
    random_state : int, RandomState or None, default=None
        For `init="random"`, inducing points and `sample`. Other fits are deterministic.
    verbose : bool, default=False
        Whether `fit` and every call on rows show a progress bar.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_samples, n_components)
        Repeated rows share a latent, and count once in the fit.
    kernel_ : kernel object
        The fitted covariance, of the data divided by `scale_`.
    mean_ : ndarray of shape (n_features,)
    scale_ : float
    noise_variance_ : float
        In the data's units.
    log_likelihood_ : float
        Of the distinct training rows given their latents, in the data's units. With inducing
        points it is a lower bound, and after minibatches an estimate of that for all the rows.
    inducing_points_ : ndarray of shape (n_inducing, n_components), or None for the exact model
    n_iter_, n_steps_ : int
        Full-batch iterations, and minibatch steps.

    Examples
    --------
    >>> import numpy as np
    >>> t = np.linspace(0, 3, 60)
    >>> X = np.c_[np.sin(t), np.cos(t), np.sin(2 * t)]
    >>> model = GPLVM(n_components=1).fit(X)
    >>> model.impute([[np.sin(1), np.cos(1), np.nan]]).round(1)
    array([[0.8, 0.5, 0.9]])
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_inducing: int | str | None = "auto",
        kernel: Kernel | str | None = None,
        init: str | ArrayLike = "auto",
        back_constraint: str | None = None,
        max_iter: int = 1000,
        tol: float = 5e-5,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.n_inducing = n_inducing
        self.kernel = kernel
        self.init = init
        self.back_constraint = back_constraint
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.verbose = verbose

    inverse_transform = available_if(_has_rows)(LatentModel.inverse_transform)
    impute = available_if(_has_rows)(LatentModel.impute)
    sample = available_if(_has_rows)(LatentModel.sample)
    score_samples = available_if(_has_rows)(LatentModel.score_samples)
    score = available_if(_has_rows)(LatentModel.score)

    @atomic_fit
    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn the latents of the rows of `X`. `y` is ignored."""
        rows = self._check_large_training_rows(X)
        self._check_room_for_components(rows)
        check_choice(self.n_inducing, "n_inducing")
        self._encoder: Any = None
        self.n_iter_, self.n_steps_, self.inducing_points_ = 1, 0, None
        if (solution := self._solve(rows)) is not None:
            self._adopt(solution)
            return self
        if self.n_inducing is not None and not (self.n_inducing == "auto" and is_affordable(rows)):
            self._fit_inducing(rows)
        else:
            refuse_early(rows, self.n_components)
            self._fit_rows(as_checked(rows, allow_nan=True))
        self.noise_variance_ = noise_variance(self.kernel_, self.n_components) * self.scale_**2
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._is("precomputed")
        tags.input_tags.allow_nan = not self._is("precomputed")
        return tags

    def _is(self, name: str) -> bool:
        return isinstance(self.kernel, str) and self.kernel == name

    def _start_kernel(self) -> Kernel:
        return check_kernel(Linear() if self._is("linear") else self.kernel, self.n_components)

    def _fit_inducing(self, X: Array) -> None:
        parameterise(self.back_constraint, np.eye(2), 1)  # A wrong name fails before the long work.
        table, kernel = self._table(X), self._start_kernel()
        with progress(type(self).__name__, None, self.verbose) as report:
            fit, self.log_likelihood_ = self._fit_sparse(
                table, kernel, report, uncertain=False, back_constraint=self.back_constraint
            )
            posterior, self._encoder = self._decoder.posterior, fit.encoder
            self.kernel_, self.inducing_points_ = (
                copy_kernel(posterior.kernel),
                posterior.inputs.copy(),
            )
            if fit.own is None:
                self.embedding_ = self._embed(table, place_block, self.n_components, report)
            else:
                self.embedding_ = fit.own

    def _solve(self, X: Array) -> Solution | None:
        """The optimum, if it has a closed form."""
        if self._is("precomputed"):
            return kernel_pca(X, self.n_components)
        if not self._is("linear") or (is_dask(X) and len(X) > MOST_EXACT_ROWS):
            return None
        check_init(self.init, len(X), self.n_components)
        return probabilistic_pca(np.asarray(X), self.n_components)

    def _adopt(self, solution: Solution) -> None:
        self._units, self.scale_, self._encoder, self.embedding_, self.kernel_ = solution[:5]
        self.mean_, self.log_likelihood_ = self._units.mean, solution.likelihood
        self.noise_variance_ = solution.kernel.k2.noise_level * self.scale_**2
        if solution.decoder is not None:
            self._decoder = solution.decoder

    def _fit_rows(self, X: Array) -> None:
        kernel = self._start_kernel()
        init = check_init(self.init, len(X), self.n_components)
        self._units = Units.of(X)
        self.mean_, self.scale_ = self._units.mean, self._units.scale.max()
        Y = self._units.to_model(X)
        first, which = distinct_rows(Y)
        rows = Y[first]
        latents, self.kernel_, self._encoder, likelihood, self.n_iter_ = fit_exact(
            self, rows, kernel, init if isinstance(init, str) else init[first]
        )
        self.embedding_ = np.where(which[:, np.newaxis] >= 0, latents[which], 0.0)
        self.log_likelihood_ = likelihood - self._units.log_volume(rows).sum()
        counts = np.bincount(which[which >= 0]).astype(np.float64)
        self._decoder = exact_decoder(self.kernel_, latents, rows, counts)

    def _transform_rows(self, X: Any) -> Array:
        self._require_fitted()
        if isinstance(self._encoder, Projection) and not self._is("precomputed"):
            return self._map_projected("transform", X, self._encoder.matrix)
        return super()._transform_rows(X)

    def _place_odd(self, Y: Array, W: Array) -> Array:
        return self._place(Y)

    def _place(self, Y: Array) -> Array:
        if self._encoder is None:
            return super()._place(Y)
        if self._is("precomputed"):
            return self._encoder(Y - Y.mean(axis=1, keepdims=True))
        if not np.isnan(Y).any():
            return self._encoder(Y)
        gapped = np.isnan(Y).any(axis=1)
        Z = self._encoder(np.nan_to_num(Y))
        Z[gapped] = super()._place(Y[gapped])
        return Z
