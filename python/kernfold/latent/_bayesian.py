"""The Bayesian GPLVM."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Kernel

from kernfold._blocks import is_dask
from kernfold._memory import require_memory
from kernfold._progress import progress
from kernfold._validation import Array, atomic_fit
from kernfold.latent._dimensions import restore, selects_dimensions, squared_slopes, take
from kernfold.latent._kernels import check_kernel, noise_term
from kernfold.latent._row_priors import Priors, check_priors
from kernfold.latent._sparse import InducingModel, SparseFit, check_choice
from kernfold.latent._sparse_decoder import SparseDecoder
from kernfold.latent._table import Block, as_table


class BayesianGPLVM(InducingModel):
    """A GPLVM that finds how many dimensions the data need, and how sure each latent is.

    Each row's latent is a Gaussian, fitted by a variational bound with inducing points (Titsias
    and Lawrence, 2010). Dimensions that do not pay for themselves switch off. Time is linear in
    the rows, and above 4,000 of them minibatches take over. `X` may have NaNs anywhere, and may
    be a memory-mapped or Dask array. Columns are centred and share one scale, so standardise them
    first if their units differ.

    Parameters
    ----------
    n_components : int, default=10
        The most dimensions that the model may use. It may exceed the number of columns.
    n_inducing : int or "auto", default="auto"
        A step costs its square. "auto" starts with 50 and adds more, up to 200, as the
        number of rows and the function call for them.
    batch_size : int, "auto" or None, default="auto"
        Rows in a minibatch. Minibatches follow a full-batch fit to at most 4,000 random rows.
        "auto" is 1,000 if there are more rows than that; None fits all the rows at once.
    kernel : kernel object or None, default=None
        The covariance over latents, for data of unit variance; it gets a `WhiteKernel` if it has
        none. None is an RBF with a length scale for each dimension. Only such kernels can switch
        dimensions off. Sums of RBF, `Linear` and constants are fastest; see `VariationalBound`.
    init : {"auto", "pca", "isomap", "tsne", "random"} or array-like, default="auto"
        The starting latents. "auto" races PCA, Isomap and, in up to 3 dimensions, t-SNE.
    max_iter : int, default=2000
        The most full-batch iterations, and also the most minibatch steps.
    tol : float, default=3e-5
        The full-batch fit stops when 20 iterations raise the bound by less than this each, per
        entry.
    random_state : int, RandomState or None, default=None
        For the inducing points, the minibatches and `sample`.
    verbose : bool, default=False
        Whether `fit` and every call on rows show a progress bar.

    Attributes
    ----------
    embedding_, embedding_variance_ : ndarray of shape (n_samples, n_components)
        Each latent's mean and variance; lazy if `X` was a Dask array. Dimensions run from most to
        least relevant, unless priors were given. One that is off has its prior's: 0 and 1.
    relevance_ : ndarray of shape (n_components,)
        The variance of the function's slope along each dimension, which for the default kernel is
        its amplitude over the squared length scale. It is 0 for a dimension that is off.
    n_active_components_ : int
        The dimensions that are not off.
    inducing_points_ : ndarray of shape (n_inducing, n_components)
    kernel_ : kernel object
        The fitted covariance, of the data divided by `scale_`.
    mean_ : ndarray of shape (n_features,)
    scale_ : float
    noise_variance_ : float
        In the data's units.
    lower_bound_ : float
        On the log density of the training data, in their units. After minibatches it is an
        estimate from the last of them.
    n_iter_, n_steps_ : int
        Full-batch iterations, and minibatch steps.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = np.sin(rng.normal(size=(200, 2)) @ rng.normal(0, 0.5, size=(2, 12)))
    >>> model = BayesianGPLVM(5, random_state=0).fit(X + rng.normal(0, 0.05, size=X.shape))
    >>> model.n_active_components_
    2
    >>> mean, variance = model.transform(X[:1], return_variance=True)
    >>> variance.round(1)
    array([[0., 0., 1., 1., 1.]])
    """

    _decoder: SparseDecoder

    def __init__(
        self,
        n_components: int = 10,
        *,
        n_inducing: int | str = "auto",
        batch_size: int | str | None = "auto",
        kernel: Kernel | None = None,
        init: str | ArrayLike = "auto",
        max_iter: int = 2000,
        tol: float = 3e-5,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.n_inducing = n_inducing
        self.batch_size = batch_size
        self.kernel = kernel
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.verbose = verbose

    @atomic_fit
    def fit(
        self, X: ArrayLike, y: Any = None, *, prior_mean: Any = None, prior_variance: Any = None
    ) -> Self:
        """Learn the latents of the rows of `X`. `y` is ignored.

        `prior_mean`, of shape (n_samples,) or (n_samples, k), gives each row's expected place in
        the first k dimensions, in any units. `prior_variance` broadcasts to it, and defaults to 1.
        Other dimensions have the prior N(0, 1). The dimensions then keep their order.
        """
        rows, q = self._check_large_training_rows(X), self.n_components
        check_choice(self.n_inducing, "n_inducing", none_allowed=False)
        check_choice(self.batch_size, "batch_size")
        if self.batch_size is None and is_dask(rows):
            raise ValueError('batch_size=None would gather the Dask array. Use "auto".')
        held = 0 if is_dask(rows) else len(rows)
        require_memory(
            q * (4.0 * held + 50 * q),
            f"{held:,} latents of {q:,} dimensions",
            "Lower n_components, or pass a Dask array.",
        )
        priors = check_priors(prior_mean, prior_variance, len(rows), q)
        kernel, table = self._start_kernel(bool(priors)), self._table(rows, **priors)
        with progress(type(self).__name__, None, self.verbose) as report:
            fit, self.lower_bound_ = self._fit_sparse(
                table, kernel, report, uncertain=True, batch_size=self.batch_size
            )
            self._describe(fit, kernel, reorder=not priors)
            if fit.own is None:
                both = self._embed(table, _locate_block, 2 * q, report)
            else:
                block = {name: np.asarray(values) for name, values in priors.items()}
                mean, variance = np.hsplit(fit.own, 2)
                both = self._widen(mean, variance, Priors.standard(q).for_block(block))
        self.embedding_, self.embedding_variance_ = both[:, :q].copy(), both[:, q:].copy()
        return self

    def transform(
        self,
        X: ArrayLike,
        return_variance: bool = False,
        *,
        prior_mean: Any = None,
        prior_variance: Any = None,
    ) -> Any:
        """The mean latents of new rows, which may have NaNs, and if asked their variances.

        A row's result does not depend on the other rows. It is lazy for a Dask array. The priors
        are as in `fit`; without them, a row gets one that spans those of the training rows.
        """
        rows, q = self._check_large_rows(X), self._n_features_out
        table = as_table(rows, **check_priors(prior_mean, prior_variance, len(rows), q))
        both = self._transform_table(table, _locate_block, 2 * q)
        mean = both[:, :q].copy()
        return (mean, both[:, q:].copy()) if return_variance else mean

    def _start_kernel(self, any_units: bool) -> Kernel:
        if self.kernel is not None:
            return check_kernel(self.kernel, self.n_components)
        # A larger amplitude only trades against longer length scales, and slows the fit.
        rbf = RBF(np.full(self.n_components, 2.0), (1e-100, 1e100) if any_units else (1e-2, 1e5))
        return ConstantKernel(1.0, (1e-2, 10.0)) * rbf + noise_term(0.01)

    def _describe(self, fit: SparseFit, template: Kernel, reorder: bool) -> None:
        """Set the attributes. The decoder's dimensions become the columns `_slots`."""
        q, posterior = self.n_components, self._decoder.posterior
        centre, variance = fit.prior.columns(fit.dimensions)
        relevance = squared_slopes(posterior.kernel, centre[0], np.sqrt(variance[0]))
        if not selects_dimensions(template, q):  # Then a dimension shows its use by its spread.
            relevance *= self._decoder.latents.var(axis=0) / variance[0]
        order = np.argsort(-relevance, kind="stable")
        self._slots = np.argsort(order) if reorder else fit.dimensions
        if reorder:
            off = np.setdiff1d(np.arange(q), fit.dimensions)
            template = take(template, q, np.r_[fit.dimensions[order], off])
        self._prior_mean, self._prior_variance = fit.prior
        self.relevance_ = np.zeros(q)
        self.relevance_[self._slots] = relevance
        self.n_active_components_ = len(relevance)
        self.inducing_points_ = np.repeat(fit.prior.mean, len(posterior.inputs), axis=0)
        self.inducing_points_[:, self._slots] = posterior.inputs
        self.kernel_ = restore(
            posterior.kernel, template, self._slots, fit.prior.variance[0] ** 0.5
        )
        self.noise_variance_ = posterior.basis.noise * self.scale_**2

    def _widen(self, mean: Array, variance: Array, priors: Priors) -> Array:
        """Means and then variances in all the dimensions; those that are off keep their prior."""
        both = np.empty((len(mean), 2, self._prior_mean.shape[1]))
        both[:, 0], both[:, 1] = priors
        both[:, 0, self._slots], both[:, 1, self._slots] = mean, variance
        return both.reshape(len(mean), -1)

    def _decode(self, Z: Array, with_std: bool) -> tuple[Array, Array]:
        return self._decoder.decode(Z.take(self._slots, axis=1), with_std)


def _locate_block(model: BayesianGPLVM, block: Block) -> Array:
    priors = Priors(model._prior_mean, model._prior_variance).for_block(block)
    own = priors.columns(model._slots) if "prior_mean" in block else None
    return model._widen(*model._decoder.locate(model._units.to_model(block["X"]), own), priors)
