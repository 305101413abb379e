"""The calls that all latent models share."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags, check_array, check_random_state, check_scalar
from sklearn.utils.validation import validate_data

from kernfold._memory import require_memory
from kernfold._progress import NUMBERS_PER_BLOCK
from kernfold._validation import Array, passing_random_state, plain_table
from kernfold.latent._decoder import Decoder
from kernfold.latent._row_model import RowModel, long_step

_FARTHEST_LATENT = 1e100


def check_count(value: Any, name: str, least: int) -> None:
    """scikit-learn's check takes as long as a small call, so a plain integer passes without it."""
    if type(value) is not int or value < least:
        check_scalar(value, name, Integral, min_val=least)


def _seed(random_state: Any) -> int:
    if not isinstance(random_state, np.random.RandomState):
        if isinstance(random_state, int | np.integer) and 0 <= random_state < 2**32:
            return int(random_state)
        random_state = check_random_state(random_state)
    return int(random_state.random_sample() * 2**53)


class LatentModel(RowModel):
    """A model of rows as noisy functions of latents. Its `fit` sets the attributes named here."""

    n_components: int
    max_iter: int
    random_state: Any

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
        points = plain_table(Z)
        if points is None or not np.abs(points).max() <= _FARTHEST_LATENT:
            points = check_array(Z, dtype=np.float64, input_name="Z")
            if np.abs(points).max() > _FARTHEST_LATENT:
                raise ValueError("Z has values beyond 1e100; latents are of the order of 1.")
        if points.shape[1] != self._n_features_out:
            raise ValueError(
                f"Z has {points.shape[1]} columns, but the model has {self._n_features_out} "
                "latent dimensions."
            )
        self._require_room(len(points), 1 + return_std, "Decode them in parts.")

        def decode(rows: slice) -> Any:
            mean, std = self._decode(points[rows], return_std)
            mean = self._units.to_data(mean, spare=True)
            return (mean, self._units.deviations(std)) if return_std else mean

        step = 0 if return_std else long_step(self.n_features_in_ + points.shape[1])
        return self._in_blocks("inverse_transform", len(points), decode, step)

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
        check_count(n_samples, "n_samples", 1)
        self._require_room(n_samples, 1, "Draw them in parts.")
        seed = _seed(self.random_state if random_state is None else random_state)

        def draw(rows: slice) -> Array:
            Y = self._decoder.density.sampler.draw(rows.stop - rows.start, seed, rows.start)
            return self._units.to_data(Y, spare=True)

        return self._in_blocks("sample", n_samples, draw, long_step(self.n_features_in_))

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

    def _validate(self, X: ArrayLike, **checks: Any) -> Array:
        finite = "allow-nan" if self._allows_nan else True
        return validate_data(self, X, dtype=np.float64, ensure_all_finite=finite, **checks)

    def _check_parameters(self) -> None:
        """Those that every model has."""
        check_count(self.n_components, "n_components", 1)
        check_count(self.max_iter, "max_iter", 0)
        passing_random_state(self.random_state)

    def _check_training_rows(self, X: ArrayLike) -> Array:
        self._check_parameters()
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
        if (size := float(n_arrays) * n_rows * self.n_features_in_) > NUMBERS_PER_BLOCK:
            require_memory(size, f"A result of {n_rows:,} rows", advice)

    def _log_density(self, Y: Array) -> Array:
        return self._decoder.density.log_density(Y) - self._units.log_volume(Y)

    def _decode(self, Z: Array, with_std: bool) -> tuple[Array, Array]:
        return self._decoder.decode(Z, with_std)

    def _place(self, Y: Array) -> Array:
        return self._decoder.place(Y)

    def _fill(self, Y: Array, with_std: bool = True) -> tuple[Array, Array]:
        """Means and, if asked, standard deviations, shaped like Y, that hold where Y is NaN."""
        return self._decoder.fill(Y, with_std)
