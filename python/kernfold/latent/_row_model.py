"""How a fitted model reads new rows: checked, in blocks, and under one progress bar."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array

from kernfold._blocks import is_dask
from kernfold._memory import require_memory
from kernfold._native import matmul
from kernfold._progress import NUMBERS_PER_BLOCK, Report, map_blocks, progress
from kernfold._validation import Array, has_training_columns, new_rows, require_fitted
from kernfold.latent._units import Units

_FAR = 1e50


def is_matrix(X: Any) -> bool:
    """Whether X is a real array or mapped file, whose entries can be checked as they are read."""
    return type(X) in (np.ndarray, np.memmap) and X.ndim == 2 and X.dtype.kind in "biuf"


def is_large(X: Any) -> bool:
    """Whether X is an array or a mapped file that is to be read a block at a time."""
    return is_matrix(X) and X.size >= 2 * NUMBERS_PER_BLOCK


def long_step(n_columns: int) -> int:
    """The rows in a block for a task that is one quick pass in the core."""
    return 4 * NUMBERS_PER_BLOCK // n_columns + 1


class RowModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A transformer that works in units of its own. Its `fit` sets the attributes named here."""

    embedding_: Array
    _units: Units

    @property
    def _n_features_out(self) -> int:
        return self.embedding_.shape[1]

    @property
    def _allows_nan(self) -> bool:
        return self.__sklearn_tags__().input_tags.allow_nan

    def _require_fitted(self) -> None:
        require_fitted(self, "embedding_")

    def _check_new_rows(self, X: ArrayLike) -> Array:
        self._require_fitted()
        if is_dask(X):
            require_memory(2.0 * np.size(X), "Loading this Dask array", "Pass slices of it.")
        return new_rows(self, X, self._allows_nan)

    def _bar(self, call: str, total: int | None) -> AbstractContextManager[Report]:
        return progress(f"{type(self).__name__}.{call}", total, getattr(self, "verbose", False))

    def _in_blocks(
        self, call: str, n_rows: int, task: Callable[[slice], Any], step: int = 0
    ) -> Any:
        """The task's array or arrays for all the rows, made in blocks under the call's bar."""
        if not getattr(self, "verbose", False):  # Even a silent bar doubles the smallest calls.
            if n_rows <= step:
                return task(slice(0, n_rows))
            return map_blocks(task, n_rows, self.n_features_in_, step=step)
        with self._bar(call, n_rows) as report:
            return map_blocks(task, n_rows, self.n_features_in_, report, step)

    def _reader(self, X: Any) -> tuple[int, Callable[[slice], Array]]:
        """The count of new rows, and what gives a slice of them, checked as it is read."""
        if is_large(X):
            self._require_fitted()
            return len(X), lambda rows: self._check_new_rows(np.asarray(X[rows]))
        checked = self._check_new_rows(X)
        return len(checked), checked.__getitem__

    def _map_rows(self, call: str, X: ArrayLike, task: Callable[[Array], Any]) -> Any:
        """Check new rows, and apply the task to each block of them in the model's units."""
        n_rows, read = self._reader(X)
        return self._in_blocks(call, n_rows, lambda rows: task(self._units.to_model(read(rows))))

    def _map_projected(
        self, call: str, X: Any, W: Array, task: Callable[[Array], Any] | None = None
    ) -> Any:
        """`_map_rows` for the task on Y @ W, or for that product, in one pass over X.

        A bad entry shows in its row's product. Only such rows are checked, and go to `_place_odd`.
        """
        if not (is_matrix(X) and len(X) > 0 and has_training_columns(self, X, X.shape[1])):
            X = self._check_new_rows(X)

        def project(rows: slice) -> Any:
            Z, bound = self._units.project_unchecked(X[rows], W)
            if not bound < _FAR and (odd := ~(np.abs(Z).max(axis=1) < _FAR)).any():
                finite = "allow-nan" if self._allows_nan else True
                given = check_array(
                    X[rows][odd], dtype=np.float64, ensure_all_finite=finite, input_name="X"
                )
                Z[odd] = self._place_odd(self._units.to_model(given), W)
            return task(Z) if task else Z

        return self._in_blocks(call, len(X), project, 0 if task else long_step(X.shape[1]))

    def _place_odd(self, Y: Array, W: Array) -> Array:
        """Latents for rows that lie very far out or, if that is allowed, have NaNs."""
        return matmul(Y, W)
