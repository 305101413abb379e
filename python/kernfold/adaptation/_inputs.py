"""Checks of dense or sparse tables, with a quick path for plain ones, and of parameters."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from kernfold._native import core
from kernfold._subspace import as_rows
from kernfold._validation import has_training_columns, plain_table, require_fitted


def check_matrix(X: Any, name: str) -> Any:
    """X as a finite float64 array in C or Fortran order, or as CSR with no repeated entries."""
    table = plain_table(X)
    if table is not None and core.all_finite(table.ravel("K")):
        return table
    try:
        X = check_array(X, accept_sparse="csr", dtype=np.float64, order="C", input_name=name)
    except ValueError as error:
        if name == "X" or name in str(error):
            raise
        raise ValueError(f"{name} is not usable: {error}") from None
    if sparse.issparse(X):
        as_rows(X)  # Checks the indices, which SciPy trusts.
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
    return X


def record_columns(estimator: BaseEstimator, X: Any, checked: Any) -> None:
    """Note the width and column names of the training rows, on an estimator that has none yet."""
    if hasattr(X, "columns"):
        validate_data(estimator, X, skip_check_array=True)
    else:
        estimator.n_features_in_ = checked.shape[1]


def check_new(estimator: BaseEstimator, X: Any) -> Any:
    """`check_matrix` for the rows given to a fitted estimator, which must have its columns."""
    require_fitted(estimator, "n_features_in_")
    checked, named = check_matrix(X, "X"), hasattr(X, "columns")
    if not has_training_columns(estimator, X, checked.shape[1]):
        validate_data(estimator, X if named else checked, reset=False, skip_check_array=True)
    return checked


def check_count(value: Any, name: str, *, auto: bool = False) -> int | None:
    """A positive integer, or None for "auto" where that is allowed."""
    if auto and isinstance(value, str) and value == "auto":
        return None
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        choices = 'a positive integer or "auto"' if auto else "a positive integer"
        raise ValueError(f"{name} must be {choices}, but is {value!r}.")
    return int(value)


def check_positive(value: Any, name: str, keyword: str) -> float | None:
    """A positive finite number, or None for `keyword`."""
    if isinstance(value, str) and value == keyword:
        return None
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise ValueError(f'{name} must be a positive number or "{keyword}", but is {value!r}.')
    return float(value)
