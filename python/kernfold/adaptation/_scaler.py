"""Standardise each domain by its own statistics."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from kernfold._blocks import pool_moments
from kernfold._native import core
from kernfold._subspace import Indices, Rows, as_rows, reciprocal, room_for, standardized
from kernfold._validation import Array, atomic_fit
from kernfold.adaptation._domains import (
    ANY_TARGET,
    SOURCE,
    DomainAwareEstimator,
    Domains,
    check_names,
    number_names,
)


class DomainScaler(OneToOneFeatureMixin, TransformerMixin, DomainAwareEstimator):
    """Give every column mean 0 and variance 1 within each domain.

    This alone removes much of a shift. A column that is constant in a domain becomes 0 there.
    `transform` takes its rows to be the target's unless `sample_domain` says otherwise. Rows of
    a domain that `fit` did not see use the statistics of all target rows, or of all source rows.

    Parameters
    ----------
    with_mean : bool, default=True
        Whether to centre as well as scale. Sparse data need False. (The classifiers centre
        sparse data implicitly, and need no such setting.)

    Attributes
    ----------
    domains_ : ndarray of shape (n_domains,)
        The values of `sample_domain`, in increasing order; -1 and 1 with `X_target`.
    mean_, scale_ : ndarray of shape (n_domains, n_features)
        Each domain's means and population standard deviations.
    n_samples_seen_ : ndarray of shape (n_domains,)
        Each domain's number of rows.

    Examples
    --------
    >>> scaler = DomainScaler().fit([[0.0], [2.0]], X_target=[[10.0], [30.0]])
    >>> scaler.transform([[30.0]]), scaler.transform([[0.0]], sample_domain=[1])
    (array([[1.]]), array([[-1.]]))
    """

    __metadata_request__transform: ClassVar = {"sample_domain": True}

    def __init__(self, *, with_mean: bool = True) -> None:
        self.with_mean = with_mean

    @atomic_fit
    def fit(
        self, X: Any, y: Any = None, *, X_target: Any = None, sample_domain: ArrayLike | None = None
    ) -> Self:
        """Learn each domain's statistics. `y` is ignored."""
        self._refuse_to_centre(X, X_target)
        return self._learn(self._fit_domains(X, X_target, sample_domain))

    def transform(self, X: Any, *, sample_domain: ArrayLike | None = None) -> Any:
        """Standardise each row with the statistics of its domain."""
        X = self._check_new(X)
        self._refuse_to_centre(X)
        rows = as_rows(X)
        groups, mean, scale = self._tables(check_names(sample_domain, X.shape[0], ANY_TARGET))
        values = room_for(rows)
        core.standardize(rows, groups, mean * self.with_mean, reciprocal(scale), values)
        if sparse.issparse(X):
            return type(X)((values, X.indices[: rows.size], X.indptr), shape=X.shape, copy=True)
        return values.reshape(X.shape)

    def fit_transform(
        self, X: Any, y: Any = None, *, X_target: Any = None, sample_domain: ArrayLike | None = None
    ) -> Any:
        """Fit, and standardise `X`, whose rows are the source's unless `sample_domain` differs."""
        self.fit(X, X_target=X_target, sample_domain=sample_domain)
        if sample_domain is None:
            sample_domain = np.full(self.n_samples_seen_[-1], SOURCE)
        return self.transform(X, sample_domain=sample_domain)

    def inverse_transform(self, X: ArrayLike, *, sample_domain: ArrayLike | None = None) -> Array:
        """Return dense standardised rows to the units of their domains."""
        Z = self._check_new(X)
        if sparse.issparse(Z):
            raise TypeError("inverse_transform needs dense data, but X is sparse.")
        groups, mean, scale = self._tables(check_names(sample_domain, len(Z), ANY_TARGET))
        values = room_for(rows := as_rows(Z))
        core.restore(rows, groups, mean * self.with_mean, scale, values)
        return values.reshape(Z.shape)

    def _learn(self, domains: Domains) -> Self:
        self.domains_, self.n_samples_seen_ = domains.distinct.copy(), domains.counts
        self.mean_, self.scale_, _, _ = domains.statistics
        return self

    def _apply(self, rows: Rows, names: Indices, out: Array | None = None) -> Rows:
        return standardized(rows, *self._tables(names), out)

    def _members(self, names: Indices) -> tuple[Indices, list[list[int]]]:
        """Group rows by domain, and list the fitted domains that stand for each group."""
        distinct, groups = number_names(names)
        places = {name: [place] for place, name in enumerate(self.domains_.tolist())}
        every, n_targets = list(range(len(places))), sum(name < 0 for name in places)
        return groups, [
            places.get(name) or (every[:n_targets] if name < 0 else every[n_targets:]) or every
            for name in distinct.tolist()
        ]

    def _tables(self, names: Indices) -> tuple[Indices, Array, Array]:
        groups, members = self._members(names)
        means, scales = zip(*map(self._pool, members), strict=True)
        return groups, np.array(means), np.array(scales)

    def _pool(self, members: list[int]) -> tuple[Array, Array]:
        if len(members) == 1:
            return self.mean_[members[0]], self.scale_[members[0]]
        counts = self.n_samples_seen_[members, None] * np.ones(self.mean_.shape[1])
        return pool_moments(counts, self.mean_[members], self.scale_[members])

    def _refuse_to_centre(self, *matrices: Any) -> None:
        if self.with_mean and any(map(sparse.issparse, matrices)):
            raise ValueError("Centring would make sparse data dense; pass with_mean=False.")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = not self.with_mean
        return tags
