"""The calls that all latent models share."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array, check_random_state, check_scalar
from sklearn.utils.validation import validate_data

from kernfold._blocks import is_dask
from kernfold._memory import require_memory
from kernfold._progress import NUMBERS_PER_BLOCK, Report, map_blocks, progress
from kernfold._validation import Array, new_rows, require_fitted
from kernfold.latent._decoder import Decoder
from kernfold.latent._units import Units


def is_large(X: Any) -> bool:
    """Whether X is an array or a mapped file that is to be read a block at a time."""
    if type(X) not in (np.ndarray, np.memmap):
        return False
    return X.ndim == 2 and X.dtype.kind in "biuf" and X.size >= 2 * NUMBERS_PER_BLOCK


class LatentModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A model of rows as noisy functions of latents. Its `fit` sets the attributes named here."""

    n_components: int
    max_iter: int
    random_state: Any

    embedding_: Array
    _units: Units
    _decoder: Decoder

    def fit_transform(self, X: ArrayLike, y: Any = None, **fit_params: Any) -> Array:
        """Fit the model and return a copy of `embedding_`."""
        return self.fit(X, y, **fit_params).embedding_.copy()

    def transform(self, X: ArrayLike) -> Array:
        """The likeliest latents for new rows, which may have NaNs.

        A row's result does not depend on the other rows, and a training row gets its embedding.
        """
        return self._map_rows("transform", X, self._place)

    def inverse_transform(self, Z: Any, return_std: bool = False) -> Any:
        """The expected data at latent points and, if asked, each entry's standard deviation.

        That is the spread of an observation at exactly that point, noise included.
        """
        self._require_fitted()
        plain = type(Z) is np.ndarray and Z.dtype == np.float64 and Z.ndim == 2 and Z.size > 0
        if not (plain and np.isfinite(Z).all()):
            Z = check_array(Z, dtype=np.float64, input_name="Z")
        if Z.shape[1] != self._n_features_out:
            raise ValueError(
                f"Z has {Z.shape[1]} columns, but the model has {self._n_features_out} latent "
                "dimensions."
            )
        if np.abs(Z).max() > 1e100:
            raise ValueError("Z has values beyond 1e100; latents are of the order of 1.")
        self._require_room(len(Z), 1 + return_std, "Decode them in parts.")

        def decode(rows: slice) -> Any:
            mean, std = self._decode(Z[rows], return_std)
            mean = self._units.to_data(mean)
            return (mean, self._units.deviations(std)) if return_std else mean

        return self._in_blocks("inverse_transform", len(Z), decode)

    def impute(self, X: ArrayLike, return_std: bool = False) -> Any:
        """A copy of `X` with its NaNs filled and, if asked, each entry's standard deviation.

        That is 0 for observed entries. The first call to this, `sample` or `score_samples` takes
        longer, because it tunes the model's density by hiding entries of the training data.
        """
        n_rows, read = self._reader(X)
        self._require_room(n_rows, 1 + return_std, "Fill them in parts.")

        def fill(rows: slice) -> Any:
            filled = read(rows).copy()
            Y = self._units.to_model(filled)
            gaps, std = np.isnan(filled), np.zeros(filled.shape)
            if (gapped := gaps.any(axis=1)).any():
                mean, deviation = self._fill(Y[gapped], return_std)
                filled[gaps] = self._units.to_data(mean)[gaps[gapped]]
                if return_std:
                    std[gaps] = self._units.deviations(deviation)[gaps[gapped]]
            return (filled, std) if return_std else filled

        return self._in_blocks("impute", n_rows, fill)

    def sample(self, n_samples: int = 1, random_state: Any = None) -> Array:
        """New rows from the model's density. `random_state=None` takes the model's."""
        self._require_fitted()
        check_scalar(n_samples, "n_samples", Integral, min_val=1)
        self._require_room(n_samples, 1, "Draw them in parts.")
        seed = self.random_state if random_state is None else random_state
        if not (isinstance(seed, Integral) and 0 <= int(seed) < 2**32):
            seed = check_random_state(seed).randint(2**63, dtype=np.int64)

        def draw(rows: slice) -> Array:
            Y = self._decoder.density.sample(rows.stop - rows.start, int(seed), rows.start)
            return self._units.to_data(Y)

        return self._in_blocks("sample", n_samples, draw)

    def score_samples(self, X: ArrayLike) -> Array:
        """Each row's log density, in the data's units, over the entries that are not NaN.

        Columns that were constant in training have no density, and are left out.
        """
        return self._map_rows("score_samples", X, self._log_density)

    def score(self, X: ArrayLike, y: Any = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(X).mean())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def _n_features_out(self) -> int:
        return self.embedding_.shape[1]

    @property
    def _allows_nan(self) -> bool:
        return self.__sklearn_tags__().input_tags.allow_nan

    def _validate(self, X: ArrayLike, **checks: Any) -> Array:
        finite = "allow-nan" if self._allows_nan else True
        return validate_data(self, X, dtype=np.float64, ensure_all_finite=finite, **checks)

    def _check_new_rows(self, X: ArrayLike) -> Array:
        self._require_fitted()
        if is_dask(X):
            require_memory(2.0 * np.size(X), "Loading this Dask array", "Pass slices of it.")
        return new_rows(self, X, self._allows_nan)

    def _require_fitted(self) -> None:
        require_fitted(self, "embedding_")

    def _check_training_rows(self, X: ArrayLike) -> Array:
        """Check X and the parameters that every model has."""
        check_scalar(self.n_components, "n_components", Integral, min_val=1)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=0)
        check_random_state(self.random_state)
        return self._validate(X, ensure_min_samples=2)

    def _check_room_for_components(self, X: Array) -> None:
        if self.n_components > (most := min(len(X) - 1, X.shape[1])):
            raise ValueError(
                f"n_components={self.n_components} is too many for data with n_samples={len(X)} "
                f"and n_features={X.shape[1]}. It can be at most {most}."
            )

    def _new_rows(self, X: ArrayLike) -> tuple[Array, Array]:
        """X as an array in its own units, and in the model's."""
        X = self._check_new_rows(X)
        return X, self._units.to_model(X)

    def _require_room(self, n_rows: int, n_arrays: int, advice: str) -> None:
        require_memory(
            float(n_arrays) * n_rows * self.n_features_in_, f"A result of {n_rows:,} rows", advice
        )

    def _bar(self, call: str, total: int | None) -> AbstractContextManager[Report]:
        return progress(f"{type(self).__name__}.{call}", total, getattr(self, "verbose", False))

    def _in_blocks(self, call: str, n_rows: int, task: Callable[[slice], Any]) -> Any:
        """The task's array or arrays for all the rows, made in blocks under the call's bar."""
        with self._bar(call, n_rows) as report:
            return map_blocks(task, n_rows, self.n_features_in_, report)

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

    def _log_density(self, Y: Array) -> Array:
        return self._decoder.density.log_density(Y) - self._units.log_volume(Y)

    def _decode(self, Z: Array, with_std: bool) -> tuple[Array, Array]:
        return self._decoder.decode(Z, with_std)

    def _place(self, Y: Array) -> Array:
        return self._decoder.place(Y)

    def _fill(self, Y: Array, with_std: bool = True) -> tuple[Array, Array]:
        """Means and, if asked, standard deviations, shaped like Y, that hold where Y is NaN."""
        return self._decoder.fill(Y, with_std)
