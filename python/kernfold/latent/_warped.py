"""The infinite warped mixture model."""

from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Kernel, WhiteKernel
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from kernfold._blas import serial_blas
from kernfold._memory import require_memory
from kernfold._progress import Report, progress
from kernfold._validation import Array, atomic_fit
from kernfold._warnings import warn
from kernfold.latent._base import LatentModel
from kernfold.latent._clusters import ClusterPrior
from kernfold.latent._coassignment import Coassignment
from kernfold.latent._inducing_warp import InducingWarp
from kernfold.latent._kernels import check_kernel, noise_variance
from kernfold.latent._patches import PatchDecoder
from kernfold.latent._race import ROUNDS, Race
from kernfold.latent._rows import Indices, distinct_rows
from kernfold.latent._sampling import EXACT_ROWS, Run, labelled_patches
from kernfold.latent._sparse import check_choice
from kernfold.latent._starts import check_init
from kernfold.latent._survey import survey
from kernfold.latent._units import Units, on_grid
from kernfold.latent._warp import Draw, Warp

_PATCHES, _PLACING_PATCHES = 6000, 3000
_LOW_ACCEPTANCE = 0.2


def _default_kernel() -> Kernel:
    return ConstantKernel(1.0, (0.1, 10.0)) * RBF(1.5, (0.5, 30.0)) + WhiteKernel(0.02, (3e-4, 1.0))


class WarpedMixture(ClusterMixin, LatentModel):
    """Find clusters of any smooth shape, and how many there are (Iwata et al., 2013).

    Latents come from a mixture of Gaussians, and a Gaussian process warps them into the data. The
    fit races short Markov chains from many starts, and then samples the labels, latents and
    hyperparameters from the best. Columns are centred and share one scale, so standardise them
    first if their units differ. Rows may have NaNs.

    Parameters
    ----------
    n_clusters : int or None, default=None
        None infers the number, with a Dirichlet process prior. A number gives exactly that many.
    n_components : int, default=2
        Latent dimensions.
    kernel : kernel object or None, default=None
        The covariance over latents, for data of unit variance; it gets a `WhiteKernel` if it has
        none. None is an RBF. Each hyperparameter's prior is log-uniform between its bounds.
    init : {"auto", "pca", "isomap", "tsne", "random"} or array-like, default="auto"
        The starting latents. "auto" also tries groupings from the neighbour graph, each laid out
        with its curves unrolled. Long curves and rings need that.
    concentration : float, default=0.1
        That of the Dirichlet prior. Larger values allow more small clusters.
    n_chains : int, default=4
        Chains run on separate threads.
    n_inducing : int, "auto" or None, default="auto"
        Inducing points make the cost linear in the rows. "auto" uses them where they are quicker,
        and always above 400 distinct rows. None never does.
    max_iter : int, default=200
        Steps of each chain after the race. The first half tune the sampler and are discarded.
    random_state : int, RandomState or None, default=None
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The grouping that best sums up `coassignment_`. Repeated rows count once in the fit.
    n_clusters_ : int
    coassignment_ : ndarray of shape (n_samples, n_samples)
        The share of draws in which two rows are in one cluster. It is built when first read.
    embedding_ : ndarray of shape (n_samples, n_components)
        The latents of one draw whose labels are typical.
    kernel_ : kernel object
        The covariance in that draw, of the data divided by `scale_`.
    mean_ : ndarray of shape (n_features,)
    scale_ : float
    noise_variance_ : float
        In that draw, in the data's units.
    acceptance_rate_, step_size_ : ndarray of shape (n_chains,)
        Of each chain's Hamiltonian moves after burn-in. Tuning aims at a rate of 0.75.
    chain_agreement_ : float
        The mean adjusted Rand index between two chains' labels. Well below 1, the data support
        several groupings. Chains can share a start, so 1 does not prove that they do not.
    n_iter_ : int

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, _ = make_moons(100, noise=0.04, random_state=0)
    >>> model = WarpedMixture(random_state=0).fit(X)
    >>> model.n_clusters_
    2
    >>> model.predict([[0.0, 1.0], [1.0, -0.5]]).tolist() in ([0, 1], [1, 0])
    True
    """

    _decoder: PatchDecoder  # type: ignore[assignment]

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        n_components: int = 2,
        kernel: Kernel | None = None,
        init: str | ArrayLike = "auto",
        concentration: float = 0.1,
        n_chains: int = 4,
        n_inducing: int | str | None = "auto",
        max_iter: int = 200,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_components = n_components
        self.kernel = kernel
        self.init = init
        self.concentration = concentration
        self.n_chains = n_chains
        self.n_inducing = n_inducing
        self.max_iter = max_iter
        self.random_state = random_state
        self.verbose = verbose

    @atomic_fit
    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored."""
        X = self._check_training_rows(X)
        init = check_init(self.init, len(X), self.n_components)
        self._units = Units.of(X)
        self.mean_, self.scale_ = self._units.mean, self._units.scale.max()
        Y = self._units.to_model(X)
        first, which = distinct_rows(Y)
        if (which < 0).any():
            raise ValueError(f"Row {which.argmin()} of X has no observed entry to cluster it by.")
        warp, steps = self._warp(on_grid(Y[first])), self.max_iter
        with (
            serial_blas(),
            progress(type(self).__name__, 2 * steps, self.verbose) as report,
        ):
            init = init if isinstance(init, str) else init[first]
            starts = self._race(warp, init, lambda done, e: report(done * steps // ROUNDS, e))
            run = Run.of(warp, starts, steps, lambda done, e: report(steps + done, e))
            self._summarise(warp, run, Y[first], which)
        if self.acceptance_rate_.min() < _LOW_ACCEPTANCE:
            warn(
                f"A chain accepted only {self.acceptance_rate_.min():.0%} of its moves, so its "
                f"burn-in was too short. Raise max_iter from {self.max_iter}.",
                ConvergenceWarning,
            )
        return self

    def predict(self, X: ArrayLike) -> Indices:
        """The likeliest cluster of each row. A training row gets its own."""
        return self._map_rows("predict", X, lambda Y: self._probabilities(Y).argmax(axis=1)).astype(
            np.intp
        )

    def predict_proba(self, X: ArrayLike) -> Array:
        """Each row's probability of each cluster, given that it is in one of them.

        Those below about 1e-15 are 0. For a training row, they are in proportion to its mean
        co-assignment with each cluster's rows.
        """
        return self._map_rows("predict_proba", X, self._probabilities)

    @property
    def coassignment_(self) -> Array:
        check_is_fitted(self)
        return self._coassignment.matrix

    def _probabilities(self, Y: Array) -> Array:
        known = self._decoder.recognise(Y)
        chances = self._decoder.density.chances(Y, self.n_clusters_)
        chances[known >= 0] = self._chances[known[known >= 0]]
        return chances

    def _warp(self, rows: Array) -> Warp:
        """Check the parameters, and make the model of these distinct rows."""
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        check_scalar(self.n_chains, "n_chains", Integral, min_val=1)
        check_choice(self.n_inducing, "n_inducing")
        check_scalar(self.concentration, "concentration", Real)
        if not 0 < self.concentration <= 1e6:
            raise ValueError(f"concentration must be in (0, 1e6]; got {self.concentration}.")
        if self.n_clusters is not None:
            check_scalar(self.n_clusters, "n_clusters", Integral, min_val=1)
            if self.n_clusters > len(rows):
                raise ValueError(
                    f"n_clusters={self.n_clusters} is more than the {len(rows)} distinct rows of X."
                )
        self._require_room_to_fit(*rows.shape)
        q = self.n_components
        kernel = _default_kernel() if self.kernel is None else check_kernel(self.kernel, q)
        prior = ClusterPrior(q, 0.01, q + 2.0, 0.05, self.concentration, bool(self.n_clusters))
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        n, automatic = len(rows), isinstance(self.n_inducing, str)
        if self.n_inducing is None or (automatic and n <= EXACT_ROWS):
            require_memory(
                (self.n_chains + 2.0) * n * (n + 3 * rows.shape[1]),
                f"An exact warped mixture of {n:,} rows",
                'Set n_inducing="auto".',
            )
            return Warp(rows, kernel, prior, rng, automatic)
        return InducingWarp(
            rows, kernel, prior, rng, True, None if automatic else int(self.n_inducing or 0)
        )

    def _require_room_to_fit(self, n: int, d: int) -> None:
        """For the patches, the draws, the chains and the race, whatever the likelihood."""
        q, raced = float(self.n_components), min(n, self._count_raced())
        require_memory(
            3 * (_PATCHES + _PLACING_PATCHES) * (q + 1) * (d + q)
            + n * (1200.0 + 4 * d + 12 * q * self.n_chains)
            + raced * (32 + self.n_chains) * (raced + 4.0 * d),
            f"A warped mixture of {n:,} rows and {d:,} columns",
            "Fit a sample of the rows, reduce the columns with PCA, or lower n_clusters, "
            "n_components or n_chains.",
        )

    def _count_raced(self) -> int:
        return max(EXACT_ROWS, 4 * int(self.n_clusters or 0))

    def _race(self, warp: Warp, init: str | Array, report: Report) -> list[Draw]:
        """A start for each chain, from an exact model of all the rows or of a sample."""
        n, size = len(warp.rows), self._count_raced()
        own, others = survey(warp.rows, size, warp.rng)
        small = Warp(warp.rows[own], warp.kernel, warp.prior, warp.rng, warp.quick)
        race = Race(small, others, self.n_clusters, self.max_iter)
        starts = race.run(init if isinstance(init, str) else init[own], self.n_chains, report)
        return [warp.adopt(small.extend(s, warp.rows, own) if n > size else s) for s in starts]

    def _summarise(self, warp: Warp, run: Run, rows: Array, which: Indices) -> None:
        draws, finite = np.concatenate(run.labels), warp.prior.finite
        together = Coassignment(draws)
        labels = together.labels(finite)
        self._coassignment = Coassignment(draws[:, which])
        self._chances = together.chances(labels)
        self.labels_, self.n_clusters_ = labels[which], int(labels.max()) + 1
        self.acceptance_rate_, self.step_size_ = run.acceptance, run.step_sizes
        self.chain_agreement_, self.n_iter_ = run.agreement(finite), self.max_iter

        typical = run.typical(labels)
        self.embedding_, self.kernel_ = typical.latents[which], warp.kernel_at(typical)
        self.noise_variance_ = noise_variance(self.kernel_, self.n_components) * self.scale_**2
        counts = np.bincount(which).astype(np.float64)
        self._decoder = PatchDecoder(
            replace(warp, rows=rows).decoder(typical, counts),
            warp.patches(typical, _PLACING_PATCHES),
            labelled_patches(warp, run.states, labels, _PATCHES),
        )
