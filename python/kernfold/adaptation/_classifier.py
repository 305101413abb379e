"""What the adaptive classifiers share: domains, labels, scaling and prediction."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import unique_labels

from kernfold._memory import require_memory
from kernfold._progress import WHOLE, Report, progress, row_by_row, split
from kernfold._subspace import Indices, Rows, as_rows
from kernfold._validation import Array, atomic_fit
from kernfold.adaptation._domains import ANY_TARGET, DomainAwareEstimator, Domains, check_names
from kernfold.adaptation._labels import as_labels, encode_labels, known_rows
from kernfold.adaptation._scaler import DomainScaler

# skada's scorers pass `allow_source`. It has no effect here, as source rows are always allowed.
_NEW_ROWS = {"sample_domain": True, "allow_source": True}

# A label from the target itself says more about the target than one from the source does.
KNOWN_TARGET_WEIGHT = 4.0


class AdaptiveClassifier(ClassifierMixin, DomainAwareEstimator):
    """A subclass implements `_fit` and `_probabilities`."""

    standardize: bool
    verbose: bool
    __metadata_request__fit: ClassVar = {"sample_domain": True, "X_target": True, "y_target": True}
    __metadata_request__predict: ClassVar = _NEW_ROWS
    __metadata_request__predict_proba: ClassVar = _NEW_ROWS
    __metadata_request__score: ClassVar = {**_NEW_ROWS, "sample_weight": True}

    @atomic_fit
    def fit(
        self,
        X: Any,
        y: ArrayLike,
        *,
        X_target: Any = None,
        sample_domain: ArrayLike | None = None,
        y_target: ArrayLike | None = None,
    ) -> Self:
        """Learn from the labelled source rows and the unlabelled target rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The source's rows, or with `sample_domain` the rows of all domains.
        y : array-like of shape (n_samples,)
            Labels. Those of target rows are never read.
        X_target : {array-like, sparse matrix} of shape (n_target_samples, n_features), optional
            The target's rows.
        sample_domain : array-like of int, of shape (n_samples,), optional
            Each row's domain; negative marks the target. Several sources are pooled, each
            standardised by itself.
        y_target : array-like, optional
            Known target labels, one for each target row (or for each row of `X`), with -1 or None
            where unknown. If -1 is a class, use None or NaN.
        """
        if not isinstance(self.standardize, bool | np.bool_):
            raise ValueError(f"standardize must be True or False, but is {self.standardize!r}.")
        with progress(type(self).__name__, WHOLE, self.verbose) as report:
            preparing, learning = split(report, 1, 24)
            domains = self._fit_domains(X, X_target, sample_domain)
            self.classes_, labels = encode_labels(domains, y, y_target)
            require_memory(
                2 * len(domains.source) * len(self.classes_),
                f"Learning {len(self.classes_):,} classes from {len(domains.source):,} rows",
                "Fit on a sample of the rows.",
            )
            preparing(0.5, None)
            self.scaler_ = DomainScaler()._learn(domains) if self.standardize else None
            preparing(1, None)
            self._fit(domains, labels, learning)
        return self

    def predict_proba(
        self, X: Any, *, sample_domain: ArrayLike | None = None, allow_source: bool = True
    ) -> Array:
        """Each class's probability. Rows are the target's unless `sample_domain` differs."""
        return self._for_new_rows(self._probabilities, X, sample_domain)

    def predict(
        self, X: Any, *, sample_domain: ArrayLike | None = None, allow_source: bool = True
    ) -> NDArray[Any]:
        """The most probable class. Rows are the target's unless `sample_domain` differs."""
        best = self.predict_proba(X, sample_domain=sample_domain).argmax(axis=1)
        return self.classes_[best]

    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        sample_domain: ArrayLike | None = None,
        allow_source: bool = True,
    ) -> float:
        """Accuracy over the rows whose label is known, that is, not masked by -1, None or NaN."""
        predicted, given = self.predict(X, sample_domain=sample_domain), as_labels(y)
        if len(given) != (n_rows := len(predicted)):
            raise ValueError(f"X has {n_rows} rows, but y has {len(given)} labels.")
        known = known_rows(given, self.classes_)
        if len(known) == 0:
            raise ValueError("Every label in y is masked, so there is nothing to score.")
        given, predicted = given[known], predicted[known]
        kinds = {given.dtype.kind, predicted.dtype.kind}
        if sample_weight is None and (kinds <= set("biu") or kinds == {"U"}):
            return int(np.count_nonzero(given == predicted)) / len(known)
        weights = None if sample_weight is None else np.asarray(sample_weight)
        if weights is not None and weights.shape != (n_rows,):
            raise ValueError(f"sample_weight must have one entry for each of X's {n_rows} rows.")
        unique_labels(given.tolist(), predicted)  # Older scorers let text differ from every number.
        return accuracy_score(
            given.tolist(), predicted, sample_weight=None if weights is None else weights[known]
        )

    def _fit(self, domains: Domains, labels: Indices, report: Report) -> None:
        raise NotImplementedError

    def _probabilities(self, rows: Rows, names: Indices) -> Array:
        raise NotImplementedError

    def _for_new_rows(
        self, function: Callable[[Rows, Indices], Array], X: Any, sample_domain: ArrayLike | None
    ) -> Array:
        """Apply a function of rows and their domains in blocks, whose scaled copies are small."""
        X = self._check_new(X)
        n_rows, n_features = X.shape
        names = check_names(sample_domain, n_rows, ANY_TARGET)
        require_memory(n_rows * len(self.classes_), "The scores", "Predict fewer rows at a time.")
        dense = isinstance(X, np.ndarray)  # Each sparse block pays for a pass over the weights.
        step = min(max(2**20 // n_features, 768), 6144) if dense else max(n_features // 4, 6144)
        label = f"{type(self).__name__}.predict"
        return row_by_row(
            label, self.verbose, lambda X, names: function(as_rows(X), names), X, names, step=step
        )


def training_weights(domains: Domains) -> Array:
    """The weight of each row's label, if it has one."""
    return np.where(domains.names < 0, KNOWN_TARGET_WEIGHT, 1.0)


def linear_scores(rows: Rows, coef: Array) -> Array:
    """Scores under weights (n_features + 1, n_classes), whose last row holds the biases."""
    return rows.times(coef[:-1]) + coef[-1]
