"""Any classifier on the features of the geodesic flow kernel."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.utils.metaestimators import available_if

from kernfold._native import core
from kernfold._progress import Report, split
from kernfold._subspace import Indices, Rows
from kernfold._validation import Array
from kernfold.adaptation._classifier import AdaptiveClassifier, training_weights
from kernfold.adaptation._dimension import flow_subspaces, uses_labels
from kernfold.adaptation._domains import Domains
from kernfold.adaptation._ridge import AnchorRidgeClassifier, softness
from kernfold.adaptation._shares import allow_for_shares

# The disagreement rule alone often stops below ten dimensions, which discards the classes.
_MIN_AUTO_COMPONENTS = 32


def _has_probabilities(self: "GFKClassifier") -> bool:
    return self.estimator is None or hasattr(self.estimator, "predict_proba")


class GFKClassifier(AdaptiveClassifier):
    """Classify a new domain through the geodesic flow kernel (Gong et al., 2012).

    It standardises each domain, maps the rows as `GeodesicFlowKernel` does, and trains a
    classifier on the labelled ones. This is the quickest of the adaptive classifiers, and
    `AlignmentClassifier` the most accurate.

    Parameters
    ----------
    estimator : classifier, default=None
        Cloned and trained on the mapped rows. The paper uses `KNeighborsClassifier(1)`. None
        takes a Gaussian kernel ridge classifier, which is more accurate and linear in the rows.
    n_components : int or "auto", default="auto"
        Dimension of each subspace. "auto" takes the first at which `subspace_disagreement`
        reaches 0.99, but at least 32 and at least the number of classes, as the ranks allow.
    source_subspace : {"pca", "pls"}, default="pca"
        "pls" uses the source's labels to find directions that separate its classes.
    standardize : bool, default=True
        Whether to standardise each domain by its own statistics first. The target's are corrected
        if a missing class, or other class shares, clearly explain the shift.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    n_components_ : int
        The dimension used.
    angles_ : ndarray of shape (n_components_,)
        Principal angles in radians, smallest first.
    components_ : ndarray of shape (2 * n_components_, n_features)
        The map from standardised rows to the classifier's features.
    scaler_ : DomainScaler or None
    estimator_ : classifier

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> X_new = 2.54 * X[1::2] + 1  # The same flowers, measured another way.
    >>> GFKClassifier().fit(X[::2], y[::2], X_target=X_new).score(X_new, y[1::2]) > 0.9
    True
    """

    def __init__(
        self,
        estimator: Any = None,
        n_components: int | str = "auto",
        source_subspace: str = "pca",
        *,
        standardize: bool = True,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.n_components = n_components
        self.source_subspace = source_subspace
        self.standardize = standardize
        self.verbose = verbose

    def predict(
        self, X: Any, *, sample_domain: ArrayLike | None = None, allow_source: bool = True
    ) -> NDArray[Any]:
        """The predicted class. Rows are the target's unless `sample_domain` differs."""
        if isinstance(getattr(self, "estimator_", None), AnchorRidgeClassifier):
            return super().predict(X, sample_domain=sample_domain)
        features = self._for_new_rows(self._features, X, sample_domain)
        return self.estimator_.predict(features)

    @available_if(_has_probabilities)
    def predict_proba(
        self, X: Any, *, sample_domain: ArrayLike | None = None, allow_source: bool = True
    ) -> Array:
        """Each class's probability. Rows are the target's unless `sample_domain` differs."""
        return super().predict_proba(X, sample_domain=sample_domain)

    def _fit(self, domains: Domains, labels: Indices, report: Report) -> None:
        if self.estimator is not None and not hasattr(self.estimator, "predict"):
            raise ValueError(f"estimator must be a classifier or None, but is {self.estimator!r}.")
        mapping, correcting, training = split(report, 6, 1, 3)
        rows, bases = self._subspaces(domains, labels, mapping)
        if change := allow_for_shares(self.scaler_, rows, domains, labels, bases[0]):
            del rows
            rows, bases = self._subspaces(domains, labels, correcting)
        pairs = core.PrincipalPairs(*bases, True)
        self.angles_, self.components_ = pairs.angles.copy(), pairs.factor().T
        self.n_components_ = len(self.angles_)

        known = np.flatnonzero(labels >= 0)
        Z = np.ascontiguousarray(rows.take(known).times(self.components_.T))
        training(0, None)
        if self.estimator is None:
            ridge, weights = (
                AnchorRidgeClassifier(softness(self.n_features_in_)),
                training_weights(domains),
            )
            self.estimator_ = ridge.fit(Z, self.classes_, labels[known], weights[known], training)
            if change:
                ridge.coef_[-1] += change.biases
        else:
            self.estimator_ = clone(self.estimator).fit(Z, self.classes_[labels[known]])

    def _subspaces(
        self, domains: Domains, labels: Indices, report: Report
    ) -> tuple[Rows, tuple[Array, Array]]:
        """The scaled rows, and the source's and the target's bases."""
        source_labels = labels[domains.source] if uses_labels(self.source_subspace) else None
        rows = self._scaled(domains.rows, domains.names)
        return rows, flow_subspaces(
            rows,
            domains,
            self.n_components,
            source_labels,
            report,
            at_least=max(_MIN_AUTO_COMPONENTS, len(self.classes_)),
        )

    def _probabilities(self, rows: Rows, names: Indices) -> Array:
        return self.estimator_.predict_proba(self._features(rows, names))

    def _scaled(self, rows: Rows, names: Indices) -> Rows:
        return rows if self.scaler_ is None else self.scaler_._apply(rows, names)

    def _features(self, rows: Rows, names: Indices) -> Array:
        return self._scaled(rows, names).times(self.components_.T)
