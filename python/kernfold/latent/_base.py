"""The calls that all latent models share."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from kernfold._memory import require_memory
from kernfold._validation import Array
from kernfold.latent._decoder import Decoder
from kernfold.latent._units import Units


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
        return self._place(self._new_rows(X)[1])

    def inverse_transform(self, Z: Any, return_std: bool = False) -> Any:
        """The expected data at latent points and, if asked, each entry's standard deviation.

        That is the spread of an observation at exactly that point, noise included.
        """
        check_is_fitted(self)
        Z = check_array(Z, dtype=np.float64, input_name="Z")
        if Z.shape[1] != self._n_features_out:
            raise ValueError(
                f"Z has {Z.shape[1]} columns, but the model has {self._n_features_out} latent "
                "dimensions."
            )
        if np.abs(Z).max() > 1e100:
            raise ValueError("Z has values beyond 1e100; latents are of the order of 1.")
        mean, std = self._decode(Z, return_std)
        mean = self._units.to_data(mean)
        return (mean, self._units.deviations(std)) if return_std else mean

    def impute(self, X: ArrayLike, return_std: bool = False) -> Any:
        """A copy of `X` with its NaNs filled and, if asked, each entry's standard deviation.

        That is 0 for observed entries. The first call to this, `sample` or `score_samples` takes
        longer, because it tunes the model's density by hiding entries of the training data.
        """
        X, Y = self._new_rows(X)
        gaps = np.isnan(X)
        rows = gaps.any(axis=1)
        filled, std = X.copy(), np.zeros(X.shape)
        if rows.any():
            mean, deviation = self._fill(Y[rows])
            filled[gaps] = self._units.to_data(mean)[gaps[rows]]
            std[gaps] = self._units.deviations(deviation)[gaps[rows]]
        return (filled, std) if return_std else filled

    def sample(self, n_samples: int = 1, random_state: Any = None) -> Array:
        """New rows from the model's density. `random_state=None` takes the model's."""
        check_is_fitted(self)
        check_scalar(n_samples, "n_samples", Integral, min_val=1)
        require_memory(
            4.0 * n_samples * self.n_features_in_, f"{n_samples:,} samples", "Draw them in parts."
        )
        rng = check_random_state(self.random_state if random_state is None else random_state)
        return self._units.to_data(self._decoder.density.sample(n_samples, rng))

    def score_samples(self, X: ArrayLike) -> Array:
        """Each row's log density, in the data's units, over the entries that are not NaN.

        Columns that were constant in training have no density, and are left out.
        """
        Y = self._new_rows(X)[1]
        return self._decoder.density.log_density(Y) - self._units.log_volume(Y)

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

    def _validate(self, X: ArrayLike, **checks: Any) -> Array:
        finite = "allow-nan" if self.__sklearn_tags__().input_tags.allow_nan else True
        return validate_data(self, X, dtype=np.float64, ensure_all_finite=finite, **checks)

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
        check_is_fitted(self)
        X = self._validate(X, reset=False)
        return X, self._units.to_model(X)

    def _decode(self, Z: Array, with_std: bool) -> tuple[Array, Array]:
        return self._decoder.decode(Z, with_std)

    def _place(self, Y: Array) -> Array:
        return self._decoder.place(Y)

    def _fill(self, Y: Array) -> tuple[Array, Array]:
        """Means and standard deviations, shaped like Y, that hold where Y is NaN."""
        return self._decoder.fill(Y)
