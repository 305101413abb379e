"""Which rows are the source's and which the target's, however the user says it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator

from kernfold._subspace import ColumnStatistics, Indices, Rows, as_rows, column_statistics
from kernfold._warnings import warn
from kernfold.adaptation._inputs import check_matrix, check_new, record_columns

SOURCE, TARGET = 1, -1  # The names of the domains when the user gives none.
ANY_TARGET = np.iinfo(np.int64).min  # Of new rows with no name: no fitted target in particular.


@dataclass
class Domains:
    """The rows of `X`, followed by those of `X_target`, with the domain of each."""

    rows: Rows
    names: Indices  # Negative for the target, as in skada.
    n_given: int  # The number of rows in `X`.

    def __post_init__(self) -> None:
        self.distinct, self.groups = number_names(self.names)
        self.counts = np.bincount(self.groups)

    @cached_property
    def source(self) -> Indices:
        return np.flatnonzero(self.names >= 0)

    @cached_property
    def target(self) -> Indices:
        return np.flatnonzero(self.names < 0)

    @cached_property
    def sides(self) -> Indices:
        """0 for each source row and 1 for each target row."""
        return (self.names < 0).astype(np.int64)

    @cached_property
    def statistics(self) -> ColumnStatistics:
        return column_statistics(self.rows, self.groups)


class DomainAwareEstimator(BaseEstimator):
    """Accepts sparse data, and asks scikit-learn's metadata routing for the domains."""

    __metadata_request__fit: ClassVar = {"sample_domain": True, "X_target": True}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fit_domains(self, X: Any, X_target: Any, sample_domain: ArrayLike | None) -> Domains:
        domains = resolve_domains(X, X_target, sample_domain, self)
        if len(domains.target) == 0:
            warn(
                f"{type(self).__name__} was given no target rows, so it does not adapt. "
                "Pass X_target=, or sample_domain= with negative values for the target.",
                NoTargetWarning,
            )
        return domains

    def _check_new(self, X: Any) -> Any:
        """Validate the data given to a fitted model."""
        return check_new(self, X)


class NoTargetWarning(UserWarning):
    """A model was fitted with no target rows, and so did not adapt."""


def number_names(names: Indices) -> tuple[Indices, Indices]:
    """The distinct names in increasing order, and each row's place among them."""
    low, high = names.min(), names.max()
    if low == high:
        return names[:1], np.zeros(len(names), dtype=np.int64)
    if ((is_high := names == high) | (names == low)).all():  # Much quicker than sorting.
        return np.array([low, high]), is_high.astype(np.int64)
    return np.unique(names, return_inverse=True)


def check_names(sample_domain: ArrayLike | None, n_rows: int, default: int) -> Indices:
    """The domain of each row."""
    if sample_domain is None:
        return np.full(n_rows, default, dtype=np.int64)
    names = np.asarray(sample_domain)
    if names.shape != (n_rows,):
        raise ValueError(
            f"sample_domain must have one entry for each of X's {n_rows} rows, "
            f"but has shape {names.shape}."
        )
    if names.dtype.kind != "i" and not (
        names.dtype.kind in "uf" and np.all((np.abs(names) < 2.0**63) & (names == names.round()))
    ):
        raise ValueError(
            "sample_domain must hold integers: negative for target rows, and zero or positive for "
            "source rows."
        )
    return names.astype(np.int64)


def resolve_domains(
    X: Any,
    X_target: Any,
    sample_domain: ArrayLike | None = None,
    estimator: BaseEstimator | None = None,
    min_rows: int = 2,
) -> Domains:
    """Validate the data of a fit, and record their width and column names on `estimator`."""
    given = check_matrix(X, "X" if estimator is not None else "Xs")
    names = check_names(sample_domain, given.shape[0], SOURCE)
    if estimator is not None:
        record_columns(estimator, X, given)
    if X_target is None:
        return _require_rows(Domains(as_rows(given), names, len(names)), min_rows)

    if (names < 0).any():
        raise ValueError(
            "The target was named twice: pass either X_target, or negative values in "
            "sample_domain, but not both."
        )
    target = check_matrix(X_target, "X_target" if estimator is not None else "Xt")
    if target.shape[1] != given.shape[1]:
        raise ValueError(
            f"The source has {given.shape[1]} features (columns) but the target has "
            f"{target.shape[1]}. Both domains must describe their rows by the same features."
        )
    if hasattr(X, "columns") and hasattr(X_target, "columns"):
        _require_same_columns(_listed(X.columns), _listed(X_target.columns))
    if sparse.issparse(given) != sparse.issparse(target):
        given, target = sparse.csr_array(given), sparse.csr_array(target)
    rows = as_rows(given).followed_by(as_rows(target))
    all_names = np.concatenate([names, np.full(target.shape[0], TARGET)])
    return _require_rows(Domains(rows, all_names, len(names)), min_rows)


def resolve_pair(Xs: Any, Xt: Any, min_rows: int = 2) -> Domains:
    """Validate the two domains given to a function."""
    if Xt is None:
        raise ValueError("Xt must be the target's rows, but is None.")
    return resolve_domains(Xs, Xt, min_rows=min_rows)


def _listed(columns: Any) -> list[Any]:
    return (
        columns.tolist() if hasattr(columns, "tolist") else list(columns)
    )  # pandas iterates slowly.


def _require_same_columns(source: list[Any], target: list[Any]) -> None:
    for ours, theirs in zip(source, target, strict=True):
        if ours != theirs:
            raise ValueError(
                f"The domains' feature names must match, in order, but the source has {ours!r} "
                f"where the target has {theirs!r}."
            )


def _require_rows(domains: Domains, min_rows: int) -> Domains:
    if len(domains.source) == 0:
        raise ValueError("There are no source rows: every entry of sample_domain is negative.")
    for name, count in zip(domains.distinct, domains.counts, strict=True):
        if count < min_rows:
            raise ValueError(
                f"The {'target' if name < 0 else 'source'} domain ({name}) has only 1 sample, "
                "but a domain needs at least 2 rows to have a mean and a spread."
            )
    return domains
