"""Linear maps along the geodesic from the source's subspace to the target's."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from kernfold._blocks import is_dask
from kernfold._memory import require_memory
from kernfold._native import core, matmul
from kernfold._progress import WHOLE, progress, row_by_row, split
from kernfold._subspace import as_rows
from kernfold._validation import Array, atomic_fit
from kernfold.adaptation._dimension import flow_subspaces, uses_labels
from kernfold.adaptation._distributed import condense, lazy_transform
from kernfold.adaptation._domains import DomainAwareEstimator
from kernfold.adaptation._inputs import check_count
from kernfold.adaptation._labels import encode_labels

_BLOCK_WORK = 2**34  # Multiplications between two moves of the bar.


class _Flow(ClassNamePrefixFeaturesOutMixin, TransformerMixin, DomainAwareEstimator):
    n_components: int | str
    source_subspace: str
    verbose: bool
    __metadata_request__transform: ClassVar = {"sample_domain": True}

    @atomic_fit
    def fit(
        self, X: Any, y: Any = None, *, X_target: Any = None, sample_domain: ArrayLike | None = None
    ) -> Self:
        """Find both subspaces and the geodesic between them. Only "pls" reads the source's `y`."""
        with progress(type(self).__name__, WHOLE, self.verbose) as report:
            if is_dask(X) or is_dask(X_target):
                remote, report = split(report, 9, 1)
                X, X_target = condense(
                    X, X_target, sample_domain, self.n_components, self.source_subspace, remote
                )
                sample_domain = None
            supervised = uses_labels(self.source_subspace)
            domains = self._fit_domains(X, X_target, sample_domain)
            labels = encode_labels(domains, y)[1][domains.source] if supervised else None
            bases = flow_subspaces(domains.rows, domains, self.n_components, labels, report)
        pairs = core.PrincipalPairs(*bases, True)
        self.angles_ = pairs.angles.copy()
        self.n_components_ = len(self.angles_)
        self.components_ = self._directions(pairs).T
        return self

    def transform(self, X: Any, *, sample_domain: ArrayLike | None = None) -> Array:
        """Return `X @ components_.T`. The map is the same for every domain."""
        if is_dask(X):
            check_is_fitted(self)
            return lazy_transform(X, self.components_)
        X, width = self._check_new(X), len(self.components_)
        n_rows = X.shape[0]
        require_memory(n_rows * width, "The transformed data", "Transform fewer rows at a time.")
        step = max(256, _BLOCK_WORK // (width * max(X.size // n_rows, 100)))
        label = f"{type(self).__name__}.transform"
        return row_by_row(label, self.verbose, self._map, X, step=step)

    def fit_transform(
        self, X: Any, y: Any = None, *, X_target: Any = None, sample_domain: ArrayLike | None = None
    ) -> Array:
        """Fit, and map `X`."""
        return self.fit(X, y, X_target=X_target, sample_domain=sample_domain).transform(X)

    def _map(self, X: Any) -> Array:
        if isinstance(X, np.ndarray) and X.flags.fnc:
            return matmul(self.components_, X.T).T
        if isinstance(X, np.ndarray) and len(X) > 32:
            return matmul(X, self.components_.T)
        return as_rows(X).times(self.components_.T)

    def _directions(self, pairs: Any) -> Array:
        raise NotImplementedError

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.source_subspace == "pls"
        return tags


class GeodesicFlowKernel(_Flow):
    """Map samples to features that change little between a source and a target domain.

    Dot products of the output average over every subspace on the shortest path between the two
    domains' principal subspaces (Gong et al., 2012). No target label is used. The map is purely
    linear, so put a `DomainScaler` before it, or use `GFKClassifier`, which does.

    **The output has 2 * n_components_ columns**, even if the input has fewer. Each zero angle
    gives a column of zeros.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        Dimension of each subspace. "auto" takes the first at which `subspace_disagreement`
        reaches 0.99.
    source_subspace : {"pca", "pls"}, default="pca"
        "pls" uses the source's labels to find directions that separate its classes.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    n_components_ : int
        The dimension used.
    angles_ : ndarray of shape (n_components_,)
        Principal angles in radians, smallest first.
    components_ : ndarray of shape (2 * n_components_, n_features)
        The map. The kernel's matrix is `components_.T @ components_`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(40, 6))
    >>> domain = np.repeat([1, -1], 20)  # Negative marks the target.
    >>> GeodesicFlowKernel(n_components=2).fit_transform(X, sample_domain=domain).shape
    (40, 4)
    """

    def __init__(
        self,
        n_components: int | str = "auto",
        source_subspace: str = "pca",
        *,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.source_subspace = source_subspace
        self.verbose = verbose

    def _directions(self, pairs: Any) -> Array:
        return pairs.factor()


class SampledGeodesicFlow(_Flow):
    """Stack the projections onto a few subspaces along the geodesic (Gopalan et al., 2011).

    The subspaces lie at the midpoints of `n_steps` equal parts of the path, and the output is
    divided by sqrt(n_steps). Its dot products then tend to those of `GeodesicFlowKernel`, with an
    error of order 1 / n_steps**2. **The output has n_steps * n_components_ columns.**

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        Dimension of each subspace, as in `GeodesicFlowKernel`.
    n_steps : int, default=10
        Number of subspaces, in order from the source's end to the target's.
    source_subspace : {"pca", "pls"}, default="pca"
        As in `GeodesicFlowKernel`.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    n_components_ : int
        The dimension used.
    angles_ : ndarray of shape (n_components_,)
        Principal angles in radians, smallest first.
    components_ : ndarray of shape (n_steps * n_components_, n_features)
        The map.

    Examples
    --------
    >>> Xs, Xt = np.random.default_rng(0).normal(size=(2, 20, 6))
    >>> SampledGeodesicFlow(2, n_steps=5).fit(Xs, X_target=Xt).transform(Xt).shape
    (20, 10)
    """

    def __init__(
        self,
        n_components: int | str = "auto",
        n_steps: int = 10,
        source_subspace: str = "pca",
        *,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.n_steps = n_steps
        self.source_subspace = source_subspace
        self.verbose = verbose

    def _directions(self, pairs: Any) -> Array:
        check_count(self.n_steps, "n_steps")
        steps = int(self.n_steps)
        require_memory(2 * steps * pairs.S.size, f"A flow of {steps:,} steps", "Lower n_steps.")
        return pairs.samples((np.arange(steps) + 0.5) / steps) / np.sqrt(steps)
